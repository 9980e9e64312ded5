package svg_test

import (
	"encoding/xml"
	"image/color"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"

	"github.com/tpipe-dev/tpipe/export/report/internal/svg"
	"github.com/tpipe-dev/tpipe/internal/testkit"
)

// body returns what paint adds to a picture of 100 by 50.
func body(paint func(c *svg.Canvas)) string {
	c := new(svg.Canvas)
	c.Begin(100, 50, "title", "sans-serif", 11)
	paint(c)
	_, text, _ := strings.Cut(string(c.End()), `fill="#fff"/>`)
	return strings.TrimSuffix(text, "</svg>\n")
}

func line(x0, y0, x1, y1 vg.Length) (p vg.Path) {
	p.Move(vg.Point{X: x0, Y: y0})
	p.Line(vg.Point{X: x1, Y: y1})
	return p
}

func TestShapes(t *testing.T) {
	const stroked = `<g fill="none" stroke="#000000" stroke-width="1">`
	for want, paint := range map[string]func(c *svg.Canvas){
		stroked + `<path d="M0 50H10.3M1 48L3 46"/><path d="M5 50V45"><title>five</title></path></g>`: func(c *svg.Canvas) {
			c.Stroke(line(0, 0, 10.26, 0))
			c.Stroke(line(1, 2, 3, 4))
			c.Value("five")
			c.Stroke(line(5, 0, 5, 5))
		},
		`<g fill="#ff0000" fill-opacity="0.2"><circle cx="12" cy="44" r="4"/></g>`: func(c *svg.Canvas) {
			var p vg.Path
			p.Move(vg.Point{X: 3, Y: 3})
			p.Arc(vg.Point{X: 1, Y: 3}, 2, 0, 2*math.Pi)
			p.Close()
			c.Translate(vg.Point{X: 10})
			c.Scale(2, 2)
			c.SetColor(color.NRGBA{R: 0xff, A: 0x33})
			c.Fill(p)
		},
		stroked + `<path d="M10 50A10 10 0 0 0 0 40A10 10 0 0 0 -10 50Q1 49 2 50"/></g>`: func(c *svg.Canvas) {
			var p vg.Path
			p.Arc(vg.Point{}, 10, 0, math.Pi)
			p.QuadTo(vg.Point{X: 1, Y: 1}, vg.Point{X: 2})
			c.Stroke(p)
		},
		`<g fill="#000000"><text transform="translate(0 40)rotate(-90)">up</text><text x="10" y="50">on</text></g>`: func(c *svg.Canvas) {
			face := font.Face{Font: font.Font{Size: 11}}
			c.Push()
			c.Rotate(math.Pi / 2)
			c.FillString(face, vg.Point{X: 10}, "up")
			c.Pop()
			c.FillString(face, vg.Point{X: 10}, "on")
		},
	} {
		if got := body(paint); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	const hostile, want = "</title>]]>&amp;'\"\x00\xff\uffff", "</title>]]>&amp;'\" \ufffd "
	var got struct {
		Name  string `xml:"data-name,attr"`
		Value string `xml:"g>path>title"`
		Text  string `xml:"g>text"`
	}
	testkit.Check(t, xml.Unmarshal([]byte(body(func(c *svg.Canvas) {
		c.Group(func() {
			c.Value(hostile)
			c.Stroke(line(0, 0, 1, 1))
			c.FillString(font.Face{Font: font.Font{Size: 11}}, vg.Point{}, hostile)
		}, svg.Data{Name: "name", Value: hostile})
	})), &got))
	if got.Name != want || got.Value != want || got.Text != want {
		t.Errorf("got %q", got)
	}
}
