package diagnose

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/internal/top"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Screen is a model in the form that model.json holds.
type Screen struct {
	Weights [][]float64      `json:"weights"` // by block
	Factors [][]tensor.Float `json:"factors"` // by axis, each row by row
}

func newScreen(m *decompose.Model, set *tensor.Set) *Screen {
	s := &Screen{}
	for block := range set.Blocks {
		s.Weights = append(s.Weights, m.Of(set, block).Weights)
	}
	for _, f := range m.Factors {
		s.Factors = append(s.Factors, tensor.Floats[tensor.Float](mat.DenseCopyOf(f).RawMatrix().Data))
	}
	return s
}

// Suits reports whether the screen has the shape of a model.
func (s *Screen) Suits(m *Model) bool {
	fits := func(cells []tensor.Float, axis tensor.Axis) bool { return len(cells) == len(axis.Labels)*m.Rank() }
	return len(s.Weights) == len(m.Tensors) && slices.EqualFunc(s.Factors, m.Axes, fits) &&
		!slices.ContainsFunc(s.Weights, func(weights []float64) bool { return len(weights) != m.Rank() })
}

// inPlaceOf returns a model's labels and blocks with the screen's numbers.
func (s *Screen) inPlaceOf(m decompose.Labelled) *decompose.Labelled {
	m.Model = &decompose.Model{Weights: s.Weights[0], Blocks: slices.Clone(m.Blocks)}
	for block := range m.Blocks {
		m.Blocks[block].Weights = s.Weights[block]
	}
	for _, cells := range s.Factors {
		m.Factors = append(m.Factors, mat.NewDense(len(cells)/m.Rank(), m.Rank(), tensor.Floats[float64](cells)))
	}
	return &m
}

// limitsForNewSlices returns the limits of each axis, for a later projection. A model that has learned from a bad
// slice would let the next such slice pass. So where the slices that stand out have shaped it, the limits are those of
// a refit without them.
func (j *judgedSlices) limitsForNewSlices(ctx context.Context, r *validate.Result, threads int) ([]*Limit, error) {
	limits := slices.Clone(j.limits)
	for mode := range limits {
		kept, lost, shaped := j.withoutOutliers(mode)
		if !shaped || len(kept) < fewestPeers {
			continue
		}
		opts := r.Fit.Refit(j.set, j.set.Len(), decompose.Options{Nonnegative: r.Nonnegative, Unimodal: r.Unimodal, Threads: threads})
		opts.From, opts.Unmeasured = j.model.Pick(top.Count(r.Rank)), false
		for _, c := range lost { // these start afresh
			for _, f := range opts.From.Factors {
				f.SetCol(c, make([]float64, f.RawMatrix().Rows))
			}
		}
		x, opts := decompose.Part(j.set, mode, kept, opts)
		if (decompose.ALS{}).Check(x) != nil {
			continue
		}
		if len(lost) > 0 && opts.Counts == nil { // where a search is affordable, it finds the components that were crowded out
			opts.From, opts.Search = nil, true
		}
		fit, err := decompose.CP(ctx, x, r.Rank, opts)
		if err != nil {
			return nil, err
		}
		if opts.Counts == nil { // the part was a copy, and has only the kept slices
			rows := j.set.Axes[mode].Take(kept).Find(j.set.Axes[mode].Labels)
			fit.Model = *fit.TakeRows(mode, rows)
		} else {
			for at, i := range kept {
				fit.Slices[mode][at] = fit.Slices[mode][i]
			}
			fit.Slices[mode] = fit.Slices[mode][:len(kept)]
		}
		measured, floor := measureSlices(fit.Residuals, mode, r.Rank)
		if limit := newLimit(measured, r.Rank, floor); limit != nil {
			limit.Screen, limits[mode] = newScreen(&fit.Model, j.set), limit
		}
	}
	return limits, nil
}

// withoutOutliers returns the slices of a mode that are no outliers and do not steer the model, the components
// that the others hold much of, and whether those others had much say in the model.
func (j *judgedSlices) withoutOutliers(mode int) (kept, lost []int, shaped bool) {
	const muchOfAComponent, muchOfTheError = 0.2, 0.5
	l, odd := j.loadings[mode], make([]bool, len(j.slices[mode]))
	for c := range j.model.Rank() {
		if owner := l.owner(c); owner >= 0 {
			odd[owner] = true
		}
	}
	steers := max(0.3, 4*float64(j.model.Rank())/float64(len(l.known))) // a leverage of four times the average
	sse, held := 0.0, make([]float64, j.model.Rank())
	for _, i := range l.known {
		if s := j.slices[mode][i]; !odd[i] && !s.Outlier() && s.Leverage < steers {
			kept = append(kept, i)
			continue
		}
		sse += j.residuals.Slices[mode][i].SSE
		for c, v := range l.RawRowView(i) {
			held[c] += v * v
		}
	}
	lost = slices.DeleteFunc(top.Count(len(held)), func(c int) bool { return held[c] <= 0.3 })
	return kept, lost, slices.Max(held) > muchOfAComponent || sse > muchOfTheError*j.residuals.SSE
}
