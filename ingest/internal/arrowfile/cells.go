package arrowfile

import (
	"math"
	"math/big"
	"strconv"
	"unsafe"

	"github.com/x448/float16"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tpipe-dev/tpipe/ingest/internal/batch"
	"github.com/tpipe-dev/tpipe/ingest/internal/columnar"
	"github.com/tpipe-dev/tpipe/internal/label"
)

// cells reads an array as labels or as values.
type cells struct {
	isNull func(row int) bool
	text   func(row int) string
	number func(row int) float64 // nil if the text must be parsed
	key    func(row int) int64   // equal for rows with one text, and cheaper than that; may be nil
	codes  map[int64]int32       // by key
}

func cellsOf(a arrow.Array, field arrow.Field, exact bool) (c cells, err error) {
	c.isNull, c.codes = a.IsNull, map[int64]int32{}
	switch a := a.(type) {
	case *array.Dictionary:
		entries, err := cellsOf(a.Dictionary(), field, exact)
		c.isNull = func(row int) bool { return a.IsNull(row) || entries.isNull(a.GetValueIndex(row)) }
		c.text = func(row int) string { return entries.text(a.GetValueIndex(row)) }
		if c.key = func(row int) int64 { return int64(a.GetValueIndex(row)) }; entries.number != nil {
			c.number = func(row int) float64 { return entries.number(a.GetValueIndex(row)) }
		}
		return c, err
	case *array.Null:
		c.isNull = func(int) bool { return true }
	case *array.Boolean:
		c.text = func(row int) string { return strconv.FormatBool(a.Value(row)) }
		c.number = func(row int) float64 {
			return float64(a.Data().Buffers()[1].Bytes()[(a.Offset()+row)/8] >> ((a.Offset() + row) % 8) & 1)
		}
	case *array.Float16: // Arrow's own conversion is wrong for the smallest numbers
		c.floats(func(row int) float64 { return float64(float16.Frombits(a.Value(row).Uint16()).Float32()) }, 32)
	case *array.Float32:
		c.floats(func(row int) float64 { return float64(a.Value(row)) }, 32)
	case *array.Float64:
		c.floats(a.Value, 64)
	case *array.Decimal128:
		c.decimals(func(row int) *big.Int { return a.Value(row).BigInt() }, field)
	case *array.Decimal256:
		c.decimals(func(row int) *big.Int { return a.Value(row).BigInt() }, field)
	case interface{ Value(int) string }:
		c.text = a.Value
	case interface{ Value(int) []byte }:
		c.text = func(row int) string { return string(a.Value(row)) }
	case array.ExtensionArray:
		c.text = a.ValueStr
	default:
		err = c.integers(a, field, exact)
	}
	return c, err
}

func (c *cells) floats(at func(row int) float64, bits int) {
	c.number, c.key = at, func(row int) int64 { return int64(math.Float64bits(at(row))) }
	c.text = func(row int) string { return label.FromFloat(at(row), bits) }
}

func (c *cells) decimals(unscaled func(row int) *big.Int, field arrow.Field) {
	c.text = func(row int) string {
		return columnar.SpellDecimal(unscaled(row), field.Type.(arrow.DecimalType).GetScale())
	}
}

func widened[T int8 | int16 | int32 | int64 | uint8 | uint16](a arrow.Array) func(row int) int64 {
	values := arrow.GetValues[T](a.Data(), 1)
	return func(row int) int64 { return int64(values[row]) }
}

func (c *cells) integers(a arrow.Array, field arrow.Field, exact bool) error {
	switch field.Type.ID() {
	case arrow.INT8:
		c.key = widened[int8](a)
	case arrow.UINT8:
		c.key = widened[uint8](a)
	case arrow.INT16:
		c.key = widened[int16](a)
	case arrow.UINT16:
		c.key = widened[uint16](a)
	case arrow.INT32, arrow.UINT32, arrow.DATE32, arrow.TIME32, arrow.DECIMAL32:
		c.key = widened[int32](a)
	case arrow.INT64, arrow.UINT64, arrow.DATE64, arrow.TIME64, arrow.TIMESTAMP, arrow.DURATION, arrow.DECIMAL64:
		c.key = widened[int64](a)
	default:
		return columnar.Unsupported(field, field.Type.String())
	}
	key, seconds := c.key, columnar.InSeconds(field)
	spell, err := columnar.Speller(field)
	switch {
	case seconds != nil:
		c.number = func(row int) float64 { return seconds(key(row)) }
	case spell == nil:
		if spell = func(v int64) string { return strconv.FormatInt(v, 10) }; !exact {
			c.number = func(row int) float64 { return float64(key(row)) }
		}
	}
	c.text = func(row int) string { return spell(key(row)) }
	return err
}

func bytesOf(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

// code adds n rows to a column of labels.
func (c cells) code(labels *batch.Interner, from, n int) {
	for row := from; row < from+n; row++ {
		var code int32
		switch {
		case c.isNull(row):
			code = labels.Code(nil)
		case c.key == nil:
			code = labels.Code(bytesOf(c.text(row)))
		default:
			key, known := c.key(row), false
			if code, known = c.codes[key]; !known {
				code = labels.Code(bytesOf(c.text(row)))
				c.codes[key] = code
			}
		}
		labels.Codes = append(labels.Codes, code)
	}
}

// value returns the number in a row, which becomes the builder's next cell.
func (c cells) value(b *batch.Builder, row int) float64 {
	switch {
	case c.isNull(row):
		return math.NaN()
	case c.number != nil:
		return c.number(row)
	}
	text := c.text(row)
	v, cause := b.Numbers.Parse(bytesOf(text))
	if cause != nil {
		v, _ = b.Qualified(len(b.Cells), text, cause)
	}
	return v
}
