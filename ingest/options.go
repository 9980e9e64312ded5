// Package ingest reads files: tables as a stream of Arrow record batches, and arrays into a caller's memory.
package ingest

import (
	"runtime"
	"slices"

	"github.com/tpipe-dev/tpipe/ingest/internal/batch"
	"github.com/tpipe-dev/tpipe/ingest/internal/number"
	"github.com/tpipe-dev/tpipe/ingest/internal/textfile"
	"github.com/tpipe-dev/tpipe/internal/setting"

	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// Options say which files hold the measurements, and how they are written.
type Options struct {
	// A file, a list, a glob or a folder, whose `key=value` subfolders become columns. `{name}` matches like `*`
	// and becomes a column, or the axis along which arrays stack. The extension decides the format: `.parquet`,
	// `.npy`, `.npz`, or else delimited text, which may be `.gz` or `.zst`.
	Path []string `json:"path" jsonschema:"required" form:"path"`
	// More markers for a missing value. Empty, `NA`, `N/A`, `#N/A`, `NaN` and `null`, in any case, always are.
	// A number here also works for Parquet and arrays.
	Missing []string `json:"missing,omitempty"`
	// Which array of an `.npz` to read, if it has several.
	Array string `json:"array,omitempty"`
	// A boolean `.npy` of the array's shape that is true where a cell is missing.
	MissingMask string `json:"missing_mask,omitempty" form:"path"`
	// Better names for columns, such as `{column1: sample}`.
	Columns map[string]string `json:"columns,omitempty"`
	// The encoding of text that is neither UTF-8 nor marked UTF-16, such as `windows-1252`.
	Encoding string `json:"encoding,omitempty"`
	// The decimal mark, `"."` or `","`, for numbers such as `1,234` that could be read two ways.
	Decimal string `json:"decimal,omitempty"`
}

// Source is a set of files, found and ready to be read any number of times.
type Source struct {
	Options
	Files []File
	// Threads limits the cores that reading uses; 0 is all of them.
	Threads int
	// Exact refuses a value that a float64 would round.
	Exact bool
	// Progress, if set, is told how many of the files' bytes have been read.
	Progress func(done, total int64)
}

// Open finds the files.
func Open(opts Options) (*Source, error) { return OpenExcept(opts, func(File) bool { return false }) }

// OpenExcept leaves out some of the files that a pattern or a folder matches.
func OpenExcept(opts Options, unwanted func(File) bool) (*Source, error) {
	if err := setting.Check("ingest", opts); err != nil {
		return nil, err
	}
	opts = setting.Filled(opts)
	if !slices.Contains([]string{"", ".", ","}, opts.Decimal) {
		return nil, problem.BadSetting("ingest.decimal", `%q is not "." or ","`, opts.Decimal)
	}
	if _, err := textfile.Decoder(opts.Encoding); err != nil {
		return nil, err
	}
	files, err := find(opts.Path, unwanted)
	if err != nil {
		return nil, err
	}
	s := &Source{Options: opts, Files: files}
	if i := slices.IndexFunc(files, func(f File) bool { return isArray(f) != s.IsArray() }); i >= 0 {
		return nil, problem.BadSetting("ingest.path", "it matches both tables and arrays: %s and %s", files[0], files[i])
	}
	if !s.IsArray() && (opts.Array != "" || opts.MissingMask != "") {
		return nil, problem.BadSetting("ingest", "array and missing_mask are for .npy and .npz files, and %s is a table", files[0])
	}
	return s, nil
}

// IsArray reports whether the files are arrays rather than tables.
func (s *Source) IsArray() bool { return isArray(s.Files[0]) }

// Cores returns the number that reading may use.
func (s *Source) Cores() int {
	if s.Threads > 0 {
		return s.Threads
	}
	return runtime.GOMAXPROCS(0)
}

// The types that Scan takes and gives. The readers share them, so they are declared below those.
type (
	// File is one data file.
	File = batch.File
	// Field is a column that has one value for a whole file.
	Field = batch.Field
	// Query picks the columns of a table.
	Query = batch.Query
	// Span picks the columns that hold values.
	Span = batch.Span
	// Batch is a run of rows from one file.
	Batch = batch.Batch
	// Fault is a value that is not a number.
	Fault = batch.Fault
)

func (s *Source) numbers() number.Options {
	return number.Options{Missing: s.Missing, Decimal: s.Decimal, Exact: s.Exact}
}

// IsPositional reports whether a name is one that an unnamed column gets.
func IsPositional(name string) bool { return batch.IsPositional(name) }

// ReadLines returns the lines of a text file that are not blank.
func (o Options) ReadLines(path string) ([]string, error) {
	return textfile.Lines(File{Path: path}, o.Encoding)
}
