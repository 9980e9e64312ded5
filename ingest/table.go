package ingest

import (
	"context"
	"errors"
	"slices"
	"strings"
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
	n := s.newNumbers(0)
	for _, cell := range cells {
		v, cause := n.parse([]byte(cell))
		if cause == twoWays {
			v, cause = s.newNumbers('.').parse([]byte(cell))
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
