package number

import (
	"encoding/binary"
	"math"
	"math/bits"
)

const mostDigits = 19 // that always fit in 64 bits

var powersOfFive = func() (powers [mostDigits + 1]uint64) {
	powers[0] = 1
	for i := range mostDigits {
		powers[i+1] = 5 * powers[i]
	}
	return powers
}()

// parseDecimal reads a number such as -12.345, with the result of strconv in a third of the time.
// It leaves exponents, long numbers and all else to that.
func parseDecimal(text []byte, mark byte) (v float64, ok bool) {
	var negative uint64
	if len(text) > 0 && text[0] == '-' {
		negative = 1
	}
	text = text[negative:]
	digits, whole := appendDigits(0, text)
	decimals := 0
	if whole < len(text) {
		if digits, decimals = appendDigits(digits, text[whole+1:]); text[whole] != mark || whole+1+decimals < len(text) {
			return 0, false
		}
	}
	if whole == 0 || whole+decimals > mostDigits {
		return 0, false
	}
	// A quotient of 62 or 63 bits, made odd if it is not exact, rounds as the true one does.
	shift := bits.LeadingZeros64(digits)
	divisorShift := bits.LeadingZeros64(powersOfFive[decimals])
	digits <<= shift & 63
	quotient, rest := bits.Div64(digits>>2, digits<<62, powersOfFive[decimals]<<divisorShift)
	scale := math.Float64frombits(negative<<63 | uint64(1023+divisorShift-shift-62-decimals)<<52)
	return float64(int64(quotient|min(rest, 1))) * scale, true
}

// appendDigits continues a number with the digits at the start of text, eight at a time where it can.
func appendDigits(number uint64, text []byte) (_ uint64, count int) {
	const zeros, high = 0x3030303030303030, 0x8080808080808080
	for ; count+8 <= len(text); count += 8 {
		eight := binary.LittleEndian.Uint64(text[count:]) ^ zeros
		if (eight+0x7676767676767676|eight)&high != 0 {
			break
		}
		pairs := (eight*10 + eight>>8) & 0x00ff00ff00ff00ff
		fours := (pairs*100 + pairs>>16) & 0x0000ffff0000ffff
		number = number*1e8 + uint64(uint32(fours*10000+fours>>32))
	}
	for ; count < len(text) && text[count]-'0' <= 9; count++ {
		number = number*10 + uint64(text[count]-'0')
	}
	return number, count
}
