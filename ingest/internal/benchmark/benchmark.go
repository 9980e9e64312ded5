// Package benchmark reads the output of benchmark tools and profilers as a long table: a row for each measurement, with the
// columns benchmark, metric and value, and whatever else the tool records. Times become seconds under the metric "time".
package benchmark

import (
	"context"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/tpipe-dev/tpipe/ingest/internal/batch"
	"github.com/tpipe-dev/tpipe/ingest/internal/number"
	"github.com/tpipe-dev/tpipe/internal/label"
)

// Time is the metric of every tool's main measure of time.
const Time = "time"

// result is one benchmark in one run.
type result struct {
	name string
	// qualifier tells two benchmarks of one name apart, as their package does. It joins the name only where it must.
	qualifier string
	columns   []batch.Field
	line      int64
	samples   []sample
}

type sample struct {
	batch.Measure
	value float64
}

var (
	perIteration = regexp.MustCompile(`^(\S+)/(?:op|iter|it|iteration)$`)
	iterations   = regexp.MustCompile(`^(?:ops?|iters?|it|iterations|runs)/(\S+)$`)
	rate         = regexp.MustCompile(`(?i)(/|[_ ]per[_ ])(s|sec|second)$|^[qrtf]ps$`)
)

// measured names a value's metric by its unit. A time for an iteration, or a rate of iterations, becomes seconds.
func measured(v float64, unit string) sample {
	if parts := iterations.FindStringSubmatch(unit); parts != nil {
		if seconds, base := number.InBaseUnit(1, parts[1]); base == "s" {
			if v == 0 {
				v = math.NaN()
			}
			return sample{batch.Measure{Metric: Time, Unit: "s"}, seconds / v}
		}
	}
	if seconds, base := number.InBaseUnit(v, perIteration.ReplaceAllString(unit, "$1")); base == "s" {
		return sample{batch.Measure{Metric: Time, Unit: "s"}, seconds}
	}
	if unit == "" {
		return sample{batch.Measure{Metric: "value"}, v}
	}
	return sample{batch.Measure{Metric: unit, Unit: unit, LowerIsWorse: rate.MatchString(unit)}, v}
}

// qualify adds the qualifier to each name that stands for several benchmarks.
func qualify(results []result) {
	qualifiers, shared := map[string]string{}, map[string]bool{}
	for _, r := range results {
		if other, seen := qualifiers[r.name]; seen && other != r.qualifier {
			shared[r.name] = true
		}
		qualifiers[r.name] = r.qualifier
	}
	for i, r := range results {
		if shared[r.name] {
			results[i].name += " (" + strings.TrimSpace(r.qualifier) + ")"
		}
	}
}

// send passes the results on as a table whose first column has the given name.
func send(ctx context.Context, r batch.Request, first string, results []result, visit batch.Visitor) error {
	qualify(results)
	names := []string{first, "metric", "value"}
	places := map[string]int{first: 0, "metric": 0, "value": 0} // 0 for the names that a tool's own columns cannot take
	for _, result := range results {
		for _, c := range result.columns {
			if _, known := places[label.Fold(c.Name)]; !known {
				places[label.Fold(c.Name)], names = len(names), append(names, c.Name)
			}
		}
	}
	h := r.NewHeader(names, nil)
	if len(results) == 0 { // a run that failed records nothing
		h = r.NewHeader(append(names, h.Lacks(r.Named())...), nil)
	}
	l, fault := r.Lay(h)
	if fault != nil {
		return fault.At(r.File.String())
	}
	b := batch.NewBuilder(l, r.File, r.Numbers.Parser(number.Style{Mark: '.', Typed: true}), 0)
	out, fields := batch.Output{Request: r, Visit: visit}, make([][]byte, len(h.Names))
	for _, result := range results {
		clear(fields)
		for _, c := range result.columns {
			fields[places[label.Fold(c.Name)]] = []byte(c.Value)
		}
		fields[0] = []byte(result.name)
		for _, s := range result.samples {
			fields[1], fields[2] = []byte(s.Metric), []byte(label.FormatFloat(s.value, 64))
			if i := slices.Index(l.ValueColumns, 2); i >= 0 {
				b.Measure(len(b.Cells)+i, s.Measure)
			}
			if err := b.Add(fields, result.line); err != nil {
				return err
			}
		}
		if err := out.SendIfFull(ctx, b, 1); err != nil {
			return err
		}
	}
	return out.Close(ctx, b)
}
