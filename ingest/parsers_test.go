package ingest

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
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
		for _, text := range []string{"-" + digits[:point] + "." + digits[point:], fmt.Sprint(tie), fmt.Sprint(tie/2, ".5"), fmt.Sprint(tie/2, ".501"), fmt.Sprintf("%.18f", random.Float64()/1e5)} {
			if !agreesWithStrconv(t, text) {
				t.Fatalf("%q is left to strconv", text)
			}
		}
	}
}

func FuzzNumber(f *testing.F) {
	for _, text := range []string{"-0", "0.000", "12345678.12345678", "1.", "1234567:9", "9_5", "1.234,5", "1e5", "9999999999999999999"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		agreesWithStrconv(t, text)
		for _, mark := range []byte{'.', ',', 0} {
			n := new(Source).newNumbers(mark)
			quick, cause := n.parse([]byte(text))
			if careful, same := n.parseAsWritten(text); cause != same ||
				math.Float64bits(quick) != math.Float64bits(careful) && !math.IsNaN(careful) {
				t.Fatalf("%q is read as %v and as %v", text, quick, careful)
			}
		}
	})
}

func TestTheInternerTellsLabelsApart(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	n := newInterner(newLabelColumn(), strings.Clone)
	want := map[string]int32{}
	for range 100_000 {
		buffer := bytes.Repeat([]byte{0}, 40)
		buffer[random.IntN(30)] = byte(random.IntN(128))
		length := random.IntN(30)
		text := buffer[: length : length+random.IntN(10)]
		if _, seen := want[string(text)]; !seen {
			want[string(text)] = int32(len(want))
		}
		if got := n.code(text); got != want[string(text)] {
			t.Fatalf("%q has the code %d, want %d", text, got, want[string(text)])
		}
	}
}

// FuzzRecords checks the byte-level path against encoding/csv, on whatever that accepts.
func FuzzRecords(f *testing.F) {
	f.Add("a,b\n\"c,d\",\"e\"\"\"\r\n,\"f\ng\"\n")
	f.Add("1,22,333,4444,55555,666666,7777777,88888888,,\n\"\",x")
	f.Fuzz(func(t *testing.T, text string) {
		text += "\n"
		reference := csv.NewReader(strings.NewReader(text))
		reference.FieldsPerRecord = -1
		want, refused := reference.ReadAll()
		var got [][]string
		r := records{splitter: splitter{separator: ','}}
		for r.reset([]byte(text)); len(r.text) > 0; {
			fields, err := r.next()
			if err != nil && refused == nil {
				t.Fatal(err)
			}
			got = append(got, texts(fields))
		}
		isBlank := func(row []string) bool { return filled(row) == 0 }
		same := func(a, b []string) bool {
			return slices.EqualFunc(a, b, func(p, q string) bool { return strings.TrimSpace(p) == strings.TrimSpace(q) })
		}
		if refused == nil && !slices.EqualFunc(slices.DeleteFunc(got, isBlank), slices.DeleteFunc(want, isBlank), same) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
