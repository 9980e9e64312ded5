package diagnose

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/decompose/watch"
)

// section lists the changes, and draws the series of the first ones.
func (r Watched) section(changes []Change) figure.Section {
	const mostRows, mostFigures, mostSeries = 200, 36, 6
	s := figure.Section{Title: "Changes", Lead: "A step is a lasting move of a series's level, a drift is a gradual one, and a spike " +
		"is one that came back. A regression is a change for the worse that is recent and still holds. Shared noise is what moves many " +
		"series at once, such as a host that is slow for a night."}
	if len(changes) == 0 {
		return s
	}
	t := figure.Table{Title: "All changes, regressions first", Head: []string{"Finding", "Since", "What changed"}}
	for _, c := range changes[:min(len(changes), mostRows)] {
		t.Rows = append(t.Rows, []string{c.Course(), c.Since, c.Text})
	}
	s.Tables = []figure.Table{t}
	cut := len(changes) > mostRows
	for i, c := range r.Changes {
		if c.Kind == watch.New || c.Kind == watch.Gone {
			continue
		}
		drawn := c.Series
		if len(drawn) > mostSeries {
			drawn = []watch.Series{average(c)}
		}
		if len(s.Figures)+len(drawn) > mostFigures {
			cut = true
			break
		}
		for j, series := range drawn {
			title := strings.Join(slices.DeleteFunc(slices.Clone(series.Labels), func(text string) bool { return text == "" }), ", ")
			if len(drawn) < len(c.Series) {
				title = strings.TrimPrefix(fmt.Sprintf("%s, average of %d series", title, len(c.Series)), ", ")
			}
			s.Add(fmt.Sprintf("change_%d_%d", i+1, j+1), title, changes[i].Text+".", r.curves(c, series))
		}
	}
	if cut {
		s.Lead += fmt.Sprintf(" Only the first changes are shown here; the result folder lists all %d.", len(changes))
	}
	return s
}

// average follows the median series, as a multiple of its level before the change, so that one that comes or goes does not move it.
func average(c watch.Change) watch.Series {
	follow := func(values func(watch.Series) []float64) (mean []float64) {
		for run := range c.Series[0].Measured {
			var ratios []float64
			for _, s := range c.Series {
				if ratio := values(s)[run] / s.Before; !math.IsNaN(ratio) && !math.IsInf(ratio, 0) {
					ratios = append(ratios, ratio)
				}
			}
			slices.Sort(ratios)
			mean = append(mean, c.Before*append(ratios, math.NaN())[len(ratios)/2])
		}
		return mean
	}
	return watch.Series{
		Labels: c.Labels, Before: c.Before, After: c.After, Measured: follow(func(s watch.Series) []float64 { return s.Measured }),
		Cleaned: follow(func(s watch.Series) []float64 { return s.Cleaned }),
		Level:   follow(func(s watch.Series) []float64 { return s.Level }),
	}
}

// evenEnough reports whether positions rise without a gap so long that it would squeeze the runs together.
func evenEnough(xs []float64) bool {
	const mostGaps = 5 // of the mean length
	for i := 1; i < len(xs); i++ {
		if gap := xs[i] - xs[i-1]; gap < 0 || gap > mostGaps*(xs[len(xs)-1]-xs[0])/float64(len(xs)-1) {
			return false
		}
	}
	return true
}

func (r Watched) curves(c watch.Change, s watch.Series) figure.Curves {
	unit, factor := scaled(r.unit(s.Labels), max(math.Abs(s.Before), math.Abs(s.After)))
	chart := figure.Curves{XTitle: r.runs().Name, YTitle: cmp.Or(unit, "value")}
	xs, scale := figure.Positions(r.runs())
	if chart.XScale = scale; xs == nil || scale == figure.Log || !evenEnough(xs) {
		xs, chart.XScale, chart.XTitle = nil, figure.Whole, "run, counted from "+r.runs().Labels[0]
		for run := range s.Measured {
			xs = append(xs, float64(run+1))
		}
	}
	add := func(name string, color figure.Color, look figure.Look, values []float64, from, to int) {
		series := figure.Series{Key: figure.Key{Name: name, Color: color}, Look: look}
		for run := from; run < to; run++ {
			if !math.IsNaN(s.Measured[run]) {
				series.Points = append(series.Points, figure.Point{X: xs[run], Y: factor * values[run]})
			}
		}
		chart.Series = append(chart.Series, series)
	}
	add("as measured", figure.Faint, figure.Line, s.Measured, 0, len(xs))
	if r.Rank > 0 {
		add("without shared noise", 0, figure.Line, s.Cleaned, 0, len(xs))
	}
	add("level", figure.Ink, figure.Dashed, s.Level, 0, len(xs))
	add("", figure.Alarm, figure.Rings, s.Cleaned, c.Start, c.Start+1)
	return chart
}
