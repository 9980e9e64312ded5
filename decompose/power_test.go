package decompose

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// noise draws the cells of one tensor, with a variance of about one.
type noise func(*testing.T, *rand.Rand, tensor.Shape) *tensor.Dense

func independent(draw func(*rand.Rand) float64) noise {
	return func(t *testing.T, rng *rand.Rand, shape tensor.Shape) *tensor.Dense {
		return build(t, shape, func([]int) float64 { return draw(rng) })
	}
}

var (
	gaussian   = independent((*rand.Rand).NormFloat64)
	rademacher = independent(func(rng *rand.Rand) float64 { return float64(2*rng.IntN(2) - 1) })
	heavy      = independent(func(rng *rand.Rand) float64 { return distuv.StudentsT{Sigma: math.Sqrt(0.6), Nu: 5, Src: rng}.Rand() })
)

// uneven has a deviation that varies fourfold along the last mode.
func uneven(t *testing.T, rng *rand.Rand, shape tensor.Shape) *tensor.Dense {
	last := len(shape) - 1
	return build(t, shape, func(i []int) float64 {
		return rng.NormFloat64() * (1 + 3*float64(i[last])/float64(shape[last]-1)) / math.Sqrt(7)
	})
}

// centered sums to zero along the first mode.
func centered(t *testing.T, rng *rand.Rand, shape tensor.Shape) *tensor.Dense {
	cells, fibers := gaussian(t, rng, shape).Storage().Wide, shape[1:].Cells()
	means := make([]float64, fibers)
	for i, v := range cells {
		means[i%fibers] += v / float64(shape[0])
	}
	return build(t, shape, func(i []int) float64 { return cells[shape.Offset(i...)] - means[shape.Offset(i...)%fibers] })
}

// spiked plants a spike of strength ω in noise.
func spiked(t *testing.T, rng *rand.Rand, noise *tensor.Dense, strength float64) (*tensor.Dense, *Model) {
	shape, lengths := noise.Shape(), 0
	for _, n := range shape {
		lengths += n
	}
	spike := randomModel(shape, 1, rng.NormFloat64)
	spike.Weights[0] = strength * math.Pow(float64(lengths), float64(len(shape))/4)
	return build(t, shape, func(i []int) float64 { return cellOf(spike, i) + noise.At(i...) }), spike
}

// sine returns the sine of the largest angle between the vectors of two rank-one models.
func sine(a, b *Model) (largest float64) {
	for mode := range a.Factors {
		var off mat.VecDense
		u, v := a.Factors[mode].ColView(0), b.Factors[mode].ColView(0)
		off.AddScaledVec(u, -mat.Dot(u, v), v)
		largest = max(largest, off.Norm(2))
	}
	return largest
}

func TestTheErrorFallsGeometricallyToAFloorOfOneOverBeta(t *testing.T) {
	for name, draw := range map[string]noise{"Gaussian": gaussian, "Rademacher": rademacher, "t5": heavy} {
		t.Run(name, func(t *testing.T) {
			var logBeta, logFloor []float64
			for _, strength := range []float64{2, 4, 8, 16} {
				rng := seeded(1)
				x, spike := spiked(t, rng, draw(t, rng, tensor.Shape{40, 40, 40}), strength)
				fit := mustPower(t, x, with(func(o *Options) { o.Tolerance = 1e-13 }))
				floor := sine(spike, &fit.Model)
				logBeta = append(logBeta, math.Log(spike.Weights[0]))
				logFloor = append(logFloor, math.Log(floor))
				expect(t, "the strength", fit.Spike.Strength, strength, 0.05*strength)
				expect(t, "σ", fit.Spike.Sigma, 1, 0.03)
				expect(t, "the expected error", slices.Max(fit.Spike.ExpectedError), floor, 0.3*floor)
				expect(t, "the centered eigenvalue over β²", fit.Spike.Spectra[0].Centered/spike.Weights[0]/spike.Weights[0], 1, 0.12)
				checkGeometricApproach(t, x, spike, fit, 0.7/strength)
			}
			_, slope := stat.LinearRegression(logBeta, logFloor, nil, false)
			expect(t, "the floor's power of β", slope, -1, 0.03)
		})
	}
}

