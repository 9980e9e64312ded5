package chart

import (
	"encoding/json"
	"image"
	"image/color"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/export/report/internal/svg"
)

const (
	barWidth, barHeight = 160, 42
	stripWidth          = 10
	panelGap            = 12
	numberWidth         = 30 // of a cell that has room for its value
)

// heatMap is a heat map on its sheet. Its plots give only the axes.
type heatMap struct {
	sheet
	figure.Heat
	reach float64 // the value of the darkest color
}

func (s sheet) heat(f figure.Heat) SVG {
	h, rows, keys := heatMap{s, f, reachOf(f)}, len(f.Rows), []figure.Key(nil)
	nth, tall := 1, vg.Length(max(rows*13, min(rows*22, 130)))
	if rows > figure.MostRows || f.Pixels && rows > 45 {
		nth, tall = (rows+24)/25, 400
	}
	side := s.newPlot("", "")
	widest := labelAxis(&side.Y, f.Rows, nth, func(i int) float64 { return float64(rows - 1 - i) }, longestLabel)
	side.HideX()
	side.X.Padding, side.Y.Min, side.Y.Max = 0, -0.5, float64(rows)-0.5
	left, head := widest+9, vg.Length(0)
	if f.Strip != nil {
		left, keys = left+stripWidth+2, append([]figure.Key{{Name: f.Strip.Title + ":", Color: noSwatch}}, f.Strip.Keys...)
	}
	if len(f.Panels) > 1 {
		left, head = max(left, min(textWidth(f.RowTitle), 120)+8), 2
	}
	if nth > 1 {
		head = 6 // the first label is taller than its row
	}
	wide := h.panelWidth(left)
	foot, below := h.columnAxis(wide)
	w := max(width, left+vg.Length(len(f.Panels))*(wide+panelGap)+2*margin+8)
	return s.render(w, rowHeight+head+tall+below+barHeight+2*margin, keys, func(c draw.Canvas) {
		c = draw.Crop(s.rowTitle(c, f.RowTitle, widest), 0, 0, 0, -head)
		cells := vg.Rectangle{Min: vg.Point{X: c.Min.X + left, Y: c.Max.Y - tall}, Max: vg.Point{X: c.Min.X + left + wide, Y: c.Max.Y}}
		drawAround(side, c, vg.Rectangle{Min: vg.Point{X: c.Min.X + widest + 7, Y: cells.Min.Y}, Max: cells.Max})
		h.strip(cells)
		h.colorBar(vg.Point{X: min(cells.Min.X, c.Max.X-barWidth-20), Y: c.Min.Y})
		s.Group(func() {
			for _, panel := range f.Panels {
				drawAround(foot, c, cells)
				h.panel(panel, cells)
				cells.Min.X, cells.Max.X = cells.Min.X+wide+panelGap, cells.Max.X+wide+panelGap
			}
		}, svg.Data{Name: "rows", Value: lines(f.Rows, f.Panels[0].Values.Rows, f.Strip)},
			svg.Data{Name: "columns", Value: lines(f.Columns, f.Panels[0].Values.Columns, nil)},
			svg.Data{Name: "axes", Value: lines([]string{f.RowTitle, f.ColumnTitle}, 2, nil)})
	})
}

// drawAround draws a plot's axes so that its data would lie in a rectangle.
func drawAround(p *plot.Plot, c draw.Canvas, data vg.Rectangle) {
	c.Rectangle = data
	for range 3 { // the library pads for the outer ticks, by an amount that depends a little on the size
		got := p.DataCanvas(c).Rectangle
		c.Min, c.Max = c.Min.Add(data.Min.Sub(got.Min)), c.Max.Add(data.Max.Sub(got.Max))
	}
	p.Draw(c)
}

func reachOf(f figure.Heat) (reach float64) {
	for _, panel := range f.Panels {
		for _, v := range panel.Values.Values {
			if finite(v) {
				reach = max(reach, math.Abs(v))
			}
		}
	}
	if reach == 0 || f.Shares {
		return 1
	}
	return reach
}

