package parquet

import (
	"encoding/binary"
	"fmt"
	"math/big"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tpipe-dev/tpipe/ingest/internal/columnar"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/x448/float16"

	"github.com/tpipe-dev/tpipe/internal/label"
)

// decoder chooses how a column is read.
func (t target) decoder(leaf *schema.Column, field arrow.Field) (columnDecoder, error) {
	switch leaf.PhysicalType() {
	case parquet.Types.Int32:
		return wholeNumbers[int32](t, field)
	case parquet.Types.Int64:
		return wholeNumbers[int64](t, field)
	case parquet.Types.Float:
		return scalars(t, widen[float32], func(v float32) string { return label.FromFloat(float64(v), 32) }), nil
	case parquet.Types.Double:
		return scalars(t, widen[float64], func(v float64) string { return label.FromFloat(v, 64) }), nil
	case parquet.Types.Int96:
		spell, err := columnar.Speller(field)
		return scalars(t, nil, func(v parquet.Int96) string { return spell(v.ToTime().UnixNano()) }), err
	case parquet.Types.Boolean:
		return scalars(t, widenBool, strconv.FormatBool), nil
	case parquet.Types.FixedLenByteArray:
		return byteStrings[parquet.FixedLenByteArray](t, leaf.LogicalType()), nil
	}
	return byteStrings[parquet.ByteArray](t, leaf.LogicalType()), nil
}

func scalars[T comparable](t target, plain func([]float64, []T), spell func(T) string) columnDecoder {
	if t.labels != nil {
		return scalarsAsLabels(t.labels, spell)
	}
	return asValues(t, plain, spell)
}

func widenBool(dst []float64, values []bool) {
	for i, v := range values {
		dst[i] = 0
		if v {
			dst[i] = 1
		}
	}
}

func wholeNumbers[T int32 | int64](t target, field arrow.Field) (columnDecoder, error) {
	var plain func([]float64, []T)
	spell, err := columnar.Speller(field)
	if seconds := columnar.InSeconds(field); seconds != nil {
		plain = func(dst []float64, values []T) {
			for i, v := range values {
				dst[i] = seconds(int64(v))
			}
		}
	} else if spell == nil {
		if spell = func(v int64) string { return strconv.FormatInt(v, 10) }; !t.rows.Numbers.Exact {
			plain = widen[T]
		}
	}
	return scalars(t, plain, func(v T) string { return spell(int64(v)) }), err
}

func byteStrings[T ~[]byte](t target, logical schema.LogicalType) columnDecoder {
	spell := spellBytes(logical, t.labels != nil)
	if t.labels != nil {
		return bytesAsLabels[T](t.labels, spell)
	}
	return asValues(t, nil, func(v T) string { return spell(string(v)) })
}

func spellBytes(logical schema.LogicalType, asLabel bool) func(string) string {
	switch t := logical.(type) {
	case schema.DecimalLogicalType:
		return func(raw string) string {
			v := new(big.Int).SetBytes([]byte(raw))
			if raw != "" && raw[0] >= 0x80 { // two's complement
				v.Sub(v, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
			}
			return columnar.SpellDecimal(v, t.Scale())
		}
	case schema.Float16LogicalType:
		return func(raw string) string {
			v := float64(float16.Frombits(binary.LittleEndian.Uint16([]byte(raw))).Float32())
			if asLabel {
				return label.FromFloat(v, 32)
			}
			return label.FormatFloat(v, 64)
		}
	case schema.UUIDLogicalType:
		return func(raw string) string {
			return fmt.Sprintf("%x-%x-%x-%x-%x", raw[:4], raw[4:6], raw[6:8], raw[8:10], raw[10:])
		}
	}
	return func(raw string) string { return raw }
}
