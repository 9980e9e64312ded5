package pipelines_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/tpipe-dev/tpipe/ingest/problem"
)

const long = "ingest: {path: d.csv}\nreshape: {axes: [a, b, c], value: v}"

// table gives a long table from pairs of a label of a and a value.
func table(pairs ...string) files {
	text := "a,b,c,v\n"
	for pair := range slices.Chunk(pairs, 2) {
		text += pair[0] + ",p,q," + pair[1] + "\n"
	}
	return files{"d.csv": text}
}

func text(contents string) files { return files{"d.csv": contents} }

func gzipped(contents string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(contents))
	_ = w.Close()
	return out.String()
}

// reading is some files, the overrides of the long pipeline between semicolons, and what should come of them.
type reading struct {
	name  string
	files files
	set   string
	want  string
}

func (c reading) overrides() []string {
	return strings.FieldsFunc(c.set, func(r rune) bool { return r == ';' })
}

func expectCells(t *testing.T, cases []reading) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			if got := spell(tensorOf(t, c.files.In(t, t.TempDir()), long, c.overrides()...)); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func expectRefusals(t *testing.T, kind problem.Kind, cases []reading) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			_, err := survey(t, c.files.In(t, t.TempDir()), long, c.overrides()...)
			refused(t, err, kind, c.want)
		})
	}
}

func TestTextAsPeopleSaveIt(t *testing.T) {
	const clean, want = "a,b,c,v\nx,p,q,1\ny,p,q,2.5\n", "x=1 y=2.5"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	packer, _ := zstd.NewWriter(nil)
	expectCells(t, []reading{
		{"a whole number first", text(clean), "", want},
		{"byte-order mark and CRLF", text("\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n")), "", want},
		{"CR alone", text(strings.ReplaceAll(clean, "\n", "\r")), "", want},
		{"no last newline", text(strings.TrimSpace(clean)), "", want},
		{"Excel's Unicode text", text(utf16), "", want},
		{"German Excel", text("sep=;\na;b;c;v\nx;p;q;1\ny;p;q;2,5\n;;;\n"), "", want},
		{"bars", text(strings.ReplaceAll(clean, ",", "|")), "", want},
		{"title and blank rows", text("Run 7, final\n,,,\n\n" + clean + "\n,,,\n"), "", want},
		{"case and spaces", text(" A , B,C ,V\n x ,p,q, 1 \ny,p,q,2.5\n"), "", want},
		{
			"R's write.csv",
			text(`"","a","b","c","v"` + "\n" + `"1","x","p","q",1` + "\n" + `"2","y","p","q",2.5` + "\n" + `"3","z","p","q",NA`),
			"",
			want,
		},
		{"R's write.table", text("a\tb\tc\tv\n1\tx\tp\tq\t1\n2\ty\tp\tq\t2.5\n"), "", want},
		{"an unnamed column", text(",b,c,v\nx,p,q,1\ny,p,q,2.5\n"), "ingest.columns={column1: a}", want},
		{"gzip", files{"d.csv.gz": gzipped(clean)}, "ingest.path=d.csv.gz", want},
		{"zstd", files{"d.csv.zst": string(packer.EncodeAll([]byte(clean), nil))}, "ingest.path=d.csv.zst", want},
		{
			"missing markers",
			table("x", "1", "y", "2.5", "x", "", "x", "n/a", "x", "#N/A", "x", "NULL", "x", "nan", "x", "-", "x", "-9999.0"),
			"ingest.missing=['-', -9999]",
			want,
		},
		{"quotes", table(`"x, ""1"""`, "1", "\"y\nz\"", `"2"`), "", "x, \"1\"=1 y\nz=2"},
		{"a named encoding", table("\xe9", "1", "y", "2"), "ingest.encoding=windows-1252", "y=2 é=1"},
		{"thousands", table("x", `"1,234.5"`, "y", "2"), "", "x=1234.5 y=2"},
		{"a stated decimal mark", table("x", `"1,234"`, "y", "2"), `ingest.decimal=","`, "x=1.234 y=2"},
	})
}

