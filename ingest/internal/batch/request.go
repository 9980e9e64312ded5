// Package batch is what the readers of tables share: the request that each is given, the search for its columns
// in a header, and the batches of rows that each returns.
package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/tpipe-dev/tpipe/ingest/account"

	"github.com/tpipe-dev/tpipe/ingest/internal/number"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
)

// Request asks a reader for some columns of one file.
type Request struct {
	File       File
	Query      Query
	Numbers    number.Options
	Renames    map[string]string // better names for columns
	Encoding   string
	Sheet      string
	After      string
	HeaderRows int // 0 if it is not stated
	Threads    int

	Account *account.Input // takes what the reader leaves out
	Spans   *Spans         // of the files that were read before
}

// Visitor takes a batch, and the share of its file that has been read.
type Visitor func(b *Batch, share float64) error

// File is one data file.
type File struct {
	Path    string
	Name    string  // the path from the folder or the pattern that matched it
	Sheet   string  // of a workbook, while that is read
	ByRow   bool    // a place in it is a row, not a line
	Fields  []Field // from `{name}` in its path, and from `key=value` folders
	Matched bool    // by a pattern or a folder, rather than named
}

// Field is a column that has one value for a whole file.
type Field struct{ Name, Value string }

// String returns the path as a user would type it here.
func (f File) String() string {
	if f.Sheet != "" {
		return problem.Path(f.Path) + ", sheet " + problem.Quote(f.Sheet)
	}
	return problem.Path(f.Path)
}

// Place names a line or a row of the file.
func (f File) Place(line int64) string {
	if f.ByRow {
		return fmt.Sprintf("%s, row %d", f, line)
	}
	return fmt.Sprintf("%s:%d", f, line)
}

// Brief returns the file under its Name, for places that must read the same from any folder.
func (f File) Brief() File {
	f.Path = cmp.Or(f.Name, filepath.Base(f.Path))
	return f
}

// Leave counts lines of the request's file that are left out.
func (r Request) Leave(reason account.Reason, count int, line int64) {
	r.Account.Leave(reason, count, func() string { return r.File.Brief().Place(line) })
}

// Extension returns the last extension of the file's name, in lower case.
func (f File) Extension() string { return strings.ToLower(filepath.Ext(f.Path)) }

// Field returns the value of the field with a name, in any case.
func (f File) Field(name string) (string, bool) {
	for _, field := range slices.Backward(f.Fields) {
		if label.Fold(field.Name) == label.Fold(name) {
			return field.Value, true
		}
	}
	return "", false
}

// Open opens the file, and returns its size too.
func (f File) Open() (*os.File, int64, error) {
	info, err := os.Stat(f.Path)
	if err != nil {
		return nil, 0, err
	}
	file, err := os.Open(f.Path)
	return file, info.Size(), err
}

// Unreadable blames the file for any error that is neither the system's nor a cancellation.
func (f File) Unreadable(err error) error {
	if _, system := errors.AsType[syscall.Errno](err); system || err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	if known, ok := errors.AsType[*problem.Error](err); ok {
		if known.Where == "" {
			known.Where = f.String()
		}
		return err
	}
	if unsupported.MatchString(err.Error()) {
		return problem.BadData("it uses a feature of its format that is unsupported here: %v", err).At(f.String()).
			WithHint("read it with pyarrow or DuckDB, and write it again with their default settings")
	}
	return problem.BadData("it is damaged, cut short or of another format than its name says: %v", err).At(f.String())
}

var unsupported = regexp.MustCompile(`(?i)unimplemented|not (yet )?(implemented|supported)|unsupported|encrypt`)

// Guard turns an error or a panic of a format's library, which a damaged file can cause, into bad data.
func (f File) Guard(read func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			if err, _ = cause.(error); err == nil {
				err = fmt.Errorf("%v", cause)
			}
		}
		err = f.Unreadable(err)
	}()
	return read()
}

// LeaveColumn counts a column of the request's file that is not used.
func (r Request) LeaveColumn(name string) {
	r.Account.LeaveNamed(account.UnusedColumn, name, r.File.Brief().String())
}
