package diagnose

import (
	"gonum.org/v1/gonum/floats/scalar"

	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// agreement is the factor match below which two fits count as having different components.
const agreement = 0.8

// starts says whether several starts agreed.
func starts(s *study) (f Finding) {
	if s.Starts == nil {
		return f
	}
	f.Record = func(d *Diagnostics) { d.Fit.Starts = s.Starts }
	f.cite("%d of %d starts reached this fit.", s.Starts.ReachedBest, s.Starts.Count)
	if s.Starts.ReachedBest == 1 {
		f.warn(problem.BestFoundOnce, "Only one of the %d starts reached the best fit, so a better one may exist. Use more starts.",
			s.Starts.Count)
	}
	if s.Starts.Match < agreement {
		f.warn(problem.StartsDisagree, "Starts that fit equally well have different components (factor match %.2f). Lower the rank.",
			s.Starts.Match)
	}
	if s.Starts.ReachedBest == s.Starts.Count && s.Starts.Match > 0.99 {
		return f // the figure would be one dot
	}
	ends := figure.Series{Look: figure.Dots}
	for i, r2x := range s.Starts.R2X {
		ends.Points = append(ends.Points, figure.Point{X: scalar.Round(float64(s.Starts.Matches[i]), 3), Y: scalar.Round(float64(r2x), 6)})
	}
	f.Section = figure.Section{Title: "Starts", Lead: "A fit can end in different places, depending on where it starts."}
	f.Section.Add("starts", "Where the starts ended",
		"A dot for each start. One that is high but to the left fits about as well with other components.",
		figure.Curves{XTitle: "factor match with this model", YTitle: "R2X", Series: []figure.Series{ends}})
	return f
}

// untried says what a fit from scratch leaves open.
func untried(s *study) (f Finding) {
	if s.Earlier == nil && s.Ranks == nil {
		f.note("No other rank was tried. To see how many components the data supports, set decompose.rank: auto.")
	}
	if s.Earlier == nil && s.Starts == nil && s.Rank > 1 {
		f.note("One start was tried, and a better fit may exist. To look for it, set decompose.starts: 20.")
	}
	return f
}
