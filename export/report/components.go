package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"
	"gonum.org/v1/gonum/floats/scalar"

	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/top"
)

// mostViews is the most components that get a view, curves and a column in tables. Heat maps show them all.
const mostViews = 30

func componentID(c int) string { return "component-" + strconv.Itoa(c+1) }

// componentName marks a component that cannot be read, so that a figure says so wherever it is taken.
func (r *report) componentName(c int) string {
	if len(r.doubts(c)) > 0 {
		return fmt.Sprintf("Component %d (cannot be read)", c+1)
	}
	return fmt.Sprintf("Component %d", c+1)
}

// components gives each component a view across the axes.
func (r *report) components() (sections []*section) {
	for c := range min(r.Fit.Rank, mostViews) {
		s := &section{ID: componentID(c), Level: 3, Class: "component", Section: figure.Section{Title: r.componentName(c)}}
		if doubts := r.doubts(c); len(doubts) > 0 {
			s.Class, s.Paragraphs = "component doubted", []string{"Do not read it: " + strings.Join(doubts, ", and ") + "."}
		}
		s.Paragraphs = append(s.Paragraphs, r.facts(c))
		for mode, axis := range r.Model.Axes {
			name, title := fmt.Sprint("component", c+1), r.componentName(c)+": "+axis.Name
			if r.Orders[mode].X != nil {
				s.AddFor(axis.Name, name, title, "", r.profile(mode, c))
			} else if len(axis.Labels) > 1 || axis.Name == r.Projected {
				bars, caption := r.leaders(mode, c)
				s.AddFor(axis.Name, name, title, caption, bars)
			}
		}
		r.addAssociations(s, c)
		sections = append(sections, s)
	}
	return sections
}

func (r *report) facts(c int) string {
	fit := r.Fit
	text := fmt.Sprintf("Its weight is %s, and its share %s", figure.Number(r.Model.Weights[c]), figure.Percent(float64(fit.Shares[c])))
	var byBlock []string
	for _, b := range fit.Blocks {
		byBlock = append(byBlock, figure.Percent(float64(b.Shares[c]))+" in "+problem.Clip(b.Name))
	}
	if byBlock != nil {
		text += " (" + english.WordSeries(byBlock, "and") + ")"
	}
	if text += "."; fit.Reproducibility != nil && !math.IsNaN(float64(fit.Reproducibility[c])) {
		text += " Its reproducibility is " + figure.Fixed(float64(fit.Reproducibility[c])) + "."
	}
	if r.Comparison != nil && c < len(r.Comparison.Matches) {
		text += " Its factor match with the earlier model is " + figure.Fixed(float64(r.Comparison.Matches[c])) + "."
	}
	if r.Model.Intervals != nil {
		text += " Thin lines and bands are 95% intervals."
	}
	return text
}

// interval returns the bootstrap limits of a loading, or two zeros.
func (r *report) interval(mode, i, c int) (limits [2]float64) {
	if r.Model.Intervals == nil || r.Model.Intervals[mode] == nil {
		return limits
	}
	return [2]float64{r.Model.Intervals[mode].Low.At(i, c), r.Model.Intervals[mode].High.At(i, c)}
}

// leaders draws all the labels of a short axis in their order, and else those with the largest loadings.
func (r *report) leaders(mode, c int) (f figure.Marks, caption string) {
	const all, most = 16, 12
	axis, factor := r.Model.Axes[mode], r.Model.Factors[mode]
	rows := top.Count(min(all, len(axis.Labels)))
	if len(axis.Labels) > all {
		rows = r.rankings[mode].extremes(c, most)
		caption = fmt.Sprintf("The %d most extreme of %s labels.", len(rows), figure.Count(len(axis.Labels)))
	}
	f = figure.Marks{Title: "loading", LabelTitle: axis.Name, Lanes: []figure.Lane{{Key: figure.Key{Color: figure.Signed}}}}
	for _, i := range rows {
		v := factor.At(i, c)
		mark := figure.Mark{Value: v, Thin: r.interval(mode, i, c), Note: loadingText(v, len(axis.Labels))}
		f.Labels, f.Lanes[0].Marks = append(f.Labels, axis.Labels[i]), append(f.Lanes[0].Marks, mark)
	}
	return f, caption
}

