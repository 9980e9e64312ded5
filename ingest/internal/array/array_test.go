package array_test

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/tpipe-dev/tpipe/internal/readtest"
	"github.com/tpipe-dev/tpipe/internal/testkit"
)

type files = testkit.Files

var c, npyFile, little = readtest.New, readtest.NPY, readtest.LittleNPY

func doubles(shape string, values ...float64) string { return little("<f8", shape, values) }

const asArray = "ingest.path=x.npy;reshape.value=;"

func array(name, contents, want string) readtest.Case {
	return c(name, files{"x.npy": contents}, asArray, want)
}

func TestArrayLayouts(t *testing.T) {
	const want = "0/0=1 0/1=2 0/2=3 1/0=4 1/1=5 1/2=250"
	byRows, byColumns := []int32{1, 2, 3, 4, 5, 250}, []int32{1, 4, 2, 5, 3, 250}
	readtest.Run(t,
		array("C, little", little("<i4", "2, 1, 3", byRows), want),
		array("C, big", npyFile(">i4", "False", "2, 1, 3", binary.BigEndian, byRows), want),
		array("Fortran, little", npyFile("<i4", "True", "2, 1, 3", binary.LittleEndian, byColumns), want),
		array("Fortran, big", npyFile(">i4", "True", "2, 1, 3", binary.BigEndian, byColumns), want),
		array("Python 2", little("<i4", "2L, 1L, 3L", byRows), want),
		array("bytes", little("|u1", "2, 1, 3", []uint8{1, 2, 3, 4, 5, 250}), want),
		array("halves", little("<f2", "2, 1, 3", []uint16{0x3c00, 0x4000, 0x4200, 0x4400, 0x4500, 0x5bd0}), want),
		array("long doubles of x86", little("<f16", "2, 1, 1", []uint64{3 << 62, 0x3fff, 0, 0x3ff0 << 48}), "0=1.5 1=0"),
		array("long doubles of ARM", little("<f16", "2, 1, 1", []uint64{0, 0x3fff8 << 44, 0, 0x4000 << 48}), "data:long doubles|astype"),
		array("a tenth on ARM", little("<f16", "1, 1, 1", []uint64{0x999999999999999a, 0x3ffb999999999999}), "data:long doubles"),
	)
}

func TestArraySettings(t *testing.T) {
	x := doubles("3, 1, 1", 1, -9999, 3)
	mask := little("|b1", "3, 1, 1", []bool{true, false, false})
	readtest.Run(t,
		c("a marker", files{"x.npy": x}, asArray+"ingest.missing=-9999", "0=1 2=3"),
		c("a mask", files{"x.npy": x, "m.npy": mask}, asArray+"ingest.missing_mask=m.npy", "1=-9999 2=3"),
		c("labels keep their order", files{"x.npy": x}, asArray+"reshape.labels.a=[z, 007, y]", "z=1 007=-9999 y=3"),
		c("labels from a file", files{"x.npy": x, "l.txt": "\ufeffp\r\nq\r\nr\r\n\r\n"},
			asArray+"reshape.labels.a=l.txt;reshape.where.a={not: q}", "p=1 r=3"),
		c("the last dates", files{"x.npy": x}, asArray+"reshape.labels.a=[02.02.24, 30.01.24, 31.01.24];reshape.where.a={last: 2}",
			"2024-02-02=1 2024-01-31=3"),
		c("a stack", files{"s10.npy": doubles("2, 1", 1, 2), "s9.npy": doubles("2, 1", 3, 4)}, asArray+"ingest.path=s{b}.npy",
			"0/9=3 0/10=1 1/9=4 1/10=2"),
	)
	r := readtest.Read(t, files{"x.npy": x}.In(t, t.TempDir()), asArray+"ingest.missing=-9999;reshape.where.a={max: 1}")
	if got := fmt.Sprint(r.Input, r.Input.LeftOut); got != "1 value from 1 file [1 value: empty or marked as missing (first at x.npy) "+
		"1 value: dropped by reshape.where (first at x.npy)]" {
		t.Errorf("the account is %s", got)
	}
}

func TestBadArrays(t *testing.T) {
	whole := doubles("2, 1, 1", 1, 2)
	readtest.Run(t,
		array("cut in the body", whole[:len(whole)-1], "data:x.npy|promises 16 B"),
		array("cut in the header", whole[:20], "data:x.npy"),
		array("800 GB claimed", doubles("10000, 10000, 1000", 1), "data:x.npy|800 GB"),
		array("objects", little("|O", "1, 1, 1", []byte{0}), "data:objects|numpy.save"),
		array("complex", little("<c16", "1, 1, 1", []float64{1, 2}), "data:complex|x.real, x.imag"),
		array("dates", little("<M8[D]", "1, 1, 1", []int64{1}), "data:not real numbers"),
		array("an empty axis", doubles("2, 0, 2"), "data:length 0"),
		array("text", strings.Repeat("a,b\n", 9), "data:x.npy"),
		c("two shapes", files{"s1.npy": doubles("2, 1", 1, 2), "s2.npy": doubles("1, 1", 3)}, asArray+"ingest.path=s{a}.npy",
			"data:s2.npy|stacked"),
	)
}
