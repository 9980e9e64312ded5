// Package columnar is what Parquet and Arrow files share: Arrow's types, and the notes that pandas leaves in their schemas.
// Each type is spelled as it would be in a CSV file, so that all formats give one tensor.
package columnar

import (
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // for machines that have no table of zones

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/tpipe-dev/tpipe/ingest/internal/batch"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
)

// Start finds a request's columns in a schema whose fields are all flat. It returns what makes the builder for a stream.
// lists names the file's other columns, which can be neither labels nor values.
func Start(r batch.Request, schema *arrow.Schema, lists []string) (func(stream int) *batch.Builder, error) {
	if span := r.Query.Values; span != nil && len(lists) > 0 { // the header lacks them, so they need not be excepted
		r.Query.Values = new(*span)
		r.Query.Values.Except = slices.DeleteFunc(slices.Clone(span.Except), func(name string) bool { return among(lists, name) })
	}
	for _, list := range lists {
		if among(r.Named(), list) {
			return nil, Unsupported(arrow.Field{Name: list}, "lists")
		}
		r.LeaveColumn(list)
	}
	names := make([]string, schema.NumFields())
	for i := range names {
		names[i] = schema.Field(i).Name
	}
	h := r.NewHeader(names, nil)
	addPandasIndex(h, schema)
	first, err := r.Start(h)
	if err != nil {
		return nil, err
	}
	units := make([]string, len(first.ValueColumns))
	for i, column := range first.ValueColumns {
		if schema.Field(column).Type.ID() == arrow.DURATION {
			units[i] = "s"
		}
	}
	return func(stream int) *batch.Builder {
		b := batch.NewBuilder(first.Layout, r.File, first.Numbers, stream)
		b.Stored, b.Units = schema, units
		return b
	}, nil
}

func among(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return label.Fold(other) == label.Fold(name) })
}

// addPandasIndex marks the columns of a data frame's index. One that is a range is not stored, but only described.
func addPandasIndex(h *batch.Header, schema *arrow.Schema) {
	var notes struct {
		Index []json.RawMessage `json:"index_columns"`
	}
	text, _ := schema.Metadata().GetValue("pandas")
	_ = json.Unmarshal([]byte(text), &notes) // without them, the columns are as good as any
	for _, entry := range notes.Index {
		var (
			name    string
			counter batch.Counter
		)
		if json.Unmarshal(entry, &name) == nil && schema.HasField(name) {
			h.Index = append(h.Index, h.Names[schema.FieldIndices(name)[0]])
		} else if json.Unmarshal(entry, &counter) == nil && counter.Name != "" {
			h.Index, h.Counters = append(h.Index, counter.Name), append(h.Counters, counter)
		}
	}
}

// Unsupported reports a needed column whose type cannot be read.
func Unsupported(field arrow.Field, what string) error {
	return problem.BadData("column %s has an unsupported type: %s", problem.Quote(field.Name), what).
		WithHint("write that column as text or as numbers")
}

// InSeconds returns what turns the counts of a duration into seconds, or nil for another type.
func InSeconds(field arrow.Field) func(count int64) float64 {
	duration, ok := field.Type.(*arrow.DurationType)
	if !ok {
		return nil
	}
	perSecond := float64(time.Second / duration.Unit.Multiplier())
	return func(count int64) float64 { return float64(count) / perSecond }
}

const secondsInDay = 24 * 60 * 60

// Speller returns what spells the values of a type that is stored as integers, or nil if they are plain numbers.
func Speller(field arrow.Field) (func(int64) string, error) {
	if name, _ := field.Metadata.GetValue(ipc.ExtensionTypeKeyName); name == "pandas.period" {
		return periodSpeller(field)
	}
	clock := func(unit arrow.TimeUnit) func(int64) string {
		return func(v int64) string { return arrow.Timestamp(v).ToTime(unit).Format("15:04:05.999999999") }
	}
	switch t := field.Type.(type) {
	case *arrow.Date32Type:
		return func(days int64) string { return label.FormatDate(time.Unix(days*secondsInDay, 0).UTC()) }, nil
	case *arrow.Date64Type:
		return func(v int64) string { return label.FormatDate(time.UnixMilli(v).UTC()) }, nil
	case *arrow.TimestampType:
		zone, err := t.GetZone()
		if err != nil {
			return nil, Unsupported(field, "its time zone is "+problem.Quote(t.TimeZone))
		}
		return func(v int64) string { return label.FormatDate(arrow.Timestamp(v).ToTime(t.Unit).In(zone)) }, nil
	case *arrow.Time32Type:
		return clock(t.Unit), nil
	case *arrow.Time64Type:
		return clock(t.Unit), nil
	case *arrow.DurationType:
		seconds := InSeconds(field)
		return func(v int64) string { return label.FromFloat(seconds(v), 64) }, nil
	case arrow.DecimalType:
		return func(v int64) string { return SpellDecimal(big.NewInt(v), t.GetScale()) }, nil
	case *arrow.Uint32Type:
		return func(v int64) string { return strconv.FormatUint(uint64(uint32(v)), 10) }, nil
	case *arrow.Uint64Type:
		return func(v int64) string { return strconv.FormatUint(uint64(v), 10) }, nil
	}
	return nil, nil
}

// periodSpeller spells the periods of pandas, which count from 1970. A week is spelled as its first day.
func periodSpeller(field arrow.Field) (func(int64) string, error) {
	var notes struct{ Freq string }
	text, _ := field.Metadata.GetValue(ipc.ExtensionMetadataKeyName)
	_ = json.Unmarshal([]byte(text), &notes) // an empty frequency is refused below
	unit, anchor, _ := strings.Cut(strings.TrimLeft(notes.Freq, "0123456789"), "-")
	after := func(seconds int64) string { return label.FormatDate(time.Unix(seconds, 0).UTC()) }
	month := func(months int64) time.Time { return time.Date(1970, time.Month(1+months), 1, 0, 0, 0, 0, time.UTC) }
	switch step := map[string]int64{"D": secondsInDay, "h": 3600, "H": 3600, "min": 60, "T": 60, "s": 1, "S": 1}[unit]; {
	case step > 0:
		return func(v int64) string { return after(v * step) }, nil
	case unit == "W":
		lastDay := int64(max(0, strings.Index("SUNMONTUEWEDTHUFRISAT", anchor)) / 3)
		return func(v int64) string { return after((7*v - 10 + lastDay) * secondsInDay) }, nil
	case unit == "M":
		return func(v int64) string { return month(v).Format("2006-01") }, nil
	case unit == "Q":
		return func(v int64) string { return fmt.Sprintf("%dQ%d", month(3*v).Year(), (month(3*v).Month()+2)/3) }, nil
	case unit == "Y" || unit == "A":
		return func(v int64) string { return strconv.FormatInt(1970+v, 10) }, nil
	}
	return nil, Unsupported(field, "periods of "+problem.Quote(notes.Freq))
}

// SpellDecimal spells unscaled / 10^scale, without zeros at the end of its fraction.
func SpellDecimal(unscaled *big.Int, scale int32) string {
	const mostDigits = 400 // beyond a float64's range
	places := int(min(max(scale, 0), mostDigits))
	digits := fmt.Sprintf("%0*d", places+1, new(big.Int).Abs(unscaled)) + strings.Repeat("0", int(min(max(-scale, 0), mostDigits)))
	point := len(digits) - places
	text := strings.TrimSuffix(digits[:point]+"."+strings.TrimRight(digits[point:], "0"), ".")
	if unscaled.Sign() < 0 {
		return "-" + text
	}
	return text
}
