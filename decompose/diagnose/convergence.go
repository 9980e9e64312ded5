package diagnose

import (
	"cmp"
	"fmt"
	"math"

	"github.com/dustin/go-humanize/english"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/frame"
)

// stopping says why a fit ended, whatever its method.
func stopping(fit *decompose.Fit) Finding {
	f := Finding{Record: func(d *Diagnostics) { d.Fit.Sweeps, d.Fit.Stop = fit.Sweeps, fit.Stop }}
	f.Section = figure.Section{Part: figure.Running, Title: "Convergence", Lead: fmt.Sprintf("The fit converged at sweep %d.", fit.Sweeps)}
	if fit.Stop == decompose.Converged {
		if fit.Optima != nil { // the count leaves out the search, which did nearly all the work
			f.cite("The fit converged.")
		} else {
			f.cite("The fit converged in %s.", english.Plural(fit.Sweeps, "sweep", ""))
		}
		return f
	}
	f.Section.Lead = fmt.Sprintf("The fit was stopped at sweep %d, before it had converged.", fit.Sweeps)
	f.warn(problem.NotConverged, "The fit was stopped after %d sweeps, before it had converged. "+
		"Raise max_sweeps, try line_search: anderson, or lower the rank.", fit.Sweeps)
	return f
}

// convergence follows a CP fit sweep by sweep.
func convergence(s *study) Finding {
	f := stopping(s.Fit)
	if f.Tables = []Table{sweepTable(s.Fit.Trace)}; s.Fit.Optima != nil {
		f.Section.Lead = "A search among several starts came first, and these are only the last sweeps. " + f.Section.Lead
	}
	var progress figure.Series
	kept := figure.Series{Key: figure.Key{Name: "kept"}, Look: figure.Dots}
	rejected := figure.Series{Key: figure.Key{Name: "rejected (×)", Color: figure.Alarm}, Look: figure.Crosses}
	before := 0.0
	for _, sweep := range s.Fit.Trace {
		x := float64(sweep.Number)
		progress.Points = append(progress.Points, figure.Point{X: x, Y: max(math.Abs(sweep.R2X-before), 1e-16)})
		before = sweep.R2X
		if sweep.Accepted {
			kept.Points = append(kept.Points, figure.Point{X: x, Y: sweep.Step})
		} else if sweep.Step != 0 {
			rejected.Points = append(rejected.Points, figure.Point{X: x, Y: sweep.Step})
		}
	}
	f.Section.Add("convergence", "Change in R2X",
		"A long level stretch often means that components are cancelling each other.",
		bySweep("change per sweep", figure.Log, progress))
	if len(kept.Points)+len(rejected.Points) > 0 {
		f.Section.Add("line_search", "Line search", "How far past a sweep the search looked, and whether that fitted better.",
			bySweep("step", figure.Linear, kept, rejected))
	}
	return f
}

func bySweep(title string, scale figure.Scale, series ...figure.Series) figure.Curves {
	return figure.Curves{XTitle: "sweep", YTitle: title, XScale: figure.Whole, YScale: scale, Zero: scale != figure.Log, Series: series}
}

func sweepTable(trace []decompose.Sweep) Table {
	step := func(row int) float64 { return cmp.Or(trace[row].Step, math.NaN()) }
	return traceTable(trace,
		frame.Column{Name: "r2x", Number: func(row int) float64 { return trace[row].R2X }},
		frame.Column{Name: "step", Number: step},
		frame.Column{Name: "accepted", Flag: func(row int) (bool, bool) { return trace[row].Accepted, trace[row].Step != 0 }})
}

func traceTable(trace []decompose.Sweep, columns ...frame.Column) Table {
	number := frame.Column{Name: "sweep", Count: func(row int) int { return trace[row].Number }}
	return Table{Name: "trace", Table: frame.Table{Rows: len(trace), Columns: append([]frame.Column{number}, columns...)}}
}

// fixedPoint follows a power iteration sweep by sweep.
func fixedPoint(s *study) Finding {
	f, trace := stopping(s.Fit), s.Fit.Trace
	f.Tables = []Table{traceTable(trace,
		frame.Column{Name: "lambda", Number: func(row int) float64 { return trace[row].Lambda }},
		frame.Column{Name: "residual", Number: func(row int) float64 { return trace[row].Residual }})}
	var progress figure.Series
	for _, sweep := range trace {
		progress.Points = append(progress.Points, figure.Point{X: float64(sweep.Number), Y: max(sweep.Residual, 1e-16)})
	}
	f.Section.Add("convergence", "Distance from a fixed point", "Along a straight line, each sweep cuts it by the same factor.",
		bySweep("distance", figure.Log, progress))
	return f
}
