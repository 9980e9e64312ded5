package convert_test

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/npy"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/pipelines/convert"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

type files = testkit.Files

var check = testkit.Check

func run(t *testing.T, dir, in, out string) {
	t.Helper()
	_, err := convert.Job{In: filepath.Join(dir, in), Out: filepath.Join(dir, out)}.Run(t.Context())
	check(t, err)
}

func TestConvertThereAndBack(t *testing.T) {
	t.Parallel()
	odd := []float64{math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 5e-324, math.MaxFloat64, 1.234, 1e15, 1234}
	for seed := range 30 {
		random := testkit.Random(seed)
		shape := make(tensor.Shape, 1+seed%6)
		for i := range shape {
			shape[i] = 1 + random.IntN(12/(1+len(shape)/3))
		}
		cells := make([]float64, shape.Cells())
		for i := range cells {
			cells[i] = random.NormFloat64() * math.Pow(10, float64(random.IntN(40)-20))
			if random.IntN(4) == 0 {
				cells[i] = odd[random.IntN(len(odd))]
			}
		}
		var original strings.Builder
		check(t, npy.WriteFloats(&original, shape, npy.From(cells)))
		dir := files{"0.npy": original.String()}.In(t, t.TempDir())
		for chain := []string{"0.npy", "1.csv", "2.npz", "3.parquet", "3.arrow", "4.npy"}; len(chain) > 1; chain = chain[1:] {
			run(t, dir, chain[0], chain[1])
		}
		if testkit.Read(t, dir)["4.npy"] != original.String() {
			t.Errorf("seed %d, shape %v: the array changed", seed, shape)
		}
	}
}

func TestConvertKeepsLabelsAndFiles(t *testing.T) {
	const contents = "dose,who,ms\n0.5,'=x,1\n0.5,007,\n10,'=x,-2.5\n10,007,3\n"
	dir := files{"in.csv": contents}.In(t, t.TempDir())
	run(t, dir, "in.csv", "x.npz")
	run(t, dir, "x.npz", "out.csv")
	got := strings.Fields(testkit.Read(t, dir)["out.csv"])
	if want := strings.Fields(contents); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("it came back as %q", got)
	}
	_, err := convert.Job{In: filepath.Join(dir, "x.npz"), Out: filepath.Join(dir, "in.csv")}.Run(t.Context())
	if problem.KindOf(err) != problem.Pipeline || !strings.Contains(err.Error(), "--force") {
		t.Errorf("replacing a file gives %v", err)
	}
}

func TestNumPyGetsItsArrayBack(t *testing.T) {
	t.Parallel()
	dir, script := t.TempDir(), testkit.Repository("testdata", "writers", "typed.py")
	for name := range strings.FieldsSeq(testkit.Python(t, dir, script, "write")) {
		for _, format := range []string{".parquet", ".arrow"} {
			run(t, dir, name+".npz", name+format)
			run(t, dir, name+format, name+format+".npz")
		}
	}
	run(t, dir, "frame.parquet", "frame.npz")
	testkit.Python(t, dir, script, "check")
	_, err := convert.Job{In: filepath.Join(dir, "inexact.parquet"), Out: filepath.Join(dir, "x.npy")}.Run(t.Context())
	if !strings.Contains(fmt.Sprint(err), "9007199254740993") {
		t.Errorf("an integer that a float64 would round gives %v", err)
	}
}
