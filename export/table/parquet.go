package table

import (
	"errors"
	"io"
	"math"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/tpipe-dev/tpipe/internal/frame"
)

const groupRows, batchRows = 1 << 20, 1 << 12

func writeParquet(w io.Writer, t frame.Table, names []string) error {
	var fields schema.FieldList
	properties := []parquet.WriterProperty{parquet.WithCompression(compress.Codecs.Snappy), parquet.WithDictionaryDefault(false)}
	for i, c := range t.Columns {
		physical, logical := parquetTypes(c)
		field, err := schema.NewPrimitiveNodeLogical(names[i], parquet.Repetitions.Optional, logical, physical, -1, -1)
		if err != nil {
			return err
		}
		fields = append(fields, field)
		properties = append(properties, parquet.WithDictionaryFor(names[i], c.Text != nil))
	}
	root, err := schema.NewGroupNode("schema", parquet.Repetitions.Required, fields, -1)
	if err != nil {
		return err
	}
	// The wrapper hides any Close method, which the library would call.
	out, err := file.NewParquetWriterWithError(struct{ io.Writer }{w}, root,
		file.WithWriterProps(parquet.NewWriterProperties(properties...)))
	if err != nil {
		return err
	}
	for from := 0; from < t.Rows && err == nil; from += groupRows {
		err = writeGroup(out, t, from, min(from+groupRows, t.Rows))
	}
	return errors.Join(err, out.Close())
}

func parquetTypes(c frame.Column) (parquet.Type, schema.LogicalType) {
	switch {
	case c.Text != nil:
		return parquet.Types.ByteArray, schema.StringLogicalType{}
	case c.Number != nil:
		return parquet.Types.Double, schema.NoLogicalType{}
	case c.Count != nil:
		return parquet.Types.Int64, schema.NoLogicalType{}
	}
	return parquet.Types.Boolean, schema.NoLogicalType{}
}

func writeGroup(out *file.Writer, t frame.Table, from, to int) error {
	group, err := out.AppendRowGroupChecked()
	if err != nil {
		return err
	}
	for _, c := range t.Columns {
		chunk, err := group.NextColumn()
		switch chunk := chunk.(type) {
		case *file.ByteArrayColumnChunkWriter:
			err = writeChunk(chunk.WriteBatch, from, to, func(row int) (parquet.ByteArray, bool) { return []byte(c.Text(row)), true })
		case *file.Float64ColumnChunkWriter:
			err = writeChunk(chunk.WriteBatch, from, to, func(row int) (float64, bool) { v := c.Number(row); return v, !math.IsNaN(v) })
		case *file.Int64ColumnChunkWriter:
			err = writeChunk(chunk.WriteBatch, from, to, func(row int) (int64, bool) { return int64(c.Count(row)), true })
		case *file.BooleanColumnChunkWriter:
			err = writeChunk(chunk.WriteBatch, from, to, c.Flag)
		}
		if err != nil {
			return err
		}
	}
	return group.Close()
}

func writeChunk[T any](write func(values []T, defined, repeated []int16) (int64, error), from, to int, cell func(row int) (T, bool)) error {
	values, defined := make([]T, 0, batchRows), make([]int16, batchRows)
	for ; from < to; from += batchRows {
		count := min(batchRows, to-from)
		values = values[:0]
		for i := range count {
			defined[i] = 0
			if v, known := cell(from + i); known {
				values, defined[i] = append(values, v), 1
			}
		}
		if _, err := write(values, defined[:count], nil); err != nil {
			return err
		}
	}
	return nil
}
