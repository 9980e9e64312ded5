package reshape

import (
	"slices"

	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
)

// plan is the columns that a pipeline uses, and how each comes from those of the file.
type plan struct {
	Options
	learned *learned

	named    map[string]*column // by folded name, as far as the steps so far have shaped them
	offered  map[string]func() *column
	all      []*column // parents first
	sources  []*column // read from the file
	into     *column   // the names of the wide columns
	absent   []string  // names that a lookup table supplies
	required []*column // must be defined in every kept row
	filters  []*filter
	renames  []*rename
	axes     []*axis
}

// learned is what a plan can only know from an earlier pass over the data.
type learned struct {
	dates map[string]label.DateOrder // by column; present but empty for one that is taken as text
	last  map[string][]string        // the labels that where's last keeps
}

// newPlan takes the axes' names apart from the options, since an array may supply them.
func newPlan(opts Options, axes []string, side Side, known *learned) (*plan, error) {
	p := &plan{Options: opts, learned: known, named: map[string]*column{}, offered: map[string]func() *column{}}
	if err := opts.checkAxes(axes); err != nil {
		return nil, err
	}
	if opts.Wide != nil {
		p.into = p.add(opts.Wide.Into)
	}
	if err := p.addSplits(); err != nil {
		return nil, err
	}
	if len(side.Lookups) != len(opts.Join) {
		return nil, problem.BadSetting("reshape.join", "%d lookup tables were loaded for %d joins", len(side.Lookups), len(opts.Join))
	}
	for i, join := range opts.Join {
		p.addJoin(join, side.Lookups[i])
	}
	for _, name := range sortedKeys(opts.Rename) {
		p.addRename(name, opts.Rename[name])
	}
	for _, name := range sortedKeys(opts.Where) {
		if err := p.addFilter(name, opts.Where[name]); err != nil {
			return nil, err
		}
	}
	for _, name := range axes {
		p.addAxis(name)
	}
	return p, nil
}

// unnamed adds a column that settings cannot refer to.
func (p *plan) unnamed(name string) *column {
	c := &column{name: name, dates: p.Dates, known: map[string]int32{}}
	if order, ok := p.learned.dates[label.Fold(name)]; ok {
		c.dates = order
	}
	p.all = append(p.all, c)
	return c
}

// add makes a column, which hides any earlier one of its name.
func (p *plan) add(name string) *column {
	c := p.unnamed(name)
	p.named[label.Fold(name)] = c
	return c
}

// column returns the column of a name. If no step makes it, it is read from the file.
func (p *plan) column(name string) *column {
	if c := p.named[label.Fold(name)]; c != nil {
		return c
	}
	if offer := p.offered[label.Fold(name)]; offer != nil {
		p.absent = append(p.absent, name)
		return offer()
	}
	c := p.add(name)
	p.sources = append(p.sources, c)
	return c
}

func (p *plan) query() ingest.Query {
	q := ingest.Query{Values: &ingest.Span{Columns: []string{p.Value}}, Absent: p.absent}
	if p.Wide != nil {
		q.Values = &p.Wide.Span
	}
	for _, c := range p.sources {
		q.Labels = append(q.Labels, c.name)
	}
	return q
}

// rename recodes a column's labels.
type rename struct {
	of    *column
	froms []string
}

func (p *plan) addRename(name string, spellings map[string]string) {
	old := p.column(name)
	renamed, byKey := p.add(name), map[string]string{}
	for from, to := range spellings {
		byKey[old.key(from)] = to
	}
	renamed.follow(old, func(code int32) int32 {
		if to, ok := byKey[old.labels[code]]; ok {
			return renamed.code(to)
		}
		return renamed.code(old.labels[code])
	})
	p.renames = append(p.renames, &rename{old, sortedKeys(spellings)})
}

// unknownLabels warns of the labels that settings list and the data never has.
func (p *plan) unknownLabels() (warnings []problem.Warning) {
	check := func(setting string, c *column, listed []string) {
		unknown := slices.DeleteFunc(slices.Clone(listed), func(text string) bool {
			_, ok := c.known[c.key(text)]
			return ok
		})
		if len(unknown) > 0 {
			warnings = append(
				warnings,
				problem.Warn(problem.UnknownLabel,
					"reshape.%s lists %s, which column %s never holds. Check the spelling: the nearest label is %s.", setting,
					problem.List(unknown), problem.Quote(c.name),
					problem.Quote(problem.Nearest(unknown[0], slices.Sorted(slices.Values(c.labels))))),
			)
		}
	}
	for _, r := range p.renames {
		check("rename", r.of, r.froms)
	}
	for _, f := range p.filters {
		check("where", f.column, slices.Concat(f.Is, f.Not))
	}
	for _, a := range p.axes {
		check("order", a.column, a.order)
	}
	return warnings
}
