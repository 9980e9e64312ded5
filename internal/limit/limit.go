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

// Cells refuses an array of float64 that is too large for the memory available. The names may be nil.
func Cells(names []string, lengths []int) *problem.Error { return Array(names, lengths, false) }

// Array is Cells for an array that may be narrow, that is, held as float32. A run needs the array and half as much again.
func Array(names []string, lengths []int, narrow bool) *problem.Error {
	bytes := 12.0
	if narrow {
		bytes /= 2
	}
	for _, n := range lengths {
		bytes *= float64(n)
	}
	if bytes <= float64(Memory()) {
		return nil
	}
	return Bytes("a tensor of "+Lengths(names, lengths), bytes)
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
