package ingest

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tpipe-dev/tpipe/ingest/account"
	"github.com/tpipe-dev/tpipe/ingest/internal/number"
	"github.com/tpipe-dev/tpipe/ingest/internal/textfile"
	"github.com/tpipe-dev/tpipe/internal/limit"
)

// Table is a small table, held whole as text.
type Table struct {
	File   string
	Names  []string
	Rows   [][]string
	Places []Spot // of the rows
	Cut    bool   // there was more than was asked for
	Input  *account.Input

	// These are the first file's.
	Mark   byte          // its decimal mark; see label.Spelling
	Index  []string      // the columns that it says are labels, as those of a pandas index are
	Stored *arrow.Schema // its types, if its format has any
}

// ReadTable reads every column as text, up to a number of rows, which it may choose by the number of columns.
// The named columns, which locate the header, come first. Files with different columns are matched by name.
func (s *Source) ReadTable(ctx context.Context, named []string, most func(columns int) int) (*Table, error) {
	t, full := &Table{File: s.Files[0].String(), Input: account.New()}, errors.New("enough rows")
	var places []int // of the batch's columns in the table
	err := s.Scan(ctx, Query{Labels: named, Text: true}, t.Input, func(b *Batch) error {
		if t.Names == nil {
			t.Mark, t.Index, t.Stored = b.Mark, b.Index, b.Stored
		}
		if b.Before == 0 {
			places = t.addColumns(b.LabelNames)
		}
		file := new(b.File)
		for row := 0; row < int(b.NumRows()) && !b.Vacant; row++ {
			if t.Cut = len(t.Rows) >= most(len(t.Names)); t.Cut {
				return full
			}
			cells := make([]string, len(t.Names))
			for i, place := range places {
				cells[place] = b.Text[row*len(places)+i]
			}
			t.Rows, t.Places = append(t.Rows, cells), append(t.Places, Spot{File: file, Line: b.Line(row)})
		}
		return nil
	})
	for i, row := range t.Rows {
		t.Rows[i] = append(row, make([]string, len(t.Names)-len(row))...)
	}
	if errors.Is(err, full) {
		err = nil
	}
	return t, err
}

// addColumns returns where each of a file's columns is in the table. Columns of one name stay apart.
func (t *Table) addColumns(names []string) (places []int) {
	known := map[string][]int{}
	for i, name := range t.Names {
		known[name] = append(known[name], i)
	}
	for _, name := range names {
		if len(known[name]) > 0 {
			places, known[name] = append(places, known[name][0]), known[name][1:]
		} else {
			places, t.Names = append(places, len(t.Names)), append(t.Names, name)
		}
	}
	return places
}

// Cell is what some text would be as a value.
type Cell struct {
	Value  float64 // NaN if it is missing, or no number
	IsText bool    // it is no kind of number, and no marker of a missing one
	Unit   string
	Limit  string // "below" or "above", for a value beyond a detection limit
}

// CellReader returns a function that reads text as a value, for guessing what a column holds. Where a run would ask
// for a setting, as it would for 1,234 or <0.5, it makes do without.
func (s *Source) CellReader() func(text string) Cell {
	options := s.numbers()
	always := func() bool { return true }
	parsers := []*number.Parser{
		options.Parser(number.Style{Mark: '.', Grouped: always}), options.Parser(number.Style{Mark: ',', Grouped: always}),
	}
	return func(text string) Cell {
		var c Cell
		for _, p := range parsers {
			var cause *number.Cause
			if c.Value, cause = p.Parse([]byte(text)); cause != nil {
				c.Value, c.Unit, cause = p.Read(text, cause)
			}
			if limit := number.Limit(text); limit != "" && cause != nil && !cause.IsText() {
				return Cell{Value: math.NaN(), Limit: limit}
			}
			if c.IsText = cause.IsText(); cause == nil || c.IsText {
				return c
			}
		}
		return c
	}
}

// ReadLines returns the lines of a text file that are not blank.
func (o Options) ReadLines(ctx context.Context, path string) (lines []string, err error) {
	err = textfile.EachLine(ctx, File{Path: path}, o.Encoding, func(text []byte, _ int64, _ float64) error {
		if lines = append(lines, string(text)); len(lines) > limit.Labels {
			return textfile.ErrEnough
		}
		return nil
	})
	return slices.Clip(lines), err
}

// Column returns the cells of one column.
func (t *Table) Column(i int) []string {
	cells := make([]string, len(t.Rows))
	for row := range cells {
		cells[row] = t.Rows[row][i]
	}
	return cells
}
