package diagnose

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/top"
)

var (
	normalKey  = figure.Key{Name: "residual"}
	outlierKey = figure.Key{Name: "outlier (×)", Color: figure.Alarm}
	limitKey   = figure.Key{Name: "limit", Color: figure.Faint}
)

const residualTitle = "root mean square residual"

func (j *judgedSlices) section() figure.Section {
	const mostLabelled = 40
	s := figure.Section{Part: figure.Fit, Title: "How well each slice fits"}
	s.Lead = "The figures show the typical size of each slice's residuals, in the units that were fitted. A limit is drawn where it " +
		"is near; an axis needs ten slices to have one."
	if len(j.flagged) > 0 {
		s.Tables = []figure.Table{j.outlierTable()}
	} else if j.untested == "" {
		s.Lead = "No slice is an outlier. " + s.Lead
	}
	for mode, axis := range j.set.Axes {
		judged, title := j.slices[mode], "Residuals by "+axis.Name
		if len(judged) <= mostLabelled {
			s.AddFor(axis.Name, "residuals", title, "", residualMarks(axis.Name, axis.Labels, judged))
			continue
		}
		f, caption := figure.Curves{XTitle: axis.Name + ", by position", YTitle: residualTitle, XScale: figure.Whole, Zero: true}, ""
		xs, scale := figure.Positions(axis)
		if xs != nil {
			f.XTitle, f.XScale = axis.Name, scale
		}
		if f.Series = residualSeries(xs, axis.Labels, judged); len(judged) > figure.MostPoints {
			caption = "Only some slices are drawn: outliers, those that fit worst, and others evenly spaced."
		}
		s.AddFor(axis.Name, "residuals", title, caption, f)
	}
	return s
}

// residualViews returns what is drawn of each slice: its limit, and its residual if it is normal or if it is not.
// A limit so far out that it would flatten the residuals is left out.
func residualViews(judged []Slice) (keys []figure.Key, views []func(i int) float64) {
	largest := 0.0
	for _, s := range judged {
		if s.Residual > largest {
			largest = s.Residual
		}
	}
	only := func(shown bool, v float64) float64 {
		if shown {
			return v
		}
		return math.NaN()
	}
	return []figure.Key{limitKey, normalKey, outlierKey}, []func(int) float64{
		func(i int) float64 { return only(judged[i].Limit <= 4*largest, judged[i].Limit) },
		func(i int) float64 { return only(!judged[i].Outlier(), judged[i].Residual) },
		func(i int) float64 { return only(judged[i].Outlier(), judged[i].Residual) },
	}
}

func residualMarks(axis string, labels []string, judged []Slice) figure.Marks {
	f := figure.Marks{Title: residualTitle, LabelTitle: axis, Labels: labels, Overlay: true}
	keys, views := residualViews(judged)
	for v, look := range []figure.Look{figure.Dots, figure.Dots, figure.Crosses} {
		lane := figure.Lane{Key: keys[v], Look: look}
		for i := range judged {
			lane.Marks = append(lane.Marks, figure.Mark{Value: views[v](i)})
		}
		f.Lanes = append(f.Lanes, lane)
	}
	return f
}

func residualSeries(xs []float64, labels []string, judged []Slice) (all []figure.Series) {
	keys, views := residualViews(judged)
	for v, look := range []figure.Look{figure.Dashed, figure.Dots, figure.Crosses} {
		series := figure.Series{Key: keys[v], Look: look}
		pick := figure.Thin
		if keys[v] == normalKey {
			pick = worstAndSome
		}
		for _, i := range pick(len(judged), views[v]) {
			p := figure.Point{X: float64(i + 1), Y: views[v](i), Label: labels[i]}
			if xs != nil {
				p.X = xs[i]
			}
			series.Points = append(series.Points, p)
		}
		all = append(all, series)
	}
	return all
}

// worstAndSome picks dots that still look like the whole cloud. Each run's extremes would draw two bands that are not there.
func worstAndSome(n int, residual func(i int) float64) []int {
	const worst = 20
	picked := slices.Concat(figure.Spread(figure.MostPoints, n), top.K(worst, n, residual))
	slices.Sort(picked)
	return slices.DeleteFunc(slices.Compact(picked), func(i int) bool { return math.IsNaN(residual(i)) })
}

func (j *judgedSlices) outlierTable() figure.Table {
	const most, cells = 50, 3
	t := figure.Table{Title: "Outliers", Head: []string{"Slice", "Why", "The cells that differ most, in the input's units"}}
	if len(j.flagged) > most {
		t.Title = fmt.Sprintf("The worst %d of %s outliers", most, figure.Count(len(j.flagged)))
	}
	for _, o := range j.flagged[:min(len(j.flagged), most)] {
		var lines []string
		for _, c := range o.Cells[:min(len(o.Cells), cells)] {
			lines = append(lines, j.data.tell(c, o.Axis))
		}
		why, _, _ := strings.Cut(o.Why(), "; the worst cell is")
		t.Rows = append(t.Rows, []string{o.Axis + " " + problem.Quote(o.Label), why, strings.Join(lines, "\n")})
	}
	return t
}

// tell spells a cell of a slice of some axis, as in "join · arm: 86.1 ms, higher than the model's 75.3".
func (d *Data) tell(c Cell, axis string) string {
	for i, b := range d.Blocks() {
		if c.Block != "" && c.Block != b.Name {
			continue
		}
		var labels []string
		for own, text := range c.Labels {
			if b.Tensor.Axes()[own].Name != axis {
				labels = append(labels, problem.Clip(text))
			}
		}
		value := strings.TrimSpace(figure.Number(float64(c.Value)) + " " + d.Source(i).Unit)
		return fmt.Sprintf("%s: %s, %s than the model's %s",
			strings.Join(labels, " · "), value, c.Direction, figure.Number(float64(c.Model)))
	}
	return ""
}
