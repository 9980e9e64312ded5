// Package ingest reads files: tables as a stream of Arrow record batches, and arrays into a caller's memory.
// It counts whatever it leaves out, and stops at anything that may be data but cannot be read.
package ingest

import (
	"github.com/tpipe-dev/tpipe/ingest/internal/batch"
)

// Options say which files hold the measurements, and how they are written.
type Options struct {
	// A file, a list of files, a folder, or a pattern such as `plates/*.csv`. `{name}` in a path matches like `*`, and what it
	// matched becomes a column of that name or, for arrays, an axis. So do subfolders named `key=value`. The extension decides
	// the format: `.xlsx`, `.parquet`, `.arrow`, `.feather`, `.jsonl`, `.npy`, `.npz`, or else text such as CSV. Text may be
	// compressed as `.gz` or `.zst`.
	Path []string `json:"path" jsonschema:"required" form:"path"`
	// The benchmark tool or profiler that wrote the files. Each gives a table with the columns `benchmark` (for `pprof`,
	// `function`), `metric` and `value`.
	Format string `json:"format,omitempty" jsonschema:"enum=go,enum=google-benchmark,enum=jmh,enum=pytest-benchmark,enum=hyperfine,enum=github-action-benchmark,enum=pprof"`
	// Which sheet of a workbook to read, if several hold numbers. `"{plate}"` reads them all, and puts each sheet's name in
	// the column `plate`.
	Sheet string `json:"sheet,omitempty"`
	// For a file with several tables: reads the one that follows the first row that holds this text, such as `Net MFI`.
	After string `json:"after,omitempty"`
	// How many rows the header has. A merged cell spreads to the right, and a column's name is its cells joined by `_`,
	// so `IgG` above `S` gives `IgG_S`.
	HeaderRows int `json:"header_rows,omitempty" jsonschema:"minimum=1,maximum=20"`
	// More ways in which the files mark a missing value, such as `"-"` or `-999`. An empty field, `NA`, `N/A`, `#N/A`, `NaN`
	// and `null` always do. A number here also works for Parquet and arrays.
	Missing []string `json:"missing,omitempty"`
	// What a value below a detection limit, such as `<0.5`, becomes: a missing value, the limit (0.5), half of it (0.25), or zero.
	// Without this setting, such a value is an error.
	BelowLimit string `json:"below_limit,omitempty" jsonschema:"enum=missing,enum=limit,enum=half,enum=zero"`
	// The same for a value above a limit, such as `>1000`.
	AboveLimit string `json:"above_limit,omitempty" jsonschema:"enum=missing,enum=limit"`
	// Which array of an `.npz` to read, if it has several.
	Array string `json:"array,omitempty"`
	// A boolean `.npy` of the array's shape that is true where a cell is missing.
	MissingMask string `json:"missing_mask,omitempty" form:"path"`
	// New names for columns, such as `{column1: sample}`. A column with no name is called `column1`, `column2`… by its position.
	Columns map[string]string `json:"columns,omitempty"`
	// The encoding of text that is neither UTF-8 nor UTF-16 with a byte-order mark, such as `windows-1252`.
	Encoding string `json:"encoding,omitempty"`
	// The decimal mark, `"."` or `","`. It is needed only where the file does not show whether `1,234` is about one or about
	// a thousand.
	Decimal string `json:"decimal,omitempty"`
}

// The types that Scan takes and gives. The readers share them, so they are declared in a package below those.
type (
	// File is one data file.
	File = batch.File
	// Field is a column that has one value for a whole file.
	Field = batch.Field
	// Query picks the columns of a table.
	Query = batch.Query
	// Span picks the columns that hold values.
	Span = batch.Span
	// Batch is a run of rows from one table.
	Batch = batch.Batch
	// Spot is a row of a file.
	Spot = batch.Spot
	// Fault is a value that is not a number.
	Fault = batch.Fault
	// Measure says what a value measures.
	Measure = batch.Measure
)

// RowNumber is the column that numbers each table's rows of data, unless the table has its own of that name.
const RowNumber = batch.RowNumber

// IsPositional reports whether a name is one that an unnamed column gets.
func IsPositional(name string) bool { return batch.IsPositional(name) }
