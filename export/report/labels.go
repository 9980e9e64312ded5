package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/top"
)

// notable returns at most so many labels of an axis, in order: the worst fitted, the leading ones, and others evenly spaced.
func (r *report) notable(mode, most int) []int {
	n := len(r.Data.Set().Axes[mode].Labels)
	if r.Model == nil || n <= most {
		return figure.Spread(most, n)
	}
	worst := r.rankings[mode].worst[:min(most/4, len(r.rankings[mode].worst))]
	rows := slices.Concat(worst, r.rankings[mode].leading(most-len(worst)))
	slices.Sort(rows)
	return slices.Compact(rows)
}

// status says whether a slice is an outlier.
func status(s diagnose.Slice) string {
	switch {
	case s.Observed == 0:
		return "no values"
	case s.Outlier():
		return "yes"
	case math.IsNaN(s.Limit):
		return "not tested"
	}
	return "no"
}

// labelTable has a row for each label of an axis, with its loadings and its fit.
func (r *report) labelTable(mode int) figure.Table {
	const all, some, mostAnnotations = 600, 200, 4
	axis, rows := r.Model.Axes[mode], top.Count(min(all, len(r.Model.Axes[mode].Labels)))
	t := figure.Table{Head: []string{axis.Name}, Axis: axis.Name}
	t.Caption = "The numbered columns are the loadings on each component. " + r.crosses()
	t.Title = fmt.Sprintf("%s: all %d labels", problem.Clip(axis.Name), len(rows))
	if len(axis.Labels) > all {
		rows = r.notable(mode, some)
		t.Title = fmt.Sprintf("%s: %d of %s labels", problem.Clip(axis.Name), len(rows), figure.Count(len(axis.Labels)))
		t.Caption += "These are the labels that fit worst, those that lead a component, and some others. The folder factors has all."
	}
	annotations, rank := axis.Annotations[:min(len(axis.Annotations), mostAnnotations)], min(r.Fit.Rank, mostViews)
	for _, a := range annotations {
		t.Head = append(t.Head, a.Name)
	}
	t.Head = slices.Concat(t.Head, r.columnNames()[:rank], []string{"R2X", "Residual", "Outlier"})
	for _, i := range rows {
		row, s := append(make([]string, 0, len(t.Head)), axis.Labels[i]), r.Slices[mode][i]
		for _, a := range annotations {
			row = append(row, a.Values[i])
		}
		for _, v := range r.Model.Factors[mode].RawRowView(i)[:rank] {
			row = append(row, loadingText(v, max(10, len(axis.Labels))))
		}
		t.Rows = append(t.Rows, append(row, figure.Percent(s.R2X), figure.Number(s.Residual), status(s)))
	}
	return t
}

func (r *report) labelTables() []*section {
	s := &section{ID: "labels", Level: 3, Class: "lookup"}
	s.Title, s.Lead = "Every label", "Open a table to see each label's loadings, and how well the model fits its slice."
	for mode, axis := range r.Model.Axes {
		if t := r.labelTable(mode); axis.Name != r.Projected {
			t.Folded = true
			s.Tables = append(s.Tables, t)
		}
	}
	return []*section{s}
}

// newSlices is what a projection is run for.
func (r *report) newSlices() []*section {
	const mostOpen = 40
	t := r.labelTable(r.Model.Axes.Mode(r.Projected))
	s := &section{ID: "new", Level: 2, Short: "New slices"}
	if t.Folded = len(t.Rows) > mostOpen; !t.Folded {
		t.Title = ""
	}
	s.Title, s.Tables = "The new slices", []figure.Table{t}
	s.Lead = "Each new " + problem.Clip(r.Projected) + " was described by the components of a model that was fitted earlier, and " +
		"compared with the slices of that time."
	return []*section{s}
}
