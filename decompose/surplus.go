package decompose

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/internal/top"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// A fit with too many components need not have one that looks like noise. It may as well write two real components as
// three, in any of many ways. What tells is that a model with fewer comes as close to the fit as noise allows.

// Needed looks for the smallest such model of a measured fit, and returns each component's match in it. That is 0 for one
// that it does without, and 1 for all if there is none.
func (f *Fit) Needed(x tensor.Data) (matches []float64) {
	const mostCells = 1 << 17
	set, matches := x.Set(), slices.Repeat([]float64{1}, f.Rank())
	for _, b := range set.Blocks {
		if math.Pow(float64(f.Rank()), float64(len(b.Modes))) > mostCells {
			return matches
		}
	}
	small, fewer := f.miniature(set), (*Model)(nil)
	if small.tensors == nil {
		return matches
	}
	for from := small.Model; from.Rank() > 1; from = fewer {
		next := small.dropOne(from)
		if next == nil {
			break
		}
		fewer = next
	}
	if fewer == nil {
		return matches
	}
	clear(matches)
	for r := range fewer.Rank() {
		own := slices.Repeat([]float64{1}, f.Rank())
		for mode, factor := range small.Factors {
			floats.Mul(own, mat.Col(nil, r, cosines(factor, fewer.Factors[mode])))
		}
		closest := top.K(1, len(own), func(i int) float64 { return math.Abs(own[i]) })[0]
		matches[closest] = max(matches[closest], math.Abs(own[closest]))
	}
	return matches
}

// miniature is a model with only as many slices as components, which keep their cosines, and the tensors that it stands
// for. Each is scaled so that the strongest component that noise could give weighs 1.
type miniature struct {
	*Model
	tensors *tensor.Set // nil if a block has nothing to fit
}

func (f *Fit) miniature(set *tensor.Set) miniature {
	rank := f.Rank()
	m := miniature{f.Pick(top.Count(rank)), &tensor.Set{Axes: tensor.Numbered(slices.Repeat([]int{rank}, len(f.Factors))...)}}
	for mode, factor := range f.Factors {
		var svd mat.SVD
		if !svd.Factorize(cosines(factor, factor), mat.SVDThinV) {
			return miniature{}
		}
		values, vectors := svd.Values(nil), new(mat.Dense)
		svd.VTo(vectors)
		m.Factors[mode] = mat.NewDense(rank, rank, nil)
		m.Factors[mode].Apply(func(i, _ int, v float64) float64 { return v * math.Sqrt(values[i]) }, vectors.T())
	}
	for i, b := range set.Blocks {
		misfit, own := f.Misfit, m.Of(set, i)
		if set.Coupled() {
			misfit, m.Blocks[i].Scale = f.ByBlock[i], 1
		}
		floats.Scale(b.Scale/f.Unit/noiseWeight(b.X, misfit), own.Weights)
		cells := tensor.Alloc(own.Shape().Cells())
		own.Reconstruct(cells, 0)
		x, err := tensor.New(tensor.Numbered(own.Shape()...), cells)
		if err != nil || CheckValues(x) != nil {
			return miniature{}
		}
		m.tensors.Blocks = append(m.tensors.Blocks, tensor.Block{Name: b.Name, X: x, Modes: b.Modes, Scale: 1})
	}
	return m
}

// noiseWeight bounds the weight of the best component in noise of the residuals' size. At a deviation of 1, that is the
// sum of the roots of the lengths.
func noiseWeight(x *tensor.Dense, misfit Misfit) (weight float64) {
	const margin, rounding = 1.05, 1e-7
	for _, n := range x.Shape() {
		weight += math.Sqrt(float64(n))
	}
	return max(margin*weight*math.Sqrt(misfit.SSE*float64(x.Len()))/float64(misfit.Observed), rounding*math.Sqrt(misfit.SS))
}

// dropOne returns a model with one component fewer than from that is within noise of the miniature, or nil.
func (m miniature) dropOne(from *Model) *Model {
	rank := from.Rank() - 1
	allowed := float64((m.Rank() - rank) * len(m.tensors.Blocks))
	if m.leastLoss(rank) > allowed {
		return nil
	}
	opts := DefaultOptions()
	opts.LineSearch, opts.MaxSweeps, opts.Tolerance, opts.Threads = Anderson, 100, 1e-3, 1
	for dropped := rank; dropped >= 0; dropped-- {
		opts.From = from.Pick(slices.Delete(top.Count(from.Rank()), dropped, dropped+1))
		if fit, err := CP(context.Background(), m.tensors, rank, opts); err == nil && fit.SSE*fit.Unit*fit.Unit <= allowed {
			return &fit.Model
		}
	}
	return nil
}

// leastLoss is a bound that saves most fits: no unfolding of a model has more singular values than the model has components.
func (m miniature) leastLoss(rank int) (loss float64) {
	for _, b := range m.tensors.Blocks {
		own := 0.0
		for mode := range b.Modes {
			order := append([]int{mode}, slices.Delete(top.Count(len(b.Modes)), mode, mode+1)...)
			var svd mat.SVD
			if svd.Factorize(mat.NewDense(m.Rank(), b.X.Len()/m.Rank(), b.X.Transpose(order).Storage().Wide), mat.SVDNone) {
				rest := svd.Values(nil)[rank:]
				own = max(own, floats.Dot(rest, rest))
			}
		}
		loss += own
	}
	return loss
}
