package delimited

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tpipe-dev/tpipe/ingest/internal/batch"
	"github.com/tpipe-dev/tpipe/ingest/internal/number"
	"github.com/tpipe-dev/tpipe/ingest/internal/textfile"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/limit"
)

// dialect is how one text file is written.
type dialect struct {
	batch.Layout
	separator byte
	titles    []string // the header's cells
	numbers   *number.Parser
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
func readDialect(s batch.Request, in *textfile.Stream) (*dialect, error) {
	const headBytes = 1 << 20
	n, err := in.Whole(int(min(headBytes, 16*in.Size+1)), textfile.LastLineEnd)
	if err != nil {
		return nil, err
	}
	head := in.Pending[:n]
	if err := checkText(head); err != nil {
		return nil, err.At(s.File.String())
	}
	found := findHeader(s, head, s.Query.Named(s.File))
	if len(found.cells) > limit.Columns {
		return nil, problem.BadData("its %d columns are past the limit of %d", len(found.cells), limit.Columns).At(in.Place(found.line))
	}
	l, fault := s.NewHeader(found.cells).Lay(s.Query, s.File)
	if fault != nil {
		if !utf8.ValidString(strings.Join(found.cells, "")) {
			fault = problem.BadData("%s The header is not UTF-8", fault.Message).WithHint("%s", batch.EncodingHint)
		}
		return nil, fault.At(in.Place(found.line))
	}
	if i := slices.IndexFunc(l.Names, func(name string) bool { return !utf8.ValidString(name) }); i >= 0 {
		return nil, problem.BadData("column %s is not UTF-8", problem.Quote(l.Names[i])).
			At(in.Place(found.line)).
			WithHint("%s", batch.EncodingHint)
	}
	d := &dialect{Layout: l, separator: found.separator, titles: found.cells, numbers: s.Numbers.Parser(found.decimalMark(l))}
	in.Take(len(head)-len(found.body), nil)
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
func findHeader(s batch.Request, head []byte, names []string) candidate {
	best := guessHeader(head)
	if len(names) == 0 {
		return best
	}
	fewest := len(s.NewHeader(best.cells).Lacks(names))
	for _, separator := range []byte(separators) {
		r := records{splitter: splitter{separator: separator}}
		r.reset(head)
		for len(r.text) > 0 && r.lines <= limit.TitleRows && (fewest > 0 || r.lines+1 < best.line) {
			fields, err := r.next()
			if err != nil || len(fields) < min(2, len(names)) || blank(fields...) {
				continue
			}
			c := candidate{separator, texts(fields), r.line, r.text}.withRowNames()
			if lacking := len(s.NewHeader(c.cells).Lacks(names)); lacking < fewest ||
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
func (c candidate) decimalMark(l batch.Layout) byte {
	var e number.Evidence
	columns := l.ValueColumns
	if len(columns) == 0 {
		columns = l.LabelColumns
	}
	r := records{splitter: splitter{separator: c.separator}}
	for r.reset(c.body); len(r.text) > 0 && !e.Enough(); {
		fields, _ := r.next()
		for _, column := range columns {
			if column != batch.InPath && column < len(fields) {
				e.Add(string(fields[column]))
			}
		}
	}
	return e.Mark(c.separator)
}
