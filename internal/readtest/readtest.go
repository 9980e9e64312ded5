// Package readtest runs files through ingest and reshape, for the tests of both.
package readtest

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/setting"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/reshape"
)

// Sections are the first two of a pipeline.
type Sections struct {
	Ingest  ingest.Options  `json:"ingest"`
	Reshape reshape.Options `json:"reshape"`
}

// Parse returns the settings for a long table d.csv in a folder, with the axes a, b and c and the value v.
// set has overrides, with semicolons between.
func Parse(t testing.TB, dir, set string) (s Sections) {
	t.Helper()
	document, err := setting.Parse([]byte("ingest: {path: d.csv}\nreshape: {axes: [a, b, c], value: v}"), "pipeline.yaml", dir, dir)
	for override := range strings.FieldsFuncSeq(set, func(r rune) bool { return r == ';' }) {
		testkit.Check(t, err)
		err = document.Set(override)
	}
	testkit.Check(t, err)
	_, err = setting.Decode(document, &s)
	testkit.Check(t, err)
	return s
}

// Result is what Build gave.
type Result struct {
	*reshape.Grid
	Warnings []problem.Warning
	Err      error
}

// Read builds the grid of the files in a folder.
func Read(t testing.TB, dir, set string) Result {
	t.Helper()
	s := Parse(t, dir, set)
	source, err := ingest.Open(s.Ingest)
	if err != nil {
		return Result{Err: err}
	}
	return s.Build(t, source)
}

// Build builds the grid of a source.
func (s Sections) Build(t testing.TB, source *ingest.Source) (r Result) {
	side, err := s.Reshape.ReadSide(t.Context(), s.Ingest)
	if r.Err = err; err == nil {
		r.Grid, r.Warnings, r.Err = reshape.Build(t.Context(), source, s.Reshape, side)
	}
	return r
}

// Spell lists the observed cells in order, without the labels of the axes of length 1.
func Spell(g *reshape.Grid) string {
	var cells []string
	for offset, v := range g.Cells {
		var labels []string
		for mode, text := range g.Axes.LabelsAt(offset) {
			if len(g.Axes[mode].Labels) > 1 {
				labels = append(labels, text)
			}
		}
		if !math.IsNaN(v) {
			cells = append(cells, fmt.Sprintf("%s=%.10g", strings.Join(labels, "/"), v))
		}
	}
	return strings.Join(cells, " ")
}

// Expect checks a result against some text. That is either the cells as Spell gives them, followed by the code of each warning
// after a space and a !; or "data:" or "pipeline:" for the kind of an error, followed by words of its message with bars between.
func (r Result) Expect(t testing.TB, want string) {
	t.Helper()
	kind, words, _ := strings.Cut(want, ":")
	if wanted, isError := map[string]problem.Kind{"data": problem.Data, "pipeline": problem.Pipeline}[kind]; isError {
		lacks := func(word string) bool { return !strings.Contains(r.Err.Error(), word) }
		if r.Err == nil {
			t.Fatalf("got %s\nwant the error %s", Spell(r.Grid), want)
		} else if problem.KindOf(r.Err) != wanted || slices.ContainsFunc(strings.Split(words, "|"), lacks) {
			t.Fatalf("got kind %d: %v\nwant %s", problem.KindOf(r.Err), r.Err, want)
		}
		return
	}
	testkit.Check(t, r.Err)
	got := Spell(r.Grid)
	for _, w := range r.Warnings {
		got += " !" + string(w.Code)
	}
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// Case is some files, overrides for Parse, and what Expect should find.
type Case struct {
	Name      string
	Files     testkit.Files
	Set, Want string
}

// New returns a case.
func New(name string, files testkit.Files, set, want string) Case {
	return Case{name, files, set, want}
}

// Run runs each case as a test of its own.
func Run(t *testing.T, cases ...Case) {
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) { Read(t, c.Files.In(t, t.TempDir()), c.Set).Expect(t, c.Want) })
	}
}

// Text is the file d.csv.
func Text(contents string) testkit.Files { return testkit.Files{"d.csv": contents} }

// Table is a long table from pairs of a label of a and a value.
func Table(pairs ...string) testkit.Files {
	text := "a,b,c,v\n"
	for pair := range slices.Chunk(pairs, 2) {
		text += pair[0] + ",p,q," + pair[1] + "\n"
	}
	return Text(text)
}

// Gzip compresses some text.
func Gzip(contents string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(contents)) // a buffer takes everything
	_ = w.Close()
	return out.String()
}

// A small long table, and its tensor.
const (
	Clean      = "a,b,c,v\nx,p,q,1\ny,p,q,2.5\n"
	CleanCells = "x=1 y=2.5"
)

// Same is the case of another way to write Clean.
func Same(name, contents string) Case { return New(name, Text(contents), "", CleanCells) }
