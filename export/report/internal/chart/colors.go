package chart

import (
	"image/color"
	"math"
	"sync"

	"gonum.org/v1/plot/palette/brewer"

	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
)

// The colors that mean the same in every figure.
var (
	ink    = color.RGBA{0x33, 0x33, 0x33, 0xff}
	muted  = color.RGBA{0x66, 0x66, 0x66, 0xff}
	faint  = color.RGBA{0x99, 0x99, 0x99, 0xff}
	absent = color.RGBA{0xbb, 0xbb, 0xbb, 0xff}
	grid   = color.RGBA{0xe6, 0xe6, 0xe6, 0xff}
)

// seriesColors tell series apart. The first figure.Palette, which are Okabe and Ito's, do so under any color vision.
var seriesColors = [figure.Colors]color.RGBA{
	{0x00, 0x72, 0xb2, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff}, {0xcc, 0x79, 0xa7, 0xff}, {0xe6, 0x9f, 0x00, 0xff},
	{0x56, 0xb4, 0xe9, 0xff}, {0x33, 0x22, 0x88, 0xff}, {0xf0, 0xe4, 0x42, 0xff}, {0x88, 0x22, 0x55, 0xff}, {0x22, 0x22, 0x22, 0xff},
}

func rgba(c figure.Color) color.RGBA {
	switch c {
	case figure.Ink, figure.Signed:
		return ink
	case figure.Faint:
		return faint
	case figure.Alarm:
		return seriesColors[1]
	}
	if c >= figure.Ramp {
		scheme, _ := brewer.GetPalette(brewer.TypeSequential, "YlGn", figure.Steps) // it exists
		return color.RGBAModel.Convert(scheme.Colors()[c-figure.Ramp]).(color.RGBA)
	}
	return seriesColors[c%figure.Colors]
}

func translucent(c color.RGBA, alpha uint8) color.NRGBA { return color.NRGBA{c.R, c.G, c.B, alpha} }

// Shades returns the colors of a heat map, from the lowest value to the highest, and then that of a missing one.
// They interpolate ColorBrewer's blue-to-red scheme, which is safe under any color vision.
var Shades = sync.OnceValue(func() (all color.Palette) {
	const between = 8
	scheme, _ := brewer.GetPalette(brewer.TypeDiverging, "RdBu", 9) // it exists
	stops := scheme.Colors()
	for i := len(stops) - 1; i > 0; i-- {
		from, to := color.RGBAModel.Convert(stops[i]).(color.RGBA), color.RGBAModel.Convert(stops[i-1]).(color.RGBA)
		for step := range between {
			mix := func(a, b uint8) uint8 { return uint8((int(a)*(between-step) + int(b)*step) / between) }
			all = append(all, color.RGBA{mix(from.R, to.R), mix(from.G, to.G), mix(from.B, to.B), 0xff})
		}
	}
	return append(all, color.RGBAModel.Convert(stops[0]), absent)
})

// shade returns the position in Shades of a value between −1 and 1.
func shade(v float64) uint8 {
	missing := len(Shades()) - 1
	if math.IsNaN(v) {
		return uint8(missing)
	}
	return uint8(math.Round((min(max(v, -1), 1) + 1) / 2 * float64(missing-1)))
}
