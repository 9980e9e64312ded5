package reshape

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
)

// summaryLabel matches what a spreadsheet calls the rows and the columns that it computes from the others.
var summaryLabel = regexp.MustCompile(`(?i)^((grand |overall |row |column )?(totals?|sum|mean|average|avg)|summe|gesamt|somme|suma|` +
	`mittelwert|moyenne|media|median|s\.?d|st\.? ?d(ev)?|std\.? ?dev|standard (deviation|error)|s\.?e\.?m?|var(iance)?|% ?cv|cv|rsd|` +
	`min(imum)?|max(imum)?|range|n|count)[.:]? ?(%|\(.*\))?$`)

// checkTotals refuses a spreadsheet's summary row or column, which would pass for a slice, unless the pipeline asks for it by name.
func (t *tableBuilder) checkTotals(g *Grid) error {
	for mode, axis := range g.Axes {
		filter, _ := byName(t.Where, axis.Name)
		asked := slices.Concat(filter.Is, t.axes[mode].order)
		if t.axes[mode].column == t.into {
			asked = append(asked, t.Wide.Columns...)
		}
		var others, suspects []int
		for slice, text := range axis.Labels {
			if len(text) > 32 || !summaryLabel.MatchString(text) {
				others = append(others, slice)
			} else if !slices.ContainsFunc(asked, func(name string) bool { return label.Fold(name) == label.Fold(text) }) {
				suspects = append(suspects, slice)
			}
		}
		found := slices.IndexFunc(suspects, func(slice int) bool { return summarizes(g, mode, slice, others) })
		if found < 0 {
			continue
		}
		return problem.BadData("%s %s holds the sums, the means or the spread of the others", axis.Name,
			problem.Quote(axis.Labels[suspects[found]])).At(t.reading.source.Files[0].String()).
			WithHint("drop such labels with where: {%s: {not: [%s]}}, or keep them by listing them under order: {%[1]s: [...]}", axis.Name,
				problem.List(axis.Take(suspects).Labels))
	}
	return nil
}

// blameSummary corrects the hint for an entry that lacks a label because its row is a spreadsheet's summary.
func (t *tableBuilder) blameSummary(err *problem.Error, entry int32) *problem.Error {
	for _, a := range t.axes {
		code := a.codes[entry]
		if code != undefined && a.column != t.into && err.Setting == "" && summaryLabel.MatchString(a.labels[code]) {
			return err.WithHint("if this row sums up the others, drop it with where: {%s: {not: [%q]}}; otherwise, %s", a.name,
				a.labels[code], err.Hint)
		}
	}
	return err
}

// statistics are what a summary may be, of values in ascending order.
var statistics = []func(x []float64) float64{
	floats.Sum,
	func(x []float64) float64 { return stat.Mean(x, nil) },
	func(x []float64) float64 { return (x[(len(x)-1)/2] + x[len(x)/2]) / 2 },
	func(x []float64) float64 { return stat.StdDev(x, nil) },
	func(x []float64) float64 { return stat.PopStdDev(x, nil) },
	func(x []float64) float64 { return stat.StdErr(stat.StdDev(x, nil), float64(len(x))) },
	func(x []float64) float64 { return 100 * stat.StdDev(x, nil) / stat.Mean(x, nil) },
}

// summarizes reports whether most of a slice's values are, to the digits that they have, one statistic of some other slices.
func summarizes(g *Grid, mode, slice int, others []int) bool {
	const enoughFibers = 2000
	outer, inner := g.Axes.Shape().Around(mode)
	length, votes, fibers := len(g.Axes[mode].Labels), make([]int, len(statistics)), 0
	var x []float64
	for fiber := 0; fiber < outer*inner && fibers < enoughFibers; fiber++ {
		cells := g.Cells[fiber/inner*length*inner+fiber%inner:]
		v := cells[slice*inner]
		if x = x[:0]; math.IsNaN(v) {
			continue
		}
		for _, other := range others {
			if w := cells[other*inner]; !math.IsNaN(w) {
				x = append(x, w)
			}
		}
		if slices.Sort(x); len(x) < 2 || v == 0 {
			continue
		}
		fibers++
		// Values that hardly differ, as a steady timing's percentiles do, match their mean by chance.
		slack := max(2e-3*math.Abs(v), halfLastDigit(v))
		for i, statistic := range statistics {
			if miss := math.Abs(statistic(x) - v); miss < 2e-3*math.Abs(v) && i == 0 || miss < min(slack, (x[len(x)-1]-x[0])/50) {
				votes[i]++
			}
		}
	}
	return 2*slices.Max(votes) > fibers
}

// halfLastDigit returns how far rounding to a number's decimals may have moved it.
func halfLastDigit(v float64) float64 {
	_, decimals, _ := strings.Cut(label.FormatFloat(v, 64), ".")
	return 0.501 * math.Pow(10, -float64(len(decimals)))
}
