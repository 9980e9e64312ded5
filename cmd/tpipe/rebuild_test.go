package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tpipe-dev/tpipe/internal/testkit"
)

// A program that go run builds has no version, so only the executable itself shows that the code has changed.
func TestARebuiltProgramRunsAgain(t *testing.T) {
	if t.Parallel(); testing.Short() {
		t.Skip("it builds the program twice")
	}
	dir := testkit.Files{
		"d.csv": "a,b,c,v\nx,p,q,1\n", "pipeline.yaml": "ingest: {path: d.csv}\nreshape: {axes: [a, b, c], value: v}\n",
	}.In(t, t.TempDir())
	program := filepath.Join(t.TempDir(), "tpipe.exe")
	for _, flags := range []string{"-s -w", "-s -w -X main.changed=yes"} {
		check(t, exec.Command(testkit.Tool(t, "go"), "build", "-buildvcs=false", "-ldflags", flags, "-o", program, ".").Run())
		for _, wantSkipped := range []bool{false, true} {
			out, err := exec.Command(program, "run", filepath.Join(dir, "pipeline.yaml")).Output()
			if check(t, err); strings.Contains(string(out), "up to date") != wantSkipped {
				t.Fatalf("built with %s, it says\n%s", flags, out)
			}
		}
	}
}