func (h heatMap) panelWidth(left vg.Length) vg.Length {
	const widestCell, narrowestCell, leastPanel = 52, 12, 110
	columns := vg.Length(len(h.Columns))
	if len(h.Panels) > 1 {
		return max(leastPanel, min(columns, 24)*narrowestCell)
	}
	if columns <= 24 && len(h.Rows) <= figure.MostRows && (!h.Shares || len(h.Rows) < 10) {
		return min(columns*widestCell, max(width-left-2*margin-panelGap-8, columns*(numberWidth+3)))
	}
	return min(columns*widestCell, max(width-left-2*margin-panelGap-8, min(columns, 40)*rowHeight))
}

// columnAxis returns the axis under a panel, and its height.
func (h heatMap) columnAxis(wide vg.Length) (p *plot.Plot, height vg.Length) {
	p, columns := h.newPlot(shorten(h.ColumnTitle, max(wide, 70)), ""), len(h.Columns)
	nth := int(math.Ceil(float64(columns)*12/float64(wide) - 0.01))
	height = labelAxis(&p.X, h.Columns, nth, func(i int) float64 { return float64(i) }, 130)
	if height+2 > wide*vg.Length(nth)/vg.Length(columns) {
		p.X.Tick.Label.Rotation, p.X.Tick.Label.XAlign, p.X.Tick.Label.YAlign = math.Pi/2, draw.XRight, draw.YCenter
	} else {
		height = fontSize
	}
	p.HideY()
	p.Y.Padding, p.X.Min, p.X.Max = 0, -0.5, float64(columns)-0.5
	return p, height + 28
}

// lines returns, as JSON, the name of each of so many lines of cells that the labels share.
func lines(labels []string, count int, strip *figure.Strip) string {
	names := make([]string, count)
	for i := range names {
		first, last := (i*len(labels)+count-1)/count, ((i+1)*len(labels)+count-1)/count-1
		if names[i] = clip(labels[first]); last > first {
			names[i] += " to " + clip(labels[last])
		} else if strip != nil {
			names[i] += " (" + clip(strip.Keys[strip.Groups[first]].Name) + ")"
		}
	}
	text, _ := json.Marshal(names) // strings always encode
	return string(text)
}

// panel draws the cells, and lists their values for the page's script.
func (h heatMap) panel(p figure.Panel, r vg.Rectangle) {
	const mostShapes = 2400 // beyond this an image is smaller and faster
	cells, told := p.Values, p.Told
	if told == nil {
		told = cells.Values
	}
	shades, values := make([]uint8, len(cells.Values)), make([]byte, 0, 7*len(told))
	for i, v := range cells.Values {
		if shades[i] = shade(v / h.reach); finite(told[i]) {
			values = figure.AppendNumber(values, told[i])
		}
		values = append(values, ',')
	}
	name := h.ValueTitle
	if p.Title != "" {
		name = p.Title
		h.say(p.Title, vg.Point{X: r.Min.X, Y: r.Max.Y + 9}, draw.XLeft, ink)
	}
	h.Group(func() {
		if h.Pixels || len(shades) > mostShapes {
			size := image.Rect(0, 0, cells.Columns, cells.Rows)
			h.DrawImage(r, &image.Paletted{Pix: shades, Stride: cells.Columns, Rect: size, Palette: Shades()})
		} else {
			h.shapes(cells, shades, r)
		}
	}, svg.Data{Name: "name", Value: name}, svg.Data{Name: "values", Value: string(values[:len(values)-1])})
	h.SetColor(faint)
	h.SetLineWidth(0.5)
	h.Stroke(r.Path())
}

