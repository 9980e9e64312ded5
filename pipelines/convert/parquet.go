package convert

import (
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	arrays "github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// Arrow's own bridge to Parquet, pqarrow, would link all of gRPC into the program.

func (a array) writeParquet(w io.Writer) error {
	fields, batches := a.long(1 << 19)
	var nodes schema.FieldList
	for _, field := range fields.Fields() {
		physical, logical, length := parquetType(field.Type)
		node, err := schema.NewPrimitiveNodeLogical(field.Name, parquet.Repetitions.Optional, logical, physical, length, -1)
		if err != nil {
			return err
		}
		nodes = append(nodes, node)
	}
	root, err := schema.NewGroupNode("schema", parquet.Repetitions.Required, nodes, -1)
	if err != nil {
		return err
	}
	properties := parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy), parquet.WithDictionaryFor(a.name, false))
	// The wrapper hides any Close method, which the library would call.
	out, err := file.NewParquetWriterWithError(struct{ io.Writer }{w}, root, file.WithWriterProps(properties))
	if err != nil {
		return err
	}
	err = out.AppendKeyValueMetadata(notesKey, fields.Metadata().Values()[0])
	for batch := range batches {
		if err = errors.Join(err, writeGroup(out, batch)); err != nil {
			break
		}
	}
	return errors.Join(err, out.Close())
}

func parquetType(t arrow.DataType) (physical parquet.Type, logical schema.LogicalType, length int) {
	switch t := t.(type) {
	case *arrow.StringType:
		return parquet.Types.ByteArray, schema.StringLogicalType{}, -1
	case *arrow.BooleanType:
		return parquet.Types.Boolean, schema.NoLogicalType{}, -1
	case *arrow.Float16Type:
		return parquet.Types.FixedLenByteArray, schema.Float16LogicalType{}, 2
	case *arrow.Float32Type:
		return parquet.Types.Float, schema.NoLogicalType{}, -1
	case *arrow.Float64Type:
		return parquet.Types.Double, schema.NoLogicalType{}, -1
	case *arrow.Date32Type:
		return parquet.Types.Int32, schema.DateLogicalType{}, -1
	case *arrow.TimestampType:
		unit := map[arrow.TimeUnit]schema.TimeUnitType{
			arrow.Millisecond: schema.TimeUnitMillis, arrow.Microsecond: schema.TimeUnitMicros, arrow.Nanosecond: schema.TimeUnitNanos,
		}
		return parquet.Types.Int64, schema.NewTimestampLogicalType(false, unit[t.Unit]), -1
	}
	bits := t.(arrow.FixedWidthDataType).BitWidth()
	if physical = parquet.Types.Int32; bits == 64 {
		physical = parquet.Types.Int64
	}
	return physical, schema.NewIntLogicalType(int8(bits), arrow.IsSignedInteger(t.ID())), -1
}

func writeGroup(out *file.Writer, batch arrow.RecordBatch) error {
	group, err := out.AppendRowGroupChecked()
	for i := 0; i < int(batch.NumCols()) && err == nil; i++ {
		var chunk file.ColumnChunkWriter
		if chunk, err = group.NextColumn(); err == nil {
			err = writeColumn(chunk, batch.Column(i))
		}
	}
	if err != nil {
		return err
	}
	return group.Close()
}

func writeColumn(chunk file.ColumnChunkWriter, cells arrow.Array) error {
	switch chunk := chunk.(type) {
	case *file.ByteArrayColumnChunkWriter:
		texts := cells.(*arrays.String)
		offsets, text := texts.ValueOffsets(), texts.ValueBytes()
		return writeCells(chunk.WriteBatch, cells, func(row int) parquet.ByteArray { return text[offsets[row]:offsets[row+1]] })
	case *file.FixedLenByteArrayColumnChunkWriter:
		raw := cells.Data().Buffers()[1].Bytes()
		return writeCells(chunk.WriteBatch, cells, func(row int) parquet.FixedLenByteArray { return raw[2*row:][:2] })
	case *file.BooleanColumnChunkWriter:
		return writeCells(chunk.WriteBatch, cells, cells.(*arrays.Boolean).Value)
	case *file.Float32ColumnChunkWriter:
		return writeCells(chunk.WriteBatch, cells, as[float32, float32](cells))
	case *file.Float64ColumnChunkWriter:
		return writeCells(chunk.WriteBatch, cells, as[float64, float64](cells))
	case *file.Int64ColumnChunkWriter:
		return writeCells(chunk.WriteBatch, cells, as[int64, int64](cells))
	}
	read := map[arrow.Type]func(arrow.Array) func(int) int32{
		arrow.INT8: as[int8, int32], arrow.UINT8: as[uint8, int32], arrow.INT16: as[int16, int32], arrow.UINT16: as[uint16, int32],
	}[cells.DataType().ID()]
	if read == nil {
		read = as[int32, int32]
	}
	return writeCells(chunk.(*file.Int32ColumnChunkWriter).WriteBatch, cells, read(cells))
}

type number interface {
	int8 | uint8 | int16 | uint16 | int32 | int64 | float32 | float64
}

// as reads an array's elements as one type, and converts them to another.
func as[From, To number](cells arrow.Array) func(row int) To {
	values := arrow.GetValues[From](cells.Data(), 1)
	return func(row int) To { return To(values[row]) }
}

func writeCells[T any](write func(values []T, defined, repeated []int16) (int64, error), cells arrow.Array, at func(row int) T) error {
	values, defined := make([]T, 0, cells.Len()), make([]int16, cells.Len())
	for row := range defined {
		if cells.IsValid(row) {
			values, defined[row] = append(values, at(row)), 1
		}
	}
	_, err := write(values, defined, nil)
	return err
}
