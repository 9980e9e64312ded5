package diagnose

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// measureRankOne fits a single component if the data lies far from zero, where R2X flatters any model.
func (s *study) measureRankOne(ctx context.Context, threads int) error {
	const offCenter = 0.25 // of the sum of squares lies in the mean
	x, _ := s.set.Blocks[0].X.Rescaled()
	summary := x.Summary()
	s.rankOne = math.NaN()
	if s.Rank == 1 || s.set.Coupled() || float64(s.Fit.Observed)*summary.Mean*summary.Mean < offCenter*summary.SumSquares {
		return nil
	}
	if i := slices.IndexFunc(s.Ranks, func(score *validate.RankScore) bool { return score.Rank == 1 }); i >= 0 {
		s.rankOne = s.Ranks[i].R2X
		return nil
	}
	opts := decompose.DefaultOptions()
	opts.LineSearch, opts.Tolerance, opts.Threads, opts.Unmeasured = decompose.NoSearch, 1e-3, threads, true
	opts.From = s.Fit.Pick([]int{floats.MaxIdx(s.Fit.Shares())})
	fit, err := decompose.CP(ctx, s.set, 1, opts)
	if err == nil {
		s.rankOne = 1 - fit.Unexplained
	}
	return err
}

// oneComponent says how much of R2X is there without any of the finer patterns.
func oneComponent(s *study) (f Finding) {
	if math.IsNaN(s.rankOne) {
		return f
	}
	f.Record = func(d *Diagnostics) { d.Fit.RankOne = measured(s.rankOne) }
	if s.rankOne < 1-exact {
		f.claim("The data is not centered, so one component alone explains %s; the model explains %s of the rest.",
			figure.Percent(s.rankOne), figure.Percent(max(0, s.R2X-s.rankOne)/(1-s.rankOne)))
	}
	return f
}

// negativeData looks for data that a non-negative model cannot reach, as centered data is.
func negativeData(s *study) (f Finding) {
	const tolerable = 0.2 // of the sum of squares
	for _, b := range s.set.Blocks {
		if slices.ContainsFunc(b.Modes, func(mode int) bool { return !slices.Contains(s.Nonnegative, mode) }) {
			continue
		}
		x, _ := b.X.Rescaled()
		negative := 0.0
		for offset := range x.Present(0, x.Len()) {
			v := min(x.Cell(offset), 0)
			negative += v * v
		}
		// Noise around zero is negative half of the time, but its mean is then well above zero.
		summary := x.Summary()
		centered := summary.Mean < 0.1*math.Sqrt(summary.SumSquares/float64(x.Len()-summary.Missing))
		if share := negative / summary.SumSquares; share > tolerable && centered {
			f.warn(problem.NegativeData, "Negative values make up %s of the data's sum of squares, and a model that is nonnegative on "+
				"every axis cannot follow them. Remove decompose.nonnegative, or the step that centers the data.", figure.Percent(share))
		}
	}
	return f
}
