// Package freeform reads tables that people and instruments lay out as they please, in text files and in workbooks.
// It finds the header, and sorts each row into data, a title, units, a comment or a note. A row that may be data is
// never passed over: it is read, or it stops the run.
package freeform

import (
	"bytes"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
)

// Row is one record of a file. Its cells are valid only until the next is read.
type Row struct {
	Line       int64
	Cells      [][]byte
	EndsQuoted bool           // its last cell is in quotes
	Err        *problem.Error // why it could not be divided into cells
}

// Clone returns a row that stays valid.
func (r Row) Clone() Row {
	text, cells := bytes.Join(r.Cells, nil), make([][]byte, len(r.Cells))
	for i, cell := range r.Cells {
		cells[i], text = text[:len(cell):len(cell)], text[len(cell):]
	}
	r.Cells = cells
	return r
}

func isBlank(cell []byte) bool { return len(bytes.TrimSpace(cell)) == 0 }

// filled counts the cells that hold something.
func filled(cells [][]byte) (n int) {
	for _, cell := range cells {
		if !isBlank(cell) {
			n++
		}
	}
	return n
}

// Blank reports whether the row holds nothing.
func (r Row) Blank() bool { return r.Err == nil && r.first() == "" }

// first returns the first cell that holds something.
func (r Row) first() string {
	if i := slices.IndexFunc(r.Cells, func(cell []byte) bool { return !isBlank(cell) }); i >= 0 {
		return string(bytes.TrimSpace(r.Cells[i]))
	}
	return ""
}

// last returns the last cell that holds something.
func (r Row) last() string {
	for _, cell := range slices.Backward(r.Cells) {
		if !isBlank(cell) {
			return string(bytes.TrimSpace(cell))
		}
	}
	return ""
}

func (r Row) texts() []string {
	texts := make([]string, len(r.Cells))
	for i, cell := range r.Cells {
		texts[i] = label.Trim(string(cell))
	}
	return texts
}

// fingerprint is equal for two rows that differ only by case, spacing and empty cells at their ends.
func (r Row) fingerprint() string {
	return strings.TrimRight(strings.ToLower(strings.Join(r.texts(), "\x00")), "\x00")
}

var prose = regexp.MustCompile(`\pL.*:( |$)|\pL\S* +\S+ +\S|^[(\[*=_-].*[\pL*=_-]|^//`)

// isProse reports whether text reads like a sentence or a caption, rather than like a label.
func isProse(text string) bool { return prose.MatchString(text) }

// Head is the start of a file, under one way to divide it into cells.
type Head struct {
	Rows      iter.Seq[Row] // may be walked many times
	Separator byte          // 0 for a workbook, whose rows all have one width and whose numbers are stored as such
}

func (h Head) first(count int) (rows []Row) {
	for row := range h.Rows {
		if rows = append(rows, row.Clone()); len(rows) == count {
			break
		}
	}
	return rows
}

// nonBlank returns up to count of the rows that have cells.
func nonBlank(rows []Row, count int) (kept []Row) {
	for i := 0; i < len(rows) && len(kept) < count; i++ {
		if rows[i].Err == nil && !rows[i].Blank() {
			kept = append(kept, rows[i])
		}
	}
	return kept
}

// Marker finds the row after which ingest.after starts to read: the first with a cell that is the text or, failing that,
// the first that holds it anywhere.
type Marker struct {
	text         []byte
	whole, loose int64
}

// NewMarker looks for a text, in any case.
func NewMarker(text string) *Marker { return &Marker{text: []byte(label.Fold(text))} }

// See looks at some text of a line, and reports whether the search is over.
func (m *Marker) See(text []byte, line int64) bool {
	if text = bytes.ToLower(text); !bytes.Contains(text, m.text) {
		return false
	}
	if m.loose == 0 {
		m.loose = line
	}
	for cell := range bytes.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(",;\t|", r) }) {
		if bytes.Equal(bytes.Trim(cell, "\" \r\n"), m.text) {
			m.whole = line
		}
	}
	return m.whole > 0
}

// Line returns the line that was found.
func (m *Marker) Line() (int64, *problem.Error) {
	if m.loose == 0 {
		fault := problem.BadData("no row holds %s", problem.Quote(string(m.text))).WithHint("give some text of a row above the table")
		fault.Setting = "ingest.after"
		return 0, fault
	}
	if m.whole > 0 {
		return m.whole, nil
	}
	return m.loose, nil
}
