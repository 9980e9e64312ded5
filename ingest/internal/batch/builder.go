package batch

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tpipe-dev/tpipe/ingest/internal/number"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
)

// Builder is the reusable storage behind a stream of batches. A reader fills it row by row, with AddValues and AddLabels,
// or column by column, through Dictionary and Cells.
type Builder struct {
	Batch
	Numbers *number.Parser
	Cells   []float64
	Units   []string // by value column, where the file states them

	dictionaries []*Labels
	interners    []*Interner
	schema       *arrow.Schema
}

var labelType = &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.BinaryTypes.String}

// NewBuilder starts a stream of a file's batches.
func NewBuilder(l *Layout, f File, numbers *number.Parser, stream int) *Builder {
	b := &Builder{Batch: Batch{Layout: l, File: f, Stream: stream, Measures: []Measure{{}}}, Numbers: numbers}
	b.dictionaries = make([]*Labels, len(l.LabelNames))
	var fields []arrow.Field
	for i := 0; i < len(l.LabelNames) && !l.text; i++ {
		fields = append(fields, arrow.Field{Name: l.LabelNames[i], Type: labelType})
		b.interners = append(b.interners, NewInterner(b.Dictionary(i), clean))
	}
	if n := int32(len(l.ValueNames)); n > 0 {
		fields = append(fields, arrow.Field{Name: "values", Type: arrow.FixedSizeListOf(n, arrow.PrimitiveTypes.Float64)})
	}
	b.schema = arrow.NewSchema(fields, nil)
	return b
}

// clean undoes what a spreadsheet, or tpipe, did to a label on saving it.
func clean(text string) string { return label.Unguard(strings.TrimSpace(text)) }

// Dictionary returns the storage of a label column.
func (b *Builder) Dictionary(i int) *Labels {
	if b.dictionaries[i] == nil {
		b.dictionaries[i] = NewLabels()
	}
	return b.dictionaries[i]
}

// Reset empties the rows, and keeps the dictionaries.
func (b *Builder) Reset() {
	b.Lines, b.Cells, b.Faults, b.Measured, b.Text = b.Lines[:0], b.Cells[:0], b.Faults[:0], b.Measured[:0], nil
	for _, c := range b.dictionaries {
		if c != nil {
			c.Codes = c.Codes[:0]
		}
	}
}

// AddValues reads a row's values, and reports whether any is a number. AddLabels or DropValues must follow.
func (b *Builder) AddValues(fields [][]byte) (valued bool) {
	for _, column := range b.ValueColumns {
		v, cause := b.Numbers.Parse(fields[column])
		if cause != nil {
			v, cause = b.Qualified(len(b.Cells), string(fields[column]), cause)
			valued = valued || !cause.IsText()
		}
		b.Cells, valued = append(b.Cells, v), valued || !math.IsNaN(v)
	}
	return valued
}

// Qualified reads the value at an index that is no bare number, and records its unit or its fault.
func (b *Builder) Qualified(index int, text string, refusal *number.Cause) (float64, *number.Cause) {
	v, unit, cause := b.Numbers.Read(text, refusal)
	if cause == nil && unit != "" && !b.Measure(index, Measure{Unit: unit}) {
		v, cause = math.NaN(), refusal
	}
	if cause != nil {
		b.Faults = append(b.Faults, Fault{index, strings.TrimSpace(text), *cause})
	}
	return v, cause
}

// Measure records what the value at an index measures, unless there are too many kinds of value to tell apart.
func (b *Builder) Measure(index int, m Measure) bool {
	const most = 1000
	code := slices.Index(b.Measures, m)
	if code < 0 && len(b.Measures) > most {
		return false
	}
	if code < 0 {
		code, b.Measures = len(b.Measures), append(b.Measures, m)
	}
	b.measuredUpTo(index + 1)
	b.Measured[index] = uint16(code)
	return true
}

func (b *Builder) measuredUpTo(n int) {
	b.Measured = append(b.Measured, make([]uint16, max(0, n-len(b.Measured)))...)
}

// DropValues takes back the last AddValues.
func (b *Builder) DropValues() {
	b.Cells = b.Cells[:len(b.Cells)-len(b.ValueColumns)]
	b.Measured = b.Measured[:min(len(b.Measured), len(b.Cells))]
	for len(b.Faults) > 0 && b.Faults[len(b.Faults)-1].Index >= len(b.Cells) {
		b.Faults = b.Faults[:len(b.Faults)-1]
	}
}

// AddLabels completes the row that lies on a line.
func (b *Builder) AddLabels(fields [][]byte, line int64) *problem.Error {
	b.Lines = append(b.Lines, int32(line-b.First))
	if len(b.Twins) > 0 {
		if err := b.mergeTwins(fields); err != nil {
			return err.At(b.File.Place(line))
		}
	}
	if b.text {
		return b.addText(fields, line)
	}
	for i, column := range b.LabelColumns {
		if column == Virtual {
			continue
		}
		n := b.interners[i]
		if n.Codes = append(n.Codes, n.Code(fields[column])); n.err != nil {
			return b.columnError(i, n.err).At(b.File.Place(line))
		}
	}
	return nil
}

