package decompose

import (
	"cmp"
	"math"
	"slices"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
	"github.com/tpipe-dev/tpipe/decompose/internal/pool"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Detection is unreliable on fewer cells, or on smaller slices, of which the fit takes up much of the noise.
const reliableCells, reliableSlice = 1000, 10

// judge sets a rank-one model against the noise that it leaves.
func (p *power) judge(model contract.Factors, residuals Residuals) *Spike {
	shape, lambda := p.block.x.Shape(), math.Abs(p.lambda)
	order, cells, lengths := float64(len(shape)), float64(p.block.x.Len()), 0.0
	for _, n := range shape {
		lengths += float64(n)
	}
	sigma := math.Sqrt(residuals.SSE / max(1, cells-(lengths-order+1)))
	s := &Spike{
		Lambda: lambda * p.block.unit, Residual: p.residual, Sigma: sigma * p.block.unit, Update: p.update,
		Strength: lambda / (sigma * math.Pow(lengths, order/4)),
	}
	aboveEdges := true
	for mode, n := range shape {
		worst := slices.MaxFunc(residuals.Slices[mode], func(a, b Misfit) int { return cmp.Compare(a.SSE, b.SSE) })
		edge := math.Sqrt(worst.SSE) + p.largestFiber(model, mode)
		aboveEdges = aboveEdges && math.Sqrt(p.spectra[mode][0]) > edge
		s.Spectra = append(s.Spectra, p.spectrum(mode, edge, sigma*sigma*cells/float64(n)))
		s.ExpectedError = append(s.ExpectedError, sigma*math.Sqrt(float64(n-1))/lambda)
	}
	s.Testable = cells >= reliableCells && p.block.x.Len()/slices.Max(shape) >= reliableSlice
	if s.Detected = s.Testable && !p.mostlyOneCell() && (aboveEdges || p.beyondChance()); !s.Detected {
		s.ExpectedError = nil
	}
	return s
}

func (p *power) spectrum(mode int, edge, noise float64) Spectrum {
	values := append(slices.Clone(p.spectra[mode]), 0)
	unit := p.block.unit
	s := Spectrum{Edge: edge * unit, Centered: (values[0] - noise) * unit * unit, Gap: (values[0] - values[1]) * unit * unit}
	for _, value := range p.spectra[mode] {
		s.Singular = append(s.Singular, math.Sqrt(value)*p.block.unit)
	}
	return s
}

// mostlyOneCell reports whether a single cell holds over half of the spike, which makes it an outlier.
func (p *power) mostlyOneCell() bool {
	largest := 1.0
	for _, v := range p.vectors {
		largest *= max(slices.Max(v.Row(0)), -slices.Min(v.Row(0)))
	}
	return largest*largest > 0.5
}

// beyondChance is a second way to be detected, for when one noisy slice or wild cell lifts an edge over a clear
// signal. λ = Σ u·x over the cells, and if their signs were random its deviation would be √Σ (u·x)², whatever
// their sizes. Even the best choice of vectors then gains fewer than Σ√nᵢ deviations.
func (p *power) beyondChance() bool {
	last := len(p.vectors) - 1
	own, variance, chance := p.vectors[last].Row(0), 0.0, 0.0
	storage, cells := p.block.x.Storage(), make([]float64, len(own))
	for fiber, u := range p.vectors[:last].Outer(p.kernel, 0) {
		sum := 0.0
		p.kernel.Widen(cells, &storage, fiber*len(own))
		for i, v := range cells {
			sum += v * own[i] * v * own[i]
		}
		variance += u * u * sum
	}
	for _, n := range p.block.x.Shape() {
		chance += math.Sqrt(float64(n))
	}
	return math.Abs(p.lambda) > chance*math.Sqrt(variance)
}

// largestFiber returns the largest norm of the residual's fibers along a mode: the columns of its unfolding.
func (p *power) largestFiber(model contract.Factors, mode int) float64 {
	const width, parts = 1024, 64
	before := model[:mode].Outer(p.kernel, 0)
	own := model[mode].Row(0)
	after := model[mode+1:].Outer(p.kernel, 0)
	across := (len(after) + width - 1) / width
	largest := make([]float64, min(parts, len(before)*across))
	p.pool.Each(len(largest), p.block.x.Len() > 1<<16, func(_, part int) {
		sums, most := make([]float64, width), 0.0
		for task, end := pool.Part(len(before)*across, len(largest), part); task < end; task++ {
			o, j := task/across, task%across*width
			first, piece := o*len(own)*len(after)+j, after[j:min(j+width, len(after))]
			if cells := p.block.x.Storage(); cells.Narrow != nil {
				most = max(most, largestSum(sums, cells.Narrow[first:], len(after), before[o], own, piece))
			} else {
				most = max(most, largestSum(sums, cells.Wide[first:], len(after), before[o], own, piece))
			}
		}
		largest[part] = most
	})
	return math.Sqrt(slices.Max(largest))
}

// largestSum returns the largest over j of Σᵢ (cells[i·stride + j] − scale·own[i]·after[j])².
func largestSum[T tensor.Cell](sums []float64, cells []T, stride int, scale float64, own, after []float64) float64 {
	if stride == 1 { // the fiber lies in one piece, so let the inner loop run along it
		sum := 0.0
		for i, v := range cells[:len(own)] {
			residual := float64(v) - scale*after[0]*own[i]
			sum += residual * residual
		}
		return sum
	}
	sums = sums[:len(after)]
	clear(sums)
	for i, u := range own {
		for j, v := range cells[i*stride:][:len(after)] {
			residual := float64(v) - scale*u*after[j]
			sums[j] += residual * residual
		}
	}
	return slices.Max(sums)
}
