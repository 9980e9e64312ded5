//go:build unix

package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"golang.org/x/sync/semaphore"

	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/pipelines"
)

const endless = "decompose={rank: 2, starts: 100000, tolerance: 0}"

func TestAWorkerKeepsToItsRoots(t *testing.T) {
	c := newCluster(t)
	c.write("{rank: 1}", 8, 6, 5)
	outside := t.TempDir()
	testkit.Files{"x.npy": testkit.Read(t, c.dir)["x.npy"]}.In(t, outside)
	elsewhere := []string{"run", "p.yaml", "--set", "ingest.path=" + outside + "/x.npy", "--set", "export.dir=" + outside + "/out"}

	confined := c.worker()
	if out := c.client(2, elsewhere...); !strings.Contains(out, "--root") || len(testkit.Read(t, outside)) != 1 {
		t.Errorf("a run outside the worker's folder says:\n%s", out)
	}
	check(t, confined.Process.Signal(syscall.SIGTERM))
	c.ends(confined, 0)
	c.start("tpipe-temporal", "worker", "--root", c.dir, "--root", outside)
	c.client(0, elsewhere...)
	c.client(2, "worker", "--root", "nowhere")
	c.ends(c.start("sh", "-c", "cd / && exec tpipe-temporal worker"), 2)
}

// attempt runs one attempt of an activity without a server. It returns its error, and whether another attempt would follow.
func attempt(t *testing.T, root, name string, args ...any) (retried bool, _ error) {
	t.Helper()
	roots, err := pipelines.NewRoots(root)
	check(t, err)
	env := new(testsuite.WorkflowTestSuite).NewTestActivityEnvironment()
	env.RegisterActivity(&activities{roots: roots, threads: 1, memory: 1, free: semaphore.NewWeighted(1)})
	_, err = env.ExecuteActivity(name, args...)
	failure, ok := errors.AsType[*temporal.ApplicationError](err)
	return err != nil && (!ok || !failure.NonRetryable()), err
}

func prepared(t *testing.T) (dir string, ref pipelines.Ref) {
	c := &cluster{T: t, dir: t.TempDir()}
	c.write("{rank: 1, starts: 3}", 8, 6, 5)
	p, err := pipelines.Load(filepath.Join(c.dir, "p.yaml"))
	check(t, err)
	study, _, err := p.Prepare(t.Context(), pipelines.RunOptions{})
	check(t, err)
	return c.dir, study.Ref
}

// Anyone who can reach the queue can start an activity with arguments of their own.
func TestActivitiesKeepToTheRoots(t *testing.T) {
	dir, ref := prepared(t)
	root := t.TempDir()
	climbing, linked := ref, ref
	up, err := filepath.Rel(filepath.Join(root, ".tpipe", "tasks"), filepath.Join(ref.Dir, ".tpipe", "tasks", ref.Key))
	check(t, err)
	climbing.Dir, climbing.Key, linked.Dir = root, up, filepath.Join(root, "link")
	check(t, os.Symlink(ref.Dir, linked.Dir))
	before := testkit.Read(t, dir)
	for _, ref := range []pipelines.Ref{ref, climbing, linked} {
		for name, argument := range map[string]any{"Fit": Batch{ref, 0, 0, 1}, "Export": ref} {
			if retried, err := attempt(t, root, name, argument); err == nil || retried {
				t.Errorf("%s of %+v gives %v", name, ref, err)
			}
		}
	}
	if changed := before.Differences(testkit.Read(t, dir)); changed != "" {
		t.Errorf("they changed %s", changed)
	}
	_, err = attempt(t, dir, "Export", ref)
	check(t, err)
}

func TestFilesThatDoNotShowYetAreTriedAgain(t *testing.T) {
	dir, ref := prepared(t)
	request := Request{File: pipelines.File{Path: "p.yaml", WorkDir: dir}, Started: time.Now()}
	tasks := filepath.Join(ref.Dir, ".tpipe", "tasks", ref.Key)
	for _, c := range []struct {
		hidden, activity string
		args             []any
	}{
		{filepath.Join(tasks, "study.json"), "Fit", []any{Batch{ref, 0, 0, 1}}},
		{filepath.Join(tasks, "tensor0.npy"), "Fit", []any{Batch{ref, 0, 0, 1}}},
		{filepath.Join(dir, "p.yaml"), "Prepare", []any{request, time.Now()}},
		{filepath.Join(dir, "x.npy"), "Prepare", []any{request, time.Now()}},
		{ref.Dir, "Export", []any{ref}},
	} {
		check(t, os.Rename(c.hidden, c.hidden+".hidden"))
		if retried, err := attempt(t, dir, c.activity, c.args...); !retried {
			t.Errorf("without %s, %s gives %v", c.hidden, c.activity, err)
		}
		check(t, os.Rename(c.hidden+".hidden", c.hidden))
		_, err := attempt(t, dir, c.activity, c.args...)
		check(t, err)
	}
	request.Inputs = 2
	if retried, err := attempt(t, dir, "Prepare", request, time.Now()); !retried {
		t.Errorf("with one of two input files, Prepare gives %v", err)
	}
}

func TestAnInterruptFreesTheFolderAtOnce(t *testing.T) {
	c := newCluster(t)
	c.write("{rank: 1}", 8, 6, 5)
	interrupt := func(when string, reached func() bool) {
		client := c.start("tpipe-temporal", "run", "p.yaml", "--set", endless)
		c.until(when, reached)
		check(t, client.Process.Signal(syscall.SIGINT))
		c.ends(client, 130)
	}
	id := c.workflowID()
	interrupt("it has started", func() bool { return c.start("temporal", "workflow", "describe", "--workflow-id", id).Wait() == nil })
	c.worker()
	c.worker()
	interrupt("it fits", func() bool { return len(c.stored()) > 0 })
	c.client(0, "run", "p.yaml")
}

func TestStoppingAWorkerCostsNoAttempt(t *testing.T) {
	c := newCluster(t)
	c.write("{rank: 3, starts: 24, tolerance: 0, max_sweeps: 4000}", 40, 30, 20)
	client := c.start("tpipe-temporal", "run", "p.yaml")
	for range attempts + 1 {
		before, worker := len(c.stored()), c.worker()
		c.until("it fits", func() bool { return len(c.stored()) > before || c.exported() })
		time.Sleep(30 * time.Millisecond) // into its next batch
		check(t, worker.Process.Signal(syscall.SIGTERM))
		c.ends(worker, 0)
	}
	c.worker()
	c.ends(client, 0)
	if history := c.history(); !strings.Contains(history, handedBackType) || strings.Count(history, "TIMEOUT_TYPE_HEARTBEAT") > 1 {
		t.Errorf("the batches were not handed back:\n%s", history)
	}
}
