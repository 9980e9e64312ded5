// Package svg is a canvas for gonum/plot that writes compact SVG, which works both as a file and inside HTML. Unlike
// the library's own, it can give a shape a value, which a viewer shows under the pointer.
package svg

import (
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"strconv"
	"strings"
	"sync"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// Canvas implements vg.Canvas. Call Begin, draw, and call End. A unit of length is a CSS pixel.
type Canvas struct {
	state
	saved    []state
	fontSize vg.Length
	out      []byte
	style    string // the attributes of the open group, which neighbors of one style share
	joinable bool   // out ends in a path that the next one may continue
	value    string // of the next shape
}

type state struct {
	transform
	color  color.NRGBA
	width  vg.Length
	dashes string
	anchor string
}

// Begin starts a picture whose text is in one font family, and mostly of one size.
func (c *Canvas) Begin(w, h vg.Length, title, family string, fontSize vg.Length) {
	*c = Canvas{fontSize: fontSize, state: state{transform: transform{xx: 1, yy: -1, y: float64(h)}}}
	vg.Initialize(c)
	c.out = fmt.Appendf(make([]byte, 0, 8<<10), `<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" `+
		`width="%v" height="%v" viewBox="0 0 %[1]v %[2]v" font-family="%s" font-size="%v"><title>%s</title>`+
		`<rect width="%[1]v" height="%[2]v" fill="#fff"/>`, w, h, family, fontSize, escape(title))
}

// End returns the picture.
func (c *Canvas) End() []byte {
	c.setStyle("")
	return append(c.out, "</svg>\n"...)
}

// Value sets the text that the next shape shows under the pointer.
func (c *Canvas) Value(text string) { c.value = text }

// Data is an attribute data-Name, for a script to read.
type Data struct{ Name, Value string }

// Group puts what paint draws into an element of its own.
func (c *Canvas) Group(paint func(), data ...Data) {
	c.setStyle("")
	c.out = append(c.out, "<g"...)
	for _, d := range data {
		c.out = fmt.Appendf(c.out, " data-%s='%s'", d.Name, escape(d.Value))
	}
	c.out = append(c.out, '>')
	paint()
	c.setStyle("")
	c.out = append(c.out, "</g>"...)
}

// SetLineWidth implements vg.Canvas.
func (c *Canvas) SetLineWidth(w vg.Length) { c.width = w }

// SetLineDash implements vg.Canvas.
func (c *Canvas) SetLineDash(pattern []vg.Length, offset vg.Length) {
	if c.dashes = ""; len(pattern) > 0 {
		c.dashes = fmt.Sprintf(` stroke-dasharray="%s" stroke-dashoffset="%v"`, strings.Trim(fmt.Sprint(pattern), "[]"), offset)
	}
}

// SetColor implements vg.Canvas.
func (c *Canvas) SetColor(to color.Color) {
	if to == nil {
		to = color.Black
	}
	c.color = color.NRGBAModel.Convert(to).(color.NRGBA)
}

// SetAnchor says which point of a text FillString is given: "start", "middle" or "end". A viewer that lacks the font
// then still aligns the text.
func (c *Canvas) SetAnchor(anchor string) { c.anchor = anchor }

// Push implements vg.Canvas.
func (c *Canvas) Push() { c.saved = append(c.saved, c.state) }

// Pop implements vg.Canvas.
func (c *Canvas) Pop() { c.state, c.saved = c.saved[len(c.saved)-1], c.saved[:len(c.saved)-1] }

// Stroke implements vg.Canvas.
func (c *Canvas) Stroke(p vg.Path) {
	if c.width > 0 && len(p) > 0 {
		width := strconv.FormatFloat(float64(c.width)*c.scale(), 'g', 3, 64)
		c.setStyle(` fill="none"` + c.paint("stroke") + ` stroke-width="` + width + `"` + c.dashes)
		c.shape(p, true)
	}
}

// Fill implements vg.Canvas. A transparent shape still answers to the pointer.
func (c *Canvas) Fill(p vg.Path) {
	if len(p) > 0 {
		c.setStyle(c.paint("fill"))
		c.shape(p, false) // joined outlines that overlap could leave holes
	}
}

// FillString implements vg.Canvas.
func (c *Canvas) FillString(face font.Face, at vg.Point, text string) {
	if face.Font.Size == 0 || text == "" {
		return
	}
	style := c.paint("fill")
	if size := face.Font.Size * vg.Length(c.scale()); math.Abs(float64(size-c.fontSize)) > 0.05 {
		style += fmt.Sprintf(` font-size="%.3g"`, size)
	}
	if face.Font.Weight >= xfont.WeightBold {
		style += ` font-weight="bold"`
	}
	if c.anchor != "" && c.anchor != "start" {
		style += ` text-anchor="` + c.anchor + `"`
	}
	c.setStyle(style)
	x, y := c.apply(at)
	if degrees := math.Round(math.Atan2(c.yx, c.xx) * 180 / math.Pi); degrees != 0 {
		c.write(`<text transform="translate(`, x, y)
		c.write(`)rotate(`, degrees)
		c.write(`)`)
	} else {
		c.write(`<text x="`, x)
		c.write(`" y="`, y)
	}
	c.out, c.joinable = append(append(append(c.out, `">`...), escape(text)...), "</text>"...), false
}

// encoders keeps the PNG encoder's buffers, which are far larger than the images here.
type encoders struct{ sync.Pool }

func (e *encoders) Get() *png.EncoderBuffer {
	buffer, _ := e.Pool.Get().(*png.EncoderBuffer)
	return buffer
}

func (e *encoders) Put(buffer *png.EncoderBuffer) { e.Pool.Put(buffer) }

var encoder = png.Encoder{CompressionLevel: png.BestSpeed, BufferPool: &encoders{}}

// DrawImage implements vg.Canvas, for a canvas that is not rotated. Pixels keep their edges.
func (c *Canvas) DrawImage(r vg.Rectangle, picture image.Image) {
	var encoded strings.Builder
	if encoder.Encode(&encoded, picture) != nil {
		return // it is empty
	}
	c.setStyle("")
	left, top := c.apply(vg.Point{X: r.Min.X, Y: r.Max.Y})
	right, bottom := c.apply(vg.Point{X: r.Max.X, Y: r.Min.Y})
	c.write(`<image x="`, left)
	c.write(`" y="`, top)
	c.write(`" width="`, right-left)
	c.write(`" height="`, bottom-top)
	c.write(`" preserveAspectRatio="none" image-rendering="optimizeSpeed" style="image-rendering:pixelated" `)
	c.write(`xlink:href="data:image/png;base64,`)
	c.out = base64.StdEncoding.AppendEncode(c.out, []byte(encoded.String()))
	c.closeElement("image")
}

func (c *Canvas) paint(attribute string) string {
	const digits = "0123456789abcdef"
	hex := []byte{'#'}
	for _, v := range []uint8{c.color.R, c.color.G, c.color.B} {
		hex = append(hex, digits[v>>4], digits[v&15])
	}
	text := " " + attribute + `="` + string(hex) + `"`
	if c.color.A < 0xff {
		text += " " + attribute + `-opacity="` + strconv.FormatFloat(float64(c.color.A)/0xff, 'g', 2, 64) + `"`
	}
	return text
}

func (c *Canvas) setStyle(style string) {
	if style != c.style && c.style != "" {
		c.write("</g>")
	}
	if style != c.style && style != "" {
		c.write("<g" + style + ">")
	}
	c.style, c.joinable = style, c.joinable && style == c.style
}

// closeElement ends an element whose last attribute is still open.
func (c *Canvas) closeElement(name string) {
	if c.value == "" {
		c.write(`"/>`)
	} else {
		c.write(`"><title>` + escape(c.value) + "</title></" + name + ">")
	}
	c.value, c.joinable = "", false
}

// write adds text, and then numbers to a tenth of a pixel.
func (c *Canvas) write(text string, numbers ...float64) {
	c.out = append(c.out, text...)
	for i, v := range numbers {
		if i > 0 {
			c.out = append(c.out, ' ')
		}
		tenths := int64(math.Round(10 * v))
		if !(math.Abs(v) < 1e9) {
			tenths = 0
		} else if tenths < 0 {
			c.out, tenths = append(c.out, '-'), -tenths
		}
		if c.out = strconv.AppendInt(c.out, tenths/10, 10); tenths%10 != 0 {
			c.out = append(c.out, '.', byte('0'+tenths%10))
		}
	}
}

var markup = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "'", "&#39;")

// escape makes any text safe in an element, or in an attribute in single quotes. What XML forbids becomes a space.
func escape(text string) string {
	return markup.Replace(strings.Map(func(r rune) rune {
		if r < ' ' && r != '\n' || r == 0xfffe || r == 0xffff {
			return ' '
		}
		return r
	}, text))
}
