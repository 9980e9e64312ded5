package frame_test

import (
	"math"
	"strings"
	"testing"

	"github.com/tpipe-dev/tpipe/export/table"
	"github.com/tpipe-dev/tpipe/internal/frame"
	"github.com/tpipe-dev/tpipe/internal/testkit"
)

func TestEachKindOfColumnIsComputedWhenItIsWritten(t *testing.T) {
	numbers, out := []float64{0, math.NaN()}, new(strings.Builder)
	described := frame.Table{Rows: 2, Columns: []frame.Column{
		{Name: "text", Text: func(row int) string { return "ab"[row:] }},
		{Name: "number", Number: func(row int) float64 { return numbers[row] }},
		{Name: "count", Count: func(row int) int { return 10 * row }},
		{Name: "flag", Flag: func(row int) (bool, bool) { return true, row == 0 }},
	}}
	numbers[0] = 1.5
	testkit.Check(t, table.Write(out, described, table.CSV))
	if out.String() != "text,number,count,flag\nab,1.5,0,true\nb,,10,\n" {
		t.Errorf("got %q", out)
	}
}
