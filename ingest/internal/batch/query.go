package batch

import (
	"slices"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
)

// Query picks the columns of a table. Names match whatever their case and outer spaces.
type Query struct {
	Labels []string // read as text
	Values *Span    // read as numbers
	Text   bool     // instead of values, give every column in Batch.Text, with those of Labels first
	Absent []string // columns that come from a lookup table, and so must not be here as well
}

// Span picks the columns that hold values. With no field set, it is all that the pipeline names nowhere else.
type Span struct {
	// The names of the columns that hold values.
	Columns []string `json:"columns,omitempty"`
	// The first of a run of neighboring columns that hold values.
	From string `json:"from,omitempty"`
	// The last column of that run.
	To string `json:"to,omitempty"`
	// Columns that do not hold values. Those that the pipeline uses as labels need not be listed.
	Except []string `json:"except,omitempty"`
}

// RowNumber is the column that every table has, unless it has its own of that name. It counts the rows of data from 1.
const RowNumber = "row_number"

// Named returns the columns that the header of the request's file must hold.
func (r Request) Named() []string {
	names := slices.DeleteFunc(slices.Clone(r.Query.Labels), func(name string) bool {
		_, inPath := r.File.Field(name)
		return inPath
	})
	if v := r.Query.Values; v != nil {
		names = slices.Concat(names, v.Columns, []string{v.From, v.To}, v.Except)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" || label.Fold(name) == RowNumber })
}

// Spans remembers which columns a run from one column to another took in each file, for the files may order them differently.
type Spans struct {
	seen map[string]sighting // by folded name
}

type sighting struct {
	file  *File
	taken bool
}

// check refuses a column that holds values in one file, and would be passed over in another.
func (s *Spans) check(f *File, name string, taken bool) *problem.Error {
	if s.seen == nil {
		s.seen = map[string]sighting{}
	}
	before, known := s.seen[label.Fold(name)]
	if !known {
		s.seen[label.Fold(name)] = sighting{f, taken}
	}
	if !known || before.taken == taken {
		return nil
	}
	inside, outside := before.file, f
	if taken {
		inside, outside = outside, inside
	}
	return problem.BadData("column %s lies between wide's from and to in %s, but not in %s", problem.Quote(name), inside, outside).
		WithHint("the files order their columns differently, so list the columns under wide.columns, or the others under wide.except")
}
