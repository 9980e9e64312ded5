package readtest

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/xuri/excelize/v2"

	"github.com/tpipe-dev/tpipe/internal/testkit"
)

// NPY spells the format by hand, apart from the code under test.
func NPY(descr, fortran, shape string, order binary.ByteOrder, values any) string {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n", descr, fortran, shape)
	body, _ := binary.Append(nil, order, values)
	return "\x93NUMPY\x01\x00" + string([]byte{byte(len(header)), 0}) + header + string(body)
}

// LittleNPY is NPY in C order and little-endian.
func LittleNPY(descr, shape string, values any) string {
	return NPY(descr, "False", shape, binary.LittleEndian, values)
}

// Sheet is one of a workbook.
type Sheet struct {
	Name string
	Rows [][]any
}

// Workbook saves sheets whose tables start in the second row and column. edit may be nil.
func Workbook(t testing.TB, edit func(*excelize.File), sheets ...Sheet) string {
	book := excelize.NewFile()
	for _, s := range sheets {
		_, err := book.NewSheet(s.Name)
		for i := 0; i < len(s.Rows) && err == nil; i++ {
			cell, _ := excelize.CoordinatesToCellName(2, i+2)
			err = book.SetSheetRow(s.Name, cell, &s.Rows[i])
		}
		testkit.Check(t, err)
	}
	if edit != nil {
		edit(book)
	}
	saved, err := book.WriteToBuffer()
	testkit.Check(t, err)
	return saved.String()
}

// LongSheet is Table for a workbook.
func LongSheet(name string, pairs ...any) Sheet {
	s := Sheet{name, [][]any{{"a", "b", "c", "v"}}}
	for i := 0; i < len(pairs); i += 2 {
		s.Rows = append(s.Rows, []any{pairs[i], "p", "q", pairs[i+1]})
	}
	return s
}

// Record has the cells of Clean and a missing one, in several of Arrow's types, beside a list and a nested field.
func Record(t testing.TB) arrow.RecordBatch {
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{
		{Name: "a", Type: arrow.BinaryTypes.String}, {Name: "b", Type: arrow.FixedWidthTypes.Date32},
		{Name: "c", Type: arrow.PrimitiveTypes.Float32}, {Name: "v", Type: arrow.PrimitiveTypes.Float64, Nullable: true},
		{Name: "tags", Type: arrow.ListOf(arrow.BinaryTypes.String)},
		{Name: "host", Type: arrow.StructOf(arrow.Field{Name: "cores", Type: arrow.PrimitiveTypes.Int16})},
	}, nil), strings.NewReader(`[
		{"a": "y", "b": "2024-02-29", "c": 0.1, "v": 2.5, "tags": [], "host": {"cores": 8}},
		{"a": "x", "b": "2024-03-01", "c": 0.2, "v": null, "tags": ["hot"], "host": {"cores": 8}},
		{"a": "x", "b": "2024-02-29", "c": 0.1, "v": 1, "tags": ["hot", "new"], "host": {"cores": 2}}]`))
	testkit.Check(t, err)
	return record
}

// RecordCases are what every format must make of a file that holds Record.
func RecordCases(name, contents string) []Case {
	files, path := testkit.Files{name: contents}, "ingest.path="+name+";"
	return []Case{
		New("whole", files, path+"reshape.axes=a", CleanCells),
		New("typed labels", files, path+"reshape={axes: [b, c], value: host.cores, duplicates: sum}", "2024-02-29/0.1=10 2024-03-01/0.2=8"),
		New("a nested label", files, path+"reshape.axes=host.cores", "2=1 8=2.5"),
		New("a list as a label", files, path+"reshape.axes=tags", `data:"tags"|unsupported`),
		New("a list that is excepted", files, path+"reshape={wide: {except: [b, c, tags, host.cores], into: f}, axes: [a, f]}", CleanCells),
		New("no such column", files, path+"reshape.value=w", `pipeline:"w"`),
		New("cut short", testkit.Files{name: contents[:len(contents)-20]}, path, "data:"+name+"|cut short"),
	}
}
