package pipelines_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/pipelines"
)

// explained fails on an error that does not blame the input.
func explained(t *testing.T, err error) {
	if err != nil && problem.KindOf(err) == problem.System {
		t.Fatal(err)
	}
}

func FuzzPipeline(f *testing.F) {
	for text := range mistakes {
		f.Add(text, "decompose.rank=auto")
	}
	f.Add(aStudy+"\nreshape: {preprocess: [log, {clip: {min: 1}}], labels: {a: [1]}, where: {a: &x [b], c: *x}}",
		"reshape.preprocess.1.clip={max: 2}")
	f.Fuzz(func(t *testing.T, text, override string) {
		_, err := parse(".", text, override)
		explained(t, err)
	})
}

func FuzzPatterns(f *testing.F) {
	f.Add("{a}_*-{z}", "{n}.csv", "x_1-2")
	f.Add(`^(?P<a>\d+)`, "[!x]*.c?v", "2024-01-02")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, split, path, label string) {
		p, err := parse(text("id,b,c,v\n"+label+",p,q,1\n").In(t, dir), long)
		check(t, err)
		p.Reshape.Split = map[string]string{"id": split}
		if !strings.ContainsAny(path, "/\\\x00") && strings.Trim(path, ".") != "" && len(path) < 200 {
			p.Ingest.Path = append(p.Ingest.Path, filepath.Join(dir, path))
		}
		_, err = p.Check(t.Context(), pipelines.RunOptions{Threads: 1})
		explained(t, err)
	})
}
