package number

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func agreesWithStrconv(t *testing.T, text string) (parsed bool) {
	got, parsed := parseDecimal([]byte(text), '.')
	if want, err := strconv.ParseFloat(text, 64); parsed && (err != nil || math.Float64bits(got) != math.Float64bits(want)) {
		t.Fatalf("%q gives %v, and strconv %v, %v", text, got, want, err)
	}
	return parsed
}

func TestDecimalsRoundAsStrconvDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300_000 {
		digits := strconv.FormatUint(random.Uint64N(1e19)>>random.IntN(64), 10)
		point := 1 + random.IntN(len(digits))
		// An odd number of 54 bits lies halfway between two floats, and so do its halves.
		tie := 1<<53 | random.Uint64N(1<<53) | 1
		for _, text := range []string{
			"-" + digits[:point] + "." + digits[point:], fmt.Sprint(tie), fmt.Sprint(tie/2, ".5"), fmt.Sprint(tie/2, ".501"),
			fmt.Sprintf("%.18f", random.Float64()/1e5),
		} {
			if !agreesWithStrconv(t, text) {
				t.Fatalf("%q is left to strconv", text)
			}
		}
	}
}

// FuzzNumber holds each quick way to read a field against the careful one.
func FuzzNumber(f *testing.F) {
	for _, text := range []string{
		"-0", "0.000", "12345678.12345678", "1.", "1234567:9", "9_5", "1.234,5", "1e5", "9999999999999999999", "1.250", "2,5 ms", "7%",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		agreesWithStrconv(t, text)
		var quick, careful Evidence
		quick.Add([]byte(text))
		if careful.addAsWritten(text); quick != careful {
			t.Fatalf("%q is weighed as %v and as %v", text, quick, careful)
		}
		for _, mark := range []byte{'.', ',', 0} {
			n := Options{}.Parser(Style{Mark: mark})
			quick, cause := n.Parse([]byte(text))
			if cause != nil {
				if got, want := fmt.Sprint(n.Read(text, cause)), fmt.Sprint(n.readAsWritten(text, cause)); got != want {
					t.Fatalf("%q is read as %s and as %s", text, got, want)
				}
			}
			if careful, same := n.parseAsWritten(text); cause != same ||
				math.Float64bits(quick) != math.Float64bits(careful) && !math.IsNaN(careful) {
				t.Fatalf("%q is read as %v and as %v", text, quick, careful)
			}
		}
	})
}