// checkGeometricApproach starts well away from the spike, and follows the distance to where the fit ends.
func checkGeometricApproach(t *testing.T, x *tensor.Dense, spike *Model, end *Fit, rate float64) {
	from := randomModel(x.Shape(), 1, seeded(2).NormFloat64)
	for mode, f := range from.Factors {
		f.Add(f, spike.Factors[mode])
	}
	distance := math.Sqrt2 / 2
	for sweeps := 1; sweeps <= 5; sweeps++ {
		opts := exactly(sweeps)
		opts.From = from
		next := sine(&end.Model, &mustPower(t, x, opts).Model)
		if next > rate*distance {
			t.Errorf("sweep %d took the distance from %g only to %g", sweeps, distance, next)
		}
		distance = next
	}
}

func TestDetection(t *testing.T) {
	trials := 250
	if testing.Short() {
		trials = 10
	}
	shapes := []tensor.Shape{{30, 30, 30}, {60, 6, 11}, {200, 5, 2}, {9, 8, 10, 7}}
	// On these, uneven and heavy-tailed noise can hide a spike of this strength, but must still raise no alarm.
	small := []tensor.Shape{{10, 10, 10}, {20, 20, 20}}
	for name, draw := range map[string]noise{"Gaussian": gaussian, "t5": heavy, "uneven": uneven, "centered": centered} {
		alarms, misses := 0, 0
		for trial := range trials {
			rng := seeded(trial)
			x := draw(t, rng, shapes[trial%len(shapes)])
			for _, pure := range []*tensor.Dense{x, draw(t, rng, small[trial%len(small)])} {
				if mustPower(t, pure, DefaultOptions()).Spike.Detected {
					alarms++
				}
			}
			x, _ = spiked(t, rng, x, 1.5)
			if !mustPower(t, x, DefaultOptions()).Spike.Detected {
				misses++
			}
		}
		t.Logf("%s noise: %d false alarms in %d, and %d misses in %d", name, alarms, 2*trials, misses, trials)
		if alarms*100 >= 2*trials || misses > 0 {
			t.Fail()
		}
	}
}

func TestOneLargeCellIsNoSignal(t *testing.T) {
	rng := seeded(1)
	x := build(t, tensor.Shape{12, 12, 12}, func(i []int) float64 {
		if [3]int(i) == [3]int{3, 4, 5} {
			return 500
		}
		return rng.NormFloat64()
	})
	if mustPower(t, x, DefaultOptions()).Spike.Detected {
		t.Error("an outlier was taken for a signal")
	}
	if mustPower(t, ramp(t, shapeQ, 1, nil), DefaultOptions()).Spike.Testable {
		t.Error("120 cells are too few for an answer")
	}
}

func TestTheNoiseEdgeIsThatOfTheResidualsUnfolding(t *testing.T) {
	x, _ := planted(t, 1, tensor.Shape{5, 30, 41, 3}, 1, 1, 0)
	fit, shape, index := mustPower(t, x, DefaultOptions()), x.Shape(), make([]int, 4)
	for mode, n := range shape {
		rows, columns := make([]float64, n), make([]float64, x.Len())
		for offset := range x.Len() {
			shape.Index(index, offset)
			residual := x.Cell(offset) - cellOf(&fit.Model, index)
			rows[index[mode]] += residual * residual
			index[mode] = 0
			columns[shape.Offset(index...)] += residual * residual
		}
		expect(t, "the edge", fit.Spike.Spectra[mode].Edge, math.Sqrt(slices.Max(rows))+math.Sqrt(slices.Max(columns)), 1e-9)
	}
}

func TestAWeakSignalIsFinishedOneModeAtATime(t *testing.T) {
	rng := seeded(1)
	x, _ := spiked(t, rng, gaussian(t, rng, tensor.Shape{40, 40, 40}), 0.3)
	fit := mustPower(t, x, DefaultOptions())
	if fit.Stop != Converged || fit.Spike.Update != Sequential {
		t.Fatalf("stop %v, update %v", fit.Stop, fit.Spike.Update)
	}
	for _, s := range fit.Trace {
		if math.Abs(s.Lambda) > fit.Spike.Lambda*(1+1e-12) {
			t.Errorf("sweep %d had a larger λ than the result", s.Number)
		}
	}
}

func TestPowerPointsToCPWhenCellsAreMissing(t *testing.T) {
	_, err := Power(t.Context(), ramp(t, shapeR, 1, map[int]float64{0: math.NaN()}), DefaultOptions())
	if err == nil || !strings.Contains(err.Error(), "method: cp with rank: 1") {
		t.Errorf("got %v", err)
	}
}