func TestLabels(t *testing.T) {
	expectCells(t, []reading{
		{"NA is a label", table("NA", "1", "EU", "2", "None", "3"), "", "EU=2 NA=1 None=3"},
		{"007 is not 7", table("7", "1", "007", "2"), "", "007=2 7=1"},
		{"1 is 1.0", table("1", "2", "1.0", "4", "2", "5"), "reshape.duplicates=sum", "1=6 2=5"},
		{"numbers by value", table("10", "1", "-2.5", "2", "9", "3"), "", "-2.5=2 9=3 10=1"},
		{"text naturally", table("s10", "1", "s2", "2", "S3", "3"), "", "s2=2 S3=3 s10=1"},
		{
			"two spellings of a date",
			table("2024-03-01", "1", "2024/03/01", "2", "2023-12-31 00:00:00", "4"),
			"reshape.duplicates=sum",
			"2023-12-31=4 2024-03-01=3",
		},
		{"a day above 12 settles it", table("01/02/2024", "1", "13/01/2024", "2"), "", "2024-01-13=2 2024-02-01=1"},
		{"a stated date order", table("01/02/2024", "1", "03/01/2024", "2"), "reshape.dates=month_first", "2024-01-02=1 2024-03-01=2"},
		{"order", table("high", "1", "low", "2", "mid", "3"), "reshape.order={a: [low, mid, high]}", "low=2 mid=3 high=1"},
		{"order tells lookalikes apart", table("1.1", "1", "1.10", "2"), "reshape.order={a: [1.1, 1.10]}", "1.1=1 1.10=2"},
		{"rename joins them", table("wt", "1", "WT", "2", "ko", "5"), "reshape.rename={a: {WT: wt}};reshape.duplicates=sum", "ko=5 wt=3"},
		{"a steady mean", table("min", "1000", "mean", "1001", "max", "1003"), "", "max=1003 mean=1001 min=1000"},
		{"a total that is no sum", table("x", "1", "y", "2", "Total", "7"), "", "Total=7 x=1 y=2"},
		{"a sum that is asked for", table("x", "1", "y", "2", "Total", "3"), "reshape.order.a=[x, y, Total]", "x=1 y=2 Total=3"},
		{"a guarded formula", table("'=1+1", "1", "x", "2"), "", "=1+1=1 x=2"},
	})
}

func TestDuplicates(t *testing.T) {
	var cases []reading
	for way, want := range map[string]string{"mean": "5", "median": "3", "min": "2", "max": "10", "sum": "15", "last": "3"} {
		cases = append(cases,
			reading{way, table("x", "2", "x", "10", "y", "1", "x", "3", "x", ""), "reshape.duplicates=" + way, "x=" + want + " y=1"})
	}
	expectCells(t, append(cases, reading{"2 and 10", table("x", "2", "x", "10"), "reshape.duplicates=mean", "=6"}))
}

func TestReshaping(t *testing.T) {
	numbers := table("1", "10", "2", "20", "3", "30", "10", "40")
	wide := text("a,note,G_S,G_N,M_S\nx,hi,1,2,3\ny,ho,4,,6\n")
	const melt, melted = "reshape.value=;reshape.split={f: '{b}_{c}'};reshape.wide=", "x/G/N=2 x/G/S=1 x/M/S=3 y/G/S=4 y/M/S=6"
	expectCells(t, []reading{
		{"wide from and to", wide, melt + "{from: G_S, to: M_S, into: f}", melted},
		{"wide except", wide, melt + "{except: note, into: f}", melted},
		{"wide columns", wide, melt + "{columns: [M_S, G_N, G_S], into: f}", melted},
		{"split skips", text("id,b,c,v\nx_1_z,p,q,1\ny_2,p,q,2\n"), "reshape.split={id: '{a}_*'}", "x=1 y=2"},
		{"split by expression", text("id,b,c,v\nx1,p,q,1\nx20,p,q,2\n"), `reshape.split={id: '^x(?P<a>\d+)$'}`, "1=1 20=2"},
		{
			"join",
			files{"d.csv": "id,b,c,v\n1,p,q,1\n2,p,q,2\n", "l.csv": "key;a\n2.0;x\n1;y\n"},
			"reshape.join={path: l.csv, by: {id: key}}",
			"x=2 y=1",
		},
		{"where a list", numbers, "reshape.where.a=[1, 10]", "1=10 10=40"},
		{"where not", numbers, "reshape.where.a={not: [1, 3]}", "2=20 10=40"},
		{"where bounds", numbers, "reshape.where.a={min: 2, max: 9}", "2=20 3=30"},
		{"where last", numbers, "reshape.where.a={last: 2}", "3=30 10=40"},
		{"where drops a bad row", table("x", "1", "", "2", "z", "oops", "y", "3"), `reshape.where.a={not: ["", z]}`, "x=1 y=3"},
		{"names in paths", files{"D_x_R1.csv": "b,c,v\np,q,1\n", "D_y_R1.csv": "v;c;b\n2;q;p\n"}, "ingest.path=D_{a}_R*.csv", "x=1 y=2"},
		{
			"partitions",
			files{"d/a=x%2F1/0.csv": "b,c,v\np,q,1\n", "d/a=y/0.csv": "b,c,v\np,q,2\n", "d/_SUCCESS": ""},
			"ingest.path=d",
			"x/1=1 y=2",
		},
	})
}

