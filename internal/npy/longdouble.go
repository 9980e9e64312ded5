package npy

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// longDoubles reads the long double of x86: 10 bytes, padded to 16. NumPy gives the quadruple precision of other processors
// the same name, float128, so only the values can tell the two apart.
type longDoubles struct {
	native, padded, invalid int // counts of elements: sound on x86; zero there, but a number elsewhere; neither
}

func (l *longDoubles) foreign() bool { return l.invalid > 0 || l.native == 0 && l.padded > 0 }

func (l *longDoubles) classify(fraction uint64, top, quadTop uint16) {
	ordinary := func(top uint16) bool { return top&0x7fff > 16383-1100 && top&0x7fff < 16383+1100 } // within a float64's range
	switch {
	case fraction>>63 == 1 && ordinary(top):
		l.native++
	case fraction == 0 && top&0x7fff == 0 && ordinary(quadTop):
		l.padded++
	case ordinary(quadTop) && (fraction>>63 == 0 || top&0x7fff != 0x7fff):
		l.invalid++
	}
}

func (l *longDoubles) narrow(dst []float64, raw []byte) bool {
	const bias, special = 16383 + 63, 0x7fff
	exact := true
	for i := range dst {
		fraction := binary.NativeEndian.Uint64(raw[16*i:])
		top := binary.NativeEndian.Uint16(raw[16*i+8:])
		l.classify(fraction, top, binary.NativeEndian.Uint16(raw[16*i+14:]))
		switch exponent := int(top & special); {
		case exponent != special:
			dst[i] = math.Ldexp(float64(fraction), exponent-bias)
			exact = exact && bits.TrailingZeros64(fraction) >= 11
		case fraction<<1 == 0:
			dst[i] = math.Inf(1)
		default:
			dst[i] = math.NaN()
		}
		if top > special {
			dst[i] = -dst[i]
		}
	}
	return exact
}
