// Package reshape turns tables and arrays into a tensor with labelled axes, and preprocesses it.
package reshape

import (
	"slices"

	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
)

// Options say how rows become a tensor. The settings apply in the order in which they are listed here.
type Options struct {
	// Columns that hold values, in a table that has several on a row. It replaces `value`.
	Wide *Wide `json:"wide,omitempty"`
	// New columns from a label, such as `{feature: "{receptor}_{antigen}"}`. A field never holds the text that
	// borders it, and `*` skips anything. A pattern that starts with `^` is a regular expression with named groups.
	Split map[string]string `json:"split,omitempty"`
	// Lookup tables that add columns. A kept row with no match, or with two, is an error.
	Join []Join `json:"join,omitempty"`
	// New spellings for labels, by column, such as `{day: {5: 6}}`.
	Rename map[string]map[string]string `json:"rename,omitempty"`
	// The rows to keep, by column: a label, a list of them, or the keys below.
	Where map[string]Filter `json:"where,omitempty"`
	// Three or four columns, in the tensor's order. For an array, names for its axes (by default `mode_0`, `mode_1`…).
	Axes []string `json:"axes,omitempty"`
	// The column of measurements.
	Value string `json:"value,omitempty"`
	// For an array, the labels of each axis: a list, or a text file with a label a line (by default 0, 1, 2…).
	Labels map[string]Labels `json:"labels,omitempty"`
	// What to do with rows that share a cell.
	Duplicates Duplicates `json:"duplicates,omitempty" jsonschema:"enum=error,enum=mean,enum=median,enum=min,enum=max,enum=sum,enum=last,default=error"`
	// The order of an axis's labels, such as `{dose: [low, mid, high]}`; others follow those listed. By default numbers
	// sort by value, dates by time and text naturally (`s2` before `s10`), and an array keeps its order.
	Order map[string][]string `json:"order,omitempty"`
	// How to read dates such as 01/02/2024, where no day above 12 shows it.
	Dates label.DateOrder `json:"dates,omitempty" jsonschema:"enum=day_first,enum=month_first"`
	// Columns to carry into an axis's factor table and plots, such as `{patient: [status]}`.
	Annotate map[string][]string `json:"annotate,omitempty"`
	// Steps that change the values, in the order written. They ignore missing cells.
	Preprocess []Step `json:"preprocess,omitempty"`
}

// Wide melts several columns of values into one.
type Wide struct {
	ingest.Span
	// The new column that holds their names.
	Into string `json:"into" jsonschema:"required"`
}

// Join adds the columns of a lookup table.
type Join struct {
	// The table.
	Path string `json:"path" jsonschema:"required" form:"path"`
	// The column to match on, a list of them, or `{ours: theirs}` where the names differ.
	By map[string]string `json:"by" jsonschema:"required" form:"keys"`
}

// Filter keeps the rows whose label passes all its tests.
type Filter struct {
	// The labels to keep. One that never occurs is a warning.
	Is []string `json:"is,omitempty" form:"bare"`
	// The labels to drop.
	Not []string `json:"not,omitempty"`
	// The least number or date to keep.
	Min string `json:"min,omitempty"`
	// The greatest number or date to keep.
	Max string `json:"max,omitempty"`
	// Keeps only so many labels, the last in sorted order.
	Last int `json:"last,omitempty" jsonschema:"minimum=1"`
}

// Labels names the slices of an array's axis.
type Labels struct {
	// A text file with a label a line.
	File string `json:"file,omitempty" form:"bare,path"`
	// The labels themselves.
	List []string `json:"list,omitempty" form:"bare"`
}

// Duplicates is a way to combine rows that share a cell.
type Duplicates string

// DuplicatesSetting is the Setting of the error for rows that share a cell.
const DuplicatesSetting = "reshape.duplicates"

// The ways.
const (
	Refuse Duplicates = "error"
	Mean   Duplicates = "mean"
	Median Duplicates = "median"
	Min    Duplicates = "min"
	Max    Duplicates = "max"
	Sum    Duplicates = "sum"
	Last   Duplicates = "last"
)

// Side holds what the files that Options name contain, for the caller loads those.
type Side struct {
	Lookups []*ingest.Table     // one for each join, with the columns of Join.Keys first
	Labels  map[string][]string // by the key of Options.Labels
	// KeepEmpty keeps the labels that have no value, and infinite values, as a conversion must.
	KeepEmpty bool
}

// Keys returns the columns that a join matches, in the data and in the lookup table.
func (j Join) Keys() (ours, theirs []string) {
	ours = sortedKeys(j.By)
	for _, name := range ours {
		if j.By[name] != "" {
			name = j.By[name]
		}
		theirs = append(theirs, name)
	}
	return ours, theirs
}

func sortedKeys[T any](settings map[string]T) []string {
	keys := make([]string, 0, len(settings))
	for key := range settings {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return keys
}

// byName returns the setting for a column, whatever the case of its name.
func byName[T any](settings map[string]T, name string) (setting T, found bool) {
	for key, setting := range settings {
		if label.Fold(key) == label.Fold(name) {
			return setting, true
		}
	}
	return setting, false
}

func (o Options) checkTable() error {
	switch w := o.Wide; {
	case len(o.Axes) == 0:
		return problem.BadSetting("reshape.axes", "a table needs the columns that become axes").WithHint("tpipe init DATA guesses them")
	case (w == nil) == (o.Value == ""):
		return problem.BadSetting("reshape.value", "a table needs either value, its column of measurements, or wide")
	case w != nil && len(w.Columns) > 0 && (w.From != "" || w.To != "" || len(w.Except) > 0):
		return problem.BadSetting("reshape.wide", "columns cannot be combined with from, to or except")
	case len(o.Labels) > 0:
		return problem.BadSetting("reshape.labels", "a table has its own labels").
			WithHint("to change them use rename, and to arrange them use order")
	case slices.ContainsFunc(o.Axes, func(axis string) bool { return label.Fold(axis) == label.Fold(o.Value) }):
		return problem.BadSetting("reshape.axes", "%q cannot be both an axis and the value", o.Value)
	}
	return nil
}

// checkAxes refuses a repeated axis, and settings for one that does not exist.
func (o Options) checkAxes(names []string) error {
	known := map[string]bool{}
	for _, name := range names {
		if known[label.Fold(name)] || label.Trim(name) == "" {
			return problem.BadSetting("reshape.axes", "%q is empty or named twice", name)
		}
		known[label.Fold(name)] = true
	}
	settings := []string{"labels", "order", "annotate"}
	for i, keys := range [][]string{sortedKeys(o.Labels), sortedKeys(o.Order), sortedKeys(o.Annotate)} {
		for _, key := range keys {
			if !known[label.Fold(key)] {
				return NoSuchAxis("reshape."+settings[i]+"."+key, key, names)
			}
		}
	}
	return nil
}

// NoSuchAxis reports a setting that names none of a tensor's axes.
func NoSuchAxis(setting, name string, axes []string) error { return noSuchAxis(setting, name, axes) }

func noSuchAxis(setting, name string, axes []string) *problem.Error {
	return problem.BadSetting(setting, "%q is not an axis", name).WithHint("the axes are %s", problem.List(axes))
}
