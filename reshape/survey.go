package reshape

import (
	"context"
	"errors"
	"slices"

	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
)

// Two things cannot be decided row by row: whether 01/02/2024 is in January, and which labels are the last.
// Each takes a pass of its own, for the pipelines that need it.

var errDateOrder = errors.New("the order of day and month is not known yet")

// dateWatch notices the first date that needs an order.
type dateWatch struct{ checked []int }

func (w *dateWatch) check(p *plan) error {
	w.checked = padded(w.checked, len(p.all), 0)
	for i, c := range p.all {
		if _, settled := p.learned.dates[label.Fold(c.name)]; settled || c.dates != "" || c.name == "" {
			continue
		}
		if slices.ContainsFunc(c.labels[w.checked[i]:], label.NeedsOrder) {
			return errDateOrder
		}
		w.checked[i] = len(c.labels)
	}
	return nil
}

// learnDates settles the order for every column, once the plan has seen all the labels.
func (p *plan) learnDates() error {
	for _, c := range p.all {
		name := label.Fold(c.name)
		if _, settled := p.learned.dates[name]; settled || c.name == "" || !slices.ContainsFunc(c.labels, label.NeedsOrder) {
			continue
		}
		order, doubtful := label.InferOrder(slices.Sorted(slices.Values(c.labels)))
		p.learned.dates[name] = order
		if order == "" && p.needsDates(name) {
			return problem.BadData("column %s: the date %s could be day-first or month-first", problem.Quote(c.name), problem.Quote(doubtful)).
				WithHint("set reshape.dates to day_first or month_first; or spell the dates with rename; or, to keep them as text, list them under order")
		}
	}
	return nil
}

// needsDates reports whether a column's labels are sorted or compared as they stand.
func (p *plan) needsDates(name string) bool {
	final := p.named[name]
	if _, ordered := byName(p.Order, name); ordered || !slices.ContainsFunc(final.labels, label.NeedsOrder) {
		return false
	}
	return slices.ContainsFunc(p.axes, func(a *axis) bool { return a.column == final }) ||
		slices.ContainsFunc(p.filters, func(f *filter) bool { return f.column == final })
}

// pendingLast returns a filter whose last labels are not known yet, or nil.
func (p *plan) pendingLast() *filter {
	for _, f := range p.filters {
		if _, known := p.learned.last[label.Fold(f.column.name)]; f.Last > 0 && !known {
			return f
		}
	}
	return nil
}

// learnLast takes the last of the labels that seen marks.
func (p *plan) learnLast(f *filter, seen []bool) {
	var labels, last []string
	for code, is := range seen {
		if is && f.column.labels[code] != "" {
			labels = append(labels, f.column.labels[code])
		}
	}
	_, positions := sortLabels(labels)
	for _, i := range positions[max(0, len(positions)-f.Last):] {
		last = append(last, labels[i])
	}
	p.learned.last[label.Fold(f.column.name)] = last
}

func (f *filter) mark(seen []bool, entries []int32) []bool {
	seen = padded(seen, len(f.column.labels), false)
	for _, entry := range entries {
		if code := f.column.codes[entry]; code != undefined {
			seen[code] = true
		}
	}
	return seen
}

// surveyLast finds the last labels of a filter among the kept rows that have a value.
func (p *plan) surveyLast(ctx context.Context, source *ingest.Source, f *filter) error {
	var (
		seen  []bool
		dates dateWatch
	)
	err := p.scan(ctx, source, func(e *entries) error {
		seen = f.mark(seen, e.valued)
		return dates.check(p)
	})
	if err == nil {
		p.learnLast(f, seen)
	}
	return err
}
