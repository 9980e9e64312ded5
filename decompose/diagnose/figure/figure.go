// Package figure describes what a report shows, as data. The checks say what to show, and package report draws it.
package figure

import (
	"fmt"
	"math"
	"strconv"
)

// Section is a part of the report. One with no figure and no table is left out.
type Section struct {
	Title, Lead string
	Figures     []Figure
	Tables      []Table
}

// Figure is a chart with its words.
type Figure struct {
	Name           string // of its file
	Axis           string // if it is one of a set with a figure for each axis; completes the file's name
	Title, Caption string
	Chart          Chart
}

// Table is text in rows and columns.
type Table struct {
	Title string
	Head  []string
	Rows  [][]string
}

// Add adds a figure.
func (s *Section) Add(name, title, caption string, c Chart) { s.AddFor("", name, title, caption, c) }

// AddFor adds the figure of one axis.
func (s *Section) AddFor(axis, name, title, caption string, c Chart) {
	s.Figures = append(s.Figures, Figure{name, axis, title, caption, c})
}

// Number spells a measure, or a dash for one that was not taken.
func Number(v float64) string {
	if math.IsNaN(v) {
		return "–"
	}
	return string(AppendNumber(nil, v))
}

// AppendNumber spells a value to four digits, and without an exponent up to ten million.
func AppendNumber(text []byte, v float64) []byte {
	if size := math.Abs(v); size >= 9999.5 && size < 1e7 {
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
	if share > 0.9995 && share < 1-1e-9 {
		return "over 99.9%"
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}
