package examples_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/pipelines"
	"github.com/tpipe-dev/tpipe/pipelines/examples"
)

// The manual and its picture read the components as time, memory and size.
func TestTheFirstExampleIsSound(t *testing.T) {
	dir := t.TempDir()
	testkit.Check(t, os.CopyFS(dir, examples.Compressors))
	p, err := pipelines.Load(filepath.Join(dir, "compressors", "pipeline.yaml"))
	testkit.Check(t, err)
	o, err := p.Run(t.Context(), pipelines.RunOptions{})
	testkit.Check(t, err)
	if o.Verdict.Level != problem.Sound || len(o.Warnings) > 0 {
		t.Errorf("the verdict is %v, with %v", o.Verdict, o.Warnings)
	}
	summary, err := os.ReadFile(filepath.Join(dir, "compressors", "results", "summary.md"))
	testkit.Check(t, err)
	for _, metric := range []string{"decompress ns/B and compress ns/B", "allocated B/B", "size B/B"} {
		if !strings.Contains(string(summary), "**metric:** high for "+metric+". |") {
			t.Errorf("no component is of %s alone:\n%s", metric, summary)
		}
	}
}
