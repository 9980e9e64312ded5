package pipelines_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/tpipe-dev/tpipe/ingest/problem"
)

const diluted = `ingest: {path: d.csv}
reshape:
  axes: [sample, em, ex]
  value: v
  annotate: {sample: [dilution]}
  preprocess:
    - multiply: {by: dilution}
    - mask: {where: em == ex}
decompose: {rank: 1}
export: {arrays: [imputed]}
`

// dilutedSpectra are of rank one, apart from their dilutions and the scatter where em is ex.
func dilutedSpectra(samples ...int) string {
	text := "sample,dilution,em,ex,v\n"
	for _, sample := range samples {
		for cell := range 12 {
			em, ex, v := 1+cell/3, 1+cell%3, 1e6
			if em != ex {
				v = float64(sample*em*ex) / float64(1+sample%2)
			}
			text += fmt.Sprintf("%d,%d,%d,%d,%v\n", sample, 1+sample%2, em, ex, v)
		}
	}
	return text
}

func TestExpressionsHoldForNewData(t *testing.T) {
	dir := files{"d.csv": dilutedSpectra(1, 2, 3, 4), "new.csv": dilutedSpectra(7, 8)}.In(t, t.TempDir())
	run(t, dir, diluted)
	run(t, dir, diluted, "ingest.path=new.csv", "decompose={method: project, model: results, axis: sample}", "export.dir=new")
	// The first cell of each is masked, and the first sample was diluted by two.
	for name, want := range map[string]float64{"results/imputed.npy": 0.5, "new/imputed.npy": 3.5} {
		if got := arrayIn(t, dir, name).Cell(0); math.Abs(got-want) > 1e-3 {
			t.Errorf("%s starts with %v, want %v", name, got, want)
		}
	}
}

func TestAnExpressionsErrorNamesItsLine(t *testing.T) {
	dir := text(dilutedSpectra(1, 2)).In(t, t.TempDir())
	for _, wrong := range []string{"em = ex", "emission == ex", "em - ex"} {
		_, err := survey(t, dir, strings.Replace(diluted, "em == ex", wrong, 1))
		if problem.KindOf(err) != problem.Pipeline || !strings.Contains(fmt.Sprint(err), "pipeline.yaml:8") {
			t.Errorf("%s gives %v", wrong, err)
		}
	}
}
