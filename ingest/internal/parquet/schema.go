package parquet

import (
	"bytes"
	"encoding/base64"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// schema describes the file's flat columns in Arrow's types. Parquet has no durations, zones or periods,
// so Arrow's writers keep those in a schema of their own among the footer's notes. It also names the columns of lists.
func (t *table) schema() (_ *arrow.Schema, lists []string) {
	notes := t.reader.MetaData().KeyValueMetadata()
	original := arrow.NewSchema(nil, nil)
	if text := notes.FindValue("ARROW:schema"); text != nil {
		message, _ := base64.StdEncoding.DecodeString(*text)
		most := int64(len(message)) + 1
		if in, err := ipc.NewReader(bytes.NewReader(message), ipc.WithMetadataSizeLimit(most), ipc.WithBodySizeLimit(most)); err == nil {
			original = in.Schema()
		}
	}
	var fields []arrow.Field
	for i, leaf := range t.reader.MetaData().Schema.Columns() {
		if leaf.MaxRepetitionLevel() > 0 {
			lists = append(lists, leaf.ColumnPath()[0])
			continue
		}
		field := arrow.Field{Name: leaf.Path(), Type: arrowType(leaf)}
		if same, _ := original.FieldsByName(field.Name); len(same) == 1 {
			field = refine(field, same[0])
		}
		fields, t.leaves = append(fields, field), append(t.leaves, i)
	}
	return arrow.NewSchema(fields, new(arrow.NewMetadata(notes.Keys(), notes.Values()))), lists
}

// refine adds what only the writer's own field says. A timestamp keeps the unit in which it is stored.
func refine(stored, original arrow.Field) arrow.Field {
	if coded, ok := original.Type.(*arrow.DictionaryType); ok {
		original.Type = coded.ValueType
	}
	stamp, isStamp := stored.Type.(*arrow.TimestampType)
	if zoned, ok := original.Type.(*arrow.TimestampType); ok && isStamp {
		stored.Type = &arrow.TimestampType{Unit: stamp.Unit, TimeZone: zoned.TimeZone}
	} else if original.Type.ID() == arrow.DURATION && stored.Type.ID() == arrow.INT64 {
		stored.Type = original.Type
	}
	stored.Metadata = original.Metadata
	return stored
}

var (
	units = map[schema.TimeUnitType]arrow.TimeUnit{
		schema.TimeUnitMillis: arrow.Millisecond, schema.TimeUnitMicros: arrow.Microsecond, schema.TimeUnitNanos: arrow.Nanosecond,
	}
	primitive = arrow.PrimitiveTypes
	integers  = map[bool]map[int8]arrow.DataType{
		true:  {8: primitive.Int8, 16: primitive.Int16, 32: primitive.Int32, 64: primitive.Int64},
		false: {8: primitive.Uint8, 16: primitive.Uint16, 32: primitive.Uint32, 64: primitive.Uint64},
	}
	physical = map[parquet.Type]arrow.DataType{
		parquet.Types.Boolean: arrow.FixedWidthTypes.Boolean, parquet.Types.Int32: primitive.Int32, parquet.Types.Int64: primitive.Int64,
		parquet.Types.Float: primitive.Float32, parquet.Types.Double: primitive.Float64,
		parquet.Types.Int96: &arrow.TimestampType{Unit: arrow.Nanosecond},
	}
)

func arrowType(leaf *schema.Column) arrow.DataType {
	switch t := leaf.LogicalType().(type) {
	case schema.DateLogicalType:
		return arrow.FixedWidthTypes.Date32
	case schema.TimestampLogicalType:
		return &arrow.TimestampType{Unit: units[t.TimeUnit()]}
	case schema.TimeLogicalType:
		return &arrow.Time64Type{Unit: units[t.TimeUnit()]}
	case schema.DecimalLogicalType:
		return &arrow.Decimal256Type{Precision: t.Precision(), Scale: t.Scale()}
	case schema.Float16LogicalType:
		return arrow.FixedWidthTypes.Float16
	case schema.IntLogicalType:
		if kind := integers[t.IsSigned()][t.BitWidth()]; kind != nil {
			return kind
		}
	}
	if kind := physical[leaf.PhysicalType()]; kind != nil {
		return kind
	}
	return arrow.BinaryTypes.String
}
