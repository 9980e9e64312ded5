package label

import (
	"math"
	"slices"
	"testing"
)

func TestNaturalOrder(t *testing.T) {
	want := []string{"", "007", "7", "A", "a", "s2", "S3", "s10", "s10b"}
	got := slices.Clone(want)
	slices.Reverse(got)
	if slices.SortFunc(got, Compare); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAGuardComesOffAgain(t *testing.T) {
	for text, want := range map[string]string{"=1+1": "'=1+1", "'=x": "''=x", "-1.5": "-1.5", "'tis": "'tis", "@a": "'@a"} {
		if got := Guard(text); got != want || Unguard(got) != text {
			t.Errorf("%q is guarded as %q", text, got)
		}
	}
}

func TestFloatsAsText(t *testing.T) {
	for _, c := range [][2]string{
		{FormatFloat(0.1, 64), "0.1"}, {FormatFloat(float64(float32(0.1)), 32), "0.1"}, {FormatFloat(1e-5, 64), "1e-05"},
		{FormatFloat(math.NaN(), 64), ""}, {FormatFloat(math.Copysign(0, -1), 64), "-0"},
		{FromFloat(math.Copysign(0, -1), 64), "0"}, {FromFloat(1<<52, 64), "4503599627370496"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
