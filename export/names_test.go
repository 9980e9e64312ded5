package export

import (
	"slices"
	"strings"
	"testing"
)

func TestFileStemsAreSafeAndDistinct(t *testing.T) {
	long := strings.Repeat("é", 50)
	got := fileStems([]string{"dose", "Dose", "../a/b", "NUL.txt", "..", "com1", "line\nbreak", long + "x"})
	want := []string{"dose", "axis1_Dose", "_a_b", "axis3_NUL.txt", "axis4_", "axis5_com1", "line_break", long}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
