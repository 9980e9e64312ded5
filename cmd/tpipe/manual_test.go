package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/tpipe-dev/tpipe/internal/testkit"
)

func TestTheManualShowsWhatTheExamplesPrint(t *testing.T) {
	for page, example := range map[string]string{"first-steps.md": "compressors", "coupled.md": "coupled"} {
		text, err := os.ReadFile(testkit.Repository("docs", page))
		check(t, err)
		shown := regexp.MustCompile("(?s)```text\n(.*?)```").FindSubmatch(text)[1]
		pipeline := testkit.Repository("pipelines", "examples", example, "pipeline.yaml")
		if out := succeed(t, t.TempDir(), "run", pipeline, "--set", "export.dir=out"); !strings.Contains(out, string(shown)) {
			t.Errorf("%s shows\n%s\nand the example prints\n%s", page, shown, out)
		}
	}
}
