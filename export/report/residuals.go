package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/export/report/internal/chart"
	"github.com/tpipe-dev/tpipe/ingest/problem"
)

var (
	normalKey  = chart.Key{Name: "slice", Color: chart.Colors[0]}
	outlierKey = chart.Key{Name: "outlier (×)", Color: chart.Alarm}
	limitKey   = chart.Key{Name: "limit", Color: chart.Faint}
)

func (in Input) residuals() section {
	const mostLabelled = 40
	s := section{
		Title: "Residuals",
		Lead: "What the model leaves unexplained in each slice. A slice is an outlier if its residual is past the limit that the other slices set, " +
			"or if its loadings lie far from theirs. An axis needs more than ten slices for limits.",
	}
	for mode, axis := range in.Tensor.Axes() {
		name, judged := "residuals_"+in.Stems[mode], in.Study.Slices[mode]
		if len(judged) <= mostLabelled {
			s.add(name, axis.Name, "", residualMarks(axis.Labels, judged))
			continue
		}
		f := chart.Curves{XTitle: axis.Name + ", by position", YTitle: "root mean square residual", XScale: chart.Whole, Zero: true}
		xs, scale := positions(axis)
		if xs != nil {
			f.XTitle, f.XScale = axis.Name, scale
		}
		f.Series = residualSeries(xs, judged)
		s.add(name, axis.Name, "", f)
	}
	if len(in.Study.Outliers) > 0 {
		s.Tables = []table{outlierTable(in.Study.Outliers)}
	}
	return s
}

func residualMarks(labels []string, judged []validate.Slice) chart.Marks {
	lane := func(key chart.Key, look chart.Look, value func(validate.Slice) (float64, bool)) chart.Lane {
		l := chart.Lane{Key: key, Look: look}
		for _, s := range judged {
			v, shown := value(s)
			if !shown {
				v = math.NaN()
			}
			l.Marks = append(l.Marks, chart.Mark{Value: v})
		}
		return l
	}
	return chart.Marks{Title: "root mean square residual", Labels: labels, Overlay: true, Lanes: []chart.Lane{
		lane(limitKey, chart.Dots, func(s validate.Slice) (float64, bool) { return s.Limit, limitInView(judged, s) }),
		lane(normalKey, chart.Dots, func(s validate.Slice) (float64, bool) { return s.Residual, !s.Outlier() }),
		lane(outlierKey, chart.Crosses, func(s validate.Slice) (float64, bool) { return s.Residual, s.Outlier() }),
	}}
}

// limitInView is false for a limit so far out that drawing it would flatten the residuals.
func limitInView(judged []validate.Slice, s validate.Slice) bool {
	return slices.ContainsFunc(judged, func(other validate.Slice) bool { return s.Limit <= 4*other.Residual })
}

func residualSeries(xs []float64, judged []validate.Slice) []chart.Series {
	normal := chart.Series{Key: normalKey, Look: chart.Dots}
	odd := chart.Series{Key: outlierKey, Look: chart.Crosses}
	limit := chart.Series{Key: limitKey, Look: chart.Dashed}
	worst := largest(len(judged), 1, func(i int) float64 { return judged[i].Residual })
	for i, s := range judged {
		p := chart.Point{X: float64(i + 1), Y: s.Residual}
		if xs != nil {
			p.X = xs[i]
		}
		if s.Outlier() {
			odd.Points = append(odd.Points, p)
		} else {
			normal.Points = append(normal.Points, p)
		}
		if len(worst) > 0 && limitInView(judged[worst[0]:worst[0]+1], s) {
			limit.Points = append(limit.Points, chart.Point{X: p.X, Y: s.Limit})
		}
	}
	return []chart.Series{limit, normal, odd}
}

func outlierTable(outliers []validate.Outlier) table {
	const most, cells = 50, 3
	t := table{Title: "Outliers", Head: []string{"Slice", "Why", "Largest residuals (value, model)"}}
	if len(outliers) > most {
		t.Title = fmt.Sprintf("The worst %d of %d outliers", most, len(outliers))
	}
	for _, o := range outliers[:min(len(outliers), most)] {
		why := "its loadings lie far from the others'"
		if o.Reason == "residual" {
			why = "its residual is past the limit"
		}
		if top := o.TopContributor(); top != nil {
			why += fmt.Sprintf(", with %.0f%% of it in %s %s", 100*top.Share, top.Axis, problem.Quote(top.Label))
		}
		var lines []string
		for _, c := range o.Cells[:min(len(o.Cells), cells)] {
			labels := make([]string, len(c.Labels))
			for i, text := range c.Labels {
				labels[i] = problem.Clip(text)
			}
			lines = append(lines, fmt.Sprintf("%s (%.3g, %.3g)", strings.Join(labels, " · "), c.Value, c.Model))
		}
		t.Rows = append(t.Rows, []string{o.Axis + " " + problem.Quote(o.Label), why, strings.Join(lines, "\n")})
	}
	return t
}
