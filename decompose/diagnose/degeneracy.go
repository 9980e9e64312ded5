package diagnose

import (
	"context"
	"math"
	"slices"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// degeneracy looks for components that cancel each other.
func degeneracy(s *study) Finding {
	f := Finding{Record: func(d *Diagnostics) { d.Fit.Degenerate = s.Degenerate }}
	components := slices.Concat(s.Fit.Cancellation().Groups...)
	slices.Sort(components)
	components = slices.Compact(components)
	switch remedy := s.Fit.Remedy; {
	case components == nil:
	case remedy != nil && remedy.Genuine:
		f.warn(problem.Cancelling, "%s cancel each other in large part, and the data needs that: a ridge that parted them would add "+
			"over 5%% to the error. The plain fit was kept. Read them together.", named(components))
	default:
		advice := "Set decompose.ridge: auto, or lower the rank."
		if remedy != nil {
			advice = "A ridge that parted them would add over 5% to the error. Lower the rank, or try other preprocessing."
		}
		f.doubt("it is cancelled by others, so its size and pattern are arbitrary", components...)
		f.warn(problem.Degenerate, "%s cancel each other and must not be read. %s", named(components), advice)
	}
	return f
}

// ridge says which ridge the fit has, and what it cost.
func ridge(s *study) Finding {
	f := Finding{Record: func(d *Diagnostics) { d.Fit.Ridge, d.Fit.Unpenalized = measured(s.Fit.Ridge), measured(s.Unpenalized) }}
	if s.Fit.Remedy != nil && s.Fit.Ridge > 0 {
		f.cite("Without a ridge the components cancelled each other. One of %.2g keeps them apart, and costs %.2g of R2X.",
			s.Fit.Ridge, s.Unpenalized-s.R2X)
	}
	return f
}

// surplus looks for a component that the model does not need.
func surplus(s *study) (f Finding) {
	const negligible = 1e-7
	for c, weight := range s.Fit.Weights {
		if weight < negligible*slices.Max(s.Fit.Weights) {
			f.doubt("it is empty", c)
		}
	}
	if s.Fit.Singular || f.Doubts != nil {
		f.warn(problem.SurplusComponent, "A component is surplus: the others already do its work. Lower the rank, or use rank: auto.")
	}
	return f
}

// measureConsistency takes the core consistency at each rank. A coupled model has none.
func (s *study) measureConsistency(ctx context.Context, threads int) (err error) {
	s.consistency = map[int]float64{}
	for _, score := range append([]*validate.RankScore{&s.RankScore}, s.Ranks...) {
		if _, known := s.consistency[score.Rank]; known || err != nil {
			continue
		}
		if s.consistency[score.Rank] = math.NaN(); !s.set.Coupled() {
			s.consistency[score.Rank], err = decompose.CoreConsistency(ctx, s.set.Blocks[0].X, &score.Fit.Model, threads)
		}
	}
	return err
}
