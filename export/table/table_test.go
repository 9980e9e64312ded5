package table_test

import (
	"bytes"
	"math"
	"strings"
	"testing"

	"github.com/tpipe-dev/tpipe/export/table"
	"github.com/tpipe-dev/tpipe/internal/frame"
	"github.com/tpipe-dev/tpipe/internal/testkit"
)

func written(t *testing.T, format table.Format) string {
	var out bytes.Buffer
	testkit.Check(t, table.Write(&out, frame.Table{Rows: 3, Columns: []frame.Column{
		{Name: "value", Text: func(row int) string { return []string{"=1+1", "007", `a,"b"`}[row] }},
		{Name: "value", Number: func(row int) float64 { return []float64{1.0 / 3, math.NaN(), -2}[row] }},
		{Name: "count", Count: func(row int) int { return row }},
		{Name: "flag", Flag: func(row int) (value, known bool) { return row == 0, row < 2 }},
	}}, format))
	return out.String()
}

func TestCSVKeepsTextAsText(t *testing.T) {
	const want = "value_,value,count,flag\n'=1+1,0.3333333333333333,0,true\n007,,1,false\n\"a,\"\"b\"\"\",-2,2,\n"
	if got := written(t, table.CSV); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestPyArrowReadsTheParquet(t *testing.T) {
	dir := testkit.Files{"t.parquet": written(t, table.Parquet)}.In(t, t.TempDir())
	got := testkit.Python(t, dir, "-c", `import pyarrow.parquet as q; print(q.read_table("t.parquet").to_pydict())`)
	const want = `{'value_': ['=1+1', '007', 'a,"b"'], 'value': [0.3333333333333333, None, -2.0], 'count': [0, 1, 2], ` +
		`'flag': [True, False, None]}`
	if strings.TrimSpace(got) != want {
		t.Errorf("got %s", got)
	}
}
