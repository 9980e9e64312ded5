// Package batch is what the readers of tables share: the request that each is given, the search for its columns
// in a header, and the batches of rows that each returns.
package batch

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/tpipe-dev/tpipe/ingest/internal/number"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
)

// Request asks a reader for some columns of one file.
type Request struct {
	File     File
	Query    Query
	Numbers  number.Options
	Renames  map[string]string // better names for columns
	Encoding string
	Threads  int
}

// Visitor takes a batch, and the share of its file that has been read.
type Visitor func(b *Batch, share float64) error

// File is one data file.
type File struct {
	Path    string
	Fields  []Field // from `{name}` in its path, and from `key=value` folders
	Matched bool    // by a pattern or a folder, rather than named
}

// Field is a column that has one value for a whole file.
type Field struct{ Name, Value string }

// String returns the path as a user would type it here.
func (f File) String() string { return problem.Path(f.Path) }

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
	return problem.BadData("it is damaged, cut short or of another format than its name says: %v", err).At(f.String())
}
