package batch

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tpipe-dev/tpipe/ingest/internal/number"
	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// Batch is a run of rows from one table. It is valid only during the call that it is passed to.
//
// The record has a dictionary-coded text column for each label, and then one column with each row's list of values.
// A missing value is NaN. Under Query.Text the record has no columns, and the cells are in Text.
type Batch struct {
	arrow.RecordBatch
	*Layout
	File   File
	Stored *arrow.Schema // of the whole file, if its format has types
	Mark   byte          // the decimal mark of numbers among the labels; see label.Spelling
	Faults []Fault       // values that could not be read, in order. They matter only in rows that are kept
	Text   []string      // row after row

	// Measured has an index into Measures for each value. It is empty if no value has a unit.
	Measured []uint16
	Measures []Measure

	// Unless the batch is Fresh, its dictionaries extend those of the last batch of its Stream.
	Stream int
	Fresh  bool

	Before int64 // the table's rows of data before the batch
	// Vacant marks a table with no rows. The batch then has one, with the labels of the path and no value.
	Vacant bool

	First int64   // the line that Lines count from
	Lines []int32 // of each row; empty if the rows are simply numbered
}

// Fault is a value that is not a number.
type Fault struct {
	Index int // in Values
	Text  string
	Cause number.Cause
}

// Measure says what a value measures. The zero value is a bare number.
type Measure struct {
	Unit         string
	Stated       bool   // the unit is that of a whole column, and not written beside the value
	Metric       string // in a benchmark format
	LowerIsWorse bool
}

// Labels returns the dictionary of a label column, and each row's entry in it.
func (b *Batch) Labels(column int) (*array.String, []int32) {
	coded := b.Column(column).(*array.Dictionary)
	return coded.Dictionary().(*array.String), coded.Indices().(*array.Int32).Int32Values()
}

// Values returns the values, row after row.
func (b *Batch) Values() []float64 {
	return b.Column(int(b.NumCols()) - 1).(*array.FixedSizeList).ListValues().(*array.Float64).Float64Values()
}

// Line returns the line or the number of a row in its file.
func (b *Batch) Line(row int) int64 {
	if len(b.Lines) == 0 {
		return b.Before + int64(row) + 1
	}
	return b.First + int64(b.Lines[row])
}

// Place names a row for an error.
func (b *Batch) Place(row int) string { return b.File.Place(b.Line(row)) }

// Spot is a row of a file. It is cheaper to keep than the text of its place.
type Spot struct {
	File *File
	Line int64
}

func (s Spot) String() string { return s.File.Place(s.Line) }

// Explain turns a fault into an error.
func (b *Batch) Explain(f Fault) error {
	width := len(b.ValueNames)
	row, column := f.Index/width, f.Index%width
	name, numbers := problem.Quote(b.ValueNames[column]), false
	for i, values := column, b.Values(); i < len(values) && !numbers; i += width {
		numbers = !math.IsNaN(values[i])
	}
	err := problem.BadData("column %s: %s %s", name, problem.Quote(f.Text), f.Cause.What).At(b.Place(row))
	if width > 1 && !numbers && f.Cause.IsText() {
		return err.WithHint("if the column holds no measurements, list it under reshape.wide.except; or, %s", f.Cause.Hint)
	}
	return err.WithHint("%s", f.Cause.Hint)
}
