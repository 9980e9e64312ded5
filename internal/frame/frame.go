// Package frame describes a table whose cells are computed when it is written, so that it is never held in memory.
package frame

// Table is a number of rows, whose cells the columns compute.
type Table struct {
	Rows    int
	Columns []Column
}

// Column has a name and exactly one of the functions, which gives its cell in a row.
type Column struct {
	Name   string
	Text   func(row int) string
	Number func(row int) float64 // NaN is an empty cell
	Count  func(row int) int
	Flag   func(row int) (value, known bool)
}
