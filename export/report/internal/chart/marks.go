package chart

import (
	"cmp"
	"image/color"
	"math"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
)

const swarmHeight = 34

func (s sheet) marks(f figure.Marks) SVG {
	const laneHeight, leastPlot, axisHeight = 8, 200, 48
	p, n, lanes := s.newPlot(f.Title, ""), len(f.Labels), len(f.Lanes)
	if f.Overlay {
		lanes = 1
	}
	xs, keys, swarms, notes := survey(f)
	xs.fit(&p.X, figure.Linear)
	widest := labelAxis(&p.Y, f.Labels, 1, func(i int) float64 { return float64(n - 1 - i) }, longestLabel)
	p.Y.Min, p.Y.Max = -0.5, float64(n)-0.5
	lines := plotter.NewGrid()
	lines.Horizontal.Color, lines.Vertical.Color = nil, grid
	p.Add(lines, plotFunc(func(c draw.Canvas, at locator) {
		for i := 1; i < n; i++ {
			y := at(0, float64(i)-0.5).Y
			c.StrokeLine2(draw.LineStyle{Color: grid, Width: 0.5}, c.Min.X, y, c.Max.X, y)
		}
		c.StrokeLine2(draw.LineStyle{Color: faint, Width: 0.7}, at(0, 0).X, c.Min.Y, at(0, 0).X, c.Max.Y)
		for i, lane := range f.Lanes {
			shift := (float64(lanes-1)/2 - float64(i%lanes)) / float64(lanes+1)
			for row, m := range lane.Marks {
				value := valueText(f.Labels[row], cmp.Or(lane.Name, f.Title), m.Value, m.Thin)
				s.mark(c, lane, m, f.Title, value, func(x float64) vg.Point { return at(x, float64(n-1-row)+shift) })
			}
			for row, m := range lane.Marks {
				s.say(m.Note, vg.Point{X: c.Max.X + notes, Y: at(0, float64(n-1-row)+shift).Y}, draw.XRight, ink)
			}
		}
	}))
	pitch := max(rowHeight, (lanes+1)*laneHeight)
	if swarms {
		pitch = swarmHeight
	}
	return s.render(max(width, widest+leastPlot+notes), vg.Length(n*pitch)+axisHeight+rowHeight, keys, func(c draw.Canvas) {
		p.Draw(draw.Crop(s.rowTitle(c, f.LabelTitle, widest), 0, -notes, 0, 0))
	})
}

// survey returns the marks' range, the lanes that have any, whether they have samples, and the width of their notes.
func survey(f figure.Marks) (xs span, keys []figure.Key, swarms bool, notes vg.Length) {
	for _, lane := range f.Lanes {
		shown := false
		for _, m := range lane.Marks {
			xs.add(m.Value, m.Thin[0], m.Thin[1])
			for _, sample := range m.Samples {
				xs.add(sample.Value)
			}
			if m.Note != "" {
				notes = max(notes, textWidth(m.Note)+8)
			}
			shown, swarms = shown || finite(m.Value), swarms || m.Samples != nil
		}
		if shown {
			keys = append(keys, lane.Key)
		}
	}
	return xs, keys, swarms, notes
}

// rowTitle names the labels of the rows above them, and returns the canvas that is left.
func (s sheet) rowTitle(c draw.Canvas, title string, widest vg.Length) draw.Canvas {
	title = shorten(title, max(widest, 120))
	s.say(title, vg.Point{X: c.Min.X + max(widest, textWidth(title)), Y: c.Max.Y - rowHeight/2}, draw.XRight, muted)
	return draw.Crop(c, 0, 0, 0, -rowHeight)
}

func (s sheet) mark(c draw.Canvas, lane figure.Lane, m figure.Mark, title, value string, at func(x float64) vg.Point) {
	if !finite(m.Value) {
		return
	}
	fill := color.Color(rgba(lane.Color))
	if lane.Color == figure.Signed {
		fill = Shades()[shade(math.Copysign(0.7, m.Value))]
	}
	stroke := func(ends [2]float64, line color.Color, thickness vg.Length) {
		if ends[0] != ends[1] && finite(ends[0]+ends[1]) {
			c.StrokeLines(draw.LineStyle{Color: line, Width: thickness}, []vg.Point{at(ends[0]), at(ends[1])})
		}
	}
	if lane.Look == figure.Line {
		half := vg.Point{Y: 5}
		s.Value(value)
		s.box(fill, at(0).Sub(half), at(m.Value).Add(half))
		stroke(m.Thin, ink, 1)
		return
	}
	for i, sample := range m.Samples {
		_, lift := math.Modf(float64(i) * math.Phi) // which spreads any number of dots evenly
		where := at(sample.Value).Add(vg.Point{Y: vg.Length(lift-0.5) * 0.7 * swarmHeight})
		s.glyph(c, figure.Dots, translucent(seriesColors[0], 0x80), 2, where, valueText(sample.Label, title, sample.Value, [2]float64{}))
	}
	stroke(m.Thin, fill, 1)
	stroke(m.Thick, fill, 2.5)
	s.glyph(c, lane.Look, fill, 3.4, at(m.Value), value)
}
