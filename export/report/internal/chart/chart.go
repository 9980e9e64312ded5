// Package chart draws the report's three kinds of figure as SVG: heat maps, curves, and marks beside labels.
// It knows nothing of tensors. Lengths are in CSS pixels.
package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/export/report/internal/svg"
)

const (
	width     = 400 // of a figure whose labels are short; it fits a phone
	margin    = 6
	rowHeight = 15
)

// SVG is a finished figure.
type SVG struct {
	Width, Height int
	Text          []byte
}

// sheet is the figure that is being drawn.
type sheet struct {
	*svg.Canvas
	title string
}

// Draw draws a chart under a title. Every mark carries its value.
func Draw(title string, c figure.Chart) SVG {
	s := sheet{new(svg.Canvas), title}
	switch c := c.(type) {
	case figure.Curves:
		return s.curves(c)
	case figure.Marks:
		return s.marks(c)
	}
	return s.heat(c.(figure.Heat))
}

func (s sheet) newPlot(xTitle, yTitle string) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	for _, a := range []*plot.Axis{&p.X, &p.Y} {
		a.Label.TextStyle, a.Label.Padding = s.restyle(a.Label.TextStyle), 4
		a.Tick.Label, a.Tick.Color, a.Tick.Length = s.restyle(a.Tick.Label), faint, 3
		a.Color, a.Padding = faint, 3
	}
	p.Y.Tick.Label.YAlign = -0.65 // the library lifts these by their descent
	p.X.Label.Text, p.Y.Label.Text = shorten(xTitle, 240), shorten(yTitle, 180)
	return p
}

// plotFunc is a plot.Plotter that draws with the data's coordinates.
type plotFunc func(c draw.Canvas, at locator)

type locator func(x, y float64) vg.Point

func (f plotFunc) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	f(c, func(x, y float64) vg.Point { return vg.Point{X: toX(x), Y: toY(y)} })
}

// render draws the title and the legend, and has paint fill a canvas of so much height below them.
func (s sheet) render(w, h vg.Length, keys []figure.Key, paint func(draw.Canvas)) SVG {
	const lineHeight = 16
	w = vg.Length(math.Ceil(float64(w)))
	lines, l := wrap(s.title, (w-2*margin)/titleStretch), newLegend(keys, w)
	heading := vg.Length(len(lines))*lineHeight + 4
	h = vg.Length(math.Ceil(float64(h + heading + l.height)))
	s.Begin(w, h, s.title, "Liberation Sans,Arial,Helvetica,sans-serif", fontSize)
	c := draw.Crop(draw.NewCanvas(s.Canvas, w, h), margin, -margin, margin, -margin)
	style := s.restyle(draw.TextStyle{YAlign: draw.YTop})
	style.Font = titleFont
	s.Group(func() {
		for i, line := range lines {
			c.FillText(style, vg.Point{X: c.Min.X, Y: c.Max.Y - vg.Length(i)*lineHeight}, line)
		}
	}, svg.Data{Name: "heading"})
	paint(s.drawLegend(l, draw.Crop(c, 0, 0, 0, -heading)))
	return SVG{int(w), int(h), s.End()}
}

// legend lies above the plot, where it can hide no data.
type legend struct {
	keys   []figure.Key
	places []vg.Point // from the top left
	height vg.Length
}

// noSwatch is the color of a key that names the others.
const noSwatch figure.Color = math.MinInt

func newLegend(keys []figure.Key, room vg.Length) (l legend) {
	const swatch, gap = 12, 12
	var at vg.Point
	for _, key := range keys {
		if key.Name = shorten(key.Name, room/2); key.Name == "" {
			continue
		}
		length := swatch + textWidth(key.Name)
		if at.X > 0 && at.X+length > room-2*margin {
			at = vg.Point{Y: at.Y + rowHeight}
		}
		l.keys, l.places, l.height = append(l.keys, key), append(l.places, at), at.Y+rowHeight+4
		at.X += length + gap
	}
	return l
}

// drawLegend returns the canvas that is left.
func (s sheet) drawLegend(l legend, c draw.Canvas) draw.Canvas {
	for i, key := range l.keys {
		at := vg.Point{X: c.Min.X + l.places[i].X + 4, Y: c.Max.Y - l.places[i].Y - rowHeight/2}
		if key.Color == noSwatch {
			s.say(key.Name, at.Sub(vg.Point{X: 4}), draw.XLeft, muted)
			continue
		}
		s.box(rgba(key.Color), at.Sub(vg.Point{X: 4, Y: 4}), at.Add(vg.Point{X: 4, Y: 4}))
		s.say(key.Name, at.Add(vg.Point{X: 8}), draw.XLeft, ink)
	}
	return draw.Crop(c, 0, 0, 0, -l.height)
}

// box fills the rectangle between two corners.
func (s sheet) box(fill color.Color, from, to vg.Point) {
	s.SetColor(fill)
	s.Fill(vg.Rectangle{Min: from, Max: to}.Path())
}

// glyph draws a mark that carries a value.
func (s sheet) glyph(c draw.Canvas, look figure.Look, fill color.Color, radius vg.Length, at vg.Point, value string) {
	style := draw.GlyphStyle{Color: fill, Radius: radius, Shape: draw.CircleGlyph{}}
	switch look {
	case figure.Crosses:
		style.Shape, style.Radius = cross{}, max(3, radius)
	case figure.Rings:
		style.Shape, style.Radius = ring{}, 7
	}
	s.Value(value)
	c.DrawGlyphNoClip(style, at)
}

// cross is the library's as one shape, with a line that is thick enough to show its color.
type cross struct{}

func (cross) DrawGlyph(c *draw.Canvas, style draw.GlyphStyle, at vg.Point) {
	var p vg.Path
	for _, slope := range []vg.Length{-1, 1} {
		arm := vg.Point{X: style.Radius, Y: slope * style.Radius}
		p.Move(at.Sub(arm))
		p.Line(at.Add(arm))
	}
	c.SetLineStyle(draw.LineStyle{Color: style.Color, Width: 1.4})
	c.Stroke(p)
}

// ring is the library's, with as thick a line.
type ring struct{}

func (ring) DrawGlyph(c *draw.Canvas, style draw.GlyphStyle, at vg.Point) {
	var p vg.Path
	p.Move(at.Add(vg.Point{X: style.Radius}))
	p.Arc(at, style.Radius, 0, 2*math.Pi)
	p.Close()
	c.SetLineStyle(draw.LineStyle{Color: style.Color, Width: 1.4})
	c.Stroke(p)
}

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }
