package batch

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestTheInternerTellsLabelsApart(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	n := NewInterner(NewLabels(), strings.Clone)
	want := map[string]int32{}
	for range 100_000 {
		buffer := bytes.Repeat([]byte{0}, 40)
		buffer[random.IntN(30)] = byte(random.IntN(128))
		length := random.IntN(30)
		text := buffer[: length : length+random.IntN(10)]
		if _, seen := want[string(text)]; !seen {
			want[string(text)] = int32(len(want))
		}
		if got := n.Code(text); got != want[string(text)] {
			t.Fatalf("%q has the code %d, want %d", text, got, want[string(text)])
		}
	}
}
