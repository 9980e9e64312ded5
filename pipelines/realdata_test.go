package pipelines_test

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/export"
	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/pipelines"
)

func runShared(t *testing.T, name string, overrides ...string) *pipelines.Outcome {
	t.Helper()
	p, err := pipelines.Load(testkit.Shared(t, name), append(overrides, "export.dir="+t.TempDir())...)
	check(t, err)
	o, err := p.Run(t.Context(), pipelines.RunOptions{})
	check(t, err)
	return o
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
			got := runShared(t, name)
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

func TestSerologyIsDegenerateAtRankThree(t *testing.T) {
	o := runShared(t, "zohar/array.yaml", "decompose.rank=3")
	if !o.Fit.Degenerate || !slices.Contains(codes(o.Warnings), "degenerate") {
		t.Errorf("degenerate is %v, and the warnings are %v", o.Fit.Degenerate, o.Warnings)
	}
}

func TestBlocksOfGapsAreImputedWithinRange(t *testing.T) {
	o := runShared(t, "il2/array.yaml", "decompose.rank=3", "export.arrays=[imputed, tensor]")
	near(t, "R2X", float64(o.Fit.R2X), 0.944, 0.0006)
	x, imputed := arrayIn(t, o.Dir, "tensor.npy"), arrayIn(t, o.Dir, "imputed.npy").Filled()
	low, high := slices.Min(x.Filled()), slices.Max(x.Filled())
	if slack := 0.05 * (high - low); slices.Min(imputed) < low-slack || slices.Max(imputed) > high+slack {
		t.Errorf("imputed values run from %v to %v, and the data from %v to %v", slices.Min(imputed), slices.Max(imputed), low, high)
	}
	if r2x := runShared(t, "il2/array.yaml", "decompose.rank=3", "decompose.nonnegative=true").Fit.R2X; math.Round(
		1000*float64(r2x),
	) < 937 {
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
		table, err := source.ReadTable(t.Context(), []string{axis.Name}, 100)
		check(t, err)
		factor := mat.NewDense(len(axis.Labels), 12, nil)
		for row, i := range axis.Find(table.Column(0)) {
			values, _ := source.Sort(table.Rows[row][1:])
			factor.SetRow(i, values)
		}
		published.Factors = append(published.Factors, factor)
	}
	match := decompose.Pair(found.Model.Model, published).Match
	t.Logf("R2X %.5f, match %.4f, reached by %d", o.Fit.R2X, match, o.Fit.Starts.ReachedBest)
	if o.Fit.R2X < 0.8067 || match < 0.95 {
		t.Fail()
	}
}
