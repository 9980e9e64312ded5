package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tpipe-dev/tpipe/internal/testkit"
)

var check = testkit.Check

// TestMain puts this binary on the path as tpipe.
func TestMain(m *testing.M) {
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0")
	testscript.Main(m, map[string]func(){"tpipe": main})
}

func exitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	if err != nil {
		return -1
	}
	return 0
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Cmds: map[string]func(*testscript.TestScript, bool, []string){
		"exits": func(ts *testscript.TestScript, _ bool, args []string) {
			if got := strconv.Itoa(exitCode(ts.Exec(args[1], args[2:]...))); got != args[0] {
				ts.Fatalf("the exit code is %s", got)
			}
		},
	}})
}

func command(dir string, args ...string) *exec.Cmd {
	c := exec.Command("tpipe", args...)
	c.Dir = dir
	return c
}

func succeed(t *testing.T, dir string, args ...string) string {
	t.Helper()
	out, err := command(dir, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("tpipe %v: %v\n%s", args, err, out)
	}
	return string(out)
}

func TestThreeCommandsOnRealData(t *testing.T) {
	for name, want := range map[string]string{
		"coh/CoH_Rec_DF.csv": "axes: [Patient, Cell, Marker]", "coh/signaling_long.csv": "axes: [Patient, Treatment, Cell, Marker]",
		"jones_ra/RA_DataFrame.csv": "Donor: [Status]", "covid_parquet/time-series.parquet": "value: observation",
		"zohar/COVID19_data.npy": "mode_2]", "il2/IL2_Response_Tensor.npy": "mode_3]",
		"zohar/ZoharCovData.csv": "[sample_ID, prefix, suffix]", "olabisi/olabisi_hemi_edited.csv": `missing: ["-"]`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			succeed(t, dir, "init", filepath.Join(testkit.Shared(t, "."), name))
			succeed(t, dir, "check", "pipeline.yaml")
			succeed(t, dir, "run", "pipeline.yaml", "--set", "decompose={rank: 2, max_sweeps: 15}")
			if files := testkit.Read(t, dir); !strings.Contains(files["pipeline.yaml"], want) || files["results/report.html"] == "" {
				t.Errorf("want a report, and %s in\n%s", want, files["pipeline.yaml"])
			}
		})
	}
}
