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
	normalKey  = figure.Key{Name: "slice"}
	outlierKey = figure.Key{Name: "outlier (×)", Color: figure.Alarm}
	limitKey   = figure.Key{Name: "limit", Color: figure.Faint}
)

func (j *judgedSlices) section() figure.Section {
	const mostLabelled = 40
	s := figure.Section{
		Title: "Residuals",
		Lead: "What the model leaves unexplained in each slice. A slice is an outlier if its residual is past the limit that the " +
			"other slices set, or if its loadings lie far from theirs. An axis needs more than ten slices for limits.",
	}
	for mode, axis := range j.set.Axes {
		judged := j.slices[mode]
		if len(judged) <= mostLabelled {
			s.AddFor(axis.Name, "residuals", axis.Name, "", residualMarks(axis.Labels, judged))
			continue
		}
		f := figure.Curves{XTitle: axis.Name + ", by position", YTitle: "root mean square residual", XScale: figure.Whole, Zero: true}
		xs, scale := figure.Positions(axis)
		if xs != nil {
			f.XTitle, f.XScale = axis.Name, scale
		}
		f.Series = residualSeries(xs, judged)
		s.AddFor(axis.Name, "residuals", axis.Name, "", f)
	}
	if len(j.flagged) > 0 {
		s.Tables = []figure.Table{outlierTable(j.flagged)}
	}
	return s
}

func residualMarks(labels []string, judged []Slice) figure.Marks {
	lane := func(key figure.Key, look figure.Look, value func(Slice) (float64, bool)) figure.Lane {
		l := figure.Lane{Key: key, Look: look}
		for _, s := range judged {
			v, shown := value(s)
			if !shown {
				v = math.NaN()
			}
			l.Marks = append(l.Marks, figure.Mark{Value: v})
		}
		return l
	}
	return figure.Marks{Title: "root mean square residual", Labels: labels, Overlay: true, Lanes: []figure.Lane{
		lane(limitKey, figure.Dots, func(s Slice) (float64, bool) { return s.Limit, limitInView(judged, s) }),
		lane(normalKey, figure.Dots, func(s Slice) (float64, bool) { return s.Residual, !s.Outlier() }),
		lane(outlierKey, figure.Crosses, func(s Slice) (float64, bool) { return s.Residual, s.Outlier() }),
	}}
}

// limitInView is false for a limit so far out that drawing it would flatten the residuals.
func limitInView(judged []Slice, s Slice) bool {
	return slices.ContainsFunc(judged, func(other Slice) bool { return s.Limit <= 4*other.Residual })
}

func residualSeries(xs []float64, judged []Slice) []figure.Series {
	normal := figure.Series{Key: normalKey, Look: figure.Dots}
	odd := figure.Series{Key: outlierKey, Look: figure.Crosses}
	limit := figure.Series{Key: limitKey, Look: figure.Dashed}
	worst := top.K(1, len(judged), func(i int) float64 { return judged[i].Residual })
	for i, s := range judged {
		p := figure.Point{X: float64(i + 1), Y: s.Residual}
		if xs != nil {
			p.X = xs[i]
		}
		if s.Outlier() {
			odd.Points = append(odd.Points, p)
		} else {
			normal.Points = append(normal.Points, p)
		}
		if len(worst) > 0 && limitInView(judged[worst[0]:worst[0]+1], s) {
			limit.Points = append(limit.Points, figure.Point{X: p.X, Y: s.Limit})
		}
	}
	return []figure.Series{limit, normal, odd}
}

func outlierTable(outliers []Outlier) figure.Table {
	const most, cells = 50, 3
	t := figure.Table{Title: "Outliers", Head: []string{"Slice", "Why", "Largest residuals (value, model)"}}
	if len(outliers) > most {
		t.Title = fmt.Sprintf("The worst %d of %d outliers", most, len(outliers))
	}
	for _, o := range outliers[:min(len(outliers), most)] {
		var lines []string
		for _, c := range o.Cells[:min(len(o.Cells), cells)] {
			labels := make([]string, len(c.Labels))
			for i, text := range c.Labels {
				labels[i] = problem.Clip(text)
			}
			lines = append(lines, fmt.Sprintf("%s (%.3g, %.3g)", strings.Join(labels, " · "), c.Value, c.Model))
		}
		t.Rows = append(t.Rows, []string{o.Axis + " " + problem.Quote(o.Label), o.Why(), strings.Join(lines, "\n")})
	}
	return t
}
