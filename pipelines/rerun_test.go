package pipelines_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/pipelines"
)

const (
	oneFit = "ingest: {path: x.npy}\ndecompose: {rank: 2}"
	aStudy = "ingest: {path: x.npy}\ndecompose: {rank: auto, ranks: 1-3, starts: 2, " +
		"validate: {folds: 3, split_half: mode_0, bootstrap: {axis: mode_0, samples: 20}}}"
)

func planted(t *testing.T) (dir string) {
	return files{"x.npy": testkit.NPY(t, testkit.Noisy(t, 5, 2, 0.05, 16, 9, 8))}.In(t, t.TempDir())
}

func TestOnlyAnUnchangedRunIsSkipped(t *testing.T) {
	dir := planted(t)
	expect := func(why string, skipped bool, overrides ...string) {
		t.Helper()
		o := run(t, dir, oneFit+"\nrequire: {r2x: 1}", append(overrides, "decompose.follow=previous")...)
		if o.Skipped != skipped || len(o.Unmet()) != 1 {
			t.Errorf("%s: skipped is %v, with %v", why, o.Skipped, o.Unmet())
		}
	}
	expect("the first run", false)
	expect("nothing changed", true)

	path := filepath.Join(dir, "x.npy")
	before, err := os.Stat(path)
	check(t, err)
	files{"x.npy": testkit.NPY(t, testkit.Noisy(t, 6, 2, 0.05, 16, 9, 8))}.In(t, dir)
	check(t, os.Chtimes(path, before.ModTime(), before.ModTime()))
	expect("new data of the same size and time", false)
	expect("it followed its own result", true)

	files{"results/factors/mode_0.csv": "spoilt"}.In(t, dir)
	expect("a result was damaged", false)
	expect("a setting changed", false, "decompose.seed=1")
	if o, err := try(t, pipelines.RunOptions{Force: true}, dir, oneFit+"\nrequire: {r2x: 1}", "decompose.seed=1",
		"decompose.follow=previous"); err != nil ||
		o.Skipped {
		t.Errorf("a forced run gives %v, %v", o, err)
	}
}

func TestOnlyOwnFilesAreReplaced(t *testing.T) {
	dir := planted(t)
	run(t, dir, aStudy, "export.arrays=[tensor, residuals]")
	mine := files{"results/notes.txt": "mine", "results/plots/mine.svg": "mine", "results/ranks.csv": "edited, so mine"}
	run(t, mine.In(t, dir), oneFit, "export.report=false", "ingest.path=results/tensor.npy")
	after := testkit.Read(t, dir)
	for name, want := range map[string]bool{
		"notes.txt": true, "plots/mine.svg": true, "ranks.csv": true, "tensor.npy": true,
		"residuals.npy": false, "report.html": false, "intervals/mode_1.csv": false,
	} {
		if _, there := after["results/"+name]; there != want {
			t.Errorf("%s is there: %v", name, there)
		}
	}
	_, err := try(t, pipelines.RunOptions{}, dir, oneFit, "ingest.path=results/tensor.npy", "export.arrays=tensor")
	refused(t, err, problem.Pipeline, "tensor.npy|this run reads it")
	_, err = try(t, pipelines.RunOptions{}, dir, oneFit, "decompose.ranks=1")
	refused(t, err, problem.Pipeline, "ranks.csv|tpipe did not write it")
	now := testkit.Read(t, dir)
	if names := after.Differences(now); !strings.HasPrefix(names, "results/.tpipe/tasks") ||
		strings.Count(names, "results/") != strings.Count(names, "results/.tpipe/tasks") {
		t.Errorf("refused runs changed %s", names)
	}
}

func TestResultsAreNeverReadAsData(t *testing.T) {
	dir := table("x", "1", "y", "2").In(t, t.TempDir())
	run(t, dir, long, "ingest.path=.", "decompose.rank=1")
	if !run(t, dir, long, "ingest.path=.", "decompose.rank=1").Skipped {
		t.Error("the second run saw other inputs")
	}
}

