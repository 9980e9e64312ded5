package diagnose

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats/scalar"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/top"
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
	// A search that ended early did so because its starts agreed, though another optimum won when they were released.
	if s.Starts.ReachedBest == 1 && (!s.Starts.Search || s.Starts.Count >= decompose.MostStarts) {
		f.warn(problem.BestFoundOnce, "Only one of the %d starts reached the best fit, so a better one may exist. "+
			"Set decompose.starts: %d, or lower the rank.", s.Starts.Count, 4*s.Starts.Count)
	}
	var differing []int
	for c, match := range s.Starts.ByComponent {
		if match < validate.Reproduces {
			differing = append(differing, c)
		}
	}
	if differing != nil {
		f.doubt("it is different in another fit that is just as good", differing...)
		f.warn(problem.StartsDisagree, "%s came out differently in starts that fit equally well (factor match %.2f). Lower the rank.",
			named(differing), slices.Min(s.Starts.ByComponent))
	} else if rival := s.rival(); rival >= 0 {
		f.cite("Another optimum has nearly the same R2X, %.4f, with other components (factor match %.2f).",
			s.Starts.R2X[rival], s.Starts.Matches[rival])
	}
	if s.Starts.ReachedBest == s.Starts.Count && s.Starts.Match > 0.99 {
		return f // the figure would be one dot
	}
	ends := figure.Series{Look: figure.Dots}
	for i, r2x := range s.Starts.R2X {
		ends.Points = append(ends.Points, figure.Point{X: scalar.Round(float64(s.Starts.Matches[i]), 3), Y: scalar.Round(float64(r2x), 6)})
	}
	f.Section = figure.Section{Part: figure.Running, Title: "Starts", Lead: "Where a fit ends can depend on where it starts."}
	f.Section.Add("starts", "Where the starts ended",
		"A dot for each start. One that is high but to the left fits about as well with other components.",
		figure.Curves{XTitle: "factor match with this model", YTitle: "R2X", Series: []figure.Series{ends}})
	return f
}

// rival returns the best start that ended with other components and within 1% of the error, or -1.
func (s *study) rival() int {
	starts := s.Starts
	best := top.K(1, starts.Count, func(i int) float64 {
		if starts.Matches[i] < agreement && 1-starts.R2X[i] < 1.01*(1-slices.Max(starts.R2X)) {
			return float64(starts.R2X[i])
		}
		return math.NaN()
	})
	return append(best, -1)[0]
}

// untried says what a fit from scratch leaves open.
func untried(s *study) (f Finding) {
	if s.Earlier == nil && s.Ranks == nil {
		f.note("No other rank was tried. To see how many components the data supports, set decompose.rank: auto.")
	}
	if s.Earlier == nil && s.Starts == nil && s.Rank > 1 {
		f.note("One start was tried, and a better fit may exist. To look for it, set decompose.starts: auto, with a tolerance above 0.")
	}
	return f
}
