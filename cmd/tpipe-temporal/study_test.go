//go:build unix

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/pipelines"
)

func (c *cluster) write(decompose string, shape ...int) {
	testkit.Files{
		"x.npy": testkit.NPY(c, testkit.Noisy(c, 1, 3, 0.05, shape...)),
		"p.yaml": "ingest: {path: x.npy}\nreshape: {preprocess: [{clip: {min: 0}}, {center: {across: mode_0}}]}\n" +
			"export: {arrays: imputed}\ndecompose: " + decompose,
	}.In(c, c.dir)
}

func (c *cluster) matchesALocalRun() {
	c.Helper()
	p, err := pipelines.Load(filepath.Join(c.dir, "p.yaml"), "export.dir="+c.TempDir())
	check(c, err)
	local, err := p.Run(c.Context(), pipelines.RunOptions{})
	check(c, err)
	if names := testkit.Results(c, local.Dir).Differences(testkit.Results(c, filepath.Join(c.dir, "results"))); names != "" {
		c.Errorf("the cluster changed %s", names)
	}
}

// stored returns when each finished fit was written.
func (c *cluster) stored() map[string]time.Time {
	times := map[string]time.Time{}
	paths, _ := filepath.Glob(filepath.Join(c.dir, "results", ".tpipe", "tasks", "*", "*-start*"))
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			times[path] = info.ModTime()
		}
	}
	return times
}

func (c *cluster) exported() bool {
	_, err := os.Stat(filepath.Join(c.dir, "results", "diagnostics.json"))
	return err == nil
}

func (c *cluster) workflowID() string {
	p, err := pipelines.Load(filepath.Join(c.dir, "p.yaml"))
	check(c, err)
	return idFor(p)
}

func (c *cluster) history() string {
	return c.ends(c.start("temporal", "workflow", "show", "--workflow-id", c.workflowID(), "--output", "json"), 0)
}

func TestAStudySurvivesItsWorkerAndItsServer(t *testing.T) {
	c := newCluster(t)
	c.write("{rank: auto, ranks: 1-4, starts: 12, tolerance: 0, max_sweeps: 150, validate: {bootstrap: {axis: mode_0, samples: 40}}}", 40,
		30, 20)
	doomed, _ := c.worker(), c.worker()
	client, finished := c.start("tpipe-temporal", "run", "p.yaml"), map[string]time.Time{}
	reach := func(fits int) {
		c.until("more fits are stored", func() bool {
			for path, written := range c.stored() {
				if before, seen := finished[path]; seen && !before.Equal(written) {
					t.Fatalf("%s was fitted again", filepath.Base(path))
				}
				finished[path] = written
			}
			return len(finished) >= fits || c.exported()
		})
	}
	reach(40)
	doomed.kill()
	reach(120)
	c.server.kill()
	c.startServer()
	reach(4*12*6 + 1)
	c.ends(client, 0)
	c.matchesALocalRun()
	if out := c.client(0, "run", "p.yaml"); !strings.Contains(out, "skipped") {
		t.Errorf("the next run says:\n%s", out)
	}
}

func TestTwentyThousandFits(t *testing.T) {
	c := newCluster(t)
	c.write("{rank: 2, starts: 20000, max_sweeps: 5}", 8, 6, 5)
	c.worker()
	c.worker()
	c.client(0, "run", "p.yaml")
	var history struct{ Events []json.RawMessage }
	check(t, json.Unmarshal([]byte(c.history()), &history))
	t.Logf("%d events", len(history.Events))
	if len(history.Events) > 10_240 {
		t.Error("Temporal warns of a history so long")
	}
	c.matchesALocalRun()
}

func TestExitCodes(t *testing.T) {
	c := newCluster(t)
	c.write("{rank: 1}", 8, 6, 5)
	c.worker()
	c.client(2, "run", "p.yaml", "--set", "decompose.rnak=1")
	c.client(2, "run", "p.yaml", "--set", "decompose.nonnegative=z")
	c.client(4, "run", "p.yaml", "--set", "require.r2x=1")
	c.client(4, "run", "p.yaml", "--set", "require.r2x=1")

	out := c.client(3, "run", "p.yaml", "--set", "reshape.preprocess=log")
	if history := c.history(); !strings.Contains(out, "has no logarithm") || strings.Contains(history, `"attempt": 2`) {
		t.Errorf("bad data gives %s\n%s", out, history)
	}

	running := c.start("tpipe-temporal", "run", "p.yaml", "--set", endless)
	c.until("it fits", func() bool { return len(c.stored()) > 0 })
	c.client(5, "run", "p.yaml")
	check(t, running.Process.Signal(syscall.SIGINT))
	c.ends(running, 130)
	c.client(0, "run", "p.yaml")
}

func TestAScheduleFires(t *testing.T) {
	c := newCluster(t)
	c.write("{rank: 2}", 8, 6, 5)
	c.worker()
	c.client(2, "schedule", "p.yaml", "--cron", "sometimes")
	c.client(0, "schedule", "p.yaml", "--cron", "0 2 29 2 *", "--id", "nightly")
	c.client(0, "schedule", "p.yaml", "--cron", "@every 2s", "--id", "nightly", "--time-zone", "Asia/Tokyo")
	c.until("it has run", c.exported)
	policies := c.ends(c.start("temporal", "schedule", "describe", "--schedule-id", "nightly", "--output", "json"), 0)
	if !strings.Contains(policies, "POLICY_SKIP") || !strings.Contains(policies, `"catchupWindow": "60s"`) {
		t.Errorf("the schedule is %s", policies)
	}
	c.until("it is listed", func() bool { return strings.Contains(c.client(0, "schedule", "list"), "@every 2s") })
	c.client(0, "schedule", "remove", "nightly")
	c.client(2, "schedule", "remove", "nightly")
	c.matchesALocalRun()
}

func TestNoSecretIsPrinted(t *testing.T) {
	const secret = "sesame-0123"
	c := newCluster(t)
	c.write("{rank: 1}", 8, 6, 5)
	with := func(settings ...string) func(...string) *process {
		return func(args ...string) *process {
			return c.start("env", slices.Concat(settings, []string{"tpipe-temporal"}, args)...)
		}
	}
	plain := with("TEMPORAL_API_KEY="+secret, "TEMPORAL_TLS=false")
	worker := plain("worker")
	seen := c.ends(plain("run", "p.yaml"), 0) + c.history() + testkit.Read(t, filepath.Join(c.dir, "results"))["run.json"]
	seen += c.ends(with("TEMPORAL_API_KEY="+secret)("run", "p.yaml"), 1) // a key turns on TLS, which this server lacks
	testkit.Files{"broken.toml": "[profile.default]\napi_key = " + secret}.In(t, c.dir)
	seen += c.ends(with("TEMPORAL_CONFIG_FILE=broken.toml")("run", "p.yaml"), 2)
	worker.kill()
	if strings.Contains(seen+worker.output.String(), secret[:6]) {
		t.Error(seen, &worker.output)
	}
}

func TestBatchesCoverAnyRoundWithinTheLimit(t *testing.T) {
	for seed := range 40 {
		random := testkit.Random(seed)
		costs := make([]float64, 1+random.IntN(1<<(seed/2+1)))
		for i := range costs {
			costs[i] = float64(1+random.IntN(8)) * float64(int(1e3)<<(seed%25))
		}
		ends := cut(costs)
		if len(ends) > mostBatches || ends[0] < 1 || ends[len(ends)-1] != len(costs) || !slices.IsSorted(ends) {
			t.Errorf("%d tasks give %d batches, up to %d", len(costs), len(ends), ends[len(ends)-1])
		}
	}
}
