package columnar

import (
	"math/big"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
)

func period(frequency string) arrow.Field {
	return arrow.Field{Name: "when", Type: arrow.PrimitiveTypes.Int64, Metadata: arrow.MetadataFrom(map[string]string{
		ipc.ExtensionTypeKeyName: "pandas.period", ipc.ExtensionMetadataKeyName: `{"freq": "` + frequency + `"}`,
	})}
}

func TestIntegersAreSpelledByTheirType(t *testing.T) {
	of := func(kind arrow.DataType) arrow.Field { return arrow.Field{Type: kind} }
	for _, c := range []struct {
		field  arrow.Field
		stored int64
		want   string
	}{
		{of(arrow.FixedWidthTypes.Date32), -1, "1969-12-31"},
		{of(arrow.FixedWidthTypes.Date64), 86_400_000, "1970-01-02"},
		{of(&arrow.TimestampType{Unit: arrow.Millisecond}), 1500, "1970-01-01T00:00:01.5"},
		{of(&arrow.TimestampType{Unit: arrow.Second, TimeZone: "Asia/Tokyo"}), 15 * 3600, "1970-01-02T00:00:00+09:00"},
		{of(arrow.FixedWidthTypes.Time32s), 3723, "01:02:03"},
		{of(arrow.FixedWidthTypes.Duration_us), 2500, "0.0025"},
		{of(arrow.FixedWidthTypes.Duration_ns), 2_500_000, "0.0025"},
		{of(&arrow.Decimal128Type{Precision: 9, Scale: 3}), -50, "-0.05"},
		{of(arrow.PrimitiveTypes.Uint32), -1, "4294967295"},
		{of(arrow.PrimitiveTypes.Uint64), -1, "18446744073709551615"},
		{period("D"), 31, "1970-02-01"},
		{period("W-SUN"), 2, "1970-01-05"},
		{period("M"), -1, "1969-12"},
		{period("Q-DEC"), 5, "1971Q2"},
		{period("Y-DEC"), 54, "2024"},
	} {
		spell, err := Speller(c.field)
		if err != nil {
			t.Fatal(err)
		}
		if got := spell(c.stored); got != c.want {
			t.Errorf("%d as %v is %s, want %s", c.stored, c.field, got, c.want)
		}
	}
}

func TestWhatCannotBeSpelledIsUnsupported(t *testing.T) {
	for _, field := range []arrow.Field{period("B"), {Name: "when", Type: &arrow.TimestampType{TimeZone: "Nowhere/Town"}}} {
		if _, err := Speller(field); err == nil || !strings.Contains(err.Error(), `"when" has an unsupported type`) {
			t.Errorf("%v gives %v", field, err)
		}
	}
}

func TestDecimalsKeepEveryDigit(t *testing.T) {
	digits, _ := new(big.Int).SetString("123456789012345678901230", 10)
	for scale, want := range map[int32]string{
		0: "123456789012345678901230", 4: "12345678901234567890.123", 25: "0.012345678901234567890123", -1: "1234567890123456789012300",
	} {
		if got := SpellDecimal(digits, scale); got != want {
			t.Errorf("the scale %d gives %s", scale, got)
		}
	}
}
