package pipelines_test

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tpipe-dev/tpipe/internal/readtest"

	converting "github.com/tpipe-dev/tpipe/pipelines/convert"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/npy"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/pipelines"
)

const long = "ingest: {path: d.csv}\nreshape: {axes: [a, b, c], value: v}"

var table, text = readtest.Table, readtest.Text

func convert(t *testing.T, dir, in, out string) {
	t.Helper()
	_, err := converting.Job{In: filepath.Join(dir, in), Out: filepath.Join(dir, out)}.Run(t.Context())
	check(t, err)
}

func TestArraysThatCannotBeFitted(t *testing.T) {
	for want, c := range map[string]struct {
		shape []int
		set   string
	}{
		"missing": {[]int{2, 1, 1}, "ingest.missing=0"}, "zero": {[]int{2, 1, 1}, "decompose.rank=1"},
		"three or four": {[]int{2, 1}, "export.dir=x"},
	} {
		var x strings.Builder
		check(t, npy.WriteFloats(&x, c.shape, npy.From([]float64{0, 0})))
		_, err := survey(t, files{"x.npy": x.String()}.In(t, t.TempDir()), "ingest: {path: x.npy}", c.set)
		refused(t, err, problem.Data, want)
	}
}

func TestArrangementNeverChangesTheTensor(t *testing.T) {
	t.Parallel()
	for seed := range 25 {
		random := testkit.Random(seed)
		shape := []int{2 + random.IntN(30), 1 + random.IntN(30), 2 + random.IntN(30)}
		var rows []string
		for replicate := range 3 {
			rows = append(rows, testkit.Rows(testkit.Noisy(t, 3*seed+replicate, 2, 0.3, shape...))...)
		}
		way := "reshape.duplicates=" + []string{"mean", "median", "min", "max", "sum"}[seed%5]
		want := tensorOf(t, text("a,b,c,v\n"+strings.Join(rows, "")).In(t, t.TempDir()), long, way)

		random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		parts := files{}
		for part := range slices.Chunk(rows, 1+len(rows)/(1+seed%4)) {
			columns, separator := random.Perm(4), string(",;\t|"[random.IntN(4)])
			var out strings.Builder
			for _, row := range append([]string{"a,b,c,v"}, part...) {
				c := strings.Split(strings.TrimSpace(row), ",")
				fmt.Fprintln(&out, strings.Join([]string{c[columns[0]], c[columns[1]], c[columns[2]], c[columns[3]]}, separator))
			}
			parts[fmt.Sprintf("d/%d.csv.gz", len(parts))] = readtest.Gzip(out.String())
		}
		if !identical(tensorOf(t, parts.In(t, t.TempDir()), long, way, "ingest.path=d"), want) {
			t.Errorf("seed %d, %s: the tensor changed", seed, way)
		}
	}
}

func TestEveryFormatAndThreadCountGivesOneModel(t *testing.T) {
	t.Parallel()
	dir := files{"x.npy": testkit.NPY(t, testkit.Noisy(t, 2, 3, 0.1, 40, 30, 20, 6))}.In(t, t.TempDir())
	convert(t, dir, "x.npy", "x.csv")
	convert(t, dir, "x.npy", "x.parquet")
	convert(t, dir, "x.npy", "x.arrow")
	const pipeline = "{ingest: {path: x.npy}, reshape: {axes: [mode_0, mode_1, mode_2, mode_3]}, " +
		"decompose: {rank: 3, starts: 2, validate: {folds: 2}}}"
	want := testkit.Results(t, run(t, dir, pipeline).Dir)
	afterInput := func(results files) string { return strings.SplitN(results["diagnostics.json"], `"tensor": {`, 2)[1] }
	for _, format := range []string{"csv", "parquet", "arrow"} {
		got := testkit.Results(t, run(t, dir, pipeline, "ingest.path=x."+format, "reshape.value=value").Dir)
		if got["model.npz"] != want["model.npz"] || afterInput(got) != afterInput(want) {
			t.Errorf("%s gives another model", format)
		}
	}
	for _, threads := range []int{1, 3, 8} {
		o, err := try(t, pipelines.RunOptions{Threads: threads, Force: true}, dir, pipeline)
		check(t, err)
		if names := want.Differences(testkit.Results(t, o.Dir)); names != "" {
			t.Errorf("%d threads change %s", threads, names)
		}
	}
}

func TestImputedIsInTheInputsUnits(t *testing.T) {
	// Each cell is 10^(a·b·c), so the logarithms have rank one, also after centering and scaling.
	var rows strings.Builder
	for i := range 59 {
		a, b, c := i/12, i/3%4+1, i%3+1
		fmt.Fprintf(&rows, "%d,%d,%d,%v\n", a, b, c, math.Pow(10, float64(a*b*c)/20))
	}
	o := run(t, text("a,b,c,v\n"+rows.String()).In(t, t.TempDir()), long,
		"reshape.preprocess=[log10, {subtract: {a: 1}}, {scale: {within: b}}]", "decompose={rank: 1, tolerance: 1e-14}",
		"export.arrays=imputed")
	imputed := arrayIn(t, o.Dir, "imputed.npy")
	near(t, "the missing cell", imputed.At(3, 3, 2), math.Pow(10, 48.0/20), 1e-3)
	near(t, "an observed cell", imputed.At(1, 1, 1), math.Pow(10, 8.0/20), 0)
}
