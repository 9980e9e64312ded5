package reshape

import (
	"math"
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
	types    map[int]label.Type  // by the column's position in plan.all
	complete bool                // the types rest on all the rows, and not only on the first batch
	last     map[string][]string // the labels that where's last keeps, by folded name
}

func newLearned() *learned { return &learned{types: map[int]label.Type{}, last: map[string][]string{}} }

// newPlan takes the axes' names apart from the options, since an array may supply them.
func newPlan(opts Options, axes []string, side Side, known *learned) (*plan, error) {
	p := &plan{Options: opts, learned: known, named: map[string]*column{}, offered: map[string]func() *column{}}
	if err := opts.checkAxes(axes); err != nil {
		return nil, err
	}
	for _, name := range opts.FillDown {
		p.column(name).fillsDown = true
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
	for _, name := range sortedKeys(opts.Round) {
		p.addRounding(name, opts.Round[name])
	}
	for _, name := range sortedKeys(opts.Where) {
		p.addFilter(name, opts.Where[name])
	}
	for _, name := range axes {
		p.addAxis(name)
	}
	for _, name := range sortedKeys(opts.Types) {
		if p.named[label.Fold(name)] == nil {
			return nil, problem.BadSetting("reshape.types."+name, "the pipeline uses no column %s", problem.Quote(name)).
				WithHint("it uses %s", problem.List(sortedKeys(p.named)))
		}
	}
	return p, nil
}

// unnamed adds a column that settings cannot refer to.
func (p *plan) unnamed(name string) *column {
	c := &column{name: name, typ: p.learned.types[len(p.all)], known: map[string]int32{}, spellings: map[label.Spelling]int32{}}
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
	old.compared, old.named = true, append(old.named, sortedKeys(spellings)...)
	renamed, byKey := p.add(name), map[string]string{}
	for _, from := range old.named {
		byKey[old.key(from)] = spellings[from]
	}
	renamed.follow(old, func(code int32) int32 {
		if to, ok := byKey[old.labels[code]]; ok {
			return renamed.code(to)
		}
		return renamed.code(old.labels[code])
	})
	p.renames = append(p.renames, &rename{old, sortedKeys(spellings)})
}

func (p *plan) addRounding(name string, step float64) {
	exact := p.column(name)
	rounded := p.add(name)
	rounded.follow(exact, func(code int32) int32 {
		text := exact.labels[code]
		if v, ok := label.Number(text); ok {
			// A half goes up on both sides of zero, so that every label of the grid covers one step.
			text = label.FromFloat(label.Round(math.Floor(label.Round(v/step)+0.5)*step), 64)
		}
		return rounded.code(text)
	})
	numeric := p.unnamed("")
	numeric.follow(exact, func(code int32) int32 {
		if _, ok := label.Number(exact.labels[code]); !ok {
			return undefined
		}
		return 0
	})
	numeric.explain = func(entry int) *problem.Error {
		return problem.BadData("column %s: %s is not a number, so reshape.round cannot round it", problem.Quote(name),
			problem.Quote(exact.at(entry))).WithHint("drop it with reshape.where, or give it a number with reshape.rename")
	}
	p.required = append(p.required, numeric)
}

// warnings returns all that the plan has to say, once its axes are finished.
func (p *plan) warnings() []problem.Warning {
	warnings := p.unknownLabels()
	for _, a := range p.axes {
		warnings = append(warnings, a.warnings...)
	}
	return warnings
}

// unknownLabels warns of the labels that settings list and the data never has.
func (p *plan) unknownLabels() (warnings []problem.Warning) {
	check := func(setting string, c *column, listed []string, known func(string) bool) {
		if unknown := slices.DeleteFunc(slices.Clone(listed), known); len(unknown) > 0 {
			warnings = append(warnings, problem.Warn(problem.UnknownLabel,
				"reshape.%s lists %s, which column %s never holds. Check the spelling: the nearest label is %s.", setting,
				problem.List(unknown), problem.Quote(c.name),
				problem.Quote(problem.Nearest(unknown[0], slices.Sorted(slices.Values(c.labels))))))
		}
	}
	for _, r := range p.renames {
		check("rename", r.of, r.froms, r.of.has)
	}
	for _, f := range p.filters {
		check("where", f.column, slices.Concat(f.Is, f.Not), f.met)
	}
	for _, a := range p.axes {
		check("order", a.column, a.order, a.has)
	}
	return warnings
}

// has reports whether a label that a setting names has been met.
func (c *column) has(text string) bool {
	_, ok := c.known[c.key(text)]
	return ok
}
