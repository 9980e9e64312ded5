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
	// Columns in which an empty label repeats the one above it, as under the merged cells of a spreadsheet.
	FillDown []string `json:"fill_down,omitempty"`
	// For a wide table, which has several measurements on each row: the columns that hold them. It replaces `value`.
	Wide *Wide `json:"wide,omitempty"`
	// Divides the labels of a column into new columns. `{feature: "{receptor}_{antigen}"}` turns `IgG_S` into the receptor `IgG`
	// and the antigen `S`. Each `{name}` stops at the separator beside it, so `IgG_S_2` does not match; `*` skips any text.
	// A pattern that starts with `^` is a regular expression with named groups.
	Split map[string]string `json:"split,omitempty"`
	// Lookup tables that add columns, such as each patient's diagnosis.
	Join []Join `json:"join,omitempty"`
	// New spellings for labels, by column: `{genotype: {WT: wt}}`.
	Rename map[string]map[string]string `json:"rename,omitempty"`
	// Rounds the labels of a column to a multiple of a step, so that samples measured at slightly different points share
	// one grid. `{em: 2}` turns 301.7 into 302.
	Round map[string]float64 `json:"round,omitempty" jsonschema:"minimum=1e-15"`
	// Which rows to keep, by column: a label, a list of labels, or the keys below.
	Where map[string]Filter `json:"where,omitempty"`
	// The columns that become the tensor's axes, in order: three or four, or two under `watch` and `couple`. For an array,
	// names for its axes (by default `mode_0`, `mode_1`…).
	Axes []string `json:"axes,omitempty"`
	// For a long table, which has one measurement on each row: the column that holds it.
	Value string `json:"value,omitempty"`
	// For an array, the labels of each axis: a list, or a text file with one label on each line (by default 0, 1, 2…).
	Labels map[string]Labels `json:"labels,omitempty"`
	// How to combine rows that have the same label on every axis, such as replicates. By default they are an error.
	Duplicates Duplicates `json:"duplicates,omitempty" jsonschema:"enum=error,enum=mean,enum=median,enum=min,enum=max,enum=sum,enum=last,default=error"`
	// The value of a cell for which there is no row, such as `0` for counts. By default such a cell is missing. A row whose
	// value is empty stays missing either way.
	Absent *float64 `json:"absent,omitempty"`
	// The order of an axis's labels, such as `{dose: [low, mid, high]}`. Labels that are not listed follow those that are.
	// By default numbers sort by value, dates and times by time, and text naturally (`s2` before `s10`); an array keeps its order.
	Order map[string][]string `json:"order,omitempty"`
	// What a column's labels are, where they do not show it: `{python: version}` puts 3.9 before 3.12, and `text` keeps
	// every label as it is written.
	Types map[string]label.Kind `json:"types,omitempty" jsonschema:"enum=number,enum=version,enum=date,enum=text"`
	// Whether 01/02/2024 is 1 February or 2 January. It is needed only if no day in the column is above 12.
	Dates label.DateOrder `json:"dates,omitempty" jsonschema:"enum=day_first,enum=month_first"`
	// Columns that describe the slices of an axis, such as `{patient: [status]}`. They go into that axis's factor table
	// and into the report.
	Annotate map[string][]string `json:"annotate,omitempty"`
	// Steps that change the values, in the order in which they are written. Missing cells count in no mean or scale.
	Preprocess []Step `json:"preprocess,omitempty"`
}

// Wide melts several columns of values into one.
type Wide struct {
	ingest.Span
	// A name for the new column whose labels are the names of those columns.
	Into string `json:"into" jsonschema:"required"`
}

// Join adds the columns of a lookup table.
type Join struct {
	// The file of the lookup table.
	Path string `json:"path" jsonschema:"required" form:"path"`
	// The column to match on, a list of them, or `{ours: theirs}` where the names differ.
	By map[string]string `json:"by" jsonschema:"required" form:"keys"`
	// Keeps the rows that the lookup table does not cover, with their new columns empty. By default such a row is an error.
	Optional bool `json:"optional,omitempty"`
	// The sheet, if the lookup table is in a workbook with several.
	Sheet string `json:"sheet,omitempty"`
}

// Filter keeps the rows whose label passes all its tests.
type Filter struct {
	// The labels to keep. One that never occurs is a warning.
	Is []string `json:"is,omitempty" form:"bare"`
	// The labels to drop.
	Not []string `json:"not,omitempty"`
	// The least number, date or time to keep.
	Min string `json:"min,omitempty"`
	// The greatest number, date or time to keep. A date includes its whole day.
	Max string `json:"max,omitempty"`
	// Keeps only the last so many labels in sorted order, such as the newest 30 nights. The last one counts even if all
	// its values are missing.
	Last int `json:"last,omitempty" jsonschema:"minimum=1"`
}

// Labels names the slices of an array's axis.
type Labels struct {
	// A text file with one label on each line.
	File string `json:"file,omitempty" form:"bare,path"`
	// The labels themselves.
	List []string `json:"list,omitempty" form:"bare"`
}

// Duplicates is a way to combine rows that share a cell.
type Duplicates string

// The Setting of the errors for rows that share a cell, and for an annotation that has two values for one slice.
const (
	DuplicatesSetting = "reshape.duplicates"
	AnnotateSetting   = "reshape.annotate"
)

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
