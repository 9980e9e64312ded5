package chart

import (
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
)

func (f marks) draw() SVG {
	const laneHeight, leastPlot, axisHeight = 8, 240, 48
	p, xs, n, lanes := newPlot(f.Title, ""), span{}, len(f.Labels), len(f.Lanes)
	if f.Overlay {
		lanes = 1
	}
	widest := labelAxis(&p.Y, f.Labels, 1, func(i int) float64 { return float64(n - 1 - i) }, longestLabel)
	lines := plotter.NewGrid()
	lines.Horizontal.Color, lines.Vertical.Color = nil, grid
	p.Add(lines, plotFunc(func(c draw.Canvas, at func(x, y float64) vg.Point) {
		for i := 1; i < n; i++ {
			y := at(0, float64(i)-0.5).Y
			c.StrokeLine2(draw.LineStyle{Color: grid, Width: 0.5}, c.Min.X, y, c.Max.X, y)
		}
		c.StrokeLine2(draw.LineStyle{Color: faint, Width: 0.7}, at(0, 0).X, c.Min.Y, at(0, 0).X, c.Max.Y)
	}))
	var keys []figure.Key
	for i, l := range f.Lanes {
		shown := false
		for _, m := range l.Marks {
			xs.add(m.Value, m.Thin[0], m.Thin[1])
			shown = shown || finite(m.Value)
		}
		if shown {
			keys = append(keys, l.Key)
		}
		shift := (float64(lanes-1)/2 - float64(i%lanes)) / float64(lanes+1)
		p.Add(plotFunc(func(c draw.Canvas, at func(x, y float64) vg.Point) {
			for row, m := range l.Marks {
				lane(l).draw(c, m, func(x float64) vg.Point { return at(x, float64(n-1-row)+shift) })
			}
		}))
	}
	xs.fit(&p.X, figure.Linear)
	p.Y.Min, p.Y.Max = -0.5, float64(n)-0.5
	w := max(width, widest+leastPlot)
	l := newLegend(keys, w)
	return render(w, vg.Length(n*max(rowHeight, (lanes+1)*laneHeight))+axisHeight+l.height, func(c draw.Canvas) { p.Draw(l.draw(c)) })
}

func (l lane) draw(c draw.Canvas, m figure.Mark, at func(x float64) vg.Point) {
	if !finite(m.Value) {
		return
	}
	stroke := func(ends [2]float64, thickness vg.Length) {
		if ends[0] != ends[1] && finite(ends[0]+ends[1]) {
			c.StrokeLines(draw.LineStyle{Color: rgba(l.Color), Width: thickness}, []vg.Point{at(ends[0]), at(ends[1])})
		}
	}
	stroke(m.Thin, 1)
	stroke(m.Thick, 3)
	switch l.Look {
	case figure.Line:
		stroke([2]float64{0, m.Value}, 10)
	case figure.Crosses:
		c.DrawGlyphNoClip(draw.GlyphStyle{Color: rgba(l.Color), Radius: 3, Shape: cross{}}, at(m.Value))
	default:
		c.DrawGlyphNoClip(draw.GlyphStyle{Color: rgba(l.Color), Radius: 3.4, Shape: draw.CircleGlyph{}}, at(m.Value))
	}
}
