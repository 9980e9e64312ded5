package ingest_test

import (
	"fmt"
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
)

const clean, cleanCells = "a,b,c,v\nx,p,q,1\ny,p,q,2.5\n", "x=1 y=2.5"

// same is a way to write the clean table.
func same(name, contents string) readtest.Case { return c(name, text(contents), "", cleanCells) }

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

func TestRowNamesOfR(t *testing.T) {
	runCases(t,
		same("write.csv", `"","a","b","c","v"`+"\n"+`"1","x","p","q",1`+"\n"+`"2","y","p","q",2.5`+"\n"+`"3","x","p","q",NA`),
		same("write.table with tabs", "a\tb\tc\tv\n1\tx\tp\tq\t1\n2\ty\tp\tq\t2.5\n"),
		same("an empty last column", "a\tb\tc\tv\tnote\n1\tx\tp\t7\t1\t\"\"\n2\ty\tp\t7\t2.5\t\"\"\n"),
		same("an empty last column, unquoted", "a,b,c,v,note\n1,x,p,q,1,\n2,y,p,q,2.5,\n"),
		c("two readings", text("a,b,c,v,note\n1,5,6,7,1,\n2,6,6,7,2.5,\n"), "", "data:d.csv:1|row names"),
		c("the default write.table", text(`"a" "b" "c" "v"`+"\n"+`"1" "say \"x\"" "p p" "q" 1`+"\n"+`"2" "5\"" "p p" "q" 2`+"\n"), "",
			`5"=2 say "x"=1`),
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

func TestWhatMayBeDataIsNeverPassedOver(t *testing.T) {
	runCases(t,
		same("a row that is commented out", clean+"# z,p,q,9\n"),
		same("comments in between", "#v2\na,b,c,v\nx,p,q,1\n#calibrated\ny,p,q,2.5\n"),
		c("a label with a hash", table("#1", "1", "#2", "2"), "", "#1=1 #2=2"),
		same("notes below", clean+"\nNote: diluted 1:10, twice\nOperator,K\n"),
		same("padded notes below", clean+",,,\nAll values were checked,,,\nExported:,,,2024\n"),
		same("a count of rows", clean+"(2 rows)\n"),
		same("another table below", clean+"\nFit\nmodel,slope\nline,0.5\n"),
		c("rows with other separators", text(clean+"z p q 3\n"), "", "data:d.csv:4|separated"),
		c("the same after a note", text(clean+"\nAdded by hand:\nz;p;q;3\n"), "", "data:d.csv:6|separated"),
		c("ditto marks", text("a,b,c,v,n\nx,p,q,1,\"\ny,p,q,2,\"\nz,p,q,3,\n"), "", "data:d.csv:2|quote"),
		c("an open quote", table(`"x`, "1", "y", "2"), "", "data:d.csv:2|quote"),
		c("cut in the first field", text(clean+"z"), "", "data:d.csv:4|cut short"),
		c("cut in a label of several words", text("a,b,c,v\nsum by id one,p,q,1\nsum by id"), "", "data:d.csv:3|cut short"),
		c("a lost field", text("a,b,c,v,sd\nx,p,q,1,0.1\ny,p,q,0.2\n"), "", "data:d.csv:3|4 fields"),
		c("no field for a note", text("a,b,c,v,note\nx,p,q,1,ok\ny,p,q,2.5\n"), "", cleanCells+" !short_row"),
		c("a short row in the middle", text("a,b,c,v\nx,p,q,1\nz,p\ny,p,q,2\n"), "", "data:d.csv:3"),
		c("data above the header", text("A,p,q,3\n"+clean), "", "data:d.csv:1|looks like data"),
		c("a header in another order", text(clean+"v,c,b,a\n3,q,p,z\n"), "reshape.where.a=[x, y, z]", "data:d.csv:4|another header"),
		c("a failed row after a blank one", text(clean+"\nz,p,q,error\n"), "", "data:d.csv:5|error"),
	)
}

func TestTablesAboveEachOther(t *testing.T) {
	block := func(title string, x, y int) string { return fmt.Sprintf("Type:,%s\nid,u,w\nx,%d,%d\n\n", title, x, y) }
	blocks := "Reader,R2\nLeast Raw count,50\n\n" + block("Blanked", 1, 2) + block("Raw", 3, 4) + block("Ratio", 5, 6)
	const wide = "reshape={wide: {from: u, to: w, into: f}, axes: [id, f], duplicates: mean};"
	padded := strings.NewReplacer("\n\n", "\n,,\n", "Blanked", "Blanked,", ",Raw\n", ",Raw,\n").Replace(blocks)
	results := text("id,u,w\nx,1,2\n,,\nResults,,\nslope,0.5,\n")
	runCases(t,
		c("are not averaged", text(blocks), wide, `data:d.csv:8|ingest.after|"Blanked"`),
		c("nor when they are padded", text(padded), wide, "data:d.csv:8|ingest.after"),
		c("the first", text(padded), wide+"ingest.after=Blanked", "u=1 w=2"),
		c("a whole cell counts before a part", text(blocks), wide+"ingest.after=raw", "u=3 w=4"),
		c("the last", text(blocks), wide+"ingest.after=Rat", "u=5 w=6"),
		c("no such text", text(blocks), wide+"ingest.after=Net", `data:ingest.after|"net"`),
		c("results below", results, wide, `data:d.csv:4|ingest.after|"id"`),
		c("named by its header", results, wide+"ingest.after=id", "u=1 w=2"),
		c("a table without the columns", text("A\nid,s,t\nx,1,2\ny,3,4\n\nB\nid,u,w\nx,5,6\n"), wide+"ingest.after=A",
			"data:looks like data"),
	)
}

func TestHeaders(t *testing.T) {
	const wide = "reshape={wide: {into: f}, axes: [id, f], duplicates: mean};"
	const tall = "G_N=2 G_S=1 M_N=4 M_S=3"
	merged := text("id,G,,M,\nx,1,3,10,20\n")
	runCases(t,
		c("two rows", text(",G,G,M,M\nid,S,N,S,N\nx,1,2,3,4\n"), wide+"ingest.header_rows=2", tall),
		c("merged across", text("Plate 3,,,,\n,G,,M,\nid,S,N,S,N\nx,1,2,3,4\n"), wide+"ingest.header_rows=2", tall),
		c("merged down", text("Plate 3,,,,\nid,G,,M,\n,S,N,S,N\nx,1,2,3,4\n"), wide+"ingest.header_rows=2", tall),
		c("as pandas writes them", text("r,G,G,M,M\ns,S,N,S,N\nid,,,,\nx,1,2,3,4\n"), wide+"ingest.header_rows=3", tall),
		c("two rows that are not stated", text(",G,,M,\nid,S,N,S,N\nx,1,2,3,4\n"), wide, "data:ingest.header_rows"),
		c("replicates with no name", merged, wide, "data:column 3|ingest.header_rows"),
		c("the same after the last column", text("id,G,M,\nx,1,2,3\n"), wide+"reshape.wide={from: G, to: M, into: f}", "data:column 4"),
		c("replicates under a merged cell", merged, wide+"ingest.header_rows=1", "G=2 M=15"),
		c("replicates of one name", text("id,G,G,M,M\nx,1,3,10,20\n"), wide, "G=2 M=15"),
		c("an index with no name", text(",id,G,M\n0,x,1,2\n"), wide, "G=1 M=2"),
		c("a title that holds the name", text("id,R17,\n\nid,G,M\nx,1,2\n"), wide, "G=1 M=2"),
		c("pairs of columns", text("id,G,id,M\n1,1,1.0,2\n,,2,4\n"), wide, "1/G=1 1/M=2 2/M=4"),
		c("pairs of one name", text("id,y,id,y\n1,1,1,2\n"), wide, "y=1 y_2=2"),
		c("pairs with titles", text("G,,M,\nid,y,id,y\n1,1,1,2\n\nMethod: scan\n"), wide, "G_y=1 M_y=2"),
		c("pairs that disagree", text("id,G,id,M\n1,1,2,2\n"), wide, `data:d.csv:2|"id"`),
		c("files in different orders", files{"d/1.csv": "id,G,A,M\nx,1,2,3\n", "d/2.csv": "id,A,G,M\ny,2,1,3\n"},
			wide+"ingest.path=d;reshape.wide={from: G, to: M, into: f}", `data:"A"|wide.columns`),
		c("no such column", text("a,b,cc,v\nx,p,q,1\n"), "", `pipeline:"c"|"cc"`),
		c("a value column twice", text("a,b,c,v,v\nx,p,q,1,2\n"), "", "data:both called"),
	)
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

// The sorter's state must carry from chunk to chunk, wherever the odd rows fall.
func TestOddRowsInALongFile(t *testing.T) {
	var rows strings.Builder
	const n = 60_000
	for i := range n {
		if fmt.Fprintf(&rows, "s%d,p,q,%[1]d\n", i); i%997 == 0 {
			rows.WriteString("# checked\n\na,b,c,v\n")
		}
	}
	first := "First\na,b,c,v\n" + strings.ReplaceAll(rows.String(), "a,b,c,v\n", "")
	for contents, set := range map[string]string{
		"a,b,c,v\n" + rows.String() + "\nEnd of the export\n": "",
		first + "\nSecond\na,b,c,v\n" + rows.String():         "ingest.after=First",
	} {
		r := read(t, text(contents).In(t, t.TempDir()), set)
		check(t, r.Err)
		for i, v := range r.Cells {
			if v != float64(i) || len(r.Cells) != n {
				t.Fatalf("cell %d of %d is %v", i, len(r.Cells), v)
			}
		}
	}
}

func TestJSONLines(t *testing.T) {
	lines := func(name, contents, set, want string) readtest.Case {
		return c(name, files{"d.jsonl": contents}, "ingest.path=d.jsonl;"+set, want)
	}
	const x = `{"a": "x", "b": 1, "c": true, "v": 1}` + "\n"
	runCases(t,
		lines("keys in any order", x+"\n"+`{"v": 2.5, "c": true, "b": 1.0, "a": "\u0079", "more": [1]}`, "", cleanCells),
		lines("null, NaN and no key", x+`{"a":"x","b":1,"c":true,"v":null}`+"\n"+`{"a":"x","b":1,"c":true,"v":NaN}`+"\n"+
			`{"a":"x","b":1,"c":true}`, "", "=1"),
		lines("inner objects", `{"id": {"a": "x"}, "m": {"u": 1, "w": "2"}}`, "reshape={wide: {into: f}, axes: [id.a, f]}", "m.u=1 m.w=2"),
		lines("cut short", x+`{"a": "y", "b": 1, "c": true, "v": 2`, "", "data:d.jsonl:2|cut short"),
		lines("too deep", x+strings.Repeat(`{"a":`, 50)+"1"+strings.Repeat("}", 50), "", "data:d.jsonl:2|32"),
		c("compressed", files{"d.ndjson.gz": gzipped(x)}, "ingest.path=d.ndjson.gz", "=1"),
	)
}
