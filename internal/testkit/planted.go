package testkit

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/internal/npy"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Random returns seeded numbers.
func Random(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 11)) }

// Plant returns a model whose unit columns have cosines of about correlation, and whose cells are about 1 in size.
func Plant(random *rand.Rand, shape tensor.Shape, rank int, correlation float64) *decompose.Model {
	m := &decompose.Model{}
	for r := range rank {
		m.Weights = append(m.Weights, math.Sqrt(float64(shape.Cells())/float64(rank))*(1.3-0.6*float64(r)/float64(rank)))
	}
	for _, n := range shape {
		f, common, column := mat.NewDense(n, rank, nil), make([]float64, n), make([]float64, n)
		for i := range common {
			common[i] = math.Sqrt(correlation) * random.NormFloat64()
		}
		for r := range rank {
			for i := range column {
				column[i] = common[i] + math.Sqrt(1-correlation)*random.NormFloat64()
			}
			f.SetCol(r, floats.ScaleTo(column, 1/floats.Norm(column, 2), column))
		}
		m.Factors = append(m.Factors, f)
	}
	return m
}

// Observe returns a model's cells in Gaussian noise of a deviation, with a share of them missing.
func Observe(t testing.TB, random *rand.Rand, m *decompose.Model, noise, missing float64) *tensor.Dense {
	t.Helper()
	cells := make([]float64, m.Shape().Cells())
	m.Reconstruct(cells, 0)
	for i := range cells {
		cells[i] += noise * random.NormFloat64()
		if random.Float64() < missing {
			cells[i] = math.NaN()
		}
	}
	x, err := tensor.New(tensor.Numbered(m.Shape()...), cells)
	Check(t, err)
	return x
}

// Noisy returns a planted tensor.
func Noisy(t testing.TB, seed, rank int, missing float64, shape ...int) *tensor.Dense {
	t.Helper()
	random := Random(seed)
	return Observe(t, random, Plant(random, shape, rank, 0.3), 0.2, missing)
}

// NPY returns a tensor as an .npy file.
func NPY(t testing.TB, x *tensor.Dense) string {
	t.Helper()
	var out strings.Builder
	Check(t, npy.WriteFloats(&out, x.Shape(), x.Read))
	return out.String()
}

// Rows returns the observed cells as lines of a long table, the value last.
func Rows(x *tensor.Dense) (rows []string) {
	for offset := range x.Present(0, x.Len()) {
		rows = append(rows, fmt.Sprintf("%s,%v\n", strings.Join(x.Axes().LabelsAt(offset), ","), x.Cell(offset)))
	}
	return rows
}

// Build returns the tensor whose cells a function gives.
func Build(t testing.TB, shape tensor.Shape, cell func(index []int) float64) *tensor.Dense {
	cells, index := make([]float64, shape.Cells()), make([]int, len(shape))
	for i := range cells {
		cells[i] = cell(index)
		shape.Next(index)
	}
	x, err := tensor.New(tensor.Numbered(shape...), cells)
	Check(t, err)
	return x
}

// Size returns the root mean square of a model's cells.
func Size(t testing.TB, m *decompose.Model) float64 {
	return math.Sqrt(Observe(t, Random(0), m, 0, 0).Summary().SumSquares / float64(m.Shape().Cells()))
}

// Varied returns a model of a random shape and rank, of order three or four by turns, and a tensor of it in 30% noise.
// Some have correlated factors, and some have gaps.
func Varied(t testing.TB, seed int) (*decompose.Model, *tensor.Dense) {
	random := Random(seed)
	rank, shape := 1+random.IntN(6), tensor.Shape{12 + random.IntN(40), 8 + random.IntN(16), 6 + random.IntN(10)}
	if seed%2 == 1 {
		shape = tensor.Shape{8 + random.IntN(12), 6 + random.IntN(8), 5 + random.IntN(6), 4 + random.IntN(5)}
	}
	m := Plant(random, shape, rank, []float64{0, 0.3, 0.5}[seed%3])
	return m, Observe(t, random, m, 0.3*Size(t, m), []float64{0, 0, 0.1, 0.2}[seed/2%4])
}

// Cancelling returns a model whose first two components have a cosine of c in every mode, and opposite signs.
func Cancelling(random *rand.Rand, shape tensor.Shape, rank int, c float64) *decompose.Model {
	m := Plant(random, shape, rank, 0)
	for mode, f := range m.Factors {
		first, second := mat.Col(nil, 0, f), mat.Col(nil, 1, f)
		floats.AddScaled(second, -floats.Dot(first, second), first)
		floats.Scale(math.Sqrt(1-c*c)/floats.Norm(second, 2), second)
		if floats.AddScaled(second, c, first); mode == 0 {
			floats.Scale(-1, second)
		}
		f.SetCol(1, second)
	}
	m.Weights[0], m.Weights[1] = 2*m.Weights[0], 2*m.Weights[0]
	return m
}

// Peaks returns a model of spectra: random amounts in the first mode, and a Gaussian peak in each of the others.
func Peaks(random *rand.Rand, shape tensor.Shape, rank int) *decompose.Model {
	m := Plant(random, shape, rank, 0)
	for mode, f := range m.Factors {
		column := make([]float64, shape[mode])
		for r := range rank {
			center, width := (float64(r)+0.5+0.4*random.Float64())/float64(rank+1), 0.06+0.06*random.Float64()
			for i := range column {
				if column[i] = 0.1 + random.Float64(); mode > 0 {
					column[i] = math.Exp(-math.Pow((float64(i)/float64(len(column))-center)/width, 2) / 2)
				}
			}
			f.SetCol(r, floats.ScaleTo(column, 1/floats.Norm(column, 2), column))
		}
	}
	return m
}
