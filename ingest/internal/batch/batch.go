package batch

import (
	"fmt"
	"unicode/utf8"

	"github.com/tpipe-dev/tpipe/ingest/internal/number"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/limit"
)

// Batch is a run of rows from one file. It is valid only during the call that it is passed to.
//
// The record has a dictionary-coded text column for each label, and then one column with each row's list of values.
// A missing value is NaN.
type Batch struct {
	arrow.RecordBatch
	ValueNames []string
	Faults     []Fault // values that could not be read, in order. They matter only in rows that are kept

	// Unless the batch is Fresh, its dictionaries extend those of the last batch of its Stream.
	Stream int
	Fresh  bool

	File  File
	First int64   // the line or row before the batch
	Lines []int32 // from there to each row; nil for Parquet
}

// Fault is a value that is not a number.
type Fault struct {
	Index int // in Values
	Text  string
	Cause number.Cause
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

// Place names a row for an error.
func (b *Batch) Place(row int) string {
	if b.Lines == nil {
		return fmt.Sprintf("%s, row %d", b.File, b.First+int64(row)+1)
	}
	return fmt.Sprintf("%s:%d", b.File, b.First+int64(b.Lines[row]))
}

// Explain turns a fault into an error.
func (b *Batch) Explain(f Fault) error {
	row, column := f.Index/len(b.ValueNames), b.ValueNames[f.Index%len(b.ValueNames)]
	return problem.BadData("column %s: %s %s", problem.Quote(column), problem.Quote(f.Text), f.Cause.What).
		At(b.Place(row)).
		WithHint("%s", f.Cause.Hint)
}

// Labels gathers a column of text, keeping each distinct label once.
type Labels struct {
	Codes   []int32
	offsets []int32 // of the labels in text
	text    []byte
	Err     *problem.Error
	_       [128]byte // keeps the columns that other cores fill out of this cache line
}

func NewLabels() *Labels { return &Labels{offsets: []int32{0}} }

// Define adds a label to the dictionary, and returns its code.
func (c *Labels) Define(text string) int32 {
	switch {
	case len(text) > limit.LabelBytes:
		c.Err = problem.BadData("a label of %d bytes is past the limit of %d", len(text), limit.LabelBytes).
			WithHint("look for a quote that is not closed")
	case len(c.offsets) > limit.Labels || len(c.text) > 1<<30:
		c.Err = problem.BadData("it has more than the limit of %d distinct labels, or of 1 GB of them", limit.Labels).
			WithHint("is it an id or a timestamp?")
	case !utf8.ValidString(text):
		c.Err = problem.BadData("%s is not UTF-8", problem.Quote(text)).WithHint("%s", EncodingHint)
	}
	c.text = append(c.text, text...)
	c.offsets = append(c.offsets, int32(len(c.text)))
	return int32(len(c.offsets) - 2)
}

const EncodingHint = "set ingest.encoding (Excel in Western Europe and the Americas writes windows-1252), or save the file as CSV UTF-8"

// Builder is the reusable storage behind a stream of batches.
type Builder struct {
	Layout
	Batch
	Dictionaries []*Labels
	Cells        []float64
	schema       *arrow.Schema
}

var labelType = &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.BinaryTypes.String}

func NewBuilder(l Layout, f File, stream int) *Builder {
	r := &Builder{Layout: l, Batch: Batch{ValueNames: l.Names, Stream: stream, File: f}}
	var fields []arrow.Field
	for i, name := range l.LabelNames {
		r.Dictionaries = append(r.Dictionaries, NewLabels())
		fields = append(fields, arrow.Field{Name: name, Type: labelType})
		if value, _ := f.Field(name); l.LabelColumns[i] == InPath {
			r.Dictionaries[i].Define(value)
		}
	}
	if len(l.ValueColumns) > 0 {
		fields = append(fields,
			arrow.Field{Name: "values", Type: arrow.FixedSizeListOf(int32(len(l.ValueColumns)), arrow.PrimitiveTypes.Float64)})
	}
	r.schema = arrow.NewSchema(fields, nil)
	return r
}

// Seal wraps the first n rows as an Arrow record, without copying them.
func (r *Builder) Seal(n int) *Batch {
	var arrays []arrow.Array
	for i, c := range r.Dictionaries {
		if r.LabelColumns[i] == InPath && len(c.Codes) < n {
			c.Codes = make([]int32, n)
		}
		codes := wrap(arrow.PrimitiveTypes.Int32, n, arrow.GetBytes(c.Codes))
		labels := wrap(arrow.BinaryTypes.String, len(c.offsets)-1, arrow.GetBytes(c.offsets), c.text)
		arrays = append(arrays, array.NewDictionaryArray(labelType, array.NewInt32Data(codes), array.NewStringData(labels)))
	}
	if len(r.ValueColumns) > 0 {
		cells := wrap(arrow.PrimitiveTypes.Float64, n*len(r.ValueColumns), arrow.GetBytes(r.Cells))
		lists := array.NewData(r.schema.Field(len(arrays)).Type, n, []*memory.Buffer{nil}, []arrow.ArrayData{cells}, 0, 0)
		arrays = append(arrays, array.NewFixedSizeListData(lists))
	}
	r.Fresh = r.RecordBatch == nil
	r.RecordBatch = array.NewRecordBatch(r.schema, arrays, int64(n))
	return &r.Batch
}

func wrap(kind arrow.DataType, n int, parts ...[]byte) *array.Data {
	buffers := []*memory.Buffer{nil}
	for _, part := range parts {
		buffers = append(buffers, memory.NewBufferBytes(part))
	}
	return array.NewData(kind, n, buffers, nil, 0, 0)
}

// LabelError returns the error of a label column that has one.
func (r *Builder) LabelError(place string) error {
	for i, c := range r.Dictionaries {
		if c.Err != nil {
			c.Err.Message = fmt.Sprintf("column %s: %s", problem.Quote(r.LabelNames[i]), c.Err.Message)
			return c.Err.At(place)
		}
	}
	return nil
}
