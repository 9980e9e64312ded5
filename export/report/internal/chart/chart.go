// Package chart draws the report's three kinds of figure as SVG: heat maps, curves, and marks beside labels.
// It knows nothing of tensors. Lengths are in CSS pixels.
package chart

import (
	"bytes"
	"fmt"
	"image/color"
	"math"
	"regexp"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
)

const (
	width     = 400 // of a figure whose labels are short; it fits a phone
	margin    = 6
	rowHeight = 15
)

// SVG is a finished figure.
type SVG struct {
	Width int
	Text  []byte
}

// The colors that mean the same in every figure.
var (
	ink   = color.RGBA{0x33, 0x33, 0x33, 0xff}
	faint = color.RGBA{0x99, 0x99, 0x99, 0xff}
	grid  = color.RGBA{0xe6, 0xe6, 0xe6, 0xff}
)

// seriesColors tell series apart, under any color vision. They are Okabe and Ito's.
var seriesColors = [figure.Palette]color.RGBA{
	{0x00, 0x72, 0xb2, 0xff},
	{0xd5, 0x5e, 0x00, 0xff},
	{0x00, 0x9e, 0x73, 0xff},
	{0xcc, 0x79, 0xa7, 0xff},
	{0xe6, 0x9f, 0x00, 0xff},
}

func rgba(c figure.Color) color.RGBA {
	switch c {
	case figure.Ink:
		return ink
	case figure.Faint:
		return faint
	case figure.Alarm:
		return seriesColors[1]
	}
	return seriesColors[c%figure.Palette]
}

// The figures' data, with the methods that draw it.
type (
	curves    figure.Curves
	series    figure.Series
	marks     figure.Marks
	lane      figure.Lane
	heat      figure.Heat
	heatCells struct{ *figure.Cells }
)

// Draw draws a chart.
func Draw(c figure.Chart) SVG {
	switch c := c.(type) {
	case figure.Curves:
		return curves(c).draw()
	case figure.Marks:
		return marks(c).draw()
	}
	return heat(c.(figure.Heat)).draw()
}

func newPlot(xTitle, yTitle string) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	for _, a := range []*plot.Axis{&p.X, &p.Y} {
		a.Label.TextStyle = restyle(a.Label.TextStyle)
		a.Tick.Label = restyle(a.Tick.Label)
		a.Color = faint
		a.Tick.Color = faint
		a.Tick.Length = 3
		a.Label.Padding = 4
		a.Padding = 3
	}
	p.Y.Tick.Label.YAlign = -0.65 // the library lifts these by their descent
	p.X.Label.Text = shorten(xTitle, 240)
	p.Y.Label.Text = shorten(yTitle, 180)
	return p
}

// plotFunc is a plot.Plotter that draws with the data's coordinates.
type plotFunc func(c draw.Canvas, at func(x, y float64) vg.Point)

func (f plotFunc) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	f(c, func(x, y float64) vg.Point { return vg.Point{X: toX(x), Y: toY(y)} })
}

var fontStyle = regexp.MustCompile(`\n\tstyle="font-family:[^"]*px`)

// render replaces the library's prelude with a root that also works inside HTML, and that names the font once.
func render(w, h vg.Length, paint func(draw.Canvas)) SVG {
	w = vg.Length(math.Ceil(float64(w)))
	h = vg.Length(math.Ceil(float64(h)))
	canvas := vgsvg.New(w, h)
	paint(draw.Crop(draw.New(canvas), margin, -margin, margin, -margin))
	var out bytes.Buffer
	_, _ = canvas.WriteTo(&out) // a buffer takes everything
	_, body, _ := bytes.Cut(out.Bytes(), []byte("xlink\">\n"))
	if style := fontStyle.Find(body); style != nil {
		body = bytes.ReplaceAll(body, append(bytes.Clone(style), ';'), []byte(` style="`))
	}
	root := fmt.Appendf(
		nil,
		`<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="%v" height="%v" viewBox="0 0 %[1]v %[2]v" `+
			`font-family="Liberation Sans,Arial,Helvetica,sans-serif" font-size="%d" style="background:#fff;image-rendering:pixelated">`+"\n",
		w,
		h,
		fontSize,
	)
	return SVG{
		int(w),
		append(
			root,
			bytes.ReplaceAll(body, []byte(`xlink:href="data:image/jpg`),
				[]byte(`preserveAspectRatio="none" xlink:href="data:image/png`))...),
	}
}

// legend lies above the plot, where it can hide no data.
type legend struct {
	keys   []figure.Key
	places []vg.Point // from the top left
	height vg.Length
}

func newLegend(keys []figure.Key, room vg.Length) (l legend) {
	const swatch, gap = 12, 12
	var at vg.Point
	for _, key := range keys {
		if key.Name == "" {
			continue
		}
		length := swatch + textWidth(key.Name)
		if at.X > 0 && at.X+length > room-2*margin {
			at = vg.Point{Y: at.Y + rowHeight}
		}
		l.keys = append(l.keys, key)
		l.places = append(l.places, at)
		l.height = at.Y + rowHeight + 4
		at.X += length + gap
	}
	return l
}

// draw returns the canvas that is left.
func (l legend) draw(c draw.Canvas) draw.Canvas {
	style := restyle(draw.TextStyle{YAlign: draw.YCenter})
	for i, key := range l.keys {
		at := vg.Point{X: c.Min.X + l.places[i].X + 4, Y: c.Max.Y - l.places[i].Y - rowHeight/2}
		c.DrawGlyphNoClip(draw.GlyphStyle{Color: rgba(key.Color), Radius: 4, Shape: draw.BoxGlyph{}}, at)
		c.FillText(style, at.Add(vg.Point{X: 8}), key.Name)
	}
	return draw.Crop(c, 0, 0, 0, -l.height)
}

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }
