package ingest

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/limit"
)

// dialect is how one text file is written.
type dialect struct {
	layout
	separator byte
	titles    []string // the header's cells
	numbers   *numbers
}

// candidate is a row that may be the header, under one separator.
type candidate struct {
	separator byte
	cells     []string
	line      int32
	body      []byte // the text after it
}

const separators = ",;\t|"

// readDialect finds the header, and leaves the stream at the row after it.
func (s *Source) readDialect(in *stream, q Query) (*dialect, error) {
	const headBytes = 1 << 20
	n, err := in.whole(int(min(headBytes, 16*in.size+1)), 0)
	if err != nil {
		return nil, err
	}
	head := in.pending[:n]
	if err := checkText(head); err != nil {
		return nil, err.At(in.name.String())
	}
	found := s.findHeader(head, q.named(in.name))
	if len(found.cells) > limit.Columns {
		return nil, problem.BadData("its %d columns are past the limit of %d", len(found.cells), limit.Columns).At(in.place(found.line))
	}
	l, fault := s.newHeader(found.cells).lay(q, in.name)
	if fault != nil {
		if !utf8.ValidString(strings.Join(found.cells, "")) {
			fault = problem.BadData("%s The header is not UTF-8", fault.Message).WithHint("%s", encodingHint)
		}
		return nil, fault.At(in.place(found.line))
	}
	if i := slices.IndexFunc(l.valueNames, func(name string) bool { return !utf8.ValidString(name) }); i >= 0 {
		return nil, problem.BadData("column %s is not UTF-8", problem.Quote(l.valueNames[i])).
			At(in.place(found.line)).
			WithHint("%s", encodingHint)
	}
	d := &dialect{layout: l, separator: found.separator, titles: found.cells, numbers: s.newNumbers(found.decimalMark(l))}
	in.take(len(head)-len(found.body), nil)
	return d, nil
}

func checkText(head []byte) *problem.Error {
	switch {
	case blank(head):
		return problem.BadData("the file is empty, so there are no values")
	case bytes.HasPrefix(head, []byte("PK\x03\x04")), bytes.HasPrefix(head, []byte("\xd0\xcf\x11\xe0")):
		return problem.BadData("this is a workbook or a zip archive, not delimited text").WithHint("save the sheet as CSV")
	case bytes.IndexByte(head[:min(len(head), 256)], 0) >= 0:
		return problem.BadData("this is not UTF-8 text").
			WithHint("for UTF-16 set ingest.encoding to utf-16le; other formats need their extension: .parquet, .npy, .npz, .gz or .zst")
	}
	return nil
}

// findHeader returns the first row that holds all the names or, failing that, the row that comes nearest.
func (s *Source) findHeader(head []byte, names []string) candidate {
	best := guessHeader(head)
	if len(names) == 0 {
		return best
	}
	fewest := len(s.newHeader(best.cells).lacks(names))
	for _, separator := range []byte(separators) {
		r := records{splitter: splitter{separator: separator}}
		r.reset(head)
		for len(r.text) > 0 && r.lines <= limit.TitleRows && (fewest > 0 || r.lines+1 < best.line) {
			fields, err := r.next()
			if err != nil || len(fields) < min(2, len(names)) || blank(fields...) {
				continue
			}
			c := candidate{separator, texts(fields), r.line, r.text}.withRowNames()
			if lacking := len(s.newHeader(c.cells).lacks(names)); lacking < fewest ||
				lacking == 0 && len(c.cells) >= len(best.cells) && filled(c.cells) > 1 {
				best, fewest = c, lacking
			}
		}
	}
	return best
}

func texts(fields [][]byte) []string {
	cells := make([]string, len(fields))
	for i, field := range fields {
		cells[i] = string(field)
	}
	return cells
}

func filled(cells []string) (n int) {
	for _, cell := range cells {
		if strings.TrimSpace(cell) != "" {
			n++
		}
	}
	return n
}

// sample returns the first rows of some text that are not blank.
func sample(text []byte, separator byte, count int) (rows []candidate) {
	r := records{splitter: splitter{separator: separator}}
	for r.reset(text); len(r.text) > 0 && len(rows) < count && r.lines <= limit.TitleRows; {
		if fields, err := r.next(); err == nil && !blank(fields...) {
			rows = append(rows, candidate{separator, texts(fields), r.line, r.text})
		}
	}
	return rows
}

// guessHeader takes the separator that gives most rows one width, and the first row that fills most of that width.
func guessHeader(head []byte) (best candidate) {
	bestVotes, bestWidth := -1, 0
	for _, separator := range []byte(separators) {
		rows, votes := sample(head, separator, 40), map[int]int{}
		width := 0
		for _, row := range rows {
			if n := len(row.cells); n > 1 {
				votes[n]++
				if votes[n] >= votes[width] {
					width = n
				}
			}
		}
		if len(rows) == 0 || votes[width] < bestVotes || votes[width] == bestVotes && width <= bestWidth {
			continue
		}
		first := slices.IndexFunc(rows, func(row candidate) bool {
			return len(row.cells) >= width-1 && 3*filled(row.cells) >= 2*width-1 && !strings.HasPrefix(row.cells[0], "# ")
		})
		best = rows[max(first, 0)].withRowNames()
		bestVotes = votes[width]
		bestWidth = width
	}
	return best
}

// withRowNames adds the cell that R's write.table leaves out of the header, above its distinct row names.
func (c candidate) withRowNames() candidate {
	if next := sample(c.body, c.separator, 1); len(next) == 0 || len(next[0].cells) != len(c.cells)+1 {
		return c
	}
	seen, used := map[string]bool{}, false
	for _, row := range sample(c.body, c.separator, 100) {
		if len(row.cells) != len(c.cells)+1 || seen[row.cells[0]] {
			return c
		}
		seen[row.cells[0]] = true
		used = used || filled(row.cells[len(c.cells):]) > 0
	}
	if used {
		c.cells = append([]string{""}, c.cells...)
	}
	return c
}

// decimalMark judges from the first values. Where a table has none, its labels tell.
func (c candidate) decimalMark(l layout) byte {
	var e evidence
	columns := l.values
	if len(columns) == 0 {
		columns = l.labels
	}
	r := records{splitter: splitter{separator: c.separator}}
	for r.reset(c.body); len(r.text) > 0 && !e.enough(); {
		fields, _ := r.next()
		for _, column := range columns {
			if column != inPath && column < len(fields) {
				e.add(string(fields[column]))
			}
		}
	}
	return e.mark(c.separator)
}
