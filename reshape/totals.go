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

// What a spreadsheet, or pandas, calls the rows and the columns that it computes from the others.
const (
	totalNames = `(grand |overall |row |column |geo(metric )?|sub)?(totals?|sum|mean|average|avg)( (of|over|across) .*)?|all|overall|` +
		`summe|gesamt(ergebnis|summe)?|total général|totale|totaal|somme|suma|mittelwert|moyenne|promedio`
	statisticNames = `media|median|s\.?d|st\.? ?d(ev)?|std\.? ?dev|standard (deviation|error)|s\.?e\.?m?|var(iance)?|% ?cv|cv|rsd|` +
		`min(imum)?|max(imum)?|range|n|count`
	nameEnd = `[.:]? ?(%|\(.*\))?$`
)

var (
	totalLabel   = regexp.MustCompile(`(?i)^(` + totalNames + `)` + nameEnd)
	summaryLabel = regexp.MustCompile(`(?i)^(` + totalNames + `|` + statisticNames + `)` + nameEnd)
)

// subtotalOf returns the label whose rows a pivot table sums up under another, such as "North" for "North Total", or "".
func subtotalOf(text string) string {
	for _, suffix := range []string{" Total", " Sum", " Average", " Mean", " Ergebnis"} {
		if of, found := strings.CutSuffix(text, suffix); found {
			return of
		}
	}
	return ""
}

func isSummary(text string) bool { return len(text) <= 32 && summaryLabel.MatchString(text) }

// checkTotals refuses a spreadsheet's summary row or column, which would pass for a slice, unless the pipeline asks for it by name.
func (t *tableBuilder) checkTotals(g *Grid) error {
	for mode, axis := range g.Axes {
		filter, _ := byName(t.Where, axis.Name)
		asked := slices.Concat(filter.Is, t.axes[mode].order)
		if t.axes[mode].column == t.into {
			asked = append(asked, t.Wide.Columns...)
		}
		s := suspect(axis.Labels, asked)
		for _, slice := range s.suspects {
			summaries := s.confirm(g, mode, slice)
			if summaries == nil {
				continue
			}
			return problem.BadData("%s %s holds the sums, the means or the spread of the others", axis.Name,
				problem.Quote(axis.Labels[slice])).At(t.reading.source.Files[0].String()).
				WithHint("drop such labels with where: {%s: {not: [%s]}}, or keep them by listing them under order: {%[1]s: [...]}",
					axis.Name, problem.List(axis.Take(summaries).Labels))
		}
	}
	return nil
}

// suspicion sorts the slices of an axis by whether they are named like summaries.
type suspicion struct {
	others, suspects []int
	subtotals        map[int]int // the slice that each is of
}

func suspect(labels, asked []string) suspicion {
	s, places := suspicion{subtotals: map[int]int{}}, map[string]int{}
	if slices.ContainsFunc(labels, func(text string) bool { return subtotalOf(text) != "" }) {
		for slice, text := range labels {
			places[text] = slice
		}
	}
	for slice, text := range labels {
		of, isSubtotal := places[subtotalOf(text)]
		if isSubtotal {
			s.subtotals[slice] = of
		}
		if !isSubtotal && !isSummary(text) {
			s.others = append(s.others, slice)
		} else if !slices.ContainsFunc(asked, func(name string) bool { return label.Fold(name) == label.Fold(text) }) {
			s.suspects = append(s.suspects, slice)
		}
	}
	return s
}

// confirm returns the slices to drop if a suspect is a summary, and otherwise nil.
func (s suspicion) confirm(g *Grid, mode, slice int) []int {
	parts := s.others
	of, isSubtotal := s.subtotals[slice]
	if isSubtotal {
		parts = []int{of}
	}
	if summarizes(g, mode, slice, parts) {
		return s.suspects
	}
	if isSubtotal || len(s.suspects) == 1 {
		return nil
	}
	// The other suspects may be measurements, as the antigen N is.
	if summarizes(g, mode, slice, slices.DeleteFunc(slices.Concat(parts, s.suspects), func(other int) bool { return other == slice })) {
		return []int{slice}
	}
	return nil
}

// blameSummary corrects the hint for an entry that lacks a label because its row is a spreadsheet's summary.
func (t *tableBuilder) blameSummary(err *problem.Error, entry int32) *problem.Error {
	for _, a := range t.axes {
		code := a.codes[entry]
		if code == undefined || a.column == t.into || err.Setting != "" {
			continue
		}
		if isSummary(a.labels[code]) || subtotalOf(a.labels[code]) != "" {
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
	func(x []float64) float64 { return stat.GeometricMean(x, nil) },
	func(x []float64) float64 { return (x[(len(x)-1)/2] + x[len(x)/2]) / 2 },
	func(x []float64) float64 { return stat.StdDev(x, nil) },
	func(x []float64) float64 { return stat.PopStdDev(x, nil) },
	func(x []float64) float64 { return stat.StdErr(stat.StdDev(x, nil), float64(len(x))) },
	func(x []float64) float64 { return 100 * stat.StdDev(x, nil) / stat.Mean(x, nil) },
}

// summarizes reports whether a slice is a summary of some others.
func summarizes(g *Grid, mode, slice int, others []int) bool {
	shape, cells := g.Axes.Shape(), firstCells(g, mode, slice)
	_, stride := shape.Around(mode)
	var steps []int // from a cell of the slice to those that it may sum up
	for _, other := range others {
		steps = append(steps, (other-slice)*stride)
	}
	if matches(g, cells, steps) {
		return true
	}
	if name := g.Axes[mode].Labels[slice]; len(cells) == 0 || !totalLabel.MatchString(name) && subtotalOf(name) == "" {
		return false
	}
	// A grand total has a single label on further axes too, such as "any" or the sum of the doses, and covers the whole of those.
	for m, length := range shape {
		_, stride := shape.Around(m)
		own := cells[0] / stride % length
		if m == mode || slices.ContainsFunc(cells, func(offset int) bool { return offset/stride%length != own }) {
			continue
		}
		for _, step := range steps {
			for i := range length {
				if i != own {
					steps = append(steps, step+(i-own)*stride)
				}
			}
		}
	}
	return len(steps) > len(others) && matches(g, cells, steps)
}

// firstCells returns the offsets of the first cells of a slice that have a value other than zero.
func firstCells(g *Grid, mode, slice int) (offsets []int) {
	const enough = 2000
	outer, inner := g.Axes.Shape().Around(mode)
	for fiber := 0; fiber < outer*inner && len(offsets) < enough; fiber++ {
		offset := (fiber/inner*len(g.Axes[mode].Labels)+slice)*inner + fiber%inner
		if v := g.Cells[offset]; !math.IsNaN(v) && v != 0 {
			offsets = append(offsets, offset)
		}
	}
	return offsets
}

// matches reports whether most of some cells are, to the digits that they have, one statistic of the cells some steps away.
func matches(g *Grid, offsets, steps []int) bool {
	votes, fibers := make([]int, len(statistics)), 0
	var x []float64
	for _, offset := range offsets {
		v := g.Cells[offset]
		x = x[:0]
		for _, step := range steps {
			if w := g.Cells[offset+step]; !math.IsNaN(w) {
				x = append(x, w)
			}
		}
		if slices.Sort(x); len(x) < 2 {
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
