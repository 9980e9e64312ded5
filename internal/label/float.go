package label

import (
	"math"
	"strconv"
)

// FormatFloat gives the shortest text that reads back as v, which is a float of so many bits. NaN gives none.
func FormatFloat(v float64, bits int) string {
	switch size := math.Abs(v); {
	case math.IsNaN(v):
		return ""
	case math.IsInf(v, 1):
		return "Inf"
	case size >= 1e-4 && size < 1e15:
		return strconv.FormatFloat(v, 'f', -1, bits)
	}
	return strconv.FormatFloat(v, 'g', -1, bits)
}

// FromFloat is FormatFloat for a label, in which zero has no sign and an id of 16 digits has no exponent.
func FromFloat(v float64, bits int) string {
	if v == math.Trunc(v) && math.Abs(v) < 1e16 && bits == 64 || v == 0 {
		return strconv.FormatInt(int64(v), 10)
	}
	return FormatFloat(v, bits)
}
