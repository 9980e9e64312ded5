package ingest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tpipe-dev/tpipe/ingest"
)

const rowX, rowY = "a,b,c,v\nx,p,q,1\n", "a,b,c,v\ny,p,q,2.5\n"

func TestFolders(t *testing.T) {
	const folder = "ingest.path=d"
	runCases(t,
		c("names in paths", files{"D_x_R1.csv": "b,c,v\np,q,1\n", "D_y_R1.csv": "v;c;b\n2;q;p\n"}, "ingest.path=D_{a}_R*.csv", "x=1 y=2"),
		c("partitions", files{"d/a=x%2F1/0.csv": "b,c,v\np,q,1\n", "d/a=y/0.csv": "b,c,v\np,q,2\n", "d/_SUCCESS": ""}, folder, "x/1=1 y=2"),
		c("text under any name", files{"d/1.csv": rowX, "d/more/2.txt": rowY, "d/3": rowY[:8] + "z,p,q,3\n"}, folder, cleanCells+" z=3"),
		c("what is no data", files{
			"d/1.csv": clean, "d/notes.txt": "Measured in week 3.\nAsk the lab.\n", "d/plot.png": "\x89PNG\x00", "d/1.csv.bak": clean,
			"d/about.json": "{\n \"week\": 3\n}\n", "d/~$1.xlsx": "x",
		}, folder, cleanCells),
		c("a table with no header", files{"d/1.csv": clean, "d/2.txt": "z,p,q,3\nw,p,q,4\n"}, folder, "pipeline:2.txt|narrower pattern"),
		c("data that cannot be read", files{"d/1.csv": clean, "d/2.mat": "MATLAB 5.0"}, folder, "data:2.mat|MATLAB"),
		c("tables and arrays", files{"d/1.csv": clean, "d/2.npy": ""}, folder, "pipeline:both tables and arrays"),
		c("a Delta table", files{"d/_delta_log/0.json": "{}", "d/0.parquet": ""}, folder, "data:Delta|to_parquet"),
		c("a Hudi table", files{"d/.hoodie/x": "", "d/k=1/0.parquet": ""}, "ingest.path=d/*/*.parquet", "data:Hudi|export"),
		c("an Iceberg table", files{"d/metadata/v1.metadata.json": "{}", "d/data/0.parquet": ""}, "ingest.path=d/data",
			"data:Iceberg|COPY"),
		c("no such file", files{}, "", "pipeline:ingest.path"),
		c("a setting for another format", text(clean), "ingest.sheet=x", "pipeline:ingest.sheet|workbooks"),
	)
}

func TestLinksAreFollowedOnce(t *testing.T) {
	dir := files{"d/1.csv": rowX, "other/2.csv": rowY}.In(t, t.TempDir())
	for link, target := range map[string]string{"d/more": "../other", "d/same": "../other", "d/latest.csv": "1.csv", "other/up": "../d"} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Skip(err)
		}
	}
	read(t, dir, "ingest.path=d;reshape.duplicates=sum").Expect(t, cleanCells)
	read(t, dir, "ingest.path=d/**/*.csv;reshape.duplicates=sum").Expect(t, cleanCells)
	check(t, os.Symlink("gone.csv", filepath.Join(dir, "d/3.csv")))
	read(t, dir, "ingest.path=d").Expect(t, "data:3.csv|leads nowhere")
}

func TestManyDoubleStarsEnd(t *testing.T) {
	dir := files{strings.Repeat("k/", 30) + "d.csv": clean}.In(t, t.TempDir())
	read(t, dir, "ingest.path="+strings.Repeat("**/", 15)+"*.csv").Expect(t, cleanCells)
	read(t, dir, "ingest.path="+strings.Repeat("**/k/", 15)+"d.csv").Expect(t, cleanCells)
}

func TestOtherFormatsAreNamed(t *testing.T) {
	for name, contents := range map[string][2]string{
		"x.mat": {"", "MATLAB|loadmat"}, "x.nc": {"", "netCDF|xarray"}, "x.h5": {"", "HDF5|h5py"}, "x.zarr/.zarray": {"", "zarr|zarr.open"},
		"x.dat": {"\x89HDF\r\n\x1a\n\x00", "HDF5"}, "x.bin": {"CDF\x01\x00", "netCDF"}, "x.xls": {"\xd0\xcf\x11\xe0\x00", ".xlsx"},
		"x.csv": {"PK\x03\x04rest", "save the sheet as CSV"}, "x.json": {`[{"a": 1}]`, "JSON|json.dumps"},
		"y.json": {"{\n \"a\": [1]\n}", "JSON|json.dumps"},
	} {
		path, _, _ := strings.Cut(name, "/")
		runCases(t, c(name, files{name: contents[0]}, "ingest.path="+path, "data:"+contents[1]))
	}
}

func TestOptionsFromGoAreChecked(t *testing.T) {
	for want, opts := range map[string]ingest.Options{
		"ingest.below_limit": {Path: []string{"d.csv"}, BelowLimit: "nothing"}, "ingest.format": {Path: []string{"d.csv"}, Format: "csv"},
		"ingest.header_rows": {Path: []string{"d.csv"}, HeaderRows: -1}, "ingest.path": {},
	} {
		if _, err := ingest.Open(opts); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTheAccount(t *testing.T) {
	r := read(t, files{
		"d/1.csv":     "Run 7\na,b,c,v,note\n,,,mM,\nx,p,q,1,\n# z,p,q,9,\nx,r,q,NA,\nw,p,q,4,\na,b,c,v,note\ny,p,q,2,\n\nChecked by K L\n",
		"d/2.csv":     "a,b,c,v,note\n",
		"d/README.md": "About",
	}.In(t, t.TempDir()), "ingest.path=d;reshape.where.a={not: w}")
	check(t, r.Err)
	got := []string{r.Input.String()}
	for _, l := range r.Input.LeftOut {
		got = append(got, l.String())
	}
	if want := []string{
		"2 values from 2 rows of 2 files",
		`1 file: not a table or an array ("README.md")`,
		`1 column: not used by the pipeline ("note")`,
		"1 row: above the header (first at 1.csv:1)",
		"1 row: units or notes under the header (first at 1.csv:3)",
		"1 row: a comment (first at 1.csv:5)",
		"1 row: a repeat of the header (first at 1.csv:8)",
		"1 row: below the table (first at 1.csv:11)",
		"1 value: dropped by reshape.where (first at 1.csv:7)",
		"1 value: empty or marked as missing (first at 1.csv:6)",
		`1 file: no rows of data ("2.csv")`,
	}; !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
	if r := read(t, text(clean).In(t, t.TempDir()), ""); r.Input.LeftOut == nil || len(r.Input.LeftOut) > 0 {
		t.Errorf("a clean file leaves out %#v", r.Input.LeftOut)
	}
}
