//go:build unix

package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tpipe-dev/tpipe/internal/testkit"
)

func project(t *testing.T) (dir string) {
	return testkit.Files{
		"x.npy":            testkit.NPY(t, testkit.Noisy(t, 1, 3, 0.05, 30, 12, 9)),
		"p.yaml":           "ingest: {path: x.npy}\ndecompose: {rank: 2}",
		"results/mine.txt": "mine",
	}.In(t, t.TempDir())
}

func TestKilledAtRandomMoments(t *testing.T) {
	dir, kills := project(t), 200
	if testing.Short() {
		kills = 10
	}
	results := filepath.Join(dir, "results")
	runs := [2][]string{
		{"run", "p.yaml", "--set", "export.arrays=imputed"},
		{"run", "p.yaml", "--set", "decompose.starts=2", "--set", "export.format=parquet"},
	}
	var (
		whole [2]testkit.Files
		took  time.Duration
	)
	for i, args := range runs {
		began := time.Now()
		succeed(t, dir, args...)
		took = max(took, time.Since(began))
		whole[i] = testkit.Results(t, results)
	}
	random, seen := testkit.Random(1), map[string]int{}
	for i := range kills {
		victim := command(dir, runs[i%2]...)
		check(t, victim.Start())
		time.Sleep(time.Duration(random.Float64() * float64(took)))
		_, _ = victim.Process.Kill(), victim.Wait()
		switch left := testkit.Results(t, results); {
		case left.Differences(whole[i%2]) == "":
			seen["new"]++
		case left.Differences(whole[1-i%2]) == "":
			seen["old"]++
		case left["diagnostics.json"] == "" && left["mine.txt"] == "mine":
			seen["between"]++
		default:
			t.Fatalf("kill %d left a mixture: %s", i, left.Differences(whole[i%2]))
		}
		succeed(t, dir, runs[i%2]...)
		private := testkit.Read(t, filepath.Join(results, ".tpipe")).Differences(nil)
		if names := whole[i%2].Differences(testkit.Results(t, results)); names != "" || private != "files.json, lock" {
			t.Fatalf("the run after kill %d leaves %s wrong, and %s", i, names, private)
		}
	}
	t.Log(seen)
}

// fitting starts a run that would not end, and returns once it fits.
func fitting(t *testing.T, dir string) *exec.Cmd {
	endless := command(dir, "run", "p.yaml", "--set", "decompose={rank: 5, starts: 1000, tolerance: 0, max_sweeps: 100000}")
	log, err := endless.StderrPipe()
	check(t, err)
	check(t, endless.Start())
	t.Cleanup(func() { _ = endless.Process.Kill() })
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "fitting") {
			break
		}
	}
	return endless
}

func TestSignalsAndTheLock(t *testing.T) {
	dir := project(t)
	succeed(t, dir, "run", "p.yaml")
	before := testkit.Results(t, filepath.Join(dir, "results"))
	for signal, want := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143, syscall.SIGKILL: -1} {
		holder := fitting(t, dir)
		if got := exitCode(command(dir, "run", "p.yaml").Run()); got != 5 {
			t.Errorf("a second run exits with %d", got)
		}
		check(t, holder.Process.Signal(signal))
		if got := exitCode(holder.Wait()); got != want {
			t.Errorf("%v gives exit code %d", signal, got)
		}
		if out := succeed(t, dir, "run", "p.yaml"); !strings.Contains(out, "skipped") ||
			before.Differences(testkit.Results(t, filepath.Join(dir, "results"))) != "" {
			t.Errorf("after %v the results changed:\n%s", signal, out)
		}
	}
}

func failsToWrite(t *testing.T, dir string, c *exec.Cmd) {
	t.Helper()
	before := testkit.Read(t, dir)
	c.Dir = dir
	out, err := c.CombinedOutput()
	names := before.Differences(testkit.Read(t, dir))
	if exitCode(err) != 1 || !strings.Contains(string(out), "cannot write the results") || names != "" {
		t.Errorf("%v, with %q changed:\n%s", err, names, out)
	}
}

func TestAFullDisk(t *testing.T) {
	dir := project(t)
	succeed(t, dir, "run", "p.yaml")
	for _, blocks := range []int{0, 4, 20} { // a limit on file size fails writes as a full disk does
		failsToWrite(t, dir, exec.Command("sh", "-c", fmt.Sprintf("ulimit -f %d; tpipe run p.yaml --set decompose.rank=3", blocks)))
	}
}

func TestAReadOnlyFolder(t *testing.T) {
	dir := project(t)
	succeed(t, dir, "run", "p.yaml")
	binary, err := os.ReadFile(testkit.Tool(t, "tpipe"))
	check(t, err)
	check(t, os.WriteFile(filepath.Join(filepath.Dir(dir), "tpipe"), binary, 0o755))
	chmod := func(args ...string) { check(t, exec.Command("chmod", args...).Run()) }
	defer chmod("-R", "u+w", dir)
	for _, locked := range []string{"results", "results/plots"} { // the second stops a commit halfway
		chmod("-R", "a+rwX", filepath.Dir(dir))
		chmod("a-w", filepath.Join(dir, locked))
		c := exec.Command(filepath.Join(filepath.Dir(dir), "tpipe"), "run", "p.yaml", "--set", "decompose.rank=3")
		if os.Getuid() == 0 { // whom permissions do not bind
			c.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		}
		failsToWrite(t, dir, c)
	}
}
