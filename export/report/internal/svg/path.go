package svg

import (
	"math"

	"gonum.org/v1/plot/vg"
)

// transform takes the library's coordinates, which run upwards, to SVG's. It is applied to each point as that is
// written, so that no element needs one of its own.
type transform struct{ xx, xy, yx, yy, x, y float64 }

func (t *transform) apply(p vg.Point) (x, y float64) {
	return t.xx*float64(p.X) + t.xy*float64(p.Y) + t.x, t.yx*float64(p.X) + t.yy*float64(p.Y) + t.y
}

func (t *transform) determinant() float64 { return t.xx*t.yy - t.xy*t.yx }

func (t *transform) scale() float64 { return math.Sqrt(math.Abs(t.determinant())) }

// Translate implements vg.Canvas.
func (t *transform) Translate(by vg.Point) { t.x, t.y = t.apply(by) }

// Scale implements vg.Canvas.
func (t *transform) Scale(x, y float64) { t.xx, t.yx, t.xy, t.yy = x*t.xx, x*t.yx, y*t.xy, y*t.yy }

// Rotate implements vg.Canvas.
func (t *transform) Rotate(radians float64) {
	sin, cos := math.Sincos(radians)
	t.xx, t.xy, t.yx, t.yy = t.xx*cos+t.xy*sin, t.xy*cos-t.xx*sin, t.yx*cos+t.yy*sin, t.yy*cos-t.yx*sin
}

// shape writes a path in the open style. If it may join, and has no value, it continues the path before it.
func (c *Canvas) shape(p vg.Path, joins bool) {
	if len(p) == 3 && p[1].Type == vg.ArcComp && math.Abs(p[1].Angle) >= 2*math.Pi && p[2].Type == vg.CloseComp {
		x, y := c.apply(p[1].Pos)
		c.write(`<circle cx="`, x)
		c.write(`" cy="`, y)
		c.write(`" r="`, float64(p[1].Radius)*c.scale())
		c.closeElement("circle")
		return
	}
	if joins = joins && c.value == ""; joins && c.joinable {
		c.out = c.out[:len(c.out)-len(`"/>`)]
	} else {
		c.write(`<path d="`)
	}
	c.outline(p)
	c.closeElement("path")
	c.joinable = joins
}

func (c *Canvas) outline(p vg.Path) {
	lastX, lastY := math.NaN(), math.NaN()
	for i, part := range p {
		x, y := c.apply(part.Pos)
		switch {
		case part.Type == vg.MoveComp:
			c.write("M", x, y)
		case part.Type == vg.LineComp && y == lastY:
			c.write("H", x)
		case part.Type == vg.LineComp && x == lastX:
			c.write("V", y)
		case part.Type == vg.LineComp:
			c.write("L", x, y)
		case part.Type == vg.CurveComp:
			var numbers []float64
			for _, control := range part.Control {
				cx, cy := c.apply(control)
				numbers = append(numbers, cx, cy)
			}
			c.write("LQC"[len(part.Control):][:1], append(numbers, x, y)...)
		case part.Type == vg.ArcComp:
			x, y = c.arc(part, i == 0)
		default:
			c.write("z")
			x, y = math.NaN(), math.NaN()
		}
		lastX, lastY = x, y
	}
}

// arc writes two halves, since one command cannot draw a whole circle, and returns where they end.
func (c *Canvas) arc(a vg.PathComp, first bool) (x, y float64) {
	at := func(share float64) (x, y float64) {
		sin, cos := math.Sincos(a.Start + share*a.Angle)
		return c.apply(a.Pos.Add(vg.Point{X: a.Radius * vg.Length(cos), Y: a.Radius * vg.Length(sin)}))
	}
	command, clockwise, radius := "L", 0.0, float64(a.Radius)*c.scale()
	if first {
		command = "M"
	}
	if a.Angle*c.determinant() > 0 {
		clockwise = 1
	}
	x, y = at(0)
	c.write(command, x, y)
	for _, share := range []float64{0.5, 1} {
		x, y = at(share)
		c.write("A", radius, radius, 0, 0, clockwise, x, y)
	}
	return x, y
}
