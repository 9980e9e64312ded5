package reshape

import (
	"maps"
	"reflect"
	"slices"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
)

// A column's type follows from all its labels, which are known only at the end. So a pass starts with the types of the first batch,
// and is made again if the rest shows one to be wrong in a way that matters. That is rare.

// retype decides each column's type from the labels met so far, and reports whether the pass must be made again.
func (p *plan) retype() (changed bool) {
	for i, c := range p.all {
		if c.name == "" {
			continue
		}
		stated, _ := byName(p.Types, c.name)
		typ := c.infer(stated, p.Dates)
		if reflect.DeepEqual(typ, c.typ) {
			continue
		}
		p.learned.types[i], c.typ, changed = typ, typ, changed || c.compared
		for s, code := range c.spellings {
			if changed = changed || typ.Key(s) != c.labels[code]; changed {
				break
			}
		}
	}
	return changed
}

func (c *column) infer(stated label.Kind, order label.DateOrder) label.Type {
	spellings := slices.AppendSeq(make([]label.Spelling, 0, len(c.spellings)), maps.Keys(c.spellings))
	typ := label.Infer(spellings, stated, order)
	if typ.Kind != label.Mixed || len(c.named) == 0 {
		return typ
	}
	named := map[string]bool{}
	for _, text := range c.named {
		named[typ.Key(label.Spelling{Text: text})] = true
	}
	return label.Infer(slices.DeleteFunc(spellings, func(s label.Spelling) bool { return named[typ.Key(s)] }), stated, order)
}

// orderAmong returns the type by which some of the column's labels sort. The rows that where keeps may have one that the whole
// column lacks.
func (c *column) orderAmong(labels []string) label.Type {
	if c.typ.Kind != label.Mixed {
		return c.typ
	}
	return label.Of(labels)
}

// checkTypes refuses what only the types of whole columns reveal.
func (p *plan) checkTypes() error {
	for _, a := range p.axes {
		if len(a.order) == 0 && a.typ.Kind == label.Dates && a.typ.Doubt != "" {
			return inDoubt(a.name, a.typ)
		}
	}
	for _, f := range p.filters {
		if err := f.check(); err != nil {
			return err
		}
	}
	return nil
}

// inDoubt asks in which order a column's labels come.
func inDoubt(name string, typ label.Type) error {
	doubtful := problem.Quote(typ.Doubt)
	switch typ.Kind {
	case label.Dates:
		return problem.BadData("column %s: the date %s could be day-first or month-first", problem.Quote(name), doubtful).
			WithHint("set reshape.dates to day_first or month_first; or, if these are no dates, add types: {%s: text}", name)
	case label.Numbers:
		return problem.BadData("column %s: %s could be a number or a version, and the two sort differently", problem.Quote(name), doubtful).
			WithHint("say which, with reshape.types: {%s: version} or {%[1]s: number}; or list the labels under reshape.order", name)
	case label.Periods:
		return problem.BadData("column %s: %s has no year, so it could come first or last", problem.Quote(name), doubtful).
			WithHint("list the labels under reshape.order")
	}
	return problem.BadData("column %s: %s is not a date or a time like the others, so their order is in doubt",
		problem.Quote(name), doubtful).
		WithHint("correct it, drop it with not, or list the labels under reshape.order")
}
