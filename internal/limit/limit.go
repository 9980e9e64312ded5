// Package limit states how much input tpipe accepts. Each limit is far above real use,
// and input past one is refused before memory is set aside for it.
package limit

import (
	"fmt"
	"strings"

	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// The fixed limits.
const (
	LineBytes         = 16 << 20  // of a row of text
	LabelBytes        = 4 << 10   // of one label
	Labels            = 5_000_000 // distinct, in one column or axis
	Columns           = 1_000_000
	TitleRows         = 1000     // above the header
	ArrayHeaderBytes  = 64 << 10 // of an .npy
	ArrayOrder        = 32
	DecompressedBytes = 64 << 30  // of one .gz or .zst file
	WorkbookBytes     = 2 << 30   // of a workbook, unpacked
	DocumentBytes     = 256 << 20 // of a benchmark tool's file, unpacked
	JSONDepth         = 32        // of the objects in a line of JSON
	ExpressionBytes   = 1000      // of an expression in a preprocessing step
)

// BytesPerCell is what fitting needs at its peak: the tensor and half as much again.
const BytesPerCell = 12

// Cells refuses an array that is too large for the memory available. The names may be nil.
func Cells(names []string, lengths []int) *problem.Error {
	cells := 1.0
	for _, n := range lengths {
		cells *= float64(n)
	}
	if cells*BytesPerCell <= float64(Memory()) {
		return nil
	}
	return Bytes("a tensor of "+Lengths(names, lengths), cells*BytesPerCell)
}

// Lengths spells a shape, as "36 patient × 12 marker".
func Lengths(names []string, lengths []int) string {
	parts := make([]string, len(lengths))
	for i, n := range lengths {
		parts[i] = fmt.Sprint(n)
		if i < len(names) {
			parts[i] += " " + names[i]
		}
	}
	return strings.Join(parts, " × ")
}
