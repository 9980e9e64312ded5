package reshape

import (
	"slices"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
)

// filter applies one entry of where.
type filter struct {
	Filter
	column *column
	tests  []func(text string) bool
	passes []bool  // by code, shifted by one so that undefined has a verdict too
	sound  *column // undefined where a label cannot be compared with the bounds
}

func (p *plan) addFilter(name string, settings Filter) error {
	c := p.column(name)
	f := &filter{Filter: settings, column: c}
	// A label that fails its pattern is none of those listed, but a row with no match in a lookup table might be.
	f.passes = []bool{f.Is == nil || c.joined}
	if f.Is != nil {
		f.tests = append(f.tests, among(c, f.Is, true))
	}
	f.tests = append(f.tests, among(c, f.Not, false))
	if last, ok := p.learned.last[label.Fold(name)]; ok {
		f.tests = append(f.tests, among(c, last, true))
	}
	p.filters = append(p.filters, f)
	for sign, bound := range map[int]string{1: f.Min, -1: f.Max} {
		if bound == "" {
			continue
		}
		if _, ok := compareValues(c.key(bound), c.key(bound)); !ok {
			return problem.BadSetting("reshape.where."+name, "%q is neither a number nor a date such as 2024-01-31", bound)
		}
		f.tests = append(f.tests, func(text string) bool {
			order, ok := compareValues(text, c.key(bound))
			return !ok || order*sign >= 0
		})
	}
	if f.Min != "" || f.Max != "" {
		p.requireComparable(f)
	}
	return nil
}

func among(c *column, labels []string, wanted bool) func(string) bool {
	listed := map[string]bool{}
	for _, text := range labels {
		listed[c.key(text)] = true
	}
	return func(text string) bool { return listed[text] == wanted }
}

// compareValues orders two numbers or two dates. A bound with no time of day stands for its whole day.
func compareValues(text, bound string) (order int, ok bool) {
	x, isNumber := label.Number(text)
	if y, alsoNumber := label.Number(bound); isNumber && alsoNumber {
		return slices.Compare([]float64{x}, []float64{y}), true
	}
	a, isDate := label.Date(text, "")
	b, alsoDate := label.Date(bound, "")
	if isDate && len(bound) == len("2006-01-02") {
		a, _ = label.Date(text[:len(bound)], "")
	}
	return a.Compare(b), isDate && alsoDate
}

func (p *plan) requireComparable(f *filter) {
	c := f.column
	f.sound = p.unnamed("")
	f.sound.follow(c, func(code int32) int32 {
		for _, bound := range []string{f.Min, f.Max} {
			if _, ok := compareValues(c.labels[code], c.key(bound)); !ok && bound != "" {
				return undefined
			}
		}
		return 0
	})
	f.sound.explain = func(entry int) *problem.Error {
		return problem.BadData("column %s: %s cannot be compared with the min or max of reshape.where", problem.Quote(c.name), problem.Quote(c.at(entry))).
			WithHint("drop it with not, beside min and max")
	}
	p.required = append(p.required, f.sound)
}

// keep returns those of the entries that pass, in the same storage.
func (f *filter) keep(entries []int32) []int32 {
	for _, text := range f.column.labels[len(f.passes)-1:] {
		f.passes = append(f.passes, !slices.ContainsFunc(f.tests, func(test func(string) bool) bool { return !test(text) }))
	}
	return slices.DeleteFunc(entries, func(entry int32) bool { return !f.passes[f.column.codes[entry]+1] })
}
