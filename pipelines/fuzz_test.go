package pipelines_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	tables "github.com/tpipe-dev/tpipe/export/table"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/frame"
	"github.com/tpipe-dev/tpipe/internal/npy"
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

func FuzzFile(f *testing.F) {
	var archive, parquet bytes.Buffer
	out := npy.NewArchiveWriter(&archive)
	out.Floats("v", []int{2, 1, 1}, npy.From([]float64{1, 2}))
	for i, labels := range [][]string{{"x", "y"}, {"p"}, {"q"}} {
		out.Axis(npy.Axis{Name: "abc"[i:][:1], Labels: labels})
	}
	check(f, out.Close())
	count, word := func(row int) int { return row }, func(int) string { return "p" }
	columns := []frame.Column{{Name: "a", Count: count}, {Name: "b", Text: word}, {Name: "c", Text: word}, {Name: "v", Count: count}}
	check(f, tables.Write(&parquet, frame.Table{Rows: 3, Columns: columns}, tables.Parquet))
	kinds := []string{"csv", "csv", "csv", "npy", "npz", "parquet"}
	for i, contents := range []string{
		"a,b,c,v\nx,\"p \"\"\",1/2/2024,1\n007,p,13/2/2024,2.5e3\n", "title\r\na;b;c;v\r\n1.0;p;2024-01-02 03:04;1.234,5\r\n", "\xff\xfea\x00\t\x00b\x00",
		doubles("2, 1, 1", 1, 2), archive.String(), parquet.String(),
	} {
		f.Add(uint8(i), []byte(contents))
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, kind uint8, contents []byte) {
		name := "d." + kinds[int(kind)%len(kinds)]
		check(t, os.WriteFile(filepath.Join(dir, name), contents, 0o666))
		p, err := parse(dir, long, "ingest.path="+name)
		check(t, err)
		if strings.HasPrefix(name, "d.np") {
			p.Reshape.Value = ""
		}
		_, err = p.Check(t.Context(), pipelines.RunOptions{Threads: 1})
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
