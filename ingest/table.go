package ingest

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/tpipe-dev/tpipe/ingest/internal/batch"
	"github.com/tpipe-dev/tpipe/ingest/internal/number"
)

// Table is a small table, held whole as text.
type Table struct {
	File   string
	Names  []string
	Rows   [][]string
	Places []string // of the rows
	Cut    bool     // there were more rows than were asked for
}

// ReadTable reads up to most rows of every column. The named columns, which locate the header, come first.
func (s *Source) ReadTable(ctx context.Context, named []string, most int) (*Table, error) {
	t, full := &Table{File: s.Files[0].String(), Names: named}, errors.New("enough rows")
	err := s.Scan(ctx, Query{Labels: named, Rest: true}, func(b *Batch) error {
		first, count := len(t.Rows), min(int(b.NumRows()), most-len(t.Rows))
		for row := range count {
			t.Rows = append(t.Rows, make([]string, b.NumCols()))
			t.Places = append(t.Places, b.Place(row))
		}
		t.Names = nil
		for column := range int(b.NumCols()) {
			t.Names = append(t.Names, b.ColumnName(column))
			dictionary, codes := b.Labels(column)
			for row, code := range codes[:count] {
				t.Rows[first+row][column] = strings.Clone(dictionary.Value(int(code)))
			}
		}
		if t.Cut = count < int(b.NumRows()); t.Cut {
			return full
		}
		return nil
	})
	if errors.Is(err, full) {
		err = nil
	}
	return t, err
}

// Column returns the cells of one column.
func (t *Table) Column(i int) []string {
	cells := make([]string, len(t.Rows))
	for row := range cells {
		cells[row] = t.Rows[row][i]
	}
	return cells
}

// Sort divides the cells of a column into numbers, missing values and the distinct texts that are neither.
func (s *Source) Sort(cells []string) (values []float64, texts []string) {
	n := s.numbers().Parser(0)
	for _, cell := range cells {
		v, cause := n.Parse([]byte(cell))
		if cause == number.TwoWays {
			v, cause = s.numbers().Parser('.').Parse([]byte(cell))
		}
		if cause == nil {
			values = append(values, v)
		} else {
			texts = append(texts, cell)
		}
	}
	slices.Sort(texts)
	return values, slices.Compact(texts)
}

// Scan passes the rows of all the tables to visit, in order, and stops at its first error.
func (s *Source) Scan(ctx context.Context, q Query, visit func(*Batch) error) error {
	sizes, total := make([]int64, len(s.Files)), int64(0)
	for i, f := range s.Files {
		info, err := os.Stat(f.Path)
		if err != nil {
			return err
		}
		sizes[i], total = info.Size(), total+info.Size()
	}
	before := int64(0)
	for i, f := range s.Files {
		r := batch.Request{File: f, Query: q, Numbers: s.numbers(), Renames: s.Columns, Encoding: s.Encoding, Threads: s.Cores()}
		err := formatOf(f).scan(ctx, r, func(b *Batch, share float64) error {
			if s.Progress != nil {
				s.Progress(before+int64(share*float64(sizes[i])), total)
			}
			return visit(b)
		})
		if err != nil {
			return err
		}
		before += sizes[i]
	}
	return nil
}
