package workbook_test

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/tpipe-dev/tpipe/internal/readtest"
	"github.com/tpipe-dev/tpipe/internal/testkit"
)

type files = testkit.Files

const cleanCells = readtest.CleanCells

var c, workbook, longSheet = readtest.New, readtest.Workbook, readtest.LongSheet

func sheet(name string, rows [][]any) readtest.Sheet { return readtest.Sheet{Name: name, Rows: rows} }

func TestWorkbooks(t *testing.T) {
	book := func(name, contents, set, want string) readtest.Case {
		return c(name, files{"d.xlsx": contents}, "ingest.path=d.xlsx;"+set, want)
	}
	styled := func(column, format string) func(*excelize.File) {
		return func(f *excelize.File) {
			style, err := f.NewStyle(&excelize.Style{CustomNumFmt: &format})
			testkit.Check(t, err)
			testkit.Check(t, f.SetCellStyle("S", column+"3", column+"4", style))
		}
	}
	one, notes := longSheet("S", "x", 1, "y", 2.5), sheet("Notes", [][]any{{"Measured twice"}})
	two := workbook(t, nil, one, longSheet("T", "x", 3), notes)
	day := func(d, hour int) time.Time { return time.Date(2024, 2, d, hour, 0, 0, 0, time.UTC) }
	whole := workbook(t, nil, one)
	readtest.Run(t,
		book("one sheet", whole, "", cleanCells),
		book("beside a sheet of notes", workbook(t, nil, notes, one), "", cleanCells),
		book("two sheets", two, "", `pipeline:ingest.sheet|"S", "T"`),
		book("a sheet by name", two, "ingest.sheet=t", "=3"),
		book("all sheets", two, `ingest.sheet="{s}";reshape.axes=[s, a]`, "S/x=1 S/y=2.5 T/x=3"),
		book("no such sheet", two, "ingest.sheet=U", `pipeline:"U"|"S", "T"`),
		book("every digit", workbook(t, styled("E", `0.0" days"`), longSheet("S", "x", 1234.56789, "y", 0.001)), "",
			"x=1234.56789 y=0.001"),
		book("dates", workbook(t, nil, longSheet("S", day(2, 0), 2, day(1, 13), 1)), "", "2024-02-01T13:00:00=1 2024-02-02=2"),
		book("dates in any style", workbook(t, styled("B", "dd/mm"), longSheet("S", 45324, 2, 45323, 1)), "", "2024-02-01=1 2024-02-02=2"),
		book("elapsed time", workbook(t, styled("B", "[h]:mm"), longSheet("S", 1.25, 2, 0.0625, 1)), "", "01:30:00=1 30:00:00=2"),
		book("a value that became a date", workbook(t, nil, longSheet("S", "x", 1, "y", day(1, 0))), "",
			`data:sheet "S", row 4|2024-02-01`),
		book("truth values", workbook(t, nil, longSheet("S", true, 1, false, 2)), "", "FALSE=2 TRUE=1"),
		book("a stated decimal mark", workbook(t, nil, longSheet("S", "x", 1.234, "y", "2,5")), `ingest.decimal=","`, "x=1.234 y=2.5"),
		book("a formula with no result", workbook(t, func(f *excelize.File) { testkit.Check(t, f.SetCellFormula("S", "E4", "E3*2")) },
			longSheet("S", "x", 1, "y", nil)), "", "data:row 4|formula"),
		book("tables above each other", workbook(t, nil, sheet("S", append(append(one.Rows[:3:3], nil, []any{"Raw"}), one.Rows[:2]...))),
			"ingest.after=Raw", "=1"),
		book("merged cells", workbook(t, func(f *excelize.File) { testkit.Check(t, f.MergeCell("S", "C2", "D2")) },
			sheet("S", [][]any{{"a", "G"}, {nil, "S", "N"}, {"x", 1, 2}, {nil, 3, 4}, nil, {"Values are in mM"}})),
			"ingest.header_rows=2;reshape={fill_down: a, wide: {into: f}, axes: [a, row_number, f]}", "1/G_N=2 1/G_S=1 2/G_N=4 2/G_S=3"),
		book("cut short", whole[:len(whole)/2], "", "data:d.xlsx|damaged"),
		book("too large unpacked", claiming(t, 3<<30), "", "data:unpacks to 3.2 GB|limit"),
		book("a sheet that ends early", rezipped(t, whole, func(text string) string { return strings.Split(text, `<row r="4"`)[0] }), "",
			"data:damaged"),
		c("a lookup table", files{"d.csv": "id,b,c,v\n1,p,q,1\n2,p,q,2.5\n",
			"l.xlsx": workbook(t, nil, one, sheet("L", [][]any{{"id", "a"}, {1, "x"}, {2, "y"}}))},
			"reshape.join={path: l.xlsx, by: id, sheet: L}", cleanCells),
	)
}

// claiming returns an archive whose directory gives a part some size.
func claiming(t *testing.T, size uint64) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: "xl/worksheets/sheet1.xml", Method: zip.Deflate, UncompressedSize64: size})
	testkit.Check(t, err)
	testkit.Check(t, archive.Close())
	return out.String()
}

// rezipped returns a workbook with its parts changed, and their checksums right.
func rezipped(t testing.TB, contents string, change func(text string) string) string {
	in, err := zip.NewReader(strings.NewReader(contents), int64(len(contents)))
	testkit.Check(t, err)
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, part := range in.File {
		text, err := fs.ReadFile(in, part.Name)
		testkit.Check(t, err)
		w, err := archive.Create(part.Name)
		testkit.Check(t, err)
		_, err = w.Write([]byte(change(string(text))))
		testkit.Check(t, err)
	}
	testkit.Check(t, archive.Close())
	return out.String()
}

// FuzzSheet changes the XML of a sheet, which the archive's checksums keep from ingest's FuzzBinary.
func FuzzSheet(f *testing.F) {
	book := workbook(f, nil, longSheet("S", time.Unix(0, 0), 1))
	const wide = "reshape={wide: {into: f}, axes: [a, f], duplicates: mean};"
	const sheet = `<worksheet><sheetData><row r="1"><c r="A1" t="s"><v>0</v></c><c t="inlineStr"><is><t>u</t></is></c></row>` +
		`<row r="3"><c s="1"><v>45000.5</v></c><c><f>1+1</f><v>2</v></c><c t="b"><v>1</v></c></row></sheetData></worksheet>`
	readtest.Fuzz(f, func(t *testing.T, xml string) string {
		return rezipped(t, book, func(text string) string {
			if strings.Contains(text, "<row") {
				return xml
			}
			return text
		})
	}, readtest.NewSeed("x.xlsx", wide, sheet), readtest.NewSeed("x.xlsx", wide+"ingest.after=a;ingest.header_rows=1", sheet))
}
