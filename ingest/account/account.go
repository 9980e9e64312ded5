// Package account keeps count of a pipeline's input: each file, row and column is used, or left out for a reason.
package account

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// Input says what was read. The cells of the value columns in a table's rows of data add up to Values
// and the counts of LeftOut whose unit is "values".
type Input struct {
	Files   int       `json:"files"`  // that were read
	Rows    int64     `json:"rows"`   // that gave the tensor a value
	Values  int64     `json:"values"` // that went into the tensor
	LeftOut []LeftOut `json:"left_out"`

	Warnings []problem.Warning `json:"-"`
	named    map[[2]string]bool
}

// Reason is why some part of the input was left out.
type Reason struct {
	Text string `json:"reason"`
	Unit string `json:"unit"` // what is counted: files, sheets, arrays, columns, rows or values
}

// The reasons.
var (
	NotData      = Reason{"not a table or an array", "files"}
	Hidden       = Reason{"hidden or temporary", "files"}
	Linked       = Reason{"already read under another name", "files"}
	NoRows       = Reason{"no rows of data", "files"}
	OtherSheet   = Reason{"not chosen by ingest.sheet", "sheets"}
	TextSheet    = Reason{"a sheet with no numbers", "sheets"}
	OtherArray   = Reason{"not chosen by ingest.array", "arrays"}
	UnusedColumn = Reason{"not used by the pipeline", "columns"}
	Title        = Reason{"above the header", "rows"}
	Units        = Reason{"units or notes under the header", "rows"}
	Comment      = Reason{"a comment", "rows"}
	Repeat       = Reason{"a repeat of the header", "rows"}
	Footer       = Reason{"below the table", "rows"}
	Aggregate    = Reason{"the tool's own summary of its repeats", "rows"}
	NoResult     = Reason{"names a benchmark, but has no result", "rows"}
	Missing      = Reason{"empty or marked as missing", "values"}
	Filtered     = Reason{"dropped by reshape.where", "values"}
)

// LeftOut counts what was left out for one reason.
type LeftOut struct {
	Reason
	Count int64    `json:"count"`
	First string   `json:"first"`           // the place of the first, without the folders that all files share
	Names []string `json:"names,omitempty"` // of the first few, where they have names
}

// New returns an empty account.
func New() *Input { return &Input{LeftOut: []LeftOut{}} }

// Add adds all of another account.
func (in *Input) Add(other *Input) {
	in.Files, in.Rows, in.Values = in.Files+other.Files, in.Rows+other.Rows, in.Values+other.Values
	in.Merge(other)
}

// Merge adds what another account left out, and its warnings.
func (in *Input) Merge(other *Input) {
	for _, l := range other.LeftOut {
		entry := in.entry(l.Reason, func() string { return l.First })
		entry.Count, entry.Names = entry.Count+l.Count, slices.Concat(entry.Names, l.Names)
	}
	in.Warnings = append(in.Warnings, other.Warnings...)
}

func (in *Input) entry(reason Reason, place func() string) *LeftOut {
	i := slices.IndexFunc(in.LeftOut, func(l LeftOut) bool { return l.Reason == reason })
	if i < 0 {
		i, in.LeftOut = len(in.LeftOut), append(in.LeftOut, LeftOut{Reason: reason, First: place()})
	}
	return &in.LeftOut[i]
}

// Leave counts things that were left out. place is called only for the first of its reason.
func (in *Input) Leave(reason Reason, count int, place func() string) {
	if count > 0 {
		in.entry(reason, place).Count += int64(count)
	}
}

const mostNames = 8

// LeaveNamed counts a file, a sheet or a column. One name counts once, in however many files it is met.
func (in *Input) LeaveNamed(reason Reason, name, place string) {
	if in.named == nil {
		in.named = map[[2]string]bool{}
	}
	if key := [2]string{reason.Text, name}; !in.named[key] {
		in.named[key] = true
		entry := in.entry(reason, func() string { return place })
		if entry.Count++; len(entry.Names) < mostNames {
			entry.Names = append(entry.Names, problem.Clip(name))
		}
	}
}

// Warn adds a warning, unless there is one with its code.
func (in *Input) Warn(code problem.Code, format string, args ...any) {
	if !slices.ContainsFunc(in.Warnings, func(w problem.Warning) bool { return w.Code == code }) {
		in.Warnings = append(in.Warnings, problem.Warn(code, format, args...))
	}
}

func counted[T int | int64](n T, plural string) string {
	if n == 1 {
		return "1 " + strings.TrimSuffix(plural, "s")
	}
	return fmt.Sprint(n, " ", plural)
}

// String says what was used, as in "24 values from 8 rows of 2 files".
func (in *Input) String() string {
	if in.Rows == 0 {
		return counted(in.Values, "values") + " from " + counted(in.Files, "files")
	}
	return counted(in.Values, "values") + " from " + counted(in.Rows, "rows") + " of " + counted(in.Files, "files")
}

// String says what was left out, as in "2 rows: a comment (first at plate.csv:9)".
func (l LeftOut) String() string {
	detail := "first at " + l.First
	if len(l.Names) > 0 {
		detail = problem.List(l.Names)
		if more := l.Count - int64(len(l.Names)); more > 0 {
			detail += fmt.Sprintf(" and %d more", more)
		}
	}
	return fmt.Sprintf("%s: %s (%s)", counted(l.Count, l.Unit), l.Text, detail)
}
