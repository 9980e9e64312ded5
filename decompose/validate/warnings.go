package validate

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/ingest/problem"
)

type warnings []problem.Warning

func (w *warnings) add(code problem.Code, format string, args ...any) {
	*w = append(*w, problem.Warn(code, format, args...))
}

func (s *Study) warnings(r *Result) warnings {
	var w warnings
	if s.opts.Method != Project {
		s.warnOfFit(&w, r)
		s.warnOfAgreement(&w, r)
	} else if !r.Judged {
		w.add(problem.NoLimits,
			"The slices could not be tested for outliers: that takes a model of %d or more, and more cells in each than components. Fit the model on more.",
			fewestPeers)
	}
	if r.Automatic {
		warnOfRank(&w, r)
	}
	s.warnOfSlices(&w, r)
	return w
}

func (s *Study) warnOfFit(w *warnings, r *Result) {
	if r.Fit.Stop == decompose.MaxSweeps {
		w.add(problem.NotConverged,
			"The fit was stopped after %d sweeps, before it had converged. Raise max_sweeps, try line_search: anderson, or lower the rank.",
			r.Fit.Sweeps)
	}
	if len(r.Pairs) > 0 {
		var pairs []string
		for _, pair := range r.Pairs {
			pairs = append(pairs, fmt.Sprintf("%d and %d", pair[0]+1, pair[1]+1))
		}
		w.add(problem.Degenerate,
			"Components %s cancel each other and must not be read. Try a lower rank, nonnegative: true, or ridge: 0.001.",
			strings.Join(pairs, ", and "))
	}
	if r.Fit.Singular {
		w.add(problem.SurplusComponent, "A component is surplus: the others already do its work. Lower the rank, or use rank: auto.")
	} else if r.Rank > 1 && r.CoreConsistency < 50 {
		w.add(problem.SurplusComponent, "A component may be surplus: the core consistency is %s. %s", lowConsistency(r.CoreConsistency),
			adviceOnSurplus(r))
	}
	if long := slices.DeleteFunc(slices.Clone(s.x.Shape()), func(n int) bool { return n == 1 }); len(long) < s.x.Order() {
		name := s.x.Axes()[slices.Index(s.x.Shape(), 1)].Name
		if len(long) < 3 {
			w.add(problem.NotUnique,
				"Axis %q has length 1, so this is a matrix, whose components are not unique: any mix of them fits as well. Choose other axes, or read a single component.",
				name)
		} else {
			w.add(problem.SingleSlice, "Axis %q has length 1 and adds nothing. Take it out of reshape.axes.", name)
		}
	}
	if spike := r.Fit.Spike; spike != nil {
		if spike.Detected != nil && !*spike.Detected {
			w.add(problem.NotDetected,
				"No signal stands clear of the noise, so the vectors may be noise too. Do not read them; collect more data.")
		}
		if spike.Update == decompose.Sequential {
			w.add(problem.SequentialUpdate,
				"The simultaneous update did not settle, so the vectors were renewed one at a time. The signal is weak or tied: check detected and strength.")
		}
	}
}

func lowConsistency(v float64) string {
	if v < 0 {
		return "below 0 (50 or more is sound)"
	}
	return fmt.Sprintf("%.0f (50 or more is sound)", math.Floor(v))
}

func adviceOnSurplus(r *Result) string {
	switch lower := slices.IndexFunc(r.Ranks, func(s *RankScore) bool { return s.Rank == r.Rank-1 }); {
	case lower < 0:
		return "Compare ranks by how well they predict, with rank: auto."
	case r.Ranks[lower].Q2X < r.Q2X-r.Q2XError:
		return fmt.Sprintf(
			"Yet rank %d predicts worse, so components may only share a pattern on some axis. Check that they hold, with validate.split_half.",
			r.Rank-1,
		)
	}
	return fmt.Sprintf("Rank %d predicts about as well, so use that.", r.Rank-1)
}

func (s *Study) warnOfAgreement(w *warnings, r *Result) {
	const stable = 0.8
	if r.Starts != nil && r.Starts.ReachedBest == 1 {
		w.add(problem.BestFoundOnce, "Only one of the %d starts reached the best fit, so a better one may exist. Use more starts.",
			r.Starts.Count)
	}
	if r.Starts != nil && r.Starts.Match < stable {
		w.add(problem.StartsDisagree, "Starts that fit equally well have different components (factor match %.2f). Lower the rank.",
			r.Starts.Match)
	}
	if r.Stability < stable {
		w.add(problem.Unstable,
			"The two halves of %q give different components (factor match %.2f). Lower the rank, or collect more samples.", r.Halved,
			r.Stability)
	}
	if r.Q2X <= 0 {
		w.add(problem.NoPrediction,
			"The model predicts hidden %s no better than zero does (Q2X %.3g). Try a lower rank, other preprocessing, or holdout: cells.",
			r.Holdout, r.Q2X)
	}
	if r.Comparison != nil && r.Comparison.Match < stable {
		w.add(problem.ModelChanged,
			"The components differ from the earlier model's (factor match %.2f), so their numbers may no longer mean the same. Look at the factors.",
			r.Comparison.Match)
	}
}

func warnOfRank(w *warnings, r *Result) {
	if better := simplest(r.Ranks); better.Degenerate && better.Q2X > r.Q2X {
		w.add(problem.RankPassedOver,
			"Rank %d predicts better (Q2X %.3f against %.3f) but is degenerate. Try nonnegative: true, or ridge: 0.001.", better.Rank,
			better.Q2X, r.Q2X)
	}
	if last := r.Ranks[len(r.Ranks)-1]; len(r.Ranks) > 1 && last == mostPredictive(r.Ranks) && !last.Degenerate && last.Q2X > 0 &&
		last.Q2X < 1-exact {
		w.add(problem.RankAtLimit, "The largest rank tried, %d, predicts best, so a larger one may do better still. Widen decompose.ranks.",
			last.Rank)
	}
}

func (s *Study) warnOfSlices(w *warnings, r *Result) {
	for mode, axis := range s.x.Axes() {
		var empty, odd []string
		for i, slice := range r.Slices[mode] {
			if slice.Observed == 0 && (s.opts.Method != Project || mode == s.x.Axes().Mode(s.opts.Axis)) {
				empty = append(empty, axis.Labels[i])
			}
		}
		if len(empty) > 0 {
			w.add(problem.EmptySlice, "Axis %q has no value for %s, whose factor rows are missing. Drop them with reshape.where.",
				axis.Name, problem.List(empty))
		}
		cause := ""
		for _, o := range r.Outliers {
			if o.mode != mode {
				continue
			}
			odd = append(odd, o.Label)
			if top := o.TopContributor(); top != nil && len(odd) == 1 {
				cause = fmt.Sprintf(" %s %s holds %.0f%% of the residual of %s.", top.Axis, problem.Quote(top.Label),
					100*top.Share, problem.Quote(o.Label))
			}
		}
		if len(odd) > 0 {
			w.add(problem.Outlier, "Unlike the other slices of %q: %s.%s Check the cells that the report and diagnostics.json name.",
				axis.Name, problem.List(odd), cause)
		}
	}
}