// mergeTwins makes sure that the repeats of a label column agree with it. One of a pair may end before the other.
func (b *Builder) mergeTwins(fields [][]byte) *problem.Error {
	for _, pair := range b.Twins {
		first, second := clean(string(fields[pair[0]])), clean(string(fields[pair[1]]))
		if first == "" {
			fields[pair[0]] = fields[pair[1]]
		} else if second != "" && first != second && label.Key(first) != label.Key(second) {
			return problem.BadData("columns %d and %d are both called %s, but one has %s here and the other %s", pair[0]+1, pair[1]+1,
				problem.Quote(b.Names[pair[0]]), problem.Quote(first), problem.Quote(second)).
				WithHint("rename one in the file, or save each set of columns as a table of its own")
		}
	}
	return nil
}

func (b *Builder) addText(fields [][]byte, line int64) *problem.Error {
	for i, column := range b.LabelColumns {
		text := ""
		if column != Virtual {
			text = clean(string(fields[column]))
		}
		if !utf8.ValidString(text) {
			return b.columnError(i, notUTF8(problem.Quote(text))).At(b.File.Place(line))
		}
		b.Text = append(b.Text, text)
	}
	return nil
}

func (b *Builder) columnError(i int, err *problem.Error) *problem.Error {
	named := *err
	named.Message = fmt.Sprintf("column %s: %s", problem.Quote(b.LabelNames[i]), err.Message)
	return &named
}

// virtual returns the label of each row in a column that is not stored, and whether all rows share it.
func (b *Builder) virtual(name string) (at func(row int) string, constant bool) {
	if value, inPath := b.File.Field(name); inPath || b.Vacant {
		return func(int) string { return value }, true
	}
	counter := Counter{Start: 1, Step: 1}
	if i := b.counter(name); i >= 0 {
		counter = b.Counters[i]
	}
	return func(row int) string { return strconv.FormatInt(counter.Start+counter.Step*(b.Before+int64(row)), 10) }, false
}

// Seal wraps n rows as an Arrow record, without copying them. before is the number of the table's rows before these.
func (b *Builder) Seal(n int, before int64) (*Batch, error) {
	b.Before = before
	number.Blank(b.Numbers, b.Cells)
	b.spreadUnits()
	var arrays []arrow.Array
	if b.text {
		b.sealText(n)
	}
	for i, c := range b.dictionaries {
		if !b.text {
			b.fillVirtual(i, n)
			codes := wrap(arrow.PrimitiveTypes.Int32, n, arrow.GetBytes(c.Codes))
			labels := wrap(arrow.BinaryTypes.String, len(c.offsets)-1, arrow.GetBytes(c.offsets), c.text)
			arrays = append(arrays, array.NewDictionaryArray(labelType, array.NewInt32Data(codes), array.NewStringData(labels)))
		}
		if c != nil && c.err != nil {
			return nil, b.columnError(i, c.err).At(b.File.String())
		}
	}
	if len(b.ValueNames) > 0 {
		cells := wrap(arrow.PrimitiveTypes.Float64, n*len(b.ValueNames), arrow.GetBytes(b.Cells))
		lists := array.NewData(b.schema.Field(len(arrays)).Type, n, []*memory.Buffer{nil}, []arrow.ArrayData{cells}, 0, 0)
		arrays = append(arrays, array.NewFixedSizeListData(lists))
	}
	b.Fresh = b.RecordBatch == nil
	b.RecordBatch = array.NewRecordBatch(b.schema, arrays, int64(n))
	return &b.Batch, nil
}

func (b *Builder) fillVirtual(i, n int) {
	if b.LabelColumns[i] != Virtual && !b.Vacant {
		return
	}
	c := b.dictionaries[i]
	at, constant := b.virtual(b.LabelNames[i])
	c.Codes = slices.Grow(c.Codes[:0], n)[:n]
	if constant {
		if clear(c.Codes); len(c.offsets) == 1 {
			c.Define(at(0))
		}
		return
	}
	for row := range c.Codes {
		c.Codes[row] = c.Define(at(row))
	}
}

// sealText fills in the cells that were read column by column, and those that are not stored.
func (b *Builder) sealText(n int) {
	width := len(b.LabelNames)
	if b.Text == nil {
		b.Text = make([]string, n*width)
	}
	for i, c := range b.dictionaries {
		var at func(row int) string
		if b.LabelColumns[i] == Virtual {
			at, _ = b.virtual(b.LabelNames[i])
		} else if c != nil {
			at = func(row int) string { return c.label(c.Codes[row]) }
		}
		for row := 0; row < n && at != nil; row++ {
			b.Text[row*width+i] = at(row)
		}
	}
}

// spreadUnits gives the unit of its column to each value that has none of its own.
func (b *Builder) spreadUnits() {
	for column, unit := range b.Units {
		code := uint16(0)
		for i := column; unit != "" && i < len(b.Cells); i += len(b.Units) {
			if b.measuredUpTo(len(b.Cells)); b.Measured[i] == 0 && code == 0 {
				b.Measure(i, Measure{Unit: unit, Stated: true})
				code = b.Measured[i]
			}
			b.Measured[i] = cmp.Or(b.Measured[i], code)
		}
	}
	if len(b.Measured) > 0 {
		b.measuredUpTo(len(b.Cells))
	}
}

func wrap(kind arrow.DataType, n int, parts ...[]byte) *array.Data {
	buffers := []*memory.Buffer{nil}
	for _, part := range parts {
		buffers = append(buffers, memory.NewBufferBytes(part))
	}
	return array.NewData(kind, n, buffers, nil, 0, 0)
}
