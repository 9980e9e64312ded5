package main

import (
	"os"
	"strings"
	"testing"

	"github.com/tpipe-dev/tpipe/internal/testkit"
)

// The tensor alone would fit. Its long axis takes the memory, in the factors and the tables.
func TestARunThatWouldNotFitIsRefused(t *testing.T) {
	dir := testkit.Files{
		"x.npy":  testkit.NPY(t, testkit.Noisy(t, 1, 2, 0, 300_000, 2, 2)),
		"p.yaml": "ingest: {path: x.npy}\ndecompose: {rank: 4}",
	}.In(t, t.TempDir())
	for _, verb := range []string{"check", "run"} {
		c := command(dir, verb, "p.yaml")
		c.Env = append(os.Environ(), "GOMEMLIMIT=150MiB")
		if out, err := c.CombinedOutput(); exitCode(err) != 3 || !strings.Contains(string(out), "the run would need") {
			t.Errorf("%s: %v\n%s", verb, err, out)
		}
	}
}
