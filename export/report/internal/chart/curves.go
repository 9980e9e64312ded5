package chart

import (
	"cmp"
	"image/color"
	"slices"
	"time"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/internal/label"
)

// curves leaves out the points that its scales cannot show.
func (s sheet) curves(f figure.Curves) SVG {
	const height, headroom = 220, 0.1
	p, xs, ys := s.newPlot(f.XTitle, f.YTitle), emptySpan(), emptySpan()
	lines := plotter.NewGrid()
	lines.Horizontal.Color, lines.Vertical.Color = grid, nil
	p.Add(lines)
	if f.Zero {
		ys.add(0)
		p.Add(plotFunc(func(c draw.Canvas, at locator) {
			y := at(p.X.Min, 0).Y
			c.StrokeLine2(draw.LineStyle{Color: faint, Width: 0.7}, c.Min.X, y, c.Max.X, y)
		}))
	}
	var keys []figure.Key
	for _, series := range f.Series {
		series.Points = drawable(f, series)
		for _, point := range series.Points {
			xs.add(place(f.XScale, point.X))
			ys.add(place(f.YScale, point.Y))
			if point.Low < point.High {
				ys.add(point.Low, point.High)
			}
			if series.Look == figure.Captions {
				ys.add(point.Y * (1 + headroom))
			}
		}
		if len(series.Points) > 0 {
			keys = append(keys, series.Key)
			p.Add(plotFunc(func(c draw.Canvas, at locator) { s.series(c, at, f, series) }))
		}
	}
	xs.fit(&p.X, f.XScale)
	ys.fit(&p.Y, f.YScale)
	return s.render(width, height, keys, p.Draw)
}

// drawable returns the points that the scales can show, from the left, and no more than there is room for.
func drawable(f figure.Curves, series figure.Series) (kept []figure.Point) {
	points := slices.DeleteFunc(slices.Clone(series.Points), func(p figure.Point) bool {
		return !finite(place(f.XScale, p.X)) || !finite(place(f.YScale, p.Y))
	})
	slices.SortStableFunc(points, func(a, b figure.Point) int { return cmp.Compare(a.X, b.X) })
	for _, i := range figure.Thin(len(points), func(i int) float64 { return points[i].Y }) {
		kept = append(kept, points[i])
	}
	return kept
}

func (s sheet) series(c draw.Canvas, at locator, f figure.Curves, series figure.Series) {
	const few = 30
	var line, below, above []vg.Point
	for _, p := range series.Points {
		x := place(f.XScale, p.X)
		line = append(line, at(x, place(f.YScale, p.Y)))
		if p.Low < p.High {
			below, above = append(below, at(x, p.Low)), append(above, at(x, p.High))
		}
	}
	slices.Reverse(above)
	c.FillPolygon(translucent(rgba(series.Color), 0x38), append(below, above...))
	fill, radius := color.Color(rgba(series.Color)), vg.Length(2.2)
	switch {
	case series.Look == figure.Line:
		if c.StrokeLines(draw.LineStyle{Color: fill, Width: 1.4}, line); len(line) > few {
			fill = color.Transparent
		}
	case series.Look == figure.Dashed:
		drawn := line
		if len(line) == 1 {
			drawn = []vg.Point{{X: c.Min.X, Y: line[0].Y}, {X: c.Max.X, Y: line[0].Y}}
		}
		c.StrokeLines(draw.LineStyle{Color: fill, Width: 1, Dashes: []vg.Length{4, 3}}, drawn)
		fill = color.Transparent
	case len(line) > 2*few:
		radius = 1.6
	}
	for i, p := range series.Points {
		s.glyph(c, series.Look, fill, radius, line[i], pointValue(f, series.Name, p))
	}
	for i := 0; series.Look == figure.Captions && i < len(line); i++ {
		s.caption(c, line[i], series.Points[i])
	}
}

// caption writes a point's label on its side that is away from zero, and within the plot.
func (s sheet) caption(c draw.Canvas, at vg.Point, p figure.Point) {
	text, lift := shorten(p.Label, 120), vg.Length(9)
	if p.Y < 0 {
		lift = -lift
	}
	half := textWidth(text) / 2
	s.say(text, vg.Point{X: min(max(at.X, c.Min.X+half), c.Max.X-half), Y: at.Y + lift}, draw.XCenter, ink)
}

func pointValue(f figure.Curves, series string, p figure.Point) string {
	where := p.Label
	switch {
	case where != "":
	case f.XScale == figure.Time:
		where = label.FormatDate(time.Unix(int64(p.X), 0).UTC())
	default:
		where = clip(f.XTitle) + " " + spell(p.X, 7)
	}
	return valueText(where, cmp.Or(series, f.YTitle), p.Y, [2]float64{p.Low, p.High})
}

// valueText is what a mark shows under the pointer.
func valueText(where, what string, v float64, interval [2]float64) string {
	text := clip(where) + ": " + clip(what) + " " + figure.Number(v)
	if interval[0] < interval[1] {
		text += " (" + figure.Number(interval[0]) + " to " + figure.Number(interval[1]) + ")"
	}
	return text
}
