package reshape

import (
	"slices"
	"strings"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
)

// column is a label for each entry of the batch at hand, an entry being one value of one row.
// Labels are numbered as they appear, so all work on text is done once for each distinct label.
type column struct {
	name   string
	typ    label.Type
	labels []string         // by code, in their one spelling
	known  map[string]int32 // the code of each label
	codes  []int32          // by entry; undefined where a split or a join failed

	spellings map[label.Spelling]int32 // the code of each label as the input has it
	// named lists the labels that settings drop or rename, and which therefore do not decide the type.
	named []string
	// compared says that settings or lookup tables are held against the labels, so that the type matters even if no spelling changes.
	compared bool

	parents []*column
	derive  func()                         // fills codes from the parents'; nil for a column of the file
	explain func(entry int) *problem.Error // says why a code is undefined, if no parent's is
	joined  bool                           // it comes from a lookup table

	fillsDown bool
	above     int32 // under fillsDown, the code of the last label that was not empty
}

const undefined = -1

// key returns the spelling of a label that a setting names.
func (c *column) key(text string) string { return c.typ.Key(label.Spelling{Text: text}) }

// code numbers a label that has no number style of its own.
func (c *column) code(text string) int32 { return c.codeOf(label.Spelling{Text: text}) }

// codeOf numbers a label, in whichever way it is spelled.
func (c *column) codeOf(s label.Spelling) int32 {
	code, ok := c.spellings[s]
	if ok {
		return code
	}
	s.Text = strings.Clone(s.Text) // a batch's text does not last
	key := c.typ.Key(s)
	if code, ok = c.known[key]; !ok {
		code = int32(len(c.labels))
		c.known[key], c.labels = code, append(c.labels, key)
	}
	c.spellings[s] = code
	return code
}

// reserve makes room for the labels of a column that has none yet.
func (c *column) reserve(n int) {
	if len(c.labels) == 0 {
		c.labels, c.known, c.spellings = make([]string, 0, n), make(map[string]int32, n), make(map[label.Spelling]int32, n)
	}
}

// at returns an entry's label, which must be defined.
func (c *column) at(entry int) string { return c.labels[c.codes[entry]] }

func (c *column) whyUndefined(entry int) *problem.Error {
	for _, parent := range c.parents {
		if parent.codes[entry] == undefined {
			return parent.whyUndefined(entry)
		}
	}
	return c.explain(entry)
}

// follow makes c a function of another column's label.
func (c *column) follow(parent *column, translate func(code int32) int32) {
	table := []int32{undefined} // shifted by one, so that undefined maps to itself
	c.parents, c.joined = []*column{parent}, parent.joined
	c.derive = func() {
		table = slices.Grow(table, len(parent.labels)+1-len(table))
		for code := len(table) - 1; code < len(parent.labels); code++ {
			table = append(table, translate(int32(code)))
		}
		c.codes = resized(c.codes, len(parent.codes))
		for entry, code := range parent.codes {
			c.codes[entry] = table[code+1]
		}
	}
}

// from reports whether c depends on no column of the file but root.
func (c *column) from(root *column) bool {
	for _, parent := range c.parents {
		if !parent.from(root) {
			return false
		}
	}
	return c == root || len(c.parents) > 0
}

// resized returns a slice of length n, with the storage of s if that is large enough.
func resized[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n, n+n/4)
	}
	return s[:n]
}

// padded returns s with at least n elements, the new ones being fill.
func padded[T any](s []T, n int, fill T) []T {
	for len(s) < n {
		s = append(s, fill)
	}
	return s
}

func (c *column) root() *column {
	if len(c.parents) == 0 {
		return c
	}
	return c.parents[0].root()
}
