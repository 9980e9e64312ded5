package diagnose

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/decompose/watch"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/frame"
	"github.com/tpipe-dev/tpipe/internal/label"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Watched is a history that was searched for changes.
type Watched struct {
	*watch.Result
	Unit    string // of the values, or else their name; "s" is shown as ns, µs, ms or s
	Metrics bool   // the values come from a benchmark format, whose metric "time" is in seconds
}

// WatchSummary says what a watch studied.
type WatchSummary struct {
	Axis        string       `json:"axis"`
	Runs        int          `json:"runs"`
	Newest      string       `json:"newest"`
	Series      int          `json:"series"`  // that the newest run has
	Tested      int          `json:"tested"`  // those with enough earlier runs
	Missing     tensor.Float `json:"missing"` // the share of the recent runs' series that the newest lacks
	Regressions int          `json:"regressions"`
	Rank        int          `json:"shared_rank"`
	Noise       tensor.Float `json:"noise"`     // of the median series, relative to its level
	OwnNoise    tensor.Float `json:"own_noise"` // the same, with the shared noise removed
}

// Change is a row of changes.csv, with its sentence.
type Change struct {
	Since      string            `json:"since"`
	Labels     map[string]string `json:"labels"` // by axis, without those whose labels it covers all
	Kind       watch.Kind        `json:"kind"`
	Before     tensor.Float      `json:"before"`
	After      tensor.Float      `json:"after"`
	Change     tensor.Float      `json:"change"`
	Runs       int               `json:"runs"`
	Regression bool              `json:"regression"`
	Worse      bool              `json:"worse"`
	Recent     bool              `json:"recent"` // it began within the recent runs, or is a drift that goes on
	Text       string            `json:"text"`
}

// Course is one word for what happened.
func (c Change) Course() string {
	switch {
	case c.Regression:
		return "regressed"
	case c.Kind != watch.Step && c.Kind != watch.Drift:
		return string(c.Kind)
	case c.Worse:
		return "worse"
	}
	return "better"
}

//nolint:unparam // the interface has a model, and a watch has none
func (r Watched) examine(_ context.Context, data *Data, _ int) (*Model, []Finding, error) {
	return nil, []Finding{r.changes(), r.coverage(), r.accepted(data.Tensor.Axes()[r.Mode])}, nil
}

func (r Watched) runs() tensor.Axis { return r.Axes[r.Mode] }

func (r Watched) newest() string { return r.runs().Labels[len(r.runs().Labels)-1] }

func (r Watched) changes() (f Finding) {
	changes, others := []Change{}, 0
	for _, c := range r.Changes {
		told := Change{
			Since: r.runs().Labels[c.Start], Labels: map[string]string{}, Kind: c.Kind, Runs: c.Runs,
			Regression: c.Regression, Worse: c.Worse,
			Before: tensor.Float(c.Before), After: tensor.Float(c.After), Change: tensor.Float(c.Change), Text: r.sentence(c),
			Recent: len(r.runs().Labels)-c.Start <= r.Settings.Recent || c.Kind == watch.Drift && c.Holds,
		}
		for mode, text := range c.Labels {
			if text != "" {
				told.Labels[r.Axes[mode].Name] = text
			}
		}
		if changes = append(changes, told); told.Recent && !told.Regression {
			others++
		}
	}
	f.Record = func(d *Diagnostics) {
		d.Changes, d.Watch = changes, &WatchSummary{
			Axis: r.runs().Name, Runs: len(r.runs().Labels), Newest: r.newest(), Series: r.Coverage.Measured, Tested: r.Coverage.Tested,
			Missing: tensor.Float(r.missing()), Regressions: r.Regressions(), Rank: r.Rank,
			Noise: tensor.Float(r.Noise), OwnNoise: tensor.Float(r.OwnNoise),
		}
	}
	f.Tables, f.Section = []Table{{Name: "changes", Table: r.table(changes)}}, r.section(changes)
	if n := r.Regressions(); n > 0 {
		f.Level = problem.Caution
		f.claim("There %s as of %s.", english.PluralWord(n, "is", "are")+" "+english.Plural(n, "regression", ""), r.newest())
	} else if r.Coverage.Tested > 0 {
		f.claim("No regression was found as of %s.", r.newest())
	}
	if others > 0 {
		f.claim("%s.", english.Plural(others, "recent change is not a regression", "recent changes are not regressions"))
	}
	f.cite("%d series were tested, over %s.", r.Coverage.Tested, english.Plural(len(r.runs().Labels), "run", ""))
	if r.Rank > 0 {
		f.cite("A typical series varies by %s from run to run, and by %s once the noise that it shares with the others is removed.",
			figure.Percent(r.Noise), figure.Percent(r.OwnNoise))
	} else if !math.IsNaN(r.OwnNoise) {
		f.cite("A typical series varies by %s from run to run. No noise was found that the series share.", figure.Percent(r.OwnNoise))
	}
	return f
}

