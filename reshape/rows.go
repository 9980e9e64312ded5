package reshape

import (
	"math"
	"slices"
	"sort"

	"github.com/tpipe-dev/tpipe/ingest/account"
	"github.com/tpipe-dev/tpipe/internal/label"

	"github.com/tpipe-dev/tpipe/ingest"
)

// entries is a batch on its way through a plan.
type entries struct {
	*ingest.Batch
	values       []float64
	valued       []int32        // the entries that where keeps and that have a value
	valueless    []int32        // and those that have none
	faults       []ingest.Fault // among those that where keeps
	firstDropped int32          // by where, if any is
}

func (e *entries) place(entry int32) string { return e.Place(int(entry) / len(e.ValueNames)) }

// loader returns the function that passes each batch through the plan's columns and filters. Its result lasts until the next call.
func (p *plan) loader() func(*ingest.Batch) *entries {
	var (
		e       entries
		streams [][][]int32 // by stream and source column: the code of each dictionary entry
		names   []int32
	)
	return func(b *ingest.Batch) *entries {
		streams = padded(streams, b.Stream+1, nil)
		if b.Fresh {
			streams[b.Stream] = make([][]int32, len(p.sources))
		}
		e.Batch, e.values = b, b.Values()
		for i, c := range p.sources {
			streams[b.Stream][i] = c.load(b, i, streams[b.Stream][i])
		}
		if p.into != nil {
			names = p.into.loadNames(b, names)
		}
		filters := p.filters
		if b.Vacant { // it has only the labels of its path, and the other filters have nothing to judge
			filters = slices.DeleteFunc(slices.Clone(filters), func(f *filter) bool {
				_, inPath := b.File.Field(f.column.root().name)
				return !inPath
			})
		}
		e.sort(p.evaluate(p.all, filters, resized(e.valued, len(e.values))))
		return &e
	}
}

// load takes a label column of a batch, and returns the translation of its dictionary, brought up to date.
func (c *column) load(b *ingest.Batch, index int, table []int32) []int32 {
	dictionary, codes := b.Labels(index)
	mark := b.Mark
	if _, inPath := b.File.Field(c.name); inPath {
		mark = 0
	}
	for i := len(table); i < dictionary.Len(); i++ {
		table = append(table, c.codeOf(label.Spelling{Text: dictionary.Value(i), Mark: mark}))
	}
	if c.fillsDown {
		defer c.fillDown(b.Before == 0)
	}
	width := len(b.ValueNames)
	c.codes = resized(c.codes, len(codes)*width)
	if width == 1 {
		for row, code := range codes {
			c.codes[row] = table[code]
		}
		return table
	}
	for row, code := range codes {
		for i := range width {
			c.codes[row*width+i] = table[code]
		}
	}
	return table
}

// fillDown gives each entry whose label is empty the label above it, within one table.
func (c *column) fillDown(newTable bool) {
	if newTable {
		c.above = undefined
	}
	for entry, code := range c.codes {
		if c.labels[code] != "" {
			c.above = code
		} else if c.above != undefined {
			c.codes[entry] = c.above
		}
	}
}

// loadNames labels each entry with the name of its column.
func (c *column) loadNames(b *ingest.Batch, names []int32) []int32 {
	if b.Fresh {
		names = slices.Grow(names[:0], len(b.ValueNames))
		c.reserve(len(b.ValueNames))
		for _, name := range b.ValueNames {
			names = append(names, c.codeOf(label.Spelling{Text: name, Mark: b.Mark}))
		}
	}
	c.codes = resized(c.codes, len(names)*int(b.NumRows()))[:0]
	for range b.NumRows() {
		c.codes = append(c.codes, names...)
	}
	return names
}

// evaluate derives the columns, and returns the entries that the filters keep, in the storage given.
func (p *plan) evaluate(columns []*column, filters []*filter, kept []int32) []int32 {
	for _, c := range columns {
		if c.derive != nil {
			c.derive()
		}
	}
	for entry := range kept {
		kept[entry] = int32(entry)
	}
	for _, f := range filters {
		kept = f.keep(kept)
	}
	return kept
}

func (e *entries) sort(kept []int32) {
	e.faults, e.firstDropped = e.faults[:0], int32(sort.Search(len(kept), func(i int) bool { return int(kept[i]) != i }))
	for _, f := range e.Faults {
		if _, isKept := slices.BinarySearch(kept, int32(f.Index)); isKept {
			e.faults = append(e.faults, f)
		}
	}
	valued, valueless := kept[:0], e.valueless[:0]
	for _, entry := range kept {
		if math.IsNaN(e.values[entry]) {
			valueless = append(valueless, entry)
		} else {
			valued = append(valued, entry)
		}
	}
	e.valued, e.valueless = valued, valueless
}

// count enters the batch in the account.
func (e *entries) count(in *account.Input) {
	if e.Vacant {
		return
	}
	width := int32(len(e.ValueNames))
	place := func(entry int32) string { return e.File.Brief().Place(e.Line(int(entry / width))) }
	in.Leave(account.Filtered, len(e.values)-len(e.valued)-len(e.valueless), func() string { return place(e.firstDropped) })
	in.Leave(account.Missing, len(e.valueless), func() string { return place(e.valueless[0]) })
	if in.Values += int64(len(e.valued)); width == 1 {
		in.Rows += int64(len(e.valued))
		return
	}
	nextRow := int32(0) // as an entry
	for _, entry := range e.valued {
		if entry >= nextRow {
			in.Rows, nextRow = in.Rows+1, (entry/width+1)*width
		}
	}
}
