package ingest

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// foreign is a format that holds data, and that tpipe does not read.
type foreign struct {
	name       string
	extensions []string
	magics     []string
	remedy     string // FILE stands for the quoted path, and NAME is the user's to fill in
}

var foreignFormats = []foreign{
	{"a MATLAB file", []string{".mat"}, []string{"MATLAB "}, `convert it in Python: numpy.save("x.npy", scipy.io.loadmat(FILE)["NAME"]), ` +
		`or for version 7.3, numpy.save("x.npy", h5py.File(FILE)["NAME"][()].T)`},
	{"a netCDF file", []string{".nc", ".nc4", ".cdf"}, []string{"CDF\x01", "CDF\x02", "CDF\x05"},
		`convert it in Python: xarray.open_dataset(FILE)["NAME"].to_dataframe().reset_index().to_parquet("data.parquet")`},
	{"an HDF5 file", []string{".h5", ".hdf5", ".hdf", ".h5ad"}, []string{"\x89HDF"},
		`convert it in Python: numpy.save("x.npy", h5py.File(FILE)["NAME"][()])`},
	{"a zarr store", []string{".zarr"}, nil,
		`convert it in Python: numpy.save("x.npy", zarr.open(FILE, mode="r")[...]), with ["NAME"] before [...] for a group`},
	// Many instruments write text under the name .xls, so only its content tells.
	{"an old .xls workbook", nil, []string{"\xd0\xcf\x11\xe0"}, "save it as .xlsx"},
	{"a workbook or a zip archive", []string{".ods", ".xlsb", ".zip", ".numbers"}, []string{"PK\x03\x04"},
		"give a workbook the extension .xlsx, or save the sheet as CSV; unpack an archive"},
	{"an R data file", []string{".rds", ".rdata", ".rda"}, nil,
		`convert it in R: write.csv(as.data.frame.table(x), "data.csv") for an array x, or write.csv(x, "data.csv") for a data frame`},
	{"a Python pickle", []string{".pkl", ".pickle"}, nil,
		`if you trust it, convert it in Python: pandas.read_pickle(FILE).to_parquet("data.parquet")`},
}

var wholeJSON = foreign{name: "one JSON document, not an object on each line", remedy: `for a list of records, convert it in Python: ` +
	`open("data.jsonl", "w").writelines(json.dumps(row) + "\n" for row in json.load(open(FILE))); ` +
	`for nested lists of numbers, numpy.save("x.npy", numpy.array(json.load(open(FILE)), dtype=float))`}

func (other *foreign) refuse(f File) error {
	return problem.BadData("this is %s, which tpipe does not read", other.name).At(f.String()).
		WithHint("%s", strings.ReplaceAll(other.remedy, "FILE", strconv.Quote(f.String())))
}

func foreignByName(f File) *foreign {
	for i, other := range foreignFormats {
		if slices.Contains(other.extensions, extension(f.Path)) {
			return &foreignFormats[i]
		}
	}
	return nil
}

// startOfJSON matches a list, or an object that is alone or goes on past its first line.
var startOfJSON = regexp.MustCompile(`^(\[\s*[\[{]|\{[^\n]*$|\{([^\n]*[^}\s])?\s*\n)`)

func foreignByContent(start, text []byte) *foreign {
	for i, other := range foreignFormats {
		if slices.ContainsFunc(other.magics, func(magic string) bool { return bytes.HasPrefix(start, []byte(magic)) }) {
			return &foreignFormats[i]
		}
	}
	if startOfJSON.Match(bytes.TrimSpace(text)) {
		return &wholeJSON
	}
	return nil
}

// tableFolders are the formats whose folders hold Parquet files that are no longer part of the table.
var tableFolders = []struct{ name, sign, remedy string }{
	{"a Delta Lake table", "_delta_log", `export it in Python: deltalake.DeltaTable(FILE).to_pandas().to_parquet("data.parquet")`},
	{"a Hudi table", ".hoodie", `export it in Spark: spark.read.format("hudi").load(FILE).write.parquet("export")`},
	{"an Iceberg table", "metadata/*.metadata.json", `export it in DuckDB: COPY (FROM iceberg_scan(FILE)) TO 'data.parquet'`},
}

// checkFolder refuses a folder whose files cannot be read one by one.
func checkFolder(dir string) error {
	for _, table := range tableFolders {
		if found, _ := fs.Glob(os.DirFS(dir), table.sign); len(found) > 0 {
			return problem.BadData("this is %s, whose files also hold rows that were deleted or replaced", table.name).
				At(problem.Path(dir)).
				WithHint("%s", strings.ReplaceAll(table.remedy, "FILE", strconv.Quote(problem.Path(dir))))
		}
	}
	return nil
}

// checkZarr refuses a folder that is one array.
func checkZarr(dir File) error {
	for _, sign := range []string{".zarray", ".zgroup", "zarr.json"} {
		if _, err := os.Stat(filepath.Join(dir.Path, sign)); err == nil || extension(dir.Path) == ".zarr" {
			return foreignByName(File{Path: ".zarr"}).refuse(dir)
		}
	}
	return nil
}
