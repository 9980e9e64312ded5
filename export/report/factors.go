package report

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/export/report/internal/chart"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// mostDrawn is the most components that get curves and marks. Heat maps show them all.
const mostDrawn = 20

// batch is the components that share a figure, each with its own color.
type batch struct {
	components   []int
	name, titled string // endings for the figure's name and title
}

func (in Input) batches() (batches []batch) {
	all := count(min(in.Study.Rank, mostDrawn))
	for components := range slices.Chunk(all, len(chart.Colors)) {
		b := batch{components: components}
		if first, last := components[0]+1, components[len(components)-1]+1; len(components) < len(all) {
			b.name = fmt.Sprintf("-%d-%d", first, last)
			b.titled = fmt.Sprintf(", components %d to %d", first, last)
			if first == last {
				b.titled = fmt.Sprintf(", component %d", first)
			}
		}
		batches = append(batches, b)
	}
	return batches
}

func count(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

func componentKey(c int) chart.Key {
	return chart.Key{Name: fmt.Sprintf("component %d", c+1), Color: chart.Colors[c%len(chart.Colors)]}
}

func (in Input) interval(mode int) *validate.Interval {
	if in.Study.Intervals == nil {
		return nil
	}
	return in.Study.Intervals[mode]
}

func (in Input) factors() section {
	s := section{
		Title: "Factors",
		Lead: "Each component is one pattern along every axis, multiplied together. A label's loading says how strongly it takes part; " +
			"each pattern has length 1, and two patterns of a component can change sign together without changing the model.",
	}
	for mode, axis := range in.Tensor.Axes() {
		xs, scale := positions(axis)
		if xs != nil {
			in.addCurves(&s, mode, xs, scale)
		}
		if xs == nil || in.Study.Rank > mostDrawn {
			in.addHeat(&s, mode)
		}
		if xs == nil && in.interval(mode) != nil {
			in.addIntervals(&s, mode)
		}
		if xs == nil && len(axis.Labels) > chart.MostRows {
			s.Tables = append(s.Tables, in.extremes(mode))
		}
	}
	return s
}

// identifies matches the axes whose numbers are names. A line through those would suggest a trend.
var identifies = regexp.MustCompile(`(?i)(^|[^a-z])(id|donor|patient|subject|participant|sample|mouse|animal|plate|well|host)s?($|[^a-z])`)

// positions returns where an axis's labels lie, or nil if they are only categories.
func positions(axis tensor.Axis) (xs []float64, scale chart.Scale) {
	if axis.Kind == tensor.Category || len(axis.Labels) < 3 || axis.Kind == tensor.Number && identifies.MatchString(axis.Name) {
		return nil, scale
	}
	scale = chart.Whole
	for _, text := range axis.Labels {
		x, ok := label.Number(text)
		if axis.Kind == tensor.Date {
			date, isDate := label.Date(text, "")
			x, ok, scale = float64(date.Unix()), isDate, chart.Time
		} else if x != math.Trunc(x) {
			scale = chart.Linear
		}
		if !ok {
			return nil, scale
		}
		xs = append(xs, x)
	}
	// Doses and sizes come in steps of a factor, which puts their median near the low end.
	sorted := slices.Sorted(slices.Values(xs))
	if low, high := sorted[0], sorted[len(xs)-1]; scale != chart.Time && low > 0 && high >= 30*low && sorted[(len(xs)-1)/2] < high/5 {
		scale = chart.Log
	}
	return xs, scale
}

func (in Input) addCurves(s *section, mode int, xs []float64, scale chart.Scale) {
	name, limits, caption := in.Tensor.Axes()[mode].Name, in.interval(mode), ""
	if limits != nil {
		caption = "Bands are 95% bootstrap intervals."
	}
	for _, b := range in.batches() {
		f := chart.Curves{XTitle: name, YTitle: "loading", XScale: scale, Zero: true}
		for _, c := range b.components {
			points := make([]chart.Point, len(xs))
			for i, x := range xs {
				points[i].X, points[i].Y = x, in.Study.Fit.Factors[mode].At(i, c)
				if limits != nil {
					points[i].Low, points[i].High = limits.Low.At(i, c), limits.High.At(i, c)
				}
			}
			f.Series = append(f.Series, chart.Series{Key: componentKey(c), Points: points})
		}
		s.add("curves"+b.name+"_"+in.Stems[mode], name+b.titled, caption, f)
	}
}

func (in Input) addHeat(s *section, mode int) {
	axis, rank := in.Tensor.Axes()[mode], in.Study.Rank
	f := chart.Heat{Rows: axis.Labels, ColumnTitle: "component", ValueTitle: "loading", Values: chart.NewCells(len(axis.Labels), rank)}
	for c := range rank {
		f.Columns = append(f.Columns, strconv.Itoa(c+1))
	}
	for i := range f.Values.Values {
		f.Values.Values[i] = math.NaN()
	}
	for i := range axis.Labels {
		row := f.Values.Values[i*f.Values.Rows/len(axis.Labels)*rank:]
		for c, v := range in.Study.Fit.Factors[mode].RawRowView(i) {
			if math.IsNaN(row[c]) || math.Abs(v) > math.Abs(row[c]) {
				row[c] = v
			}
		}
	}
	var notes []string
	if len(axis.Labels) > chart.MostRows {
		notes = append(notes,
			fmt.Sprintf("Only some of the %d labels are written out; the table below has the extremes.", len(axis.Labels)))
	}
	if len(axis.Labels) > chart.MostCells {
		notes = append(notes, "Neighbors share a line, which shows their loading farthest from zero.")
	}
	if slices.ContainsFunc(f.Values.Values, math.IsNaN) {
		notes = append(notes, "Gray rows have no data.")
	}
	s.add("factors_"+in.Stems[mode], axis.Name, strings.Join(notes, " "), f)
}

func (in Input) addIntervals(s *section, mode int) {
	const most = 30
	axis := in.Tensor.Axes()[mode]
	factor := in.Study.Fit.Factors[mode]
	limits := in.interval(mode)
	for _, b := range in.batches() {
		rows, caption := count(len(axis.Labels)), "Lines are 95% bootstrap intervals."
		if len(rows) > most {
			rows = largest(len(rows), most, func(i int) (size float64) {
				for _, c := range b.components {
					size = max(size, math.Abs(factor.At(i, c)))
				}
				return size
			})
			slices.Sort(rows)
			caption += fmt.Sprintf(" These are the %d labels with the largest loadings, of %d.", most, len(axis.Labels))
		}
		f := chart.Marks{Title: "loading", Labels: axis.Take(rows).Labels}
		for _, c := range b.components {
			lane := chart.Lane{Key: componentKey(c), Look: chart.Dots}
			for _, i := range rows {
				lane.Marks = append(lane.Marks,
					chart.Mark{Value: factor.At(i, c), Thin: [2]float64{limits.Low.At(i, c), limits.High.At(i, c)}})
			}
			f.Lanes = append(f.Lanes, lane)
		}
		s.add("intervals"+b.name+"_"+in.Stems[mode], axis.Name+" with intervals"+b.titled, caption, f)
	}
}

// largest returns the positions below n with the greatest sizes, in descending order and without NaN.
func largest(n, most int, size func(i int) float64) (top []int) {
	for i := range n {
		if v := size(i); !math.IsNaN(v) && (len(top) < most || v > size(top[most-1])) {
			top = append(top[:min(len(top), most-1)], i)
			slices.SortStableFunc(top, func(a, b int) int { return cmp.Compare(size(b), size(a)) })
		}
	}
	return top
}

func (in Input) extremes(mode int) table {
	axis, factor := in.Tensor.Axes()[mode], in.Study.Fit.Factors[mode]
	t := table{Title: "Extreme loadings of " + axis.Name, Head: []string{"Component", "Highest", "Lowest"}}
	for c := range min(in.Study.Rank, mostDrawn) {
		row := []string{strconv.Itoa(c + 1)}
		for _, sign := range []float64{1, -1} {
			var names []string
			for _, i := range largest(len(axis.Labels), 4, func(i int) float64 { return sign * factor.At(i, c) }) {
				names = append(names, fmt.Sprintf("%s (%.2g)", problem.Clip(axis.Labels[i]), factor.At(i, c)))
			}
			row = append(row, strings.Join(names, "\n"))
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}
