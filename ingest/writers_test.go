package ingest_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tpipe-dev/tpipe/internal/testkit"
)

func TestFilesOfOtherPrograms(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	testkit.Python(t, dir, testkit.Repository("testdata", "writers", "write.py"))
	want := read(t, dir, "ingest.path=expected.npy;reshape.value=")
	entries, err := os.ReadDir(dir)
	if check(t, err); len(entries) < 120 {
		t.Fatalf("only %d files were written", len(entries))
	}
	for _, entry := range entries {
		t.Run(entry.Name(), func(t *testing.T) {
			set := "ingest.path=" + entry.Name()
			if strings.HasPrefix(filepath.Ext(entry.Name()), ".np") {
				set += ";reshape.value="
			}
			got := read(t, dir, set)
			if check(t, got.Err); !slices.Equal(got.Axes.Shape(), want.Axes.Shape()) {
				t.Fatalf("the shape is %v", got.Axes.Shape())
			}
			for i, v := range got.Cells {
				if v != want.Cells[i] && (!math.IsNaN(v) || !math.IsNaN(want.Cells[i])) {
					t.Fatalf("cell %v is %v, want %v", got.Axes.LabelsAt(i), v, want.Cells[i])
				}
			}
		})
	}
}

func TestCornersOfOtherPrograms(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	testkit.Python(t, dir, testkit.Repository("testdata", "writers", "corners.py"))
	for name, want := range map[string]string{
		"subnormal.*":   "0.1=5.960464478e-08 2=-3.051757812e-05",
		"large.*":       "1969-12-31=9.223372037e+18 2024-02-29=1.844674407e+19",
		"null.*":        "data:no values",
		"zoned.*":       "2024-03-01T00:30:00+01:00=1 2024-07-01T00:30:00+02:00=2",
		"period_D.*":    "2024-02-28=1 2024-02-29=2",
		"period_W.*":    "2024-02-26=1 2024-03-04=2",
		"period_M.*":    "2024-02=1 2024-03=2",
		"period_Q.*":    "2024Q1=1 2024Q2=2",
		"period_h.*":    "2024-02-28=1 2024-02-28T01:00:00=2",
		"period_B.*":    `data:"a"|unsupported`,
		"range_index.*": "10=1 15=2",
		"durations_*":   "1.5=0.001 60=0.002 120=0.003",

		"hadoop_lz4.parquet":   "x=1 y=2",
		"bare_lz4.parquet":     "x=1 y=2",
		"null_page.parquet":    "=1 !empty_label",
		"unknown_type.parquet": "x=1 y=2",
		"no_rows.parquet":      "x=1 y=2",
		"checked.parquet":      "x=1 y=2.5",
		"flipped.parquet":      "data:flipped.parquet|checksum",
		"lzo.parquet":          "data:lzo.parquet|unsupported",
		"cut.parquet":          "data:cut.parquet|damaged",
		"cut.arrow":            "data:cut.arrow|damaged",
	} {
		paths := []string{name}
		if stem, found := strings.CutSuffix(name, ".*"); found {
			paths = []string{stem + ".parquet", stem + ".arrow"}
		}
		for _, path := range paths {
			t.Run(path, func(t *testing.T) { read(t, dir, "reshape.duplicates=max;ingest.path="+path).Expect(t, want) })
		}
	}
	read(t, dir, "ingest.path=unknown_type.parquet;reshape.axes=[a, note]").Expect(t, `data:"note"|unsupported`)
	read(t, dir, "ingest.path=indexed.parquet;reshape={wide: {into: f}, axes: [a, f]}").Expect(t, "x=1 y=2")
	read(t, dir, "ingest.path=labels.npz;reshape={}").Expect(t, "9007199254740993/0.1/2024-02-29=1 9007199254740993/0.1/2024-03-01=1 "+
		"9007199254740993/0.2/2024-02-29=1 9007199254740993/0.2/2024-03-01=1 9007199254740992/0.1/2024-02-29=1")
}
