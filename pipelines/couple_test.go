package pipelines_test

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/export"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/pipelines"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

const coupled = `
ingest: {path: main.csv}
reshape: {axes: [subject, receptor, antigen], value: v}
couple:
  sugars:
    ingest: {path: sugars.csv}
    reshape: {axes: [subject, sugar], value: v}
decompose: {rank: 3}
`

// assays writes a planted model of 40 subjects as a tensor that lacks subject 39 and a matrix that lacks subject 0.
func assays(t *testing.T, seed int) (dir string, truth *decompose.Model) {
	random := testkit.Random(seed)
	truth = testkit.Plant(random, tensor.Shape{40, 9, 11, 14}, 3, 0.2)
	table := func(header, lacking string, unit float64, modes ...int) string {
		part := &decompose.Model{Weights: []float64{3 * unit, 2 * unit, 2.5 * unit}}
		for _, mode := range modes {
			part.Factors = append(part.Factors, truth.Factors[mode])
		}
		rows := testkit.Rows(testkit.Observe(t, random, part, 0.1*testkit.Size(t, part), 0.05))
		return header + strings.Join(slices.DeleteFunc(rows, func(row string) bool { return strings.HasPrefix(row, lacking) }), "")
	}
	return files{
		"main.csv":   table("subject,receptor,antigen,v\n", "39,", 1, 0, 1, 2),
		"sugars.csv": table("subject,sugar,v\n", "0,", 1e4, 0, 3),
	}.In(t, t.TempDir()), truth
}

// modelOf returns a result's model, with its rows in the order of their numbers.
func modelOf(t *testing.T, dir string) *decompose.Model {
	t.Helper()
	saved, err := export.ReadModel(dir)
	check(t, err)
	m := saved.Model.Model
	for mode, axis := range saved.Model.Axes {
		m = m.TakeRows(mode, axis.Find(tensor.Numbered(len(axis.Labels))[0].Labels))
	}
	return m
}

func TestCoupledFactorsComeBack(t *testing.T) {
	for seed := range 4 {
		dir, truth := assays(t, seed)
		o := run(t, dir, coupled, "export.report=false")
		found := modelOf(t, o.Dir)
		pairing := decompose.Pair(truth, &decompose.Model{Weights: found.Weights, Factors: found.Factors})
		if slices.Min(pairing.Matches) < 0.99 || o.Verdict.Level != problem.Sound {
			t.Errorf("seed %d: the matches are %.4f, and the warnings %v", seed, pairing.Matches, codes(o.Warnings))
		}
		for r, partner := range pairing.Partner {
			sign := math.Copysign(1, mat.Dot(truth.Factors[0].ColView(r), found.Factors[0].ColView(partner)))
			for _, subject := range []int{0, 39} {
				score := sign * found.Factors[0].At(subject, partner)
				near(t, fmt.Sprint("the score of subject ", subject), score, truth.Factors[0].At(subject, r), 0.03)
			}
		}
	}
}

func TestAWeightTradesOneBlocksFitForAnothers(t *testing.T) {
	dir, _ := assays(t, 1)
	even := run(t, dir, coupled, "decompose.rank=2").Fit.Blocks
	heavy := run(t, dir, coupled, "decompose.rank=2", "couple.sugars.weight=10").Fit.Blocks
	if heavy[1].R2X <= even[1].R2X || heavy[0].R2X >= even[0].R2X {
		t.Errorf("the blocks went from %+v to %+v", even, heavy)
	}
}

func TestBlocksMustShareSomething(t *testing.T) {
	dir, _ := assays(t, 1)
	files{
		"others.csv": "subject,sugar,v\nx,a,1\nx,b,2\ny,a,3\ny,b,5\n", "apart.csv": "donor,sugar,v\n1,a,1\n1,b,2\n2,a,3\n2,b,5\n",
	}.In(t, dir)
	_, err := survey(t, dir, coupled, "couple.sugars.ingest.path=others.csv")
	refused(t, err, problem.Data, "sugars|subject|label")
	_, err = survey(t, dir, coupled, "couple.sugars.ingest.path=apart.csv", "couple.sugars.reshape.axes=[donor, sugar]")
	refused(t, err, problem.Pipeline, "couple.sugars|axis")
	_, err = survey(t, dir, coupled, "couple.sugars.reshape.value=w")
	refused(t, err, problem.Pipeline, "sugars.csv:1|no column")
	_, err = survey(t, dir, coupled, "decompose={method: power}")
	refused(t, err, problem.Pipeline, "power")
}

func TestACoupledStudyChoosesItsRankInAnyNumberOfShards(t *testing.T) {
	dir, _ := assays(t, 2)
	settings := []string{"decompose={rank: auto, ranks: 1-5, validate: {split_half: subject, bootstrap: {axis: subject, samples: 20}}}"}
	whole := run(t, dir, coupled, settings...)
	p, err := parse(dir, coupled, append(settings, "export.dir=shared")...)
	check(t, err)
	for index := range 3 {
		_, err := p.RunShard(t.Context(), pipelines.RunOptions{}, pipelines.Shard{Index: index + 1, Count: 3})
		check(t, err)
	}
	study, _, err := p.Prepare(t.Context(), pipelines.RunOptions{})
	check(t, err)
	study, err = study.Open() // as a worker does
	check(t, err)
	shared, err := study.Export(t.Context(), 1)
	check(t, err)
	if differ := testkit.Results(t, whole.Dir).Differences(testkit.Results(t, shared.Dir)); whole.Fit.Rank != 3 || differ != "" {
		t.Errorf("the rank is %d, and these differ: %s", whole.Fit.Rank, differ)
	}
}

