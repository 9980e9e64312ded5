package convert

import (
	"encoding/json"
	"io"
	"iter"
	"math"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	arrays "github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tpipe-dev/tpipe/internal/npy"
)

var (
	primitive = arrow.PrimitiveTypes
	// arrowTypes are those whose elements NumPy and Arrow store alike, but for truth values and days.
	arrowTypes = map[npy.Type]arrow.DataType{
		"i1": primitive.Int8, "i2": primitive.Int16, "i4": primitive.Int32, "i8": primitive.Int64,
		"u1": primitive.Uint8, "u2": primitive.Uint16, "u4": primitive.Uint32, "u8": primitive.Uint64,
		"f2": arrow.FixedWidthTypes.Float16, "f4": primitive.Float32, "f8": primitive.Float64,
		"b1": arrow.FixedWidthTypes.Boolean, "M8[D]": arrow.FixedWidthTypes.Date32,
		"M8[ms]": &arrow.TimestampType{Unit: arrow.Millisecond}, "M8[us]": &arrow.TimestampType{Unit: arrow.Microsecond},
		"M8[ns]": &arrow.TimestampType{Unit: arrow.Nanosecond},
	}
)

// stored returns the type of a column for labels of some type, among those that Parquet and Arrow both have. A duration is in seconds.
func stored(t npy.Type) npy.Type {
	switch {
	case arrowTypes[t] != nil:
		return t
	case t.Kind() == 'M' && slices.Contains([]string{"Y", "M", "W"}, t.Unit()):
		return "M8[D]"
	case t.Kind() == 'M':
		return "M8[ms]"
	case t.Kind() == 'm':
		return npy.Float64
	}
	return ""
}

// column makes the cells of some rows of the long table.
type column func(from, n int) arrow.Array

// wrap makes an array of NumPy's elements. valid has a bit for each, or is nil if none is null.
func wrap(t npy.Type, raw, valid []byte) arrow.Array {
	n := len(raw) / t.Width()
	switch t {
	case "b1":
		bits := make([]byte, n/8+1)
		for i, v := range raw {
			bitutil.SetBitTo(bits, i, v != 0)
		}
		raw = bits
	case "M8[D]":
		for i := range n {
			copy(raw[4*i:], raw[8*i:][:4])
		}
	}
	buffers, nulls := []*memory.Buffer{nil, memory.NewBufferBytes(raw)}, 0
	if valid != nil {
		buffers[0], nulls = memory.NewBufferBytes(valid), n-bitutil.CountSetBits(valid, 0, n)
	}
	return arrays.MakeFromData(arrays.NewData(arrowTypes[t], n, buffers, nil, nulls, 0))
}

// labelColumn repeats each label for stride rows.
func labelColumn(labels []string, t npy.Type, stride int) (arrow.DataType, column) {
	t = stored(t)
	encoded, ok := t.Encode(labels)
	if !ok {
		return arrow.BinaryTypes.String, func(from, n int) arrow.Array {
			texts := arrays.NewStringBuilder(memory.DefaultAllocator)
			for row := from; row < from+n; row++ {
				texts.Append(labels[row/stride%len(labels)])
			}
			return texts.NewArray()
		}
	}
	width := t.Width()
	return arrowTypes[t], func(from, n int) arrow.Array {
		raw := make([]byte, 0, n*width)
		for row := from; row < from+n; row++ {
			raw = append(raw, encoded[row/stride%len(labels)*width:][:width]...)
		}
		return wrap(t, raw, nil)
	}
}

func (a array) values(from, n int) arrow.Array {
	valid := make([]byte, n/8+1)
	for i, v := range a.Cells[from:][:n] {
		bitutil.SetBitTo(valid, i, !math.IsNaN(v))
	}
	return wrap(a.typ, a.typ.Append(make([]byte, 0, n*a.typ.Width()+8), a.Cells[from:][:n]), valid)
}

// long returns the array as a table with a row for each cell, in batches of some rows.
func (a array) long(rows int) (*arrow.Schema, iter.Seq[arrow.RecordBatch]) {
	var (
		fields  []arrow.Field
		columns []column
		notes   = map[string]note{a.name: {Type: a.typ}}
	)
	for mode, stride := range npy.Strides(a.Axes.Shape()) {
		axis := a.Axes[mode]
		typ, cells := labelColumn(axis.Labels, a.labels[mode], stride)
		fields, columns = append(fields, arrow.Field{Name: axis.Name, Type: typ, Nullable: true}), append(columns, cells)
		n := note{Type: a.labels[mode]}
		for i := 0; i < len(axis.Labels) && n.Labels == nil; i++ {
			if axis.Labels[i] != strconv.Itoa(i) {
				n.Labels = axis.Labels
			}
		}
		notes[axis.Name] = n
	}
	text, _ := json.Marshal(notes) // they are plain text
	fields, columns = append(fields, arrow.Field{Name: a.name, Type: arrowTypes[a.typ], Nullable: true}), append(columns, a.values)
	schema := arrow.NewSchema(fields, new(arrow.NewMetadata([]string{notesKey}, []string{string(text)})))
	return schema, func(yield func(arrow.RecordBatch) bool) {
		for from := 0; from < len(a.Cells); from += rows {
			n, batch := min(rows, len(a.Cells)-from), make([]arrow.Array, len(columns))
			for i, cells := range columns {
				batch[i] = cells(from, n)
			}
			if !yield(arrays.NewRecordBatch(schema, batch, int64(n))) {
				return
			}
		}
	}
}

func (a array) writeArrow(w io.Writer) error {
	schema, batches := a.long(1 << 16)
	out, err := ipc.NewFileWriter(w, ipc.WithSchema(schema))
	if err != nil {
		return err
	}
	for batch := range batches {
		if err := out.Write(batch); err != nil {
			return err
		}
	}
	return out.Close()
}
