// Package table writes tables as CSV or Parquet, a row at a time, so that none has to be held in memory.
package table

import (
	"encoding/csv"
	"io"
	"strconv"

	"github.com/tpipe-dev/tpipe/internal/frame"
	"github.com/tpipe-dev/tpipe/internal/label"
)

// Format is a kind of table file, and its extension.
type Format string

// The formats.
const (
	CSV     Format = "csv"
	Parquet Format = "parquet"
)

// Write writes the table. A column whose name is taken gets underscores until it is not.
func Write(w io.Writer, t frame.Table, format Format) error {
	names, taken := make([]string, len(t.Columns)), map[string]bool{}
	for i := len(names) - 1; i >= 0; i-- { // the fixed names come last, and keep theirs
		for names[i] = t.Columns[i].Name; taken[names[i]]; {
			names[i] += "_"
		}
		taken[names[i]] = true
	}
	if format == Parquet {
		return writeParquet(w, t, names)
	}
	return writeCSV(w, t, names)
}

func writeCSV(w io.Writer, t frame.Table, cells []string) error {
	out := csv.NewWriter(w)
	for i, name := range cells {
		cells[i] = label.Guard(name)
	}
	err := out.Write(cells)
	for row := 0; row < t.Rows && err == nil; row++ {
		for i := range t.Columns {
			cells[i] = spell(&t.Columns[i], row)
		}
		err = out.Write(cells)
	}
	out.Flush()
	return out.Error()
}

func spell(c *frame.Column, row int) string {
	switch {
	case c.Text != nil:
		return label.Guard(c.Text(row))
	case c.Number != nil:
		return label.FormatFloat(c.Number(row), 64)
	case c.Count != nil:
		return strconv.Itoa(c.Count(row))
	}
	if value, known := c.Flag(row); known {
		return strconv.FormatBool(value)
	}
	return ""
}