func TestACoupledModelIsFollowedAndProjectedOn(t *testing.T) {
	dir, _ := assays(t, 3)
	first := run(t, dir, coupled, "export.dir=first")
	if next := run(t, dir, coupled, "decompose.follow=first", "require.match=0.999"); len(next.Unmet()) > 0 {
		t.Errorf("following itself fails: %v", next.Unmet())
	}
	scored := run(t, dir, coupled, "decompose={method: project, model: first, axis: subject}", "export.dir=scored")
	near(t, "R2X of the same subjects", float64(scored.Fit.R2X), float64(first.Fit.R2X), 1e-4)
	_, err := survey(t, dir, coupled, "decompose={method: project, model: first, axis: subject}", "couple=")
	refused(t, err, problem.Pipeline, "sugars")
}

func TestEachBlockLoadsInTensorLy(t *testing.T) {
	dir, _ := assays(t, 4)
	o := run(t, dir, coupled, "export.arrays=[tensor]")
	out := testkit.Python(t, o.Dir, "-c", `
import numpy as np, tensorly as tl
for folder in ".", "blocks/sugars":
    m, x = np.load(folder + "/model.npz"), np.load(folder + "/tensor.npy")
    fitted = tl.cp_to_tensor((m["weights"], [m[f"factor_{i}"] for i in range(x.ndim)]))
    print(1 - np.nansum((x - fitted) ** 2) / np.nansum(x**2))`)
	var main, sugars float64
	_, err := fmt.Sscan(out, &main, &sugars)
	check(t, err)
	near(t, "the tensor's R2X", main, float64(o.Fit.Blocks[0].R2X), 1e-10)
	near(t, "the matrix's R2X", sugars, float64(o.Fit.Blocks[1].R2X), 1e-10)
}

func TestABlocksNameStaysInItsFolder(t *testing.T) {
	dir, _ := assays(t, 4)
	o := run(t, dir, strings.Replace(coupled, "sugars:", `"../../<b>x":`, 1))
	found, err := filepath.Glob(filepath.Join(o.Dir, "blocks", "*", "model.npz"))
	if check(t, err); len(found) != 1 || modelOf(t, o.Dir).Rank() != 3 || strings.Contains(testkit.Read(t, o.Dir)["report.html"], "<b>x") {
		t.Errorf("the block's archive is at %v, or its name became markup", found)
	}
}

func TestThePublishedCoupledStudy(t *testing.T) {
	const study = "../studies/alter/coupled.yaml"
	o, heavy := runShared(t, study), runShared(t, study, "couple.glycans.weight=3")
	if o.Fit.R2X < 0.625 || o.Verdict.Level != problem.Sound || heavy.Fit.Blocks[1].R2X <= o.Fit.Blocks[1].R2X {
		t.Errorf("R2X is %g with %v; the glycans have %g, and %g when they weigh more",
			o.Fit.R2X, codes(o.Warnings), o.Fit.Blocks[1].R2X, heavy.Fit.Blocks[1].R2X)
	}
}

func TestCheckDescribesEveryBlock(t *testing.T) {
	dir, _ := assays(t, 1)
	s, err := survey(t, dir, coupled)
	check(t, err)
	got := fmt.Sprint(s.Axes.Names(), s.Blocks[0].Shape, s.Blocks[1].Shape)
	if got != "[subject receptor antigen sugar] [39 9 11] [39 14]" {
		t.Errorf("the axes and the blocks are %s", got)
	}
}

func TestFormatTwoStillOpens(t *testing.T) {
	kept := testkit.Repository("testdata", "format2")
	stored, err := export.ReadDiagnostics(kept)
	check(t, err)
	followed := runExample(t, "coupled/pipeline.yaml", "decompose={follow: "+kept+"}")
	near(t, "the match", float64(*followed.Comparison.Match), 1, 1e-6)
	scored := runExample(t, "coupled/pipeline.yaml", "decompose={method: project, axis: subject, model: "+kept+"}")
	for i, block := range stored.Fit.Blocks {
		near(t, "the R2X of "+block.Name, float64(scored.Fit.Blocks[i].R2X), float64(block.R2X), 1e-3)
	}
	if predicted := testkit.Read(t, scored.Dir)["predicted/subject.csv"]; stored.Format != 2 || len(stored.Fit.Blocks) != 2 ||
		!strings.Contains(predicted, "p2,controller") {
		t.Errorf("the folder has format %d and the blocks %v, and predicts\n%s", stored.Format, stored.Fit.Blocks, predicted)
	}
}
