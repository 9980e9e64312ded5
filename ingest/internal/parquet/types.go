package parquet

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/tpipe-dev/tpipe/ingest/internal/batch"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/x448/float16"

	"github.com/tpipe-dev/tpipe/internal/label"
)

// decoderFor reads a column into values or, if that is nil, into labels.
// Each type is spelled as it would be in a CSV file, so that both formats give one tensor.
func decoderFor(c *schema.Column, values *valueTarget, labels *batch.Labels) columnDecoder {
	logical := c.LogicalType()
	switch c.PhysicalType() {
	case parquet.Types.Int32:
		return integers[int32](logical, 32, values, labels)
	case parquet.Types.Int64:
		return integers[int64](logical, 64, values, labels)
	case parquet.Types.Float:
		return scalars(values, labels, widen[float32], func(v float32) string { return label.FromFloat(float64(v), 32) })
	case parquet.Types.Double:
		return scalars(values, labels, widen[float64], func(v float64) string { return label.FromFloat(v, 64) })
	case parquet.Types.Int96:
		return scalars(values, labels, nil, func(v parquet.Int96) string { return label.FormatDate(v.ToTime()) })
	case parquet.Types.Boolean:
		return scalars(values, labels, widenBool, strconv.FormatBool)
	case parquet.Types.FixedLenByteArray:
		return byteStrings[parquet.FixedLenByteArray](logical, values, labels)
	default:
		return byteStrings[parquet.ByteArray](logical, values, labels)
	}
}

func scalars[T comparable](values *valueTarget, labels *batch.Labels, plain func([]float64, []T), spell func(T) string) columnDecoder {
	if values == nil {
		return scalarsAsLabels(labels, spell)
	}
	return asValues(values, plain, spell)
}

func widenBool(dst []float64, values []bool) {
	for i, v := range values {
		dst[i] = 0
		if v {
			dst[i] = 1
		}
	}
}

func integers[T int32 | int64](logical schema.LogicalType, bits int, values *valueTarget, labels *batch.Labels) columnDecoder {
	var plain func([]float64, []T)
	spell := spellInteger(logical, bits)
	if spell == nil {
		spell = func(v int64) string { return strconv.FormatInt(v, 10) }
		if values == nil || !values.numbers.Exact {
			plain = widen[T]
		}
	}
	return scalars(values, labels, plain, func(v T) string { return spell(int64(v)) })
}

// spellInteger returns nil for a plain signed integer.
func spellInteger(logical schema.LogicalType, bits int) func(int64) string {
	switch t := logical.(type) {
	case schema.DateLogicalType:
		return func(days int64) string { return label.FormatDate(time.Unix(days*24*60*60, 0)) }
	case schema.TimestampLogicalType:
		return func(v int64) string { return label.FormatDate(moment(v, t.TimeUnit())) }
	case schema.TimeLogicalType:
		return func(v int64) string { return moment(v, t.TimeUnit()).UTC().Format("15:04:05.999999999") }
	case schema.DecimalLogicalType:
		return func(v int64) string { return spellDecimal(big.NewInt(v), t.Scale()) }
	case schema.IntLogicalType:
		if !t.IsSigned() {
			return func(v int64) string { return strconv.FormatUint(uint64(v)&(math.MaxUint64>>(64-bits)), 10) }
		}
	}
	return nil
}

func moment(v int64, unit schema.TimeUnitType) time.Time {
	switch unit {
	case schema.TimeUnitMillis:
		return time.UnixMilli(v)
	case schema.TimeUnitMicros:
		return time.UnixMicro(v)
	default:
		return time.Unix(0, v)
	}
}

func spellDecimal(unscaled *big.Int, scale int32) string {
	const mostDigits = 400 // beyond a float64's range
	places := int(min(max(scale, 0), mostDigits))
	digits := fmt.Sprintf("%0*d", places+1, new(big.Int).Abs(unscaled))
	point := len(digits) - places
	text := strings.TrimSuffix(digits[:point]+"."+strings.TrimRight(digits[point:], "0"), ".")
	if unscaled.Sign() < 0 {
		return "-" + text
	}
	return text
}

func byteStrings[T ~[]byte](logical schema.LogicalType, values *valueTarget, labels *batch.Labels) columnDecoder {
	spell := spellBytes(logical, values == nil)
	if values == nil {
		return bytesAsLabels[T](labels, spell)
	}
	return asValues(values, nil, func(v T) string { return spell(string(v)) })
}

func spellBytes(logical schema.LogicalType, asLabel bool) func(string) string {
	switch t := logical.(type) {
	case schema.DecimalLogicalType:
		return func(raw string) string {
			v := new(big.Int).SetBytes([]byte(raw))
			if raw != "" && raw[0] >= 0x80 { // two's complement
				v.Sub(v, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
			}
			return spellDecimal(v, t.Scale())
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
