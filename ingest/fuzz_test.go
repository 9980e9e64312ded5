package ingest_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/pprof/profile"

	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/readtest"
	"github.com/tpipe-dev/tpipe/pipelines/convert"
)

// seed is a file, and the settings under which it is read.
type seed struct{ name, set, contents string }

// fuzz reads changed files under their seeds' settings, and fails on a panic or on an error that does not blame the input.
// wrap, if it is not nil, makes a file of the bytes.
func fuzz(f *testing.F, wrap func(*testing.T, string) string, seeds ...seed) {
	var settings []readtest.Sections
	dir := f.TempDir()
	for i, s := range seeds {
		f.Add(uint8(i), []byte(s.contents))
		settings = append(settings, readtest.Parse(f, dir, s.set+";ingest.path="+s.name))
	}
	f.Fuzz(func(t *testing.T, kind uint8, contents []byte) {
		s := settings[int(kind)%len(seeds)]
		if wrap != nil {
			contents = []byte(wrap(t, string(contents)))
		}
		check(t, os.WriteFile(s.Ingest.Path[0], contents, 0o666))
		source, err := ingest.Open(s.Ingest)
		if err == nil {
			source.Threads = 1
			err = s.Build(t, source).Err
		}
		if err != nil && problem.KindOf(err) == problem.System {
			t.Fatal(err)
		}
	})
}

const asWide = "reshape={wide: {into: f}, axes: [a, f], duplicates: mean};"

func FuzzText(f *testing.F) {
	fuzz(f, nil,
		seed{"d.csv", "", "a,b,c,v\nx,\"p \"\"\",1/2/2024,1\n007,p,13/2/2024,2.5e3\n\nNote: it, was\n"},
		seed{"d.csv", "reshape.where={c: {last: 1}, a: {min: 1}}", "title\r\na;b;c;v\r\n;;;ms\r\n1.0;p;2024-01-02 03:04+01:00;1.234,5\r\n"},
		seed{"d.csv", "ingest.below_limit=half;reshape.round.b=2", "\"a\" \"b\" c v\n1 \"x\\\"\" 2 1:30 <2ms\n# 2 y 3 1h 4%\n"},
		seed{"d.csv", "", "\xff\xfea\x00\t\x00b\x00"},
		seed{"d.csv", asWide + "reshape.fill_down=a;reshape.absent=0", "G,,M,\na,y,a,y,\n1,2,1,3\n,4,,5\nTotal,6,Total,8\n"},
		seed{"d.csv", asWide + "ingest.header_rows=2", "t\n,G,,M,\na,S,N,S,\nx,1,2,3,4\n"},
		seed{"d.csv", asWide + "ingest.after=B;reshape.wide={from: u, to: w, into: f}", "A\na,u,w\nx,1,2\n\nB\na,u,,w\nx,3,,4\n\nC\n"},
		seed{"d.jsonl", asWide, `{"a": "x", "m": {"u": 1, "w": NaN}, "l": null}` + "\n" + `{"a": "\u0079", "k": "2 s"}`},
	)
}

func FuzzBinary(f *testing.F) {
	dir := files{"x.npy": little("<f4", "2, 1, 1", []float32{1, 2})}.In(f, f.TempDir())
	seeds := []seed{{"x.npy", "reshape.value=", ""}, {"x.npz", "reshape.value=", ""}, {"x.parquet", "", ""}, {"x.arrow", "", ""}}
	for i, s := range seeds {
		if i > 0 {
			job := convert.Job{In: filepath.Join(dir, "x.npy"), Out: filepath.Join(dir, s.name), Axes: []string{"a", "b", "c"}, Value: "v"}
			_, err := job.Run(f.Context())
			check(f, err)
		}
		contents, err := os.ReadFile(filepath.Join(dir, s.name))
		check(f, err)
		seeds[i].contents = string(contents)
	}
	fuzz(f, nil, append(seeds, seed{"x.xlsx", "", workbook(f, nil, longSheet("S", "x", 1))})...)
}

// FuzzSheet changes the XML of a sheet, which the archive's checksums keep from FuzzBinary.
func FuzzSheet(f *testing.F) {
	book := workbook(f, nil, longSheet("S", time.Unix(0, 0), 1))
	const sheet = `<worksheet><sheetData><row r="1"><c r="A1" t="s"><v>0</v></c><c t="inlineStr"><is><t>u</t></is></c></row>` +
		`<row r="3"><c s="1"><v>45000.5</v></c><c><f>1+1</f><v>2</v></c><c t="b"><v>1</v></c></row></sheetData></worksheet>`
	fuzz(f, func(t *testing.T, xml string) string {
		return rezipped(t, book, func(text string) string {
			if strings.Contains(text, "<row") {
				return xml
			}
			return text
		})
	}, seed{"x.xlsx", asWide, sheet}, seed{"x.xlsx", asWide + "ingest.after=a;ingest.header_rows=1", sheet})
}

func FuzzBenchmarks(f *testing.F) {
	function := &profile.Function{ID: 1, Name: "f"}
	at := []*profile.Location{{ID: 1, Line: []profile.Line{{Function: function}}}}
	var packed bytes.Buffer
	check(f, (&profile.Profile{
		SampleType: []*profile.ValueType{{Type: "cpu", Unit: "nanoseconds"}}, Sample: []*profile.Sample{{Location: at, Value: []int64{1}}},
		Location: at, Function: []*profile.Function{function},
	}).WriteUncompressed(&packed))
	seeds := []seed{{"run", history("pprof") + "reshape.axes=function", packed.String()}}
	for _, s := range [][2]string{
		{"go", goRun}, {"jmh", jmhRun}, {"github-action-benchmark", actionRuns}, {"hyperfine", recorded(f, "hyperfine.json")},
		{"pytest-benchmark", recorded(f, "pytest.json")}, {"google-benchmark", recorded(f, "google.json")},
	} {
		seeds = append(seeds, seed{"run", history(s[0]), s[1]})
	}
	fuzz(f, nil, seeds...)
}
