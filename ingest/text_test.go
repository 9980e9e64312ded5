package ingest_test

import (
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/tpipe-dev/tpipe/internal/readtest"
	"github.com/tpipe-dev/tpipe/internal/testkit"
)

type files = testkit.Files

var (
	check, read       = testkit.Check, readtest.Read
	c, table, text    = readtest.New, readtest.Table, readtest.Text
	runCases, gzipped = readtest.Run, readtest.Gzip
	same              = readtest.Same
)

const clean, cleanCells = readtest.Clean, readtest.CleanCells

func TestTextAsPeopleSaveIt(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	packer, _ := zstd.NewWriter(nil)
	runCases(t,
		same("a whole number first", clean),
		same("byte-order mark and CRLF", "\ufeff"+strings.ReplaceAll(clean, "\n", "\r\n")),
		same("CR alone", strings.ReplaceAll(clean, "\n", "\r")),
		same("no last newline", strings.TrimSpace(clean)),
		same("double spacing", strings.ReplaceAll(clean, "\n", "\n\n")),
		same("Excel's Unicode text", utf16),
		same("German Excel", "sep=;\na;b;c;v\nx;p;q;1\ny;p;q;2,5\n;;;\n"),
		same("bars", strings.ReplaceAll(clean, ",", "|")),
		same("aligned with spaces", "  a  b  c     v\n  x  p  q     1\n  y  p  q   2.5\n"),
		same("spaces and decimal commas", "a b c v\nx p q 1,0\ny p q 2,5\n"),
		same("numpy.savetxt", "# a b c v\nx p q 1.0e+00\ny p q 2.5e+00\n"),
		same("title and blank rows", "Run 7, final\n,,,\n\n"+clean+"\n,,,\n"),
		same("case and spaces", " A , B,C ,V\n x ,p,q, 1 \ny,p,q,2.5\n"),
		same("a separator after each row", "a,b,c,v\nx,p,q,1,\ny,p,q,2.5,\n"),
		same("a separator after the header", "a,b,c,v,\nx,p,q,1\ny,p,q,2.5\n"),
		same("joined with cat", "\ufeff\"a\",b,c,v\nx,p,q,1\n\ufeff\"a\",b,c,v\ny,p,q,2.5\n"),
		same("joined with their titles", "Export\na,b,c,v\nx,p,q,1\nExport\na,b,c,v\ny,p,q,2.5\n"),
		same("a stray quote in a TSV", "a\tb\tc\tv\tnote\nx\tp\tq\t1\t\"flat\" top\ny\tp\tq\t2.5\t\"3 mm\n"),
		same("a note of two lines", "a,b,c,v,note\nx,p,q,1,\"one,\ntwo\"\ny,p,q,2.5,\n"),
		c("an unnamed column", text(",b,c,v\nx,p,q,1\ny,p,q,2.5\n"), "ingest.columns={column1: a}", cleanCells),
		c("gzip", files{"d.csv.gz": gzipped(clean)}, "ingest.path=d.csv.gz", cleanCells),
		c("zstd", files{"d.csv.zst": string(packer.EncodeAll([]byte(clean), nil))}, "ingest.path=d.csv.zst", cleanCells),
		c("quotes", table(`"x, ""1"""`, "1", "\"y\nz\"", `"2"`), "", "x, \"1\"=1 y\nz=2"),
		c("a path in quotes", text("\"a\",\"b\",c,v\n\"C:\\\",\"p\",q,1\nx,p,q,2\n"), "", `C:\=1 x=2`),
		c("a named encoding", table("\xe9", "1", "y", "2"), "ingest.encoding=windows-1252", "y=2 é=1"),
	)
}

