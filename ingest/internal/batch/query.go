package batch

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
)

// Query picks the columns of a table. Names match whatever their case and outer spaces.
type Query struct {
	Labels []string // read as text
	Values *Span    // read as numbers
	Rest   bool     // read every other column as text too, after Labels
	Absent []string // columns that come from a lookup table, and so must not be here as well
}

// Span picks the columns that hold values. With no field set, it is all that the pipeline names nowhere else.
type Span struct {
	// The columns, by name.
	Columns []string `json:"columns,omitempty"`
	// The first of a run of columns.
	From string `json:"from,omitempty"`
	// The last of that run.
	To string `json:"to,omitempty"`
	// Columns to leave out. Those that the pipeline uses as labels, and those with no name, always are.
	Except []string `json:"except,omitempty"`
}

// Named returns the columns that a file's header must hold.
func (q Query) Named(f File) []string {
	names := slices.DeleteFunc(slices.Clone(q.Labels), func(name string) bool {
		_, InPath := f.Field(name)
		return InPath
	})
	if v := q.Values; v != nil {
		names = slices.Concat(names, v.Columns, []string{v.From, v.To}, v.Except)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// Header is the names of a file's columns.
type Header struct {
	names   []string
	unnamed []bool
	places  map[string][]int // by folded name
}

var noName = regexp.MustCompile(`^(Unnamed: \d+|__index_level_\d+__)?$`) // as pandas spells it

func (r Request) NewHeader(cells []string) Header {
	renames := map[string]string{}
	for from, to := range r.Renames {
		renames[label.Fold(from)] = to
	}
	h := Header{names: make([]string, len(cells)), unnamed: make([]bool, len(cells)), places: map[string][]int{}}
	for i, cell := range cells {
		spelled := label.Unguard(label.Trim(cell))
		name := spelled
		if h.unnamed[i] = noName.MatchString(name); h.unnamed[i] {
			name = fmt.Sprintf("column%d", i+1)
		}
		for _, known := range []string{name, spelled} {
			if better, ok := renames[label.Fold(known)]; ok {
				name, h.unnamed[i] = better, false
			}
		}
		h.names[i] = name
		h.places[label.Fold(name)] = append(h.places[label.Fold(name)], i)
		if h.unnamed[i] && spelled != "" {
			h.places[label.Fold(spelled)] = []int{i}
		}
	}
	return h
}

func (h Header) Lacks(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return h.places[label.Fold(name)] != nil })
}

func (h Header) explainLack(lacking []string) *problem.Error {
	return problem.BadSetting("", "there is no column %s; did you mean %s?", problem.Quote(lacking[0]), problem.Quote(problem.Nearest(lacking[0], h.names))).
		WithHint("the columns are %s", problem.List(h.names))
}

// Layout says where in a file a query's columns are.
type Layout struct {
	LabelNames   []string
	LabelColumns []int // a column, or InPath
	Names        []string
	ValueColumns []int
}

const InPath = -1

func (h Header) Lay(q Query, f File) (Layout, *problem.Error) {
	if lacking := h.Lacks(q.Named(f)); len(lacking) > 0 {
		return Layout{}, h.explainLack(lacking)
	}
	if err := h.checkUnique(q, f); err != nil {
		return Layout{}, err
	}
	l, taken := Layout{LabelNames: slices.Clone(q.Labels)}, make([]bool, len(h.names))
	for _, name := range q.Labels {
		column := InPath
		if _, ok := f.Field(name); !ok {
			column = h.place(name)
			taken[column] = true
		}
		l.LabelColumns = append(l.LabelColumns, column)
	}
	if q.Values != nil {
		if l.ValueColumns = h.span(*q.Values, taken); len(l.ValueColumns) == 0 {
			return l, problem.BadSetting("", "reshape.wide selects no column").WithHint("the columns are %s", problem.List(h.names))
		}
	}
	for _, column := range l.ValueColumns {
		l.Names = append(l.Names, h.names[column])
		taken[column] = true
	}
	for column, name := range h.names {
		if q.Rest && !taken[column] {
			l.LabelNames = append(l.LabelNames, name)
			l.LabelColumns = append(l.LabelColumns, column)
		}
	}
	return l, nil
}

func (h Header) checkUnique(q Query, f File) *problem.Error {
	for _, name := range q.Named(f) {
		if places := h.places[label.Fold(name)]; h.place(name) < 0 && (q.Values == nil || !slices.Contains(q.Values.Except, name)) {
			return problem.BadData("columns %d and %d are both called %s", places[0]+1, places[1]+1, problem.Quote(name)).
				WithHint("rename one in the file")
		}
	}
	for _, name := range q.Absent {
		if h.places[label.Fold(name)] != nil {
			return problem.BadSetting("", "column %s is both here and in a table of reshape.join", problem.Quote(name)).
				WithHint("add it to the join's by, or give this one another name under ingest.columns")
		}
	}
	return nil
}

// place returns the column with a name, or -1 if several have it and the exact spelling does not tell them apart.
func (h Header) place(name string) int {
	places := h.places[label.Fold(name)]
	if len(places) > 1 {
		places = slices.DeleteFunc(slices.Clone(places), func(i int) bool { return h.names[i] != name })
	}
	if len(places) != 1 {
		return -1
	}
	return places[0]
}

func (h Header) span(s Span, taken []bool) (columns []int) {
	for _, name := range s.Columns {
		columns = append(columns, h.place(name))
	}
	if len(columns) > 0 {
		return columns
	}
	from, to, skipped := 0, len(h.names)-1, slices.Clone(taken)
	if s.From != "" {
		from = h.place(s.From)
	}
	if s.To != "" {
		to = h.place(s.To)
	}
	for _, name := range s.Except {
		for _, column := range h.places[label.Fold(name)] {
			skipped[column] = true
		}
	}
	for column := min(from, to); column <= max(from, to); column++ {
		if !skipped[column] && !h.unnamed[column] {
			columns = append(columns, column)
		}
	}
	return columns
}

// IsPositional reports whether a name is one that an unnamed column gets.
func IsPositional(name string) bool { return positional.MatchString(name) }

var positional = regexp.MustCompile(`^column\d+$`)
