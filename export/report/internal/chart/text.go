package chart

import (
	"math"
	"strings"
	"sync"
	"unicode"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

const fontSize = 11

var sans = font.Font{Typeface: "Liberation", Variant: "Sans", Size: fontSize}

var face = sync.OnceValue(func() *font.Face { return new(font.DefaultCache.Lookup(sans, fontSize)) })

var extents = sync.OnceValue(func() font.Extents { return face().Extents() })

// advances holds the widths of the scripts that the font covers: Latin, Greek and Cyrillic.
var advances sync.Map

// textWidth errs on the wide side for scripts that the viewer's browser will find a font for.
func textWidth(s string) (sum vg.Length) {
	for _, r := range s {
		switch {
		case unicode.Is(unicode.Mn, r):
		case r >= 0x1f000:
			sum += 1.3 * fontSize
		case r >= 0x2010:
			sum += fontSize
		case r >= 0x500:
			sum += 0.7 * fontSize
		default:
			advance, known := advances.Load(r)
			if !known {
				advance = face().Width(string(r))
				advances.Store(r, advance)
			}
			sum += advance.(vg.Length)
		}
	}
	return sum
}

// lettering sets single lines of plain text. The library's own handler gives no room to scripts that its font lacks.
type lettering struct{ text.Plain }

func restyle(style text.Style) text.Style {
	style.Color = ink
	style.Font = sans
	style.Handler = lettering{text.Plain{Fonts: font.DefaultCache}}
	return style
}

func (lettering) Extents(font.Font) font.Extents { return extents() }

func (lettering) Box(s string, _ font.Font) (width, height, depth vg.Length) {
	return textWidth(s), extents().Ascent, extents().Descent
}

func (lettering) Draw(c vg.Canvas, s string, style text.Style, at vg.Point) {
	c.SetColor(style.Color)
	if style.Rotation != 0 {
		c.Push()
		defer c.Pop()
		c.Rotate(style.Rotation)
		sin, cos := math.Sincos(style.Rotation)
		at = vg.Point{X: at.Y*vg.Length(sin) + at.X*vg.Length(cos), Y: at.Y*vg.Length(cos) - at.X*vg.Length(sin)}
	}
	e := extents()
	c.FillString(*face(),
		at.Add(vg.Point{X: vg.Length(style.XAlign) * textWidth(s), Y: vg.Length(style.YAlign)*(e.Ascent+e.Descent) + e.Descent}), s)
}

// shorten makes a label safe for one line of SVG, and takes out its middle if it is too long.
func shorten(s string, room vg.Length) string {
	s = strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) && r != '\u200c' && r != '\u200d' {
			return ' '
		}
		return r
	}, s)
	if textWidth(s) <= room {
		return s
	}
	runes := []rune(s)
	for keep := min(len(runes)/2, int(room)/4); keep > 0; keep-- {
		if s = string(runes[:keep]) + "…" + string(runes[len(runes)-keep:]); textWidth(s) <= room {
			break
		}
	}
	return s
}