func TestBadDataIsNamed(t *testing.T) {
	var rows strings.Builder
	for i := range 1 << 16 {
		fmt.Fprintf(&rows, "%d,%[1]d,%[1]d,%[1]d,1\n", i)
	}
	lookup := func(contents string) files { return files{"d.csv": "id,b,c,v\n1,p,q,1\n2,p,q,2\n", "l.csv": contents} }
	packed := gzipped(table("x", "1", "y", "2")["d.csv"])
	expectRefusals(t, problem.Data, []reading{
		{"one cell twice", table("x", "2", "y", "1", "x", "10"), "", "d.csv:2|d.csv:4|duplicates"},
		{"no rows", table(), "", "no values"},
		{"an empty file", text(""), "", "no values"},
		{"ids as axes", text("a,b,c,d,v\n" + rows.String()), "reshape.axes=[a, b, c, d]", "65536 a × 65536 b|memory"},
		{"not a number", table("x", "1", "y", `"12,4 ms"`), "", `d.csv:3|"v"|12,4 ms|ingest.missing`},
		{"two readings of a number", table("x", `"1,234"`), "", "1,234|ingest.decimal"},
		{"an unquoted decimal comma", table("x", "1", "y", "2,5"), "", "d.csv:3"},
		{"an open quote", table(`"x`, "1", "y", "2"), "", "d.csv:2|quote"},
		{"a row of means", table("x", "1", "y", "2", "z", "7", "Average", "3.333"), "", `"Average"`},
		{"a row of totals", table("x", "1", "y", "2.5", "Total", "3.5"), "", `"Total"|where|order`},
		{"infinity", table("x", "inf"), "", `a "x"|infinite`},
		{"an empty label", table("", "1", "y", "2"), "", "d.csv:2|empty"},
		{"labels apart by case", table("wt", "1", "WT", "2"), "", `"wt"|"WT"|rename|order`},
		{"two spellings of a number", table("1.1", "1", "1.10", "2"), "", `"1.1"|"1.10"|rename|order`},
		{"day or month first", table("01/02/2024", "1", "03/02/2024", "2"), "", "01/02/2024|reshape.dates"},
		{"not UTF-8", table("\xe9", "1"), "", "ingest.encoding"},
		{"a workbook", text("PK\x03\x04rest"), "", "save the sheet as CSV"},
		{"a cut archive", files{"d.csv.gz": packed[:len(packed)-6]}, "ingest.path=d.csv.gz", "d.csv.gz"},
		{"a long label", table(strings.Repeat("x", 5000), "1"), "", "limit"},
		{"a long line", table("x", strings.Repeat("1", 17<<20)), "", "limit"},
		{"the logarithm of 0", table("x", "0"), "reshape.preprocess=log10", `a "x"|offset`},
		{"no such control", table("x", "1", "y", "2"), "reshape.preprocess={subtract: {a: PBS}}", "PBS"},
		{"a label off its pattern", text("id,b,c,v\nx_1,p,q,1\ny,p,q,2\n"), "reshape.split={id: '{a}_{n}'}", `d.csv:3|"y"`},
		{"no match in a lookup", lookup("id,a\n1,x\n"), "reshape.join={path: l.csv, by: id}", `d.csv:3|"2"|l.csv`},
		{"two matches", lookup("id,a\n1,x\n2,y\n2,z\n"), "reshape.join={path: l.csv, by: id}", "l.csv:3|l.csv:4"},
		{"an annotation that varies", text("a,b,c,v,s\nx,p,q,1,ill\nx,r,q,2,well\n"), "reshape.annotate={a: s}", "ill|well"},
	})
	expectRefusals(t, problem.Pipeline, []reading{
		{"no such column", text("a,b,cc,v\nx,p,q,1\n"), "", `"c"|"cc"`},
		{"no such file", files{}, "", "pipeline.yaml:1|ingest.path"},
		{"no such lookup", table("x", "1"), "reshape.join={path: l.csv, by: a}", "reshape.join.0.path|l.csv"},
		{"no such axis", table("x", "1"), "reshape.preprocess={center: {across: z}}", `"z" is not an axis`},
	})
}

func TestLeftOutLabelsAreWarnings(t *testing.T) {
	s, err := survey(t, table("x", "1", "y", "NA").In(t, t.TempDir()), long, "reshape.where.a=[x, y, typo]")
	check(t, err)
	if got := fmt.Sprint(
		s.Warnings,
	); !slices.Equal(codes(s.Warnings), []string{"unknown_label", "empty_label"}) || !strings.Contains(got, `"typo"`) ||
		!strings.Contains(got, `"y"`) {
		t.Errorf("the warnings are %v", got)
	}
}
