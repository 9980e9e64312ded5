package limit

import (
	"math"
	"strings"
	"testing"
)

func TestAnArrayPastTheMemoryIsRefused(t *testing.T) {
	cells := int(Memory() / 9) // fits at 6 bytes a cell, but not at 12
	if Array(nil, []int{cells, 1, 1}, true) != nil || Cells(nil, []int{cells, 1, 1}) == nil {
		t.Errorf("%d cells must fit into %d bytes as float32 only", cells, Memory())
	}
	overflowing := []int{math.MaxInt32, math.MaxInt32, 4, 1 << 30}
	if err := Cells([]string{"well", "time"}, overflowing); err == nil || !strings.Contains(err.Error(), "2147483647 time × 4 × ") {
		t.Errorf("lengths whose product overflows give %v", err)
	}
}
