// Package figure describes what a report shows, as data. The checks say what to show, and package report draws it.
package figure

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// Section is a part of the report. One with no figure and no table is left out. Its tables come before its figures.
type Section struct {
	Part        Part
	Title, Lead string
	Figures     []Figure
	Tables      []Table
}

// Part says where in the report a section belongs.
type Part int

// The parts, in order.
const (
	Findings Part = iota
	Fit           // of the slices
	Checks        // of how far the model can be trusted
	Running       // of use only to whoever runs the pipeline
)

// Figure is a chart with its words.
type Figure struct {
	Name           string // of its file
	Axis           string // if it is one of a set with a figure for each axis; completes the file's name
	Title, Caption string
	Chart          Chart
	// Neighbors with the same Set are shown one at a time, and the reader picks one by its Choice.
	Set, Choice string
}

// Table is text in rows and columns.
type Table struct {
	Title, Caption string
	Head           []string
	Rows           [][]string
	Axis           string // if the first column holds its labels
	Folded         bool   // it is for looking things up, and stays closed until then
}

// Add adds a figure.
func (s *Section) Add(name, title, caption string, c Chart) { s.AddFor("", name, title, caption, c) }

// AddFor adds the figure of one axis.
func (s *Section) AddFor(axis, name, title, caption string, c Chart) {
	s.Figures = append(s.Figures, Figure{Name: name, Axis: axis, Title: title, Caption: caption, Chart: c})
}

// Number spells a measure, or a dash for one that was not taken.
func Number(v float64) string {
	if math.IsNaN(v) {
		return "–"
	}
	return string(AppendNumber(nil, v))
}

// AppendNumber spells a value to four digits, and without an exponent up to a million.
func AppendNumber(text []byte, v float64) []byte {
	if size := math.Abs(v); size >= 9999.5 && size < 1e6 {
		return strconv.AppendFloat(text, v, 'f', 0, 64)
	}
	return strconv.AppendFloat(text, v+0, 'g', 4, 64)
}

// Fixed spells a measure that lies between −1 and 1, to two decimals.
func Fixed(v float64) string {
	if math.IsNaN(v) {
		return "–"
	}
	return strconv.FormatFloat(math.Round(100*v)/100+0, 'f', 2, 64)
}

// Percent spells a share, without rounding one that is short of the whole up to it.
func Percent(share float64) string {
	if math.IsNaN(share) {
		return "–"
	}
	if share > 0.9995 && share < 1-1e-9 {
		return "over 99.9%"
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}

// Chance spells a p or a q.
func Chance(p float64) string {
	if p >= 0.045 && p < 0.055 { // two digits would hide which side of 0.05 it is on
		return strconv.FormatFloat(p, 'g', 3, 64)
	}
	if p < 1e-99 {
		return "<1e-99"
	}
	return strconv.FormatFloat(p, 'g', 2, 64)
}

// Count spells a whole number, with commas.
func Count(n int) string { return humanize.Comma(int64(n)) }

// WithoutFirstColumn is for a table whose first column says the same in every row.
func (t Table) WithoutFirstColumn() Table {
	t.Head, t.Rows = t.Head[1:], slices.Clone(t.Rows)
	for i, row := range t.Rows {
		t.Rows[i] = row[1:]
	}
	return t
}

// Listed spells a label as one of a list, in quotes if it could be taken for two.
func Listed(label string) string {
	if label = problem.Clip(label); strings.Contains(label, ", ") || strings.Contains(label, "; ") || strings.Contains(label, " and ") {
		return "“" + label + "”"
	}
	return label
}
