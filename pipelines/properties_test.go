package pipelines_test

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
	"github.com/tpipe-dev/tpipe/pipelines"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

func convert(t *testing.T, dir, in, out string) {
	t.Helper()
	_, err := pipelines.Conversion{In: filepath.Join(dir, in), Out: filepath.Join(dir, out)}.Run(t.Context())
	check(t, err)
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
			parts[fmt.Sprintf("d/%d.csv.gz", len(parts))] = gzipped(out.String())
		}
		if !identical(tensorOf(t, parts.In(t, t.TempDir()), long, way, "ingest.path=d"), want) {
			t.Errorf("seed %d, %s: the tensor changed", seed, way)
		}
	}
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
		for chain := []string{"0.npy", "1.csv", "2.npz", "3.parquet", "4.npy"}; len(chain) > 1; chain = chain[1:] {
			convert(t, dir, chain[0], chain[1])
		}
		if testkit.Read(t, dir)["4.npy"] != original.String() {
			t.Errorf("seed %d, shape %v: the array changed", seed, shape)
		}
	}
}

func TestConvertKeepsLabelsAndFiles(t *testing.T) {
	const contents = "dose,who,ms\n0.5,'=x,1\n0.5,007,\n10,'=x,-2.5\n10,007,3\n"
	dir := files{"in.csv": contents}.In(t, t.TempDir())
	convert(t, dir, "in.csv", "x.npz")
	convert(t, dir, "x.npz", "out.csv")
	got := strings.Fields(testkit.Read(t, dir)["out.csv"])
	if want := strings.Fields(contents); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("it came back as %q", got)
	}
	_, err := pipelines.Conversion{In: filepath.Join(dir, "x.npz"), Out: filepath.Join(dir, "in.csv")}.Run(t.Context())
	refused(t, err, problem.Pipeline, "exists|--force")
}

func TestEveryFormatAndThreadCountGivesOneModel(t *testing.T) {
	t.Parallel()
	dir := files{"x.npy": testkit.NPY(t, testkit.Noisy(t, 2, 3, 0.1, 40, 30, 20, 6))}.In(t, t.TempDir())
	convert(t, dir, "x.npy", "x.csv")
	convert(t, dir, "x.npy", "x.parquet")
	const pipeline = "{ingest: {path: x.npy}, reshape: {axes: [mode_0, mode_1, mode_2, mode_3]}, decompose: {rank: 3, starts: 2, validate: {folds: 2}}}"
	want := testkit.Results(t, run(t, dir, pipeline).Dir)
	for _, format := range []string{"csv", "parquet"} {
		got := testkit.Results(t, run(t, dir, pipeline, "ingest.path=x."+format, "reshape.value=value").Dir)
		if got["model.npz"] != want["model.npz"] || got["diagnostics.json"] != want["diagnostics.json"] {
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
