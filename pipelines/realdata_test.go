package pipelines_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/export"
	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/pipelines"
)

// plainIf returns the settings of one plain fit, for a pipeline that has a fit.
func plainIf(fits bool) []string {
	if !fits {
		return nil
	}
	return []string{"decompose.starts=1", "decompose.ridge=0"}
}

func TestRealDataMatchesPandasAndTheOracle(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile(testkit.Shared(t, "expected.json"))
	check(t, err)
	var expected map[string]struct {
		diagnose.TensorSummary
		R2X float64
	}
	check(t, json.Unmarshal(text, &expected))
	for name, want := range expected {
		t.Run(name, func(t *testing.T) {
			got := runShared(t, name, plainIf(want.R2X != 0)...)
			if !slices.Equal(got.Tensor.Shape, want.Shape) || got.Tensor.Missing != want.Missing {
				t.Errorf("the tensor is %v, want %v", got.Tensor, want.TensorSummary)
			}
			near(t, "the relative sum of squares", float64(got.Tensor.SumSquares/want.SumSquares), 1, 1e-9)
			if want.R2X != 0 {
				near(t, "R2X", float64(got.Fit.R2X), want.R2X, 1e-5)
			}
		})
	}
}

func TestTheDefaultMendsDegenerateFitsOfRealData(t *testing.T) {
	t.Parallel()
	for name, ranks := range map[string][]int{"zohar/array.yaml": {3}, "il2/array.yaml": {3, 4, 5, 6, 7, 8}} {
		for _, rank := range ranks {
			settings := []string{fmt.Sprint("decompose.rank=", rank), "export.report=false"}
			plain, o := runShared(t, name, append(settings, plainIf(true)...)...), runShared(t, name, settings...)
			if !plain.Fit.Degenerate || !slices.Contains(codes(plain.Warnings), "degenerate") || plain.Verdict.Level != problem.Unsound {
				t.Errorf("%s at rank %d: the plain fit gives %v", name, rank, plain.Warnings)
			}
			if o.Fit.Degenerate || o.Verdict.Level == problem.Unsound || o.Fit.R2X < plain.Fit.R2X-0.002 || *o.Fit.Unpenalized < o.Fit.R2X {
				t.Errorf("%s at rank %d: R2X %v against %v, with %v", name, rank, o.Fit.R2X, plain.Fit.R2X, o.Warnings)
			}
		}
	}
}

func TestTheSearchBeatsTheSVDStart(t *testing.T) {
	o := runShared(t, "coh/receptors.yaml")
	near(t, "R2X", float64(o.Fit.R2X), 0.6344, 1e-4)
	if *o.Fit.Ridge != 0 || o.Verdict.Level != problem.Sound {
		t.Errorf("the ridge is %v, and the verdict %v", *o.Fit.Ridge, o.Verdict)
	}
}

func TestBlocksOfGapsAreImputedWithinRange(t *testing.T) {
	o := runShared(t, "il2/array.yaml", "decompose.rank=3", "export.arrays=[imputed, tensor]")
	near(t, "R2X", float64(o.Fit.R2X), 0.944, 0.0006)
	x, imputed := arrayIn(t, o.Dir, "tensor.npy"), arrayIn(t, o.Dir, "imputed.npy").Storage().Wide
	low, high := slices.Min(x.Storage().Wide), slices.Max(x.Storage().Wide)
	if slack := 0.05 * (high - low); slices.Min(imputed) < low-slack || slices.Max(imputed) > high+slack {
		t.Errorf("imputed values run from %v to %v, and the data from %v to %v", slices.Min(imputed), slices.Max(imputed), low, high)
	}
	r2x := runShared(t, "il2/array.yaml", "decompose.rank=3", "decompose.nonnegative=true").Fit.R2X
	if math.Round(1000*float64(r2x)) < 937 {
		t.Errorf("non-negative R2X is %v", r2x)
	}
}

func TestThePublishedModelIsFound(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("it takes 200 starts")
	}
	o := runShared(t, "coh/signaling.yaml", "decompose.rank=12", "decompose.starts=200")
	found, err := export.ReadModel(o.Dir)
	check(t, err)
	published := &decompose.Model{Weights: found.Model.Weights}
	for _, axis := range found.Model.Axes {
		source, err := ingest.Open(ingest.Options{Path: []string{testkit.Shared(t, "coh/published_rank12_"+axis.Name+".csv")}})
		check(t, err)
		table, err := source.ReadTable(t.Context(), []string{axis.Name}, func(int) int { return 100 })
		check(t, err)
		factor := mat.NewDense(len(axis.Labels), 12, nil)
		for row, i := range axis.Find(table.Column(0)) {
			for component, text := range table.Rows[row][1:] {
				factor.Set(i, component, source.CellReader()(text).Value)
			}
		}
		published.Factors = append(published.Factors, factor)
	}
	match := decompose.Pair(found.Model.Model, published).Match
	t.Logf("R2X %.5f, match %.4f, reached by %d", o.Fit.R2X, match, o.Fit.Starts.ReachedBest)
	if o.Fit.R2X < 0.8067 || match < 0.95 {
		t.Fail()
	}
}

func TestStudiesGiveTheirTensors(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		"alter/tensor.yaml": "[181 22 39] 62264 96233.64266", "eem/spectra.yaml": "[13 165 64] 25077 2592955650",
	} {
		p, err := pipelines.Load(testkit.Shared(t, "../studies/"+name))
		check(t, err)
		s, err := p.Check(t.Context(), pipelines.RunOptions{})
		check(t, err)
		if got := fmt.Sprintf("%v %d %.10g", s.Tensor.Shape, s.Tensor.Missing, s.Tensor.SumSquares); got != want || len(s.Warnings) > 0 {
			t.Errorf("%s gives %s, with the warnings %v", name, got, s.Warnings)
		}
	}
}
