package pipelines_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tpipe-dev/tpipe/export"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/pipelines"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

func TestFollowKeepsNumbersAndSigns(t *testing.T) {
	t.Parallel()
	const nights, pipeline = 60, long + "\ndecompose: {rank: 2, follow: previous}\n" +
		"export: {dir: 'out/{date}', report: false}\nrequire: {match: 0.95}"
	random, dir := testkit.Random(1), t.TempDir()
	m := testkit.Plant(random, tensor.Shape{12 + nights/5, 9, 7}, 2, 0.6)
	var signs [2][3]float64
	followed, cold := 0, 0
	for night := range nights {
		m.Weights = []float64{50 - float64(night)/2, 20 + float64(night)/2}
		window := make([]int, 12)
		for i := range window {
			window[i] = night/5 + i
		}
		text("a,b,c,v\n"+strings.Join(testkit.Rows(testkit.Observe(t, random, m, 0.05, 0).Take(0, window)), "")).In(t, dir)
		o, err := try(t, pipelines.RunOptions{Started: time.Date(2025, 1, 1+night, 2, 0, 0, 0, time.UTC)}, dir, pipeline)
		check(t, err)
		found, err := export.ReadModel(o.Dir)
		check(t, err)
		for r := range 2 {
			for mode, axis := range found.Model.Axes {
				var cosine, length float64
				for i, slice := range tensor.Numbered(m.Shape()...)[mode].Find(axis.Labels) {
					v := m.Factors[mode].At(slice, r)
					cosine += v * found.Model.Factors[mode].At(i, r)
					length += v * v
				}
				if night == 0 {
					signs[r][mode] = math.Copysign(1, cosine)
				}
				near(t, fmt.Sprintf("night %d, component %d, axis %d: the cosine", night, r+1, mode), cosine/math.Sqrt(length),
					signs[r][mode], 0.02)
			}
		}
		if first := slices.Contains(codes(o.Warnings), "no_previous"); first != (night == 0) || len(o.Unmet()) > 0 ||
			!first && (len(o.Comparison.Labels) > 0) != (night%5 == 0) {
			t.Fatalf("night %d: %v, %v, %+v", night, o.Warnings, o.Unmet(), o.Comparison)
		}
		followed += o.Fit.Sweeps
		cold += run(t, dir, pipeline, "decompose.follow=", "require=", "export.dir=cold", "decompose.starts=1").Fit.Sweeps
		if night == nights-1 && o.Fit.Weights[0] >= o.Fit.Weights[1] {
			t.Errorf("the components have not swapped size: %v", o.Fit.Weights)
		}
	}
	t.Logf("%d sweeps, against %d from cold", followed, cold)
	if followed >= cold {
		t.Fail()
	}
}

// timings returns nights of a benchmark suite. slow is the logarithm of the slowdown of benchmark 3.
func timings(random *rand.Rand, from, to int, slow float64) files {
	var rows strings.Builder
	for night := from; night < to; night++ {
		cpu, disk := random.NormFloat64(), random.NormFloat64()
		for cell := range 40 {
			b, host := float64(cell/4), float64(cell%4)
			log := 3 + b/3 + 0.1*cpu*math.Cos(b)*(1+host/3) + 0.1*disk*math.Sin(2*b)*(2-host/2) + 0.02*random.NormFloat64()
			if b == 3 {
				log += slow
			}
			fmt.Fprintf(&rows, "%d,bench%v,host%v,%v\n", night, b, host, math.Exp(log))
		}
	}
	return text("a,b,c,v\n" + rows.String())
}

const (
	fitNights   = long + "\ndecompose: {rank: 2}\nexport: {dir: model, report: false}"
	scoreNights = long + "\ndecompose: {method: project, model: model, axis: a}\nrequire: {outliers: 0}"
)

