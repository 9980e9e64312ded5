package reshape

import (
	"cmp"
	"slices"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
)

// filter applies one entry of where.
type filter struct {
	Filter
	column *column
	order  []string        // the column's labels, if reshape.order lists them
	listed map[string]bool // the labels of Is and Not, with whether each is kept
	amount map[string]bool // the same by label.Type.Amount, so that 0.5 finds 0.50
	bounds []bound
	last   []string // nil until they are known
	passes []bool   // by code, shifted by one so that undefined has a verdict too
}

// bound is a min or a max.
type bound struct {
	text    string
	sign    int
	against func(key string) (order int, ok bool)
}

func (p *plan) addFilter(name string, settings Filter) {
	c := p.column(name)
	c.compared, c.named = true, append(c.named, settings.Not...)
	f := &filter{Filter: settings, column: c, listed: map[string]bool{}, amount: map[string]bool{}, last: p.learned.last[label.Fold(name)]}
	// A label that fails its pattern is none of those listed, but a row with no match in a lookup table might be.
	f.passes = []bool{f.Is == nil || c.joined}
	order, _ := byName(p.Order, name)
	for _, text := range order {
		f.order = append(f.order, c.key(text))
	}
	for i, text := range slices.Concat(f.Is, f.Not) {
		f.listed[c.key(text)] = i < len(f.Is)
		if amount := c.typ.Amount(c.key(text)); amount != "" {
			f.amount[amount] = i < len(f.Is)
		}
	}
	for i, text := range []string{f.Min, f.Max} {
		if text != "" {
			f.bounds = append(f.bounds, bound{text, 1 - 2*i, f.against(text)})
		}
	}
	if p.filters = append(p.filters, f); len(f.bounds) > 0 {
		p.requireComparable(f)
	}
}

// followsOrder reports whether reshape.order says in which order the labels come, because their type does not.
func (f *filter) followsOrder(typ label.Type) bool {
	return len(f.order) > 0 && (typ.Doubt != "" || typ.Kind == label.Mixed || typ.Kind == label.Verbatim)
}

func (f *filter) against(text string) func(key string) (int, bool) {
	place := slices.Index(f.order, f.column.key(text))
	if place < 0 || !f.followsOrder(f.column.typ) {
		return f.column.typ.Against(text)
	}
	return func(key string) (int, bool) {
		return cmp.Compare(slices.Index(f.order, key), place), slices.Contains(f.order, key)
	}
}

// requireComparable makes it an error to keep a row whose label cannot be held against the bounds.
func (p *plan) requireComparable(f *filter) {
	c, ordered := f.column, p.unnamed("")
	ordered.follow(c, func(code int32) int32 {
		for _, b := range f.bounds {
			if _, ok := b.against(c.labels[code]); !ok {
				return undefined
			}
		}
		return 0
	})
	ordered.explain = func(entry int) *problem.Error {
		return problem.BadData("column %s: %s cannot be compared with the min or max of reshape.where", problem.Quote(c.name),
			problem.Quote(c.at(entry))).WithHint("drop it with not, beside min and max")
	}
	p.required = append(p.required, ordered)
}

func (f *filter) test(key string) bool {
	kept, listed := f.listed[key]
	if !listed && len(f.amount) > 0 {
		kept, listed = f.amount[f.column.typ.Amount(key)]
	}
	if listed && !kept || !listed && f.Is != nil || f.last != nil && !contains(f.last, key) {
		return false
	}
	return !slices.ContainsFunc(f.bounds, func(b bound) bool {
		order, ok := b.against(key)
		return ok && order*b.sign < 0
	})
}

func contains(sorted []string, text string) bool {
	_, found := slices.BinarySearch(sorted, text)
	return found
}

// keep returns those of the entries that pass, in the same storage.
func (f *filter) keep(entries []int32) []int32 {
	for _, key := range f.column.labels[len(f.passes)-1:] {
		f.passes = append(f.passes, f.test(key))
	}
	return slices.DeleteFunc(entries, func(entry int32) bool { return !f.passes[f.column.codes[entry]+1] })
}

