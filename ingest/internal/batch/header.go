package batch

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
)

// Header is the names of a file's columns.
type Header struct {
	Names   []string
	Unnamed []bool
	// Index lists the columns that the file itself says are labels. They are never among a wide table's values.
	Index []string
	// Counters are columns that are not stored, but follow from the number of the row.
	Counters []Counter

	places map[string][]int // by folded name
}

// Counter is a column whose labels rise by a step from row to row.
type Counter struct {
	Name        string
	Start, Step int64
}

var (
	noName     = regexp.MustCompile(`^(Unnamed: \d+|__index_level_\d+__)?$`) // as pandas spells it
	positional = regexp.MustCompile(`^column\d+$`)
)

// IsPositional reports whether a name is one that an unnamed column gets.
func IsPositional(name string) bool { return positional.MatchString(name) }

// NewHeader names the columns. Under a header of several rows, a column also answers to its cell in the last row, its alias.
func (r Request) NewHeader(cells, aliases []string) *Header {
	renames := map[string]string{}
	for from, to := range r.Renames {
		renames[label.Fold(from)] = to
	}
	h := &Header{Names: make([]string, len(cells)), Unnamed: make([]bool, len(cells)), places: make(map[string][]int, len(cells))}
	for i, cell := range cells {
		spelled := label.Unguard(label.Trim(cell))
		name, known := spelled, []string{spelled}
		if h.Unnamed[i] = noName.MatchString(name); h.Unnamed[i] {
			name = fmt.Sprintf("column%d", i+1)
		}
		if aliases != nil {
			known = append(known, aliases[i])
		}
		for _, old := range append(known, name) {
			if better, ok := renames[label.Fold(old)]; ok && old != "" {
				name, h.Unnamed[i] = better, false
			}
		}
		h.Names[i] = name
		h.places[label.Fold(name)] = append(h.places[label.Fold(name)], i)
		if h.Unnamed[i] && spelled != "" {
			h.places[label.Fold(spelled)] = []int{i}
		}
	}
	h.addAliases(aliases)
	return h
}

func (h *Header) addAliases(aliases []string) {
	byAlias := map[string][]int{}
	for i, alias := range aliases {
		if alias = label.Fold(alias); alias != "" && h.places[alias] == nil {
			byAlias[alias] = append(byAlias[alias], i)
		}
	}
	for alias, places := range byAlias {
		h.places[alias] = places
	}
}

// Lacks returns those of the names that no column has.
func (h *Header) Lacks(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return h.places[label.Fold(name)] != nil || h.counter(name) >= 0
	})
}

func (h *Header) counter(name string) int {
	return slices.IndexFunc(h.Counters, func(c Counter) bool { return label.Fold(c.Name) == label.Fold(name) })
}

// find returns the columns with a name. If there are several, the exact spelling may tell them apart.
func (h *Header) find(name string) []int {
	places := h.places[label.Fold(name)]
	if exact := slices.DeleteFunc(slices.Clone(places), func(i int) bool { return h.Names[i] != name }); len(exact) > 0 {
		return exact
	}
	return places
}

func (h *Header) explainLack(name string) *problem.Error {
	return problem.BadSetting("", "there is no column %s; did you mean %s?", problem.Quote(name),
		problem.Quote(problem.Nearest(name, h.Names))).
		WithHint("the columns are %s", problem.List(h.Names))
}