func modelOfNights(t *testing.T, random *rand.Rand) (dir string) {
	dir = timings(random, 0, 60, 0).In(t, t.TempDir())
	run(t, dir, fitNights, "reshape.preprocess=[log, {center: {across: a}}, {scale: {within: b}}]")
	return dir
}

func TestProjectFlagsARegressionAndLittleElse(t *testing.T) {
	t.Parallel()
	random := testkit.Random(2)
	dir := modelOfNights(t, random)
	o := run(t, timings(random, 60, 61, 0.2).In(t, dir), scoreNights)
	if unmet := o.Unmet(); len(unmet) != 1 || !strings.Contains(unmet[0], `"bench3"`) || o.Outliers[0].Cells[0].Labels[1] != "bench3" {
		t.Errorf("a regression gives %v and %+v", unmet, o.Outliers)
	}
	alarms := len(run(t, timings(random, 60, 1060, 0).In(t, dir), scoreNights).Outliers)
	t.Logf("%d alarms in 1,000 normal nights", alarms)
	if alarms > 5 {
		t.Fail()
	}
}

func TestProjectMatchesByLabel(t *testing.T) {
	random := testkit.Random(3)
	dir := modelOfNights(t, random)
	o := run(t, text(strings.ReplaceAll(timings(random, 60, 63, 0)["d.csv"], "bench0", "novel")).In(t, dir), scoreNights,
		"export.arrays=imputed")
	if got := fmt.Sprint(o.Comparison.Labels); got != "[{b [novel] [bench0]}]" || len(o.Outliers) > 0 ||
		!slices.Contains(codes(o.Warnings), "unscored_label") {
		t.Errorf("the changes are %s, with %v", got, o.Warnings)
	}
	near(t, "the logarithm of a cell that is gone", math.Log(arrayIn(t, o.Dir, "imputed.npy").At(0, 0, 0)), 3, 0.4)
	for override, want := range map[string]string{
		"export.dir=model": "would replace", "reshape.preprocess=log2": "differs", "reshape.axes=[b, a, c]": "same order",
		"decompose.model=none": "no result folder",
	} {
		_, err := try(t, pipelines.RunOptions{}, dir, scoreNights, override)
		refused(t, err, problem.Pipeline, want)
	}
}

func TestDamagedModelsAreRefused(t *testing.T) {
	dir := modelOfNights(t, testkit.Random(4))
	whole := testkit.Read(t, dir)
	for _, c := range []struct{ name, old, replacement, want string }{
		{"model.npz", "weights", "wEights", "damaged"},
		{"model.json", `"limits"`, `limits`, "damaged"},
		{"model.json", `"slices": 60`, `"slices": 61`, "has changed"},
		{"model.json", `"format": 1`, `"format": 3`, "newer tpipe|format 3"},
		{"diagnostics.json", `"format": 1`, `"format": 7`, "newer tpipe|upgrade"},
	} {
		files{"model/" + c.name: strings.Replace(whole["model/"+c.name], c.old, c.replacement, 1)}.In(t, dir)
		_, err := try(t, pipelines.RunOptions{}, dir, scoreNights)
		refused(t, err, problem.Data, c.want)
		whole.In(t, dir)
	}
	check(t, os.Remove(filepath.Join(dir, "model", "diagnostics.json")))
	_, err := try(t, pipelines.RunOptions{}, dir, scoreNights)
	refused(t, err, problem.Data, "diagnostics.json is missing")
}

func TestFormatOneStillOpens(t *testing.T) {
	kept := testkit.Repository("testdata", "format1")
	near(t, "the match", float64(*runExample(t, "nightly/model.yaml", "decompose.follow="+kept).Comparison.Match), 1, 1e-6)
	o := runExample(t, "nightly/tonight.yaml", "decompose.model="+kept)
	if len(o.Outliers) != 1 || o.Outliers[0].Behind[0].Label != "join" {
		t.Errorf("the outliers are %+v", o.Outliers)
	}
}
