package diagnose

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// degeneracy looks for components that cancel each other.
func degeneracy(s *study) Finding {
	f := Finding{Record: func(d *Diagnostics) { d.Fit.Degenerate = s.Degenerate }}
	var pairs []string
	for _, pair := range s.Fit.DegeneratePairs() {
		pairs = append(pairs, fmt.Sprintf("%d and %d", pair[0]+1, pair[1]+1))
	}
	if pairs != nil {
		f.warn(problem.Degenerate, "Components %s cancel each other and must not be read. "+
			"Try a lower rank, nonnegative: true, or ridge: 0.001.", strings.Join(pairs, ", and "))
	}
	return f
}

// surplus looks for a component that the model does not need.
func surplus(s *study) (f Finding) {
	if s.Fit.Singular {
		f.warn(problem.SurplusComponent, "A component is surplus: the others already do its work. Lower the rank, or use rank: auto.")
	} else if consistency := s.consistency[s.Rank]; s.Rank > 1 && consistency < 50 {
		f.warn(problem.SurplusComponent, "A component may be surplus: the core consistency is %s. %s", lowConsistency(consistency),
			adviceOnSurplus(s.Result))
	}
	return f
}

func lowConsistency(v float64) string {
	if v < 0 {
		return "below 0 (50 or more is sound)"
	}
	return fmt.Sprintf("%.0f (50 or more is sound)", math.Floor(v))
}

func adviceOnSurplus(r *validate.Result) string {
	switch lower := slices.IndexFunc(r.Ranks, func(s *validate.RankScore) bool { return s.Rank == r.Rank-1 }); {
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
