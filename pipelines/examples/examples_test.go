package examples_test

import (
	"os"
	"path/filepath"
	"regexp"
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
	quotes(t, manual(t, "report.md"), `(?m)^> - (.*)$`, string(summary))
}

// docs/associations.md quotes these results.
func TestTheAssayIsPredicted(t *testing.T) {
	page := manual(t, "associations.md")
	plate, err := os.ReadFile(filepath.Join("assay", "plate.csv"))
	testkit.Check(t, err)
	dir, written := testkit.Files{"plate.csv": string(plate)}.In(t, t.TempDir()), ""
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(page, -1) {
		p, err := pipelines.Load(filepath.Join(testkit.Files{"pipeline.yaml": block[1]}.In(t, dir), "pipeline.yaml"))
		testkit.Check(t, err)
		o, err := p.Run(t.Context(), pipelines.RunOptions{})
		testkit.Check(t, err)
		written += testkit.Read(t, o.Dir)["summary.md"]
	}
	quotes(t, page, `(?m)^> (\|.*\|)$`, written)
}

func manual(t *testing.T, name string) string {
	page, err := os.ReadFile(testkit.Repository("docs", name))
	testkit.Check(t, err)
	return string(page)
}

// quotes checks that a page has several lines of some form, and that each is from the summaries.
func quotes(t *testing.T, page, form, summaries string) {
	lines := regexp.MustCompile(form).FindAllStringSubmatch(page, -1)
	for _, line := range lines {
		if !strings.Contains(summaries, line[1]) {
			t.Errorf("no summary has %s:\n%s", line[1], summaries)
		}
	}
	if len(lines) < 4 {
		t.Errorf("the page quotes only %d lines", len(lines))
	}
}
