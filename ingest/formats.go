package ingest

import (
	"bytes"
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tpipe-dev/tpipe/ingest/internal/arrowfile"
	"github.com/tpipe-dev/tpipe/ingest/internal/batch"
	"github.com/tpipe-dev/tpipe/ingest/internal/benchmark"
	"github.com/tpipe-dev/tpipe/ingest/internal/delimited"
	"github.com/tpipe-dev/tpipe/ingest/internal/jsonl"
	"github.com/tpipe-dev/tpipe/ingest/internal/parquet"
	"github.com/tpipe-dev/tpipe/ingest/internal/textfile"
	"github.com/tpipe-dev/tpipe/ingest/internal/workbook"
	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// format is a kind of file that can be read.
type format struct {
	name       string
	extensions []string                                                  // none for a format that ingest.format must name
	magic      string                                                    // starts a file of the format whose extension says nothing
	settings   []string                                                  // that only some formats take
	scan       func(context.Context, batch.Request, batch.Visitor) error // nil for arrays
	// recognize reports whether a file is in a format that ingest.format must name, from the start of its text.
	recognize func(f File, head []byte) bool
}

// formats is the one table of what can be read. A file that suits no other is taken for the first.
var formats = []format{
	{name: "text", extensions: []string{".csv", ".tsv"}, settings: []string{"after", "header_rows"}, scan: delimited.Scan},
	{name: "workbook", extensions: []string{".xlsx", ".xlsm"}, settings: []string{"sheet", "after", "header_rows"}, scan: workbook.Scan},
	{name: "Parquet", extensions: []string{".parquet", ".pq"}, magic: "PAR1", scan: parquet.Scan},
	{name: "Arrow", extensions: []string{".arrow", ".arrows", ".feather", ".ipc"}, magic: "ARROW1", scan: arrowfile.Scan},
	{name: "JSON lines", extensions: []string{".jsonl", ".ndjson", ".json"}, scan: jsonl.Scan},
	{name: "NumPy", extensions: []string{".npy", ".npz"}, magic: "\x93NUMPY", settings: []string{"array", "missing_mask"}},

	{name: "go", scan: benchmark.ScanGo, recognize: byText(benchmark.IsGo)},
	{name: "google-benchmark", scan: benchmark.Google.Scan, recognize: byText(benchmark.Google.Wrote)},
	{name: "jmh", scan: benchmark.JMH.Scan, recognize: byText(benchmark.JMH.Wrote)},
	{name: "pytest-benchmark", scan: benchmark.Pytest.Scan, recognize: byText(benchmark.Pytest.Wrote)},
	{name: "hyperfine", scan: benchmark.Hyperfine.Scan, recognize: byText(benchmark.Hyperfine.Wrote)},
	{name: "github-action-benchmark", scan: benchmark.GitHubAction.Scan, recognize: byText(benchmark.GitHubAction.Wrote)},
	{name: "pprof", scan: benchmark.ScanProfile, recognize: benchmark.IsProfile},
}

func byText(test func(head []byte) bool) func(File, []byte) bool {
	return func(_ File, head []byte) bool { return test(head) }
}

// extension returns the extension of a file's name, apart from that of its compression.
func extension(path string) string {
	return filepath.Ext(strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(path), ".gz"), ".zst"))
}

func byExtension(path string) int {
	return slices.IndexFunc(formats, func(known format) bool { return slices.Contains(known.extensions, extension(path)) })
}

func byMagic(f File) int {
	start := firstBytes(f)
	return slices.IndexFunc(formats, func(known format) bool { return known.magic != "" && bytes.HasPrefix(start, []byte(known.magic)) })
}

func (s *Source) formatOf(f File) format {
	switch i := byExtension(f.Path); {
	case s.memory != nil:
		return *s.memory
	case s.Format != "":
		return formats[slices.IndexFunc(formats, func(known format) bool { return known.name == s.Format })]
	case i >= 0:
		return formats[i]
	}
	return formats[max(0, byMagic(f))]
}

// firstBytes returns the start of a file as it is stored, or nothing if it cannot be read. The reader then says why.
func firstBytes(f File) []byte {
	file, _, err := f.Open()
	if err != nil {
		return nil
	}
	defer file.Close() //nolint:errcheck // it was only read
	start, _ := io.ReadAll(io.LimitReader(file, 64))
	return start
}

// firstText returns the start of a file's text, or nothing if it cannot be read.
func (s *Source) firstText(f File) []byte {
	in, err := textfile.Open(f, s.Encoding)
	if err != nil {
		return nil
	}
	defer in.Close()
	_, _ = in.Whole(64<<10, func(text []byte) int { return len(text) })
	return in.Pending
}

// Recognize returns the value of ingest.format that a file needs, or "".
func (s *Source) Recognize(f File) string {
	if known := byExtension(f.Path); known >= 0 && extension(f.Path) != ".json" {
		return ""
	}
	head := s.firstText(f)
	for _, known := range formats {
		if known.recognize != nil && known.recognize(f, head) {
			return known.name
		}
	}
	return ""
}

// checkFormats refuses files that cannot be read together, and settings that none of them takes.
func (s *Source) checkFormats() error {
	var taken []string
	for _, f := range s.Files {
		own := s.formatOf(f)
		if (own.scan == nil) != s.IsArray() {
			return problem.BadSetting("ingest.path", "it matches both tables and arrays: %s and %s", s.Files[0], f)
		}
		if other := foreignByName(f); other != nil && s.Format == "" {
			return other.refuse(f)
		}
		taken = append(taken, own.settings...)
	}
	for _, setting := range []struct {
		key, forWhat string
		set          bool
	}{
		{"sheet", "workbooks", s.Sheet != ""}, {"after", "text and workbooks", s.After != ""},
		{"header_rows", "text and workbooks", s.HeaderRows != 0},
		{"array", ".npy and .npz files", s.Array != ""}, {"missing_mask", ".npy and .npz files", s.MissingMask != ""},
	} {
		if setting.set && !slices.Contains(taken, setting.key) {
			return problem.BadSetting("ingest."+setting.key, "it is for %s, and %s is none", setting.forWhat, s.Files[0])
		}
	}
	return nil
}

// explain improves the error of a file that gave no rows, if the cause is that it has another format.
func (s *Source) explain(f File, err error) error {
	if s.memory != nil {
		return err
	}
	if name := s.Recognize(f); name != "" && name != s.Format {
		return problem.BadSetting("ingest.format", "%s is in the format %s", f, name).WithHint("set it to %s", name)
	}
	if other := foreignByContent(firstBytes(f), s.firstText(f)); other != nil && s.Format == "" && s.formatOf(f).name != "workbook" {
		return other.refuse(f)
	}
	return err
}
