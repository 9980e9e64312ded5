package pipelines_test

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// npyFile spells the format by hand, apart from the code under test.
func npyFile(descr, fortran, shape string, order binary.ByteOrder, values any) string {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n", descr, fortran, shape)
	body, _ := binary.Append(nil, order, values)
	return "\x93NUMPY\x01\x00" + string([]byte{byte(len(header)), 0}) + header + string(body)
}

func doubles(shape string, values ...float64) string {
	return npyFile("<f8", "False", shape, binary.LittleEndian, values)
}

const asArray = "ingest.path=x.npy;reshape.value=;"

func TestArrayLayouts(t *testing.T) {
	var byRows, byColumns []int32
	for i := range int32(24) {
		byRows = append(byRows, i)
		byColumns = append(byColumns, i%2*12+i/2%3*4+i/6)
	}
	for name, contents := range map[string]string{
		"C, little":       npyFile("<i4", "False", "2, 3, 4", binary.LittleEndian, byRows),
		"C, big":          npyFile(">i4", "False", "2, 3, 4", binary.BigEndian, byRows),
		"Fortran, little": npyFile("<i4", "True", "2, 3, 4", binary.LittleEndian, byColumns),
		"Fortran, big":    npyFile(">i4", "True", "2, 3, 4", binary.BigEndian, byColumns),
		"Python 2":        npyFile("<i4", "False", "2L, 3L, 4L", binary.LittleEndian, byRows),
	} {
		x := arrayIn(t, files{"x.npy": contents}.In(t, t.TempDir()), "x.npy")
		for i := range 24 {
			if x.Cell(i) != float64(i) || x.At(0, 0, 1) != 1 {
				t.Fatalf("%s: %s", name, spell(x))
			}
		}
	}
}

func TestArraySettings(t *testing.T) {
	x := doubles("3, 1, 1", 1, -9999, 3)
	expectCells(t, []reading{
		{"a marker", files{"x.npy": x}, asArray + "ingest.missing=-9999", "0=1 2=3"},
		{
			"a mask",
			files{"x.npy": x, "m.npy": npyFile("|b1", "False", "3, 1, 1", binary.LittleEndian, []bool{true, false, false})},
			asArray + "ingest.missing_mask=m.npy",
			"1=-9999 2=3",
		},
		{"labels keep their order", files{"x.npy": x}, asArray + "reshape.labels.a=[z, 007, y]", "z=1 007=-9999 y=3"},
		{
			"labels from a file",
			files{"x.npy": x, "l.txt": "\ufeffp\r\nq\r\nr\r\n\r\n"},
			asArray + "reshape.labels.a=l.txt;reshape.where.a={not: q}",
			"p=1 r=3",
		},
		{
			"a stack",
			files{"s10.npy": doubles("2, 1", 1, 2), "s9.npy": doubles("2, 1", 3, 4)},
			asArray + "ingest.path=s{b}.npy",
			"0/9=3 0/10=1 1/9=4 1/10=2",
		},
	})
}

func TestBadArrays(t *testing.T) {
	whole := doubles("2, 1, 1", 1, 2)
	array := func(name, contents, want string) reading {
		return reading{name, files{"x.npy": contents}, asArray, want}
	}
	expectRefusals(t, problem.Data, []reading{
		array("cut in the body", whole[:len(whole)-1], "x.npy|promises 16 B"),
		array("cut in the header", whole[:20], "x.npy"),
		array("800 GB claimed", doubles("10000, 10000, 1000", 1), "x.npy|800 GB"),
		array("objects", npyFile("|O", "False", "1, 1, 1", binary.LittleEndian, []byte{0}), "objects|numpy.save"),
		array("complex", npyFile("<c16", "False", "1, 1, 1", binary.LittleEndian, []float64{1, 2}), "complex"),
		array("an empty axis", doubles("2, 0, 2"), "length 0"),
		array("text", strings.Repeat("a,b\n", 9), "x.npy"),
		{"all missing", files{"x.npy": doubles("1, 1, 1", 7)}, asArray + "ingest.missing=7", "missing"},
		{"all zeros", files{"x.npy": doubles("2, 1, 1", 0, 0)}, asArray + "decompose.rank=1", "zero"},
		{"a matrix", files{"x.npy": doubles("2, 1", 1, 2)}, asArray + "reshape.axes=", "three or four"},
		{
			"two shapes",
			files{"s1.npy": doubles("2, 1", 1, 2), "s2.npy": doubles("1, 1", 3)},
			asArray + "ingest.path=s{a}.npy",
			"s2.npy|stacked",
		},
	})
}

func TestSmallNumberTypesDoNotOverflow(t *testing.T) {
	var bytes []uint8
	var shorts []int16
	var halves []uint16
	for i := range 24 {
		v := 10 * (i/8 + 1) * (i/2%4 + 1) * (i%2 + 1)
		exponent := 0
		for v>>(exponent+1) > 0 {
			exponent++
		}
		bytes = append(bytes, uint8(v))
		shorts = append(shorts, int16(v))
		halves = append(halves, uint16((exponent+15)<<10|v<<(10-exponent)&0x3ff))
	}
	for descr, values := range map[string]any{"|u1": bytes, "<i2": shorts, "<f2": halves} {
		dir := files{"x.npy": npyFile(descr, "False", "3, 4, 2", binary.LittleEndian, values)}.In(t, t.TempDir())
		near(t, "the weight of "+descr, float64(run(t, dir, "{ingest: {path: x.npy}, decompose: {rank: 1}}").Fit.Weights[0]), 458.25757,
			1e-5)
	}
}