// shapes draws one outline for all the cells of each color, and writes the values where there is room.
func (h heatMap) shapes(cells *figure.Cells, shades []uint8, r vg.Rectangle) {
	size := vg.Point{X: r.Size().X / vg.Length(cells.Columns), Y: r.Size().Y / vg.Length(cells.Rows)}
	corner := func(i int) vg.Point {
		return vg.Point{X: r.Min.X + vg.Length(i%cells.Columns)*size.X, Y: r.Max.Y - vg.Length(i/cells.Columns+1)*size.Y}
	}
	var outline vg.Path
	for shade, fill := range Shades() {
		outline = outline[:0]
		for i, own := range shades {
			if int(own) == shade {
				at := corner(i)
				outline.Move(at)
				outline.Line(at.Add(vg.Point{X: size.X}))
				outline.Line(at.Add(size))
				outline.Line(at.Add(vg.Point{Y: size.Y}))
				outline.Close()
			}
		}
		h.SetColor(fill)
		h.Fill(outline)
	}
	if size.X < numberWidth || size.Y < 12 {
		return
	}
	for _, dark := range []bool{false, true} {
		style := h.restyle(draw.TextStyle{XAlign: draw.XCenter, YAlign: draw.YCenter})
		if style.Font.Size = 9.5; dark {
			style.Color = color.White
		}
		for i, v := range cells.Values {
			if finite(v) && dark == (math.Abs(v) > 0.7*h.reach) {
				style.Handler.Draw(h.Canvas, cellText(v, h.reach), style, corner(i).Add(size.Scale(0.5)))
			}
		}
	}
}

// cellText spells a value in five characters or so.
func cellText(v, reach float64) string {
	if reach < 0.1 || reach >= 10 {
		return strconv.FormatFloat(v+0, 'g', 2, 64)
	}
	return strconv.FormatFloat(math.Round(100*v)/100+0, 'f', 2, 64)
}

// strip shows each row's group, to the left of the cells.
func (h heatMap) strip(cells vg.Rectangle) {
	if h.Strip == nil {
		return
	}
	groups := h.Strip.Groups
	y := func(row int) vg.Length { return cells.Max.Y - cells.Size().Y*vg.Length(row)/vg.Length(len(groups)) }
	for group, key := range h.Strip.Keys {
		var outline vg.Path
		for row := range groups {
			if groups[row] == group && (row == 0 || groups[row-1] != group) {
				end := row + slices.IndexFunc(append(slices.Clip(groups[row:]), -1), func(other int) bool { return other != group })
				run := vg.Rectangle{Min: vg.Point{X: cells.Min.X - stripWidth - 2, Y: y(end)}, Max: vg.Point{X: cells.Min.X - 2, Y: y(row)}}
				outline = append(outline, run.Path()...)
			}
		}
		if outline != nil {
			h.SetColor(rgba(key.Color))
			h.Value(clip(key.Name))
			h.Fill(outline)
		}
	}
}

// colorBar draws the scale from its bottom left corner. Each tick says where it lies, so that a script can rescale it.
func (h heatMap) colorBar(at vg.Point) {
	var shades []uint8
	low := -1.0
	if h.Shares {
		low = 0
	}
	for s := shade(low); s <= shade(1); s++ {
		shades = append(shades, s)
	}
	at.X += 10
	bar := vg.Rectangle{Min: at.Add(vg.Point{Y: 28}), Max: at.Add(vg.Point{X: barWidth, Y: 36})}
	h.DrawImage(bar, &image.Paletted{Pix: shades, Stride: len(shades), Rect: image.Rect(0, 0, len(shades), 1), Palette: Shades()})
	for i, align := range []draw.XAlignment{draw.XLeft, draw.XCenter, draw.XRight} {
		share := low + (1-low)*float64(i)/2
		h.Group(func() {
			h.say(spell(share*h.reach, 2), at.Add(vg.Point{X: vg.Length(i) * barWidth / 2, Y: 20}), align, ink)
		},
			svg.Data{Name: "tick", Value: spell(share, 2)})
	}
	h.say(shorten(h.ValueTitle, barWidth+20), at.Add(vg.Point{X: barWidth / 2, Y: 6}), draw.XCenter, ink)
}
