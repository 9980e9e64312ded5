package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/top"
)

// mostDrawn is the most components that get curves and marks. Heat maps show them all.
const mostDrawn = 20

// batch is the components that share a figure, each with its own color.
type batch struct {
	components   []int
	name, titled string // endings for the figure's name and title
}

func (in Input) batches() (batches []batch) {
	all := top.Count(min(in.Fit.Rank, mostDrawn))
	for components := range slices.Chunk(all, figure.Palette) {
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

func componentKey(c int) figure.Key {
	return figure.Key{Name: fmt.Sprintf("component %d", c+1), Color: figure.Color(c)}
}

func (in Input) interval(mode int) *validate.Interval {
	if in.Model.Intervals == nil {
		return nil
	}
	return in.Model.Intervals[mode]
}

func (in Input) factors() figure.Section {
	s := figure.Section{
		Title: "Factors",
		Lead: "Each component is one pattern along every axis, multiplied together. A label's loading says how strongly it takes part; " +
			"each pattern has length 1, and two patterns of a component can change sign together without changing the model.",
	}
	for mode, axis := range in.Model.Axes {
		xs, scale := figure.Positions(axis)
		if xs != nil {
			in.addCurves(&s, mode, xs, scale)
		}
		if xs == nil || in.Fit.Rank > mostDrawn {
			in.addHeat(&s, mode)
		}
		if xs == nil && in.interval(mode) != nil {
			in.addIntervals(&s, mode)
		}
		if xs == nil && len(axis.Labels) > figure.MostRows {
			s.Tables = append(s.Tables, in.extremes(mode))
		}
	}
	return s
}

func (in Input) addCurves(s *figure.Section, mode int, xs []float64, scale figure.Scale) {
	name, limits, caption := in.Model.Axes[mode].Name, in.interval(mode), ""
	if limits != nil {
		caption = "Bands are 95% bootstrap intervals."
	}
	for _, b := range in.batches() {
		f := figure.Curves{XTitle: name, YTitle: "loading", XScale: scale, Zero: true}
		for _, c := range b.components {
			points := make([]figure.Point, len(xs))
			for i, x := range xs {
				points[i].X, points[i].Y = x, in.Model.Factors[mode].At(i, c)
				if limits != nil {
					points[i].Low, points[i].High = limits.Low.At(i, c), limits.High.At(i, c)
				}
			}
			f.Series = append(f.Series, figure.Series{Key: componentKey(c), Points: points})
		}
		s.AddFor(in.Model.Axes[mode].Name, "curves"+b.name, name+b.titled, caption, f)
	}
}

func (in Input) addHeat(s *figure.Section, mode int) {
	axis, rank := in.Model.Axes[mode], in.Fit.Rank
	f := figure.Heat{Rows: axis.Labels, RowTitle: axis.Name, ColumnTitle: "component", ValueTitle: "loading"}
	cells := figure.NewCells(len(axis.Labels), rank)
	f.Panels = []figure.Panel{{Values: cells}}
	for c := range rank {
		f.Columns = append(f.Columns, strconv.Itoa(c+1))
	}
	for i := range cells.Values {
		cells.Values[i] = math.NaN()
	}
	for i := range axis.Labels {
		row := cells.Values[i*cells.Rows/len(axis.Labels)*rank:]
		for c, v := range in.Model.Factors[mode].RawRowView(i) {
			if math.IsNaN(row[c]) || math.Abs(v) > math.Abs(row[c]) {
				row[c] = v
			}
		}
	}
	var notes []string
	if len(axis.Labels) > figure.MostRows {
		notes = append(notes,
			fmt.Sprintf("Only some of the %d labels are written out; the table below has the extremes.", len(axis.Labels)))
	}
	if len(axis.Labels) > figure.MostCells {
		notes = append(notes, "Neighbors share a line, which shows their loading farthest from zero.")
	}
	if slices.ContainsFunc(cells.Values, math.IsNaN) {
		notes = append(notes, "Gray rows have no data.")
	}
	s.AddFor(in.Model.Axes[mode].Name, "factors", axis.Name, strings.Join(notes, " "), f)
}

func (in Input) addIntervals(s *figure.Section, mode int) {
	const most = 30
	axis := in.Model.Axes[mode]
	factor := in.Model.Factors[mode]
	limits := in.interval(mode)
	for _, b := range in.batches() {
		rows, caption := top.Count(len(axis.Labels)), "Lines are 95% bootstrap intervals."
		if len(rows) > most {
			rows = top.K(most, len(rows), func(i int) (size float64) {
				for _, c := range b.components {
					size = max(size, math.Abs(factor.At(i, c)))
				}
				return size
			})
			slices.Sort(rows)
			caption += fmt.Sprintf(" These are the %d labels with the largest loadings, of %d.", most, len(axis.Labels))
		}
		f := figure.Marks{Title: "loading", Labels: axis.Take(rows).Labels}
		for _, c := range b.components {
			lane := figure.Lane{Key: componentKey(c), Look: figure.Dots}
			for _, i := range rows {
				lane.Marks = append(lane.Marks,
					figure.Mark{Value: factor.At(i, c), Thin: [2]float64{limits.Low.At(i, c), limits.High.At(i, c)}})
			}
			f.Lanes = append(f.Lanes, lane)
		}
		s.AddFor(in.Model.Axes[mode].Name, "intervals"+b.name, axis.Name+" with intervals"+b.titled, caption, f)
	}
}

func (in Input) extremes(mode int) figure.Table {
	axis, factor := in.Model.Axes[mode], in.Model.Factors[mode]
	t := figure.Table{Title: "Extreme loadings of " + axis.Name, Head: []string{"Component", "Highest", "Lowest"}}
	for c := range min(in.Fit.Rank, mostDrawn) {
		row := []string{strconv.Itoa(c + 1)}
		for _, sign := range []float64{1, -1} {
			var names []string
			for _, i := range top.K(4, len(axis.Labels), func(i int) float64 { return sign * factor.At(i, c) }) {
				names = append(names, fmt.Sprintf("%s (%.2g)", problem.Clip(axis.Labels[i]), factor.At(i, c)))
			}
			row = append(row, strings.Join(names, "\n"))
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func (in Input) weights() figure.Section {
	s := figure.Section{Title: "Weights", Lead: "A weight is a component's size, in the units of the fitted values."}
	s.Add("weights", "Weight of each component", "", figure.ByComponent("weight", in.Model.Weights, figure.Number))
	return s
}