func TestNumbers(t *testing.T) {
	german := func(x, y string) files { return text("a;b;c;v\nx;p;q;" + x + "\ny;p;q;" + y + "\nz;p;q;0,5\n") }
	runCases(t,
		c("missing markers", table("x", "1", "y", "2.5", "x", "", "x", "n/a", "x", "#N/A", "x", "NULL", "x", "nan", "x", "-",
			"x", "-9999.0"),
			"ingest.missing=['-', -9999]", cleanCells),
		c("a marker with a decimal comma", german("-77,7", "-77,70"), `ingest.missing=["-77,7"]`, "=0.5 !empty_label"),
		c("thousands", table("x", `"1,234.5"`, "y", `"2,000"`), "", "x=1234.5 y=2000"),
		c("German thousands", german("1.234,5", "2.000"), "", "x=1234.5 y=2000 z=0.5"),
		c("a stated decimal mark", table("x", `"1,234"`, "y", "2"), `ingest.decimal=","`, "x=1.234 y=2"),
		c("two readings", table("x", `"1,234"`), "", "data:1,234|ingest.decimal"),
		c("one comma among points", table("x", "7.25", "y", "7.50", "z", `"7,125"`), "", "data:d.csv:4|7,125"),
		c("one point among commas", german("7,25", "7.125"), "", "data:d.csv:3|7.125"),
		c("an unquoted decimal comma", table("x", "1", "y", "2,5"), "", "data:d.csv:3"),
		c("not a number", table("x", "1", "y", "see note"), "", `data:d.csv:3|"v"|see note|ingest.missing`),
		c("text in the first row", table("x", "failed", "y", "1"), "", "data:d.csv:2|failed"),
		c("a column of text among the values", text("a,b,p,who\nx,q,1,Ann\ny,q,2,Ann\n"), "reshape.value=;reshape.wide.into=c",
			`data:"who"|wide.except`),
		c("a total with no other labels", text(clean+"Total,,,3.5\n"), "", `data:d.csv:4|{a: {not: ["Total"]}}`),
		c("infinity", table("x", "inf"), "", `data:a "x"|infinite`),
	)
}

func TestUnitsAndLimits(t *testing.T) {
	low := table("x", "<0.5", "y", "2")
	runCases(t,
		c("per cent", table("x", "0.5%", "y", "12 %"), "", "x=0.5 y=12"),
		c("times", table("x", `"2,500.0 ns"`, "y", "3 ms", "z", "0"), "", "x=2.5e-06 y=0.003 z=0"),
		c("sizes", table("x", "2 KiB", "y", "3MB"), "", "x=2048 y=3000000"),
		c("a unit beside none", table("x", "1", "y", "2 ms"), "", "data:d.csv:3|d.csv:2|no unit"),
		c("two units", table("x", "1 pg/ml", "y", "2 ng/ml"), "", `data:"pg/ml"|"ng/ml"`),
		c("a unit in a row that is dropped", table("x", "1", "y", "2 ms"), "reshape.where.a=x", "=1"),
		same("a row of units", "a,b,c,v\n,,,mg/dl\nx,p,q,1\ny,p,q,2.5\n"),
		same("units for the labels too", "a,b,c,v\nid,[h],-,[RFU]\nx,p,q,1\ny,p,q,2.5\n"),
		c("rows of units that differ", files{"d/1.csv": "a,b,c,v\n,,,mM\nx,p,q,1\n", "d/2.csv": "a,b,c,v\n,,,nM\ny,p,q,2\n"},
			"ingest.path=d",
			`data:"mM"|"nM"`),
		c("below a limit", low, "", "data:d.csv:2|<0.5|ingest.below_limit"),
		c("missing", low, "ingest.below_limit=missing", "=2 !empty_label"),
		c("limit", low, "ingest.below_limit=limit", "x=0.5 y=2"),
		c("half", text("a;b;c;v\nx;p;q;< 0,5\ny;p;q;2\n"), "ingest.below_limit=half", "x=0.25 y=2"),
		c("zero", table("x", "<LOD", "y", "2"), "ingest.below_limit=zero", "x=0 y=2"),
		c("half of no limit", table("x", "<LOD", "y", "2"), "ingest.below_limit=half", "data:<LOD|limit"),
		c("above a limit", table("x", ">900"), "ingest.below_limit=half", "data:ingest.above_limit"),
		c("at the upper limit", table("x", ">900"), "ingest.above_limit=limit", "=900"),
	)
	for contents, want := range map[string]string{
		clean: "", "a,b,c,v\n,,,(pg/ml)\nx,p,q,1\n": "pg/ml", "a,b,c,v\nx,p,q,1 us\ny,p,q,1 min\n": "s", "a,b,c,v\nx,p,q,5%\n": "%",
	} {
		if r := read(t, text(contents).In(t, t.TempDir()), ""); r.Err != nil || r.Unit != want {
			t.Errorf("%q gives %+v, and not the unit %q", contents, r, want)
		}
	}
}

func TestDamagedText(t *testing.T) {
	packed := gzipped(clean)
	runCases(t,
		c("no rows", table(), "", "data:no values"),
		c("an empty file", text(""), "", "data:no values"),
		c("not UTF-8", table("\xe9", "1"), "", "data:ingest.encoding|windows-1252"),
		c("a cut archive", files{"d.csv.gz": packed[:len(packed)-6]}, "ingest.path=d.csv.gz", "data:d.csv.gz"),
		c("a long label", table(strings.Repeat("x", 5000), "1"), "", "data:limit"),
		c("a long line", table("x", strings.Repeat("1", 17<<20)), "", "data:limit"),
	)
}
