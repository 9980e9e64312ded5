package chart

import (
	"cmp"
	"image/color"
	"slices"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
)

// draw leaves out the points that its scales cannot show.
func (f curves) draw() SVG {
	const height = 220
	p, xs, ys := newPlot(f.XTitle, f.YTitle), emptySpan(), emptySpan()
	lines := plotter.NewGrid()
	lines.Horizontal.Color, lines.Vertical.Color = grid, nil
	p.Add(lines)
	if f.Zero {
		ys.add(0)
		p.Add(plotFunc(func(c draw.Canvas, at func(x, y float64) vg.Point) {
			y := at(p.X.Min, 0).Y
			c.StrokeLine2(draw.LineStyle{Color: faint, Width: 0.7}, c.Min.X, y, c.Max.X, y)
		}))
	}
	var keys []figure.Key
	for _, s := range f.Series {
		s.Points = thin(f.place(s.Points))
		for _, point := range s.Points {
			xs.add(point.X)
			ys.add(point.Y)
			if point.Low < point.High {
				ys.add(point.Low, point.High)
			}
		}
		if len(s.Points) > 0 {
			keys = append(keys, s.Key)
			p.Add(plotFunc(series(s).draw))
		}
	}
	xs.fit(&p.X, f.XScale)
	ys.fit(&p.Y, f.YScale)
	l := newLegend(keys, width)
	return render(width, height+l.height, func(c draw.Canvas) { p.Draw(l.draw(c)) })
}

func (f curves) place(points []figure.Point) (placed []figure.Point) {
	for _, p := range points {
		p.X, p.Y = place(f.XScale, p.X), place(f.YScale, p.Y)
		if finite(p.X) && finite(p.Y) {
			placed = append(placed, p)
		}
	}
	slices.SortStableFunc(placed, func(a, b figure.Point) int { return cmp.Compare(a.X, b.X) })
	return placed
}

// thin keeps the lowest and the highest point of each run that shares a pixel or so.
func thin(points []figure.Point) (kept []figure.Point) {
	const runs = 250
	if len(points) <= 2*runs {
		return points
	}
	byY := func(a, b figure.Point) int { return cmp.Compare(a.Y, b.Y) }
	for i := range runs {
		run := points[i*len(points)/runs : (i+1)*len(points)/runs]
		first, second := slices.MinFunc(run, byY), slices.MaxFunc(run, byY)
		if first.X > second.X {
			first, second = second, first
		}
		kept = append(kept, first, second)
	}
	return kept
}

func (s series) draw(c draw.Canvas, at func(x, y float64) vg.Point) {
	const few = 30
	var line, below, above []vg.Point
	for _, p := range s.Points {
		line = append(line, at(p.X, p.Y))
		if p.Low < p.High {
			below = append(below, at(p.X, p.Low))
			above = append(above, at(p.X, p.High))
		}
	}
	slices.Reverse(above)
	c.FillPolygon(color.NRGBA{rgba(s.Color).R, rgba(s.Color).G, rgba(s.Color).B, 0x38}, append(below, above...))
	glyph := draw.GlyphStyle{Color: rgba(s.Color), Radius: 2.2, Shape: draw.CircleGlyph{}}
	if len(line) > 2*few {
		glyph.Radius = 1.5
	}
	switch s.Look {
	case figure.Line:
		c.StrokeLines(draw.LineStyle{Color: rgba(s.Color), Width: 1.4}, line)
		if len(line) > few {
			return
		}
	case figure.Dashed:
		if len(line) == 1 {
			line = []vg.Point{{X: c.Min.X, Y: line[0].Y}, {X: c.Max.X, Y: line[0].Y}}
		}
		c.StrokeLines(draw.LineStyle{Color: rgba(s.Color), Width: 1, Dashes: []vg.Length{4, 3}}, line)
		return
	case figure.Crosses:
		glyph.Shape, glyph.Radius = cross{}, glyph.Radius+0.8
	case figure.Rings:
		glyph.Shape, glyph.Radius = draw.RingGlyph{}, 7
	}
	for _, point := range line {
		c.DrawGlyphNoClip(glyph, point)
	}
}

// cross is the library's, with a line that is thick enough to show its color.
type cross struct{}

func (cross) DrawGlyph(c *draw.Canvas, style draw.GlyphStyle, at vg.Point) {
	for _, slope := range []vg.Length{-1, 1} {
		r := style.Radius
		c.StrokeLine2(draw.LineStyle{Color: style.Color, Width: 1.4}, at.X-r, at.Y-slope*r, at.X+r, at.Y+slope*r)
	}
}
