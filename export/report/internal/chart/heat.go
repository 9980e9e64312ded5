package chart

import (
	"image/color"
	"math"
	"sync"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/palette/brewer"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
)

// Dims implements plotter.GridXYZ.
func (g heatCells) Dims() (columns, rows int) { return g.Columns, g.Rows }

// X implements plotter.GridXYZ.
func (g heatCells) X(column int) float64 { return float64(column) }

// Y implements plotter.GridXYZ.
func (g heatCells) Y(row int) float64 { return float64(row) }

// Z implements plotter.GridXYZ, whose rows run upwards.
func (g heatCells) Z(column, row int) float64 { return g.Values[(g.Rows-1-row)*g.Columns+column] }

type shades []color.Color

func (s shades) Colors() []color.Color { return s }

// diverging interpolates ColorBrewer's blue-to-red scheme, which is safe under any color vision.
var diverging = sync.OnceValue(func() (all shades) {
	const between = 13
	scheme, _ := brewer.GetPalette(brewer.TypeDiverging, "RdBu", 9) // it exists
	stops := scheme.Colors()
	for i := len(stops) - 1; i > 0; i-- {
		from := color.RGBAModel.Convert(stops[i]).(color.RGBA)
		to := color.RGBAModel.Convert(stops[i-1]).(color.RGBA)
		for step := range between {
			mix := func(a, b uint8) uint8 { return uint8((int(a)*(between-step) + int(b)*step) / between) }
			all = append(all, color.RGBA{mix(from.R, to.R), mix(from.G, to.G), mix(from.B, to.B), 0xff})
		}
	}
	return append(all, stops[0])
})

func (f heat) draw() SVG {
	const leastPlot, widestCell, narrowestCell, barHeight = 200, 56, 15, 54
	p, rows, columns := newPlot(f.ColumnTitle, ""), len(f.Rows), len(f.Columns)
	nth, tall := 1, vg.Length(max(rows*13, min(rows*24, 130)))
	if rows > figure.MostRows {
		nth, tall = (rows+29)/30, figure.MostCells
	}
	place := func(i, labels, cells int) float64 { return (float64(i)+0.5)*float64(cells)/float64(labels) - 0.5 }
	left := labelAxis(&p.Y, f.Rows, nth, func(i int) float64 { return place(rows-1-i, rows, f.Values.Rows) }, longestLabel) + 2*margin + 8
	wide := min(vg.Length(columns)*widestCell, max(width-left, leastPlot, vg.Length(min(columns, 40))*narrowestCell))
	nth = int(math.Ceil(float64(columns)*narrowestCell/float64(wide) - 0.01))
	below := labelAxis(&p.X, f.Columns, nth, func(i int) float64 { return place(i, columns, f.Values.Columns) }, 160)
	if below > wide*vg.Length(nth)/vg.Length(columns) {
		p.X.Tick.Label.Rotation = math.Pi / 2
		p.X.Tick.Label.XAlign = draw.XRight
		p.X.Tick.Label.YAlign = draw.YCenter
	} else {
		below = fontSize
	}
	low, high := f.addCells(p, f.Values, 0)
	w := max(leastPlot+5*margin, left+wide+margin)
	return render(w, tall+below+barHeight+42, func(c draw.Canvas) {
		p.Draw(draw.Crop(c, 0, left+wide-w, barHeight, 0))
		bar := draw.Crop(c, 0, 0, 0, barHeight-8-c.Size().Y)
		bar.Min.X = bar.Max.X - leastPlot
		f.colorBar(low, high).Draw(bar)
	})
}

// addCells returns the ends of the color scale, which reaches at least as far as it is told.
func (f heat) addCells(p *plot.Plot, g *figure.Cells, reach float64) (low, high float64) {
	const mostShapes = 400 // beyond this an image is smaller and faster
	for _, v := range g.Values {
		if finite(v) {
			reach = max(reach, math.Abs(v))
		}
	}
	if reach == 0 {
		reach = 1
	}
	h := &plotter.HeatMap{
		GridXYZ:    heatCells{g},
		Palette:    diverging(),
		Min:        -reach,
		Max:        reach,
		NaN:        faint,
		Rasterized: len(g.Values) > mostShapes || g.Rows == 1 && g.Columns > 50,
	}
	if f.Shares {
		h.Palette = diverging()[len(diverging())/2:]
		h.Min = 0
		h.Max = 1
	}
	p.Add(struct{ plot.Plotter }{h}, plotFunc(func(c draw.Canvas, _ func(x, y float64) vg.Point) { // without a glyph box for each cell
		c.SetLineStyle(draw.LineStyle{Color: faint, Width: 0.5})
		c.Stroke(c.Path())
	}))
	const slack = 0.5 + 1e-9 // a cell that rounding puts over the edge is not drawn
	p.X.Min = -slack
	p.X.Max = float64(g.Columns) - 1 + slack
	p.Y.Min = -slack
	p.Y.Max = float64(g.Rows) - 1 + slack
	return h.Min, h.Max
}

func (f heat) colorBar(low, high float64) *plot.Plot {
	p, steps := newPlot(f.ValueTitle, ""), figure.NewCells(1, len(diverging()))
	last := float64(steps.Columns - 1)
	for i := range steps.Values {
		steps.Values[i] = min(max(low*(1-float64(i)/last)+high*(float64(i)/last), low), high)
	}
	f.addCells(p, steps, high)
	p.HideY()
	labelAxis(&p.X, []string{spell(low, 2), spell(low/2+high/2, 2), spell(high, 2)}, 1,
		func(i int) float64 { return float64(i) * last / 2 }, longestLabel)
	p.X.Label.Padding = 0
	return p
}
