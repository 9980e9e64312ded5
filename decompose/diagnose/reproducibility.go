package diagnose

import (
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"
	"gonum.org/v1/gonum/floats"

	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// reproducibility says whether each component comes back in both halves of the data.
func reproducibility(s *study) (f Finding) {
	figures := s.Reproducibility
	if figures == nil {
		figures = slices.Repeat([]float64{math.NaN()}, s.Rank)
		f.untested("The components could not be tested, since the data is too small to fit in two halves.")
	}
	f.Record = func(d *Diagnostics) { d.Fit.Reproducibility = tensor.Floats[tensor.Float](figures) }
	if s.Reproducibility == nil {
		return f
	}
	f.cite("In refits of two halves of the data, the least reproducible component matches to %.2f.", slices.Min(figures))
	f.Section = figure.Section{Part: figure.Checks, Title: "Reproducibility", Lead: "The data was dealt into two halves, and the " +
		"model fitted to each. A real pattern is found in both, and one that fits noise is not."}
	f.Section.Add("reproducibility", "Match between two halves of the data",
		fmt.Sprintf("1 is the same pattern on every axis. A component under %v should not be read.", validate.Reproduces),
		figure.ByComponent("reproducibility", figures, figure.Fixed))
	var failing []int
	var values []string
	for c, v := range figures {
		if v < validate.Reproduces {
			failing, values = append(failing, c), append(values, figure.Fixed(min(v, validate.Reproduces-0.01)))
		}
	}
	if failing == nil {
		return f
	}
	advice := "Lower the rank, or let decompose.rank: auto choose it."
	if s.Rank == 1 || s.Automatic {
		advice = "Collect more data, or try other preprocessing."
	}
	f.doubt("it comes out differently in two halves of the data", failing...)
	f.warn(problem.Irreproducible, "%s came out differently in two halves of the data (reproducibility %s, where %v is needed), "+
		"and may be noise. %s", named(failing), english.WordSeries(values, "and"), validate.Reproduces, advice)
	return f
}

func leastReproducible(figures []tensor.Float, least float64) Requirement {
	r := Requirement{Name: "reproducibility", Message: "it could not be measured"}
	if values := tensor.Floats[float64](figures); len(values) > 0 && !floats.HasNaN(values) {
		worst := floats.MinIdx(values)
		r.Met = values[worst] >= least
		r.Message = fmt.Sprintf("component %d has %.4g, and each must have at least %v", worst+1, values[worst], least)
	}
	return r
}