// loadingText gives more decimals on a longer axis, whose loadings are smaller.
func loadingText(v float64, labels int) string {
	if math.IsNaN(v) {
		return "–"
	}
	if math.Abs(v) >= 100 { // a projected slice can have any size
		return figure.Number(v)
	}
	decimals := 2 + len(strconv.Itoa(labels))/2
	return strconv.FormatFloat(scalar.Round(v, decimals)+0, 'f', decimals, 64)
}

// curve returns a component's loadings on an ordered axis.
func (r *report) curve(mode, c int) (points []figure.Point) {
	axis, factor := r.Model.Axes[mode], r.Model.Factors[mode]
	for _, i := range figure.Thin(len(axis.Labels), func(i int) float64 { return factor.At(i, c) }) {
		limits := r.interval(mode, i, c)
		points = append(points, figure.Point{X: r.Orders[mode].X[i], Y: factor.At(i, c), Low: limits[0], High: limits[1]})
	}
	return points
}

// profile draws a component along an ordered axis, with its peaks named.
func (r *report) profile(mode, c int) figure.Curves {
	axis, order, peaks := r.Model.Axes[mode], r.Orders[mode], figure.Series{Key: figure.Key{Color: figure.Ink}, Look: figure.Captions}
	for _, i := range r.Portraits[c].Peaks[mode] {
		peaks.Points = append(peaks.Points, figure.Point{X: order.X[i], Y: r.Model.Factors[mode].At(i, c), Label: axis.Labels[i]})
	}
	series := []figure.Series{{Points: r.curve(mode, c)}, peaks}
	return figure.Curves{XTitle: axis.Name, YTitle: "loading", XScale: order.Scale, Zero: true, Series: series}
}

// addAssociations says which annotations go with a component, and draws the strongest.
func (r *report) addAssociations(s *section, c int) {
	const mostNamed, mostDrawn = 12, 40
	own := slices.DeleteFunc(slices.Clone(r.Associations), func(a diagnose.Association) bool { return a.Component != c })
	var named []string
	for i, a := range own[:min(len(own), mostNamed)] {
		evidence := strings.ReplaceAll(a.Size(), " ", "\u00a0") + ", q\u00a0" + figure.Chance(a.Q)
		if a.Significant() {
			named = append(named, problem.Clip(a.Annotation)+" ("+evidence+")")
		}
		if i >= min(max(1, mostDrawn/r.Fit.Rank), 6) {
			continue
		}
		caption := "The effect is within what chance gives (" + evidence + ")."
		if a.Significant() {
			caption = "The loading is " + a.Direction() + ". The effect is beyond chance (" + evidence + ")."
		}
		group, axis := r.annotation(a.Mode, a.Annotation), r.Model.Axes[a.Mode]
		chart, note := group.against(axis.Labels, r.Model.Factors[a.Mode], c)
		s.Figures = append(s.Figures, figure.Figure{
			Name: fmt.Sprintf("component%d-by%d", c+1, group.position+1), Axis: axis.Name, Chart: chart, Caption: caption + note,
			Title: fmt.Sprintf("%s: %s by %s", r.componentName(c), axis.Name, a.Annotation), Set: "by", Choice: a.Annotation,
		})
	}
	if named != nil {
		s.Paragraphs = append(s.Paragraphs, "It goes with "+english.WordSeries(named, "and")+".")
	} else if len(own) > 0 {
		s.Paragraphs = append(s.Paragraphs, "It goes with no annotation beyond chance.")
	}
}