func TestHostileNamesStayInTheFolder(t *testing.T) {
	dir := planted(t)
	o := run(t, dir, oneFit, `reshape={axes: [../x, CON, "=cmd()"], rename: {CON: {0: "=1+1", 1: "@x"}}}`)
	got := testkit.Read(t, o.Dir)
	if !strings.HasPrefix(got["factors/_x.csv"], "../x,") || !strings.Contains(got["factors/axis1_CON.csv"], "\n'=1+1,") ||
		!strings.Contains(got["slices.csv"], "\n'=cmd(),") {
		t.Errorf("the files are %s", got.Differences(nil))
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 2 {
		t.Errorf("beside the results are %v", entries)
	}
}

func TestAnInterruptedStudyResumes(t *testing.T) {
	dir := planted(t)
	want := testkit.Results(t, run(t, dir, aStudy, "export.dir=whole").Dir)
	p, err := parse(dir, aStudy)
	check(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	_, err = p.Run(ctx, pipelines.RunOptions{Threads: 1, Progress: func(e pipelines.Event) {
		if e.Fits && e.Done == 40 {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("the run ended with %v", err)
	}
	torn, _ := filepath.Glob(filepath.Join(dir, "results", ".tpipe", "tasks", "*", "full-0-rank2-start0"))
	check(t, os.Truncate(torn[0], 100))
	var first sync.Once
	o, err := p.Run(t.Context(), pipelines.RunOptions{Progress: func(e pipelines.Event) {
		if e.Fits {
			first.Do(func() { near(t, "the fits kept", float64(e.Done), 39, 0) })
		}
	}})
	check(t, err)
	if names := want.Differences(testkit.Results(t, o.Dir)); names != "" {
		t.Errorf("resuming changed %s", names)
	}
	if _, err := os.Stat(filepath.Join(o.Dir, ".tpipe", "tasks")); err == nil {
		t.Error("the tasks outlived the export")
	}
}

func TestShardsGiveTheSameBytes(t *testing.T) {
	noise := testkit.Random(1)
	for name, pipeline := range map[string]string{
		"a study": aStudy, "an undetected spike": "{ingest: {path: noise.npy}, decompose: {method: power}}",
	} {
		faint := testkit.Observe(t, noise, testkit.Plant(noise, []int{12, 12, 12}, 1, 0), 1000, 0)
		dir := files{"noise.npy": testkit.NPY(t, faint)}.In(t, planted(t))
		want := testkit.Results(t, run(t, dir, pipeline, "export.dir=local").Dir)
		p, err := parse(dir, pipeline)
		check(t, err)
		for range 2 { // the second time, resamples that had to wait are done
			var shards sync.WaitGroup
			for i := range 3 {
				shards.Go(func() {
					if _, err := p.RunShard(t.Context(), pipelines.RunOptions{Threads: 1},
						pipelines.Shard{Index: i + 1, Count: 3}); err != nil {
						t.Error(err)
					}
				})
			}
			shards.Wait()
		}
		o, err := p.Run(t.Context(), pipelines.RunOptions{Progress: func(e pipelines.Event) {
			if e.Stage == pipelines.Fitting && e.Done != e.Total {
				t.Errorf("%s: the last run still had to fit: %+v", name, e)
			}
		}})
		check(t, err)
		if names := want.Differences(testkit.Results(t, o.Dir)); names != "" {
			t.Errorf("%s: shards changed %s", name, names)
		}
	}
}

func TestTwoPipelinesDoNotShareTheDefaultFolder(t *testing.T) {
	dir := files{"a.yaml": oneFit, "b.yaml": oneFit + "\nexport: {report: false}"}.In(t, planted(t))
	runFile := func(name string, force bool, overrides ...string) error {
		p, err := pipelines.File{Path: name, WorkDir: dir, Overrides: overrides}.Load()
		check(t, err)
		_, err = p.Run(t.Context(), pipelines.RunOptions{Force: force})
		return err
	}
	check(t, runFile("a.yaml", false))
	first := testkit.Read(t, dir)
	refused(t, runFile("b.yaml", false), problem.Pipeline, "a.yaml|export.dir|--force")
	if names := first.Differences(testkit.Read(t, dir)); names != "" {
		t.Errorf("the refused run changed %s", names)
	}
	check(t, runFile("a.yaml", false, "decompose.rank=1"))
	check(t, runFile("b.yaml", true))
	check(t, runFile("a.yaml", false, "export.dir=results"))
}

func TestCheckRefusesWhatRunWould(t *testing.T) {
	_, err := survey(t, planted(t), "ingest: {path: x.npy}\ndecompose: {method: power}")
	refused(t, err, problem.Data, "complete tensor|method: cp")
}

func TestSettingsFromGoAreCheckedAndFilled(t *testing.T) {
	p, err := parse(planted(t), oneFit)
	check(t, err)
	p.Decompose.Validate = &validate.Checks{Holdout: "fiber"}
	_, err = p.Run(t.Context(), pipelines.RunOptions{})
	refused(t, err, problem.Pipeline, `decompose.validate.holdout|fibers|cells|"fiber"`)

	p.Decompose.Validate, p.Decompose.Method, p.Export.Format = &validate.Checks{}, "", ""
	o, err := p.Run(t.Context(), pipelines.RunOptions{})
	check(t, err)
	if o.Fit.Method != "cp" || o.Fit.Holdout.Folds != 5 || testkit.Read(t, o.Dir)["trace.csv"] == "" {
		t.Errorf("the defaults were not applied: %+v", o.Fit)
	}
}
