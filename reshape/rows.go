package reshape

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/tpipe-dev/tpipe/ingest"
)

// entries is a batch on its way through a plan.
type entries struct {
	*ingest.Batch
	values    []float64
	valued    []int32 // the entries that where keeps and that have a value
	valueless []int32 // and those that have none
	faults    []ingest.Fault
}

func (e *entries) place(entry int32) string { return e.Place(int(entry) / len(e.ValueNames)) }

// scan passes each batch through the plan's columns and filters.
func (p *plan) scan(ctx context.Context, source *ingest.Source, visit func(*entries) error) error {
	var (
		e       entries
		streams [][][]int32 // by stream and source column: the code of each dictionary entry
		names   []int32
	)
	return source.Scan(ctx, p.query(), func(b *ingest.Batch) error {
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
		e.sort(p.evaluate(p.all, p.filters, resized(e.valued, len(e.values))))
		return visit(&e)
	})
}

// load takes a label column of a batch, and returns the translation of its dictionary, brought up to date.
func (c *column) load(b *ingest.Batch, index int, table []int32) []int32 {
	dictionary, codes := b.Labels(index)
	for i := len(table); i < dictionary.Len(); i++ {
		table = append(table, c.code(strings.Clone(dictionary.Value(i))))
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

// loadNames labels each entry with the name of its column.
func (c *column) loadNames(b *ingest.Batch, names []int32) []int32 {
	if b.Fresh {
		names = names[:0]
		for _, name := range b.ValueNames {
			names = append(names, c.code(name))
		}
	}
	c.codes = c.codes[:0]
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
	e.faults = e.faults[:0]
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