func (r Watched) table(changes []Change) frame.Table {
	t := frame.Table{Rows: len(changes), Columns: []frame.Column{{Name: "since", Text: func(row int) string { return changes[row].Since }}}}
	for mode, axis := range r.Axes {
		if mode != r.Mode {
			t.Columns = append(t.Columns, frame.Column{Name: axis.Name, Text: func(row int) string { return r.Changes[row].Labels[mode] }})
		}
	}
	t.Columns = append(t.Columns, []frame.Column{
		{Name: "kind", Text: func(row int) string { return string(changes[row].Kind) }},
		{Name: "before", Number: func(row int) float64 { return r.Changes[row].Before }},
		{Name: "after", Number: func(row int) float64 { return r.Changes[row].After }},
		{Name: "change", Number: func(row int) float64 { return r.Changes[row].Change }},
		{Name: "runs", Count: func(row int) int { return changes[row].Runs }},
		{Name: "regression", Flag: func(row int) (bool, bool) { return changes[row].Regression, true }},
	}...)
	return t
}

func (r Watched) missing() float64 {
	if r.Coverage.Expected == 0 {
		return 1
	}
	return float64(r.Coverage.Expected-r.Coverage.Measured) / float64(r.Coverage.Expected)
}

// coverage finds out whether the newest run could be tested at all.
func (r Watched) coverage() (f Finding) {
	c, reason := r.Coverage, ""
	switch {
	case c.Measured == 0 || 2*c.Measured < c.Usual:
		reason = fmt.Sprintf("run %s has %d of the usual %d values", r.newest(), c.Measured, c.Usual)
		f.warn(problem.LostCells, "The newest run, %s, has %d of the usual %d values. Find out why it failed. If the benchmarks "+
			"were removed on purpose, name the run under watch.accept.", r.newest(), c.Measured, c.Usual)
	case c.Tested == 0 || 2*c.Tested < c.Usual:
		reason = fmt.Sprintf("only %d of %d series have the %d earlier runs that a test needs", c.Tested, c.Measured, watch.FewestRuns)
		f.warn(problem.ShortHistory, "Only %d of %d series have the %d earlier runs that a test needs. Keep collecting runs.",
			c.Tested, c.Measured, watch.FewestRuns)
	case c.Tested < c.Measured:
		f.cite("%d more are too new to be tested.", c.Measured-c.Tested)
	}
	if reason != "" {
		f.untested("The newest run could not be tested in full.")
	}
	f.Record = func(d *Diagnostics) {
		d.unwatched, d.gaps = reason, &gapShare{r.missing(), "the cells of run " + r.newest()}
	}
	return f
}

// accepted warns of an accepted run that is misspelt, and not of one that is merely older than the data.
func (r Watched) accepted(all tensor.Axis) (f Finding) {
	unknown := slices.DeleteFunc(slices.Clone(r.Unknown), func(run string) bool {
		_, isDate := label.Date(run, "")
		_, isNumber := label.Number(run)
		return (all.Kind == tensor.Date && isDate || all.Kind == tensor.Number && isNumber) && label.Compare(run, all.Labels[0]) < 0
	})
	for _, run := range unknown {
		f.warn(problem.UnknownLabel, "watch.accept names %s, which is not a run. Did you mean %s?",
			problem.Quote(run), problem.Quote(problem.Nearest(run, all.Labels)))
	}
	return f
}
