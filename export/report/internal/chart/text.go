package chart

import (
	"image/color"
	"strings"
	"sync"
	"unicode"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/tpipe-dev/tpipe/export/report/internal/svg"
)

const fontSize = 11

var sans = font.Font{Typeface: "Liberation", Variant: "Sans", Size: fontSize}

var titleFont = font.Font{Typeface: "Liberation", Variant: "Sans", Size: 12.5, Weight: xfont.WeightBold}

// titleStretch is about how much wider a title is than the same words in plain text.
const titleStretch = 1.27

var face = sync.OnceValue(func() *font.Face { return new(font.DefaultCache.Lookup(sans, fontSize)) })

var extents = sync.OnceValue(func() font.Extents { return face().Extents() })

// advances holds the widths of the scripts that the font covers: Latin, Greek and Cyrillic.
var advances sync.Map

// textWidth errs on the wide side, since the viewer may lack the font, or need another for some script.
func textWidth(s string) (sum vg.Length) {
	const fallback = 1.16 // how much wider DejaVu Sans is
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
				advance = fallback * face().Width(string(r))
				if !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != ' ' && r != '.' { // its signs are wider still
					advance = 1.25 * advance.(vg.Length)
				}
				advances.Store(r, advance)
			}
			sum += advance.(vg.Length)
		}
	}
	return sum
}

// lettering sets single lines of plain text. The library's own handler gives no room to scripts that its font lacks.
type lettering struct {
	text.Plain
	canvas *svg.Canvas
}

func (s sheet) restyle(style text.Style) text.Style {
	style.Color, style.Font, style.Handler = ink, sans, lettering{text.Plain{Fonts: font.DefaultCache}, s.Canvas}
	return style
}

// say writes a line whose middle is at a point's height.
func (s sheet) say(line string, at vg.Point, align draw.XAlignment, c color.Color) {
	style := s.restyle(text.Style{XAlign: align, YAlign: draw.YCenter})
	style.Color = c
	style.Handler.Draw(s.Canvas, line, style, at)
}

func (lettering) Extents(font.Font) font.Extents { return extents() }

func (lettering) Box(s string, _ font.Font) (width, height, depth vg.Length) {
	return textWidth(s), extents().Ascent, extents().Descent
}

func (l lettering) Draw(_ vg.Canvas, s string, style text.Style, at vg.Point) {
	c, e := l.canvas, extents()
	c.Push()
	defer c.Pop()
	c.SetColor(style.Color)
	c.SetAnchor([]string{"start", "middle", "end"}[int(-2*style.XAlign)])
	c.Translate(at)
	c.Rotate(style.Rotation)
	c.FillString(font.Face{Font: style.Font}, vg.Point{Y: vg.Length(style.YAlign)*(e.Ascent+e.Descent) + e.Descent}, s)
}

// clip bounds a label that is shown under the pointer, where there is more room than in the figure.
func clip(s string) string {
	const most = 160
	if len(s) <= most {
		return s
	}
	return strings.ToValidUTF8(s[:most], "") + "…"
}

// wrap breaks a title into at most three lines.
func wrap(title string, room vg.Length) (lines []string) {
	const most = 3
	for _, word := range strings.Fields(title) {
		if last := len(lines) - 1; last >= 0 && (last == most-1 || textWidth(lines[last]+" "+word) <= room) {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	for i, line := range lines {
		lines[i] = shorten(line, room)
	}
	return lines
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
