package pipelines_test

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/pipelines"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

type files = testkit.Files

var check = testkit.Check

// parse reads a pipeline as if it lay in dir, and the command were typed there.
func parse(dir, text string, overrides ...string) (*pipelines.Pipeline, error) {
	return pipelines.File{Path: "pipeline.yaml", WorkDir: dir, Overrides: overrides}.Parse([]byte(text))
}

func survey(t testing.TB, dir, text string, overrides ...string) (*pipelines.Survey, error) {
	p, err := parse(dir, text, overrides...)
	if err != nil {
		return nil, err
	}
	return p.Check(t.Context(), pipelines.RunOptions{})
}

func tensorOf(t testing.TB, dir, text string, overrides ...string) *tensor.Dense {
	t.Helper()
	s, err := survey(t, dir, text, overrides...)
	check(t, err)
	return s.Data
}

func try(t testing.TB, opts pipelines.RunOptions, dir, text string, overrides ...string) (*pipelines.Outcome, error) {
	p, err := parse(dir, text, overrides...)
	if err != nil {
		return nil, err
	}
	return p.Run(t.Context(), opts)
}

func run(t testing.TB, dir, text string, overrides ...string) *pipelines.Outcome {
	t.Helper()
	o, err := try(t, pipelines.RunOptions{}, dir, text, overrides...)
	check(t, err)
	return o
}

// runFile runs a pipeline file into a folder of its own.
func runFile(t *testing.T, path string, overrides ...string) *pipelines.Outcome {
	t.Helper()
	p, err := pipelines.Load(path, append(overrides, "export.dir="+t.TempDir())...)
	check(t, err)
	o, err := p.Run(t.Context(), pipelines.RunOptions{})
	check(t, err)
	return o
}

func runExample(t *testing.T, name string, overrides ...string) *pipelines.Outcome {
	t.Helper()
	return runFile(t, filepath.Join("examples", name), overrides...)
}

func runShared(t *testing.T, name string, overrides ...string) *pipelines.Outcome {
	t.Helper()
	return runFile(t, testkit.Shared(t, name), overrides...)
}

// arrayIn reads an array that a run wrote.
func arrayIn(t testing.TB, dir, name string) *tensor.Dense {
	t.Helper()
	return tensorOf(t, dir, "ingest: {path: x}", "ingest.path="+filepath.Join(dir, name))
}

// spell lists the observed cells in order, without the labels of the axes of length 1.
func spell(x *tensor.Dense) string {
	var cells []string
	for offset := range x.Present(0, x.Len()) {
		var labels []string
		for mode, text := range x.Axes().LabelsAt(offset) {
			if x.Shape()[mode] > 1 {
				labels = append(labels, text)
			}
		}
		cells = append(cells, fmt.Sprintf("%s=%.10g", strings.Join(labels, "/"), x.Cell(offset)))
	}
	return strings.Join(cells, " ")
}

func identical(a, b *tensor.Dense) bool {
	for i := range min(a.Len(), b.Len()) {
		if math.Float64bits(a.Cell(i)) != math.Float64bits(b.Cell(i)) {
			return false
		}
	}
	return slices.EqualFunc(a.Axes(), b.Axes(), func(p, q tensor.Axis) bool { return slices.Equal(p.Labels, q.Labels) })
}

// refused checks an error's kind, and that its message holds each of the words between bars.
func refused(t testing.TB, err error, kind problem.Kind, words string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want one with %q", words)
	}
	for word := range strings.SplitSeq(words, "|") {
		if problem.KindOf(err) != kind || !strings.Contains(err.Error(), word) {
			t.Fatalf("got kind %d: %v\nwant kind %d, with %q", problem.KindOf(err), err, kind, word)
		}
	}
}

func codes(warnings []problem.Warning) (all []string) {
	for _, w := range warnings {
		all = append(all, string(w.Code))
	}
	return all
}

func near(t testing.TB, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.12g, want %.12g ± %g", what, got, want, tolerance)
	}
}