// met reports whether a label that the filter lists occurs in the data.
func (f *filter) met(text string) bool {
	c := f.column
	amount := c.typ.Amount(c.key(text))
	return c.has(text) || amount != "" && slices.ContainsFunc(c.labels, func(key string) bool { return c.typ.Amount(key) == amount })
}

// check refuses bounds that mean nothing for the column, and a label that looks like one that the filter lists.
func (f *filter) check() error {
	c := f.column
	ordered := len(f.bounds) > 0 || c.typ.Kind == label.Dates && len(f.order) == 0
	if c.typ.Doubt != "" && ordered &&
		!slices.ContainsFunc(f.bounds, func(b bound) bool { return slices.Contains(f.order, c.key(b.text)) }) {
		return inDoubt(c.name, c.typ)
	}
	for _, b := range f.bounds {
		if _, ok := b.against(c.key(b.text)); !ok {
			return problem.BadSetting("reshape.where."+c.name, "%q is not a number, a date or a time like the column's labels", b.text).
				WithHint("write a date as 2024-01-31; to put text in order, list it under reshape.order")
		}
	}
	return f.checkLookalikes()
}

func (f *filter) checkLookalikes() error {
	c, listed := f.column, map[string]string{} // by likeness
	for _, key := range sortedKeys(f.listed) {
		form, _ := c.typ.Likeness(key)
		listed[form] = key
	}
	for i := 0; i < len(c.labels) && len(listed) > 0; i++ {
		key := c.labels[i]
		form, why := c.typ.Likeness(key)
		_, itself := f.listed[key]
		other, alike := listed[form]
		if !alike || itself || slices.Contains(f.order, key) && slices.Contains(f.order, other) {
			continue
		}
		if !c.has(other) && c.typ.Amount(key) != "" { // the data's one spelling of the number
			listed[form] = key
			continue
		}
		return lookalikes("column", c.name, other, key, why+", and reshape.where lists only the first").
			WithHint("if they are one, add rename: {%s: {%q: %q}}; if they are two, list each under is or not", c.name, key, other)
	}
	return nil
}

// pendingLast returns a filter whose last labels are not known yet, or nil.
func (p *plan) pendingLast() *filter {
	if i := slices.IndexFunc(p.filters, func(f *filter) bool { return f.Last > 0 && f.last == nil }); i >= 0 {
		return p.filters[i]
	}
	return nil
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

// learnLast takes the last of the labels that seen marks, and returns the very last.
func (p *plan) learnLast(f *filter, seen []bool) (newest string, err error) {
	var labels []string
	for code, is := range seen {
		if is && f.column.labels[code] != "" {
			labels = append(labels, f.column.labels[code])
		}
	}
	typ := f.column.orderAmong(labels)
	if typ.Kind == label.Mixed {
		typ.Doubt = label.Stray(labels)
	}
	order := typ.Sort(labels)
	stated, _ := byName(p.Types, f.column.name)
	odd := ""
	if stated == label.Mixed && (typ.Kind == label.Mixed || typ.Kind == label.Numbers) {
		odd = label.OutOfTime(labels)
	}
	unlisted := func(key string) bool { return !slices.Contains(f.order, key) }
	switch {
	case (odd != "" || f.followsOrder(typ)) && !slices.ContainsFunc(labels, unlisted):
		slices.SortFunc(order, func(i, j int) int { return slices.Index(f.order, labels[i]) - slices.Index(f.order, labels[j]) })
	case typ.Doubt != "":
		return "", inDoubt(f.column.name, typ)
	case odd != "":
		return "", problem.BadData("column %s: labels such as %s do not sort in the order of time, so the last are in doubt",
			problem.Quote(f.column.name), problem.Quote(odd)).
			WithHint("use a run number or a date such as 2024-01-31, or list the labels under reshape.order. If their sorted order "+
				"is what you mean, add types: {%s: text}", f.column.name)
	}
	last := []string{}
	for _, i := range order[max(0, len(order)-f.Last):] {
		last, newest = append(last, labels[i]), labels[i]
	}
	slices.Sort(last)
	p.learned.last[label.Fold(f.column.name)] = last
	return newest, nil
}
