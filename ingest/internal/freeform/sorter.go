package freeform

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tpipe-dev/tpipe/ingest/account"
	"github.com/tpipe-dev/tpipe/ingest/internal/batch"
	"github.com/tpipe-dev/tpipe/ingest/internal/number"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
	"github.com/tpipe-dev/tpipe/internal/limit"
)

// Sorter takes the rows under a header in order. What an odd row is depends on what follows it: a note if the table ends
// there, a title if more data comes. So such rows are held until that is known.
type Sorter struct {
	*Table
	Units []string // by value column, from a row of units

	started     bool // a row of data has come since the header
	ended       bool // another table has begun, under ingest.after
	gap         bool // the last row was blank
	doubleSpace bool // every second row is blank, so that blank rows set nothing apart
	held        []heldRow
	stub        *Row // the last row, if it has some separators and nothing else, as it would if it were cut after an empty field
	unheld      int  // rows past the most that are held
}

type heldRow struct {
	Row
	apart bool // a blank row sets it apart from the data
}

// NewSorter starts at the row under the header.
func (t *Table) NewSorter() *Sorter { return &Sorter{Table: t} }

// Settled reports whether a plain row would simply be data now, so that the caller may use AddPlain by itself.
func (s *Sorter) Settled() bool { return s.started && !s.ended && !s.gap && len(s.held) == 0 }

// Take sorts the next row, and adds it to the builder if it is data.
func (s *Sorter) Take(b *batch.Builder, row Row) *problem.Error {
	if s.Settled() && row.Err == nil {
		if added, err := s.AddPlain(b, &row); added || err != nil {
			return err
		}
	}
	if s.stub = nil; row.Blank() {
		if !s.gap && s.Separator != 0 && len(row.Cells) > 1 && len(row.Cells) < len(s.Names) {
			s.stub = new(row.Clone())
		}
		s.gap = true
		return nil
	}
	h := heldRow{row, s.gap && !s.doubleSpace}
	hasNumbers := s.numbersOf(row, s.numeric) > 0
	switch s.gap = false; {
	case s.ended:
		s.request.Leave(account.Footer, 1, row.Line)
	case s.isHeader(row) || !hasNumbers && s.holdsNames(row):
		return s.newHeader(row)
	case isComment(row) && (s.Separator != 0 || !hasNumbers):
		s.request.Leave(account.Comment, 1, row.Line)
		s.gap = h.apart
	case !s.started && len(s.held) == 0 && !hasNumbers && s.isCaption(row):
		s.request.Leave(account.Units, 1, row.Line)
		return s.learnUnits(row)
	case s.isData(h, hasNumbers):
		if err := s.resume(b); err != nil {
			return err
		}
		s.doubleSpace = s.doubleSpace || h.apart && row.Line == s.Line+4 && len(b.Lines) == 1
		return s.add(b, row)
	default:
		s.hold(h)
	}
	return nil
}

// fits reports whether a row has the header's columns, as far as they are used.
func (s *Sorter) fits(row Row) bool {
	width := len(s.Names)
	if len(row.Cells) >= width {
		return row.Err == nil && filled(row.Cells[width:]) == 0
	}
	needed := slices.Max(slices.Concat(s.keys, s.numeric, s.ValueColumns, []int{0})) + 1
	return row.Err == nil && len(row.Cells) >= needed && s.Separator != ' ' && !slices.Contains(s.numbersIn[len(row.Cells):], true)
}

func (s *Sorter) isData(h heldRow, hasNumbers bool) bool {
	apart := h.apart || len(s.held) > 0
	switch {
	case !s.fits(h.Row):
		return false
	case hasNumbers:
		return !apart || !strings.HasSuffix(h.first(), ":")
	case len(s.held) > 0:
		return false
	}
	return !s.isNote(h) && (!apart || s.hasKeys(h.Row) && s.textValues(h.Row) == 0)
}

// textValues counts the value cells that hold text other than a marker of a missing value.
func (s *Sorter) textValues(row Row) (n int) {
	for _, column := range s.numeric {
		if column < len(row.Cells) {
			if _, cause := s.numbers.Parse(row.Cells[column]); cause != nil && !s.numbers.IsNumber(row.Cells[column]) {
				n++
			}
		}
	}
	return n
}

// isNote reports whether a row is plainly a title or a remark.
func (s *Sorter) isNote(h heldRow) bool {
	first, alone := h.first(), filled(h.Cells) == 1
	switch {
	case h.Err != nil || s.hasOtherSeparators(h.Row):
		return false
	case !alone && !strings.HasSuffix(first, ":") && len(s.keys) > 1 && s.fits(h.Row) && s.hasKeys(h.Row) && s.textValues(h.Row) == 0:
		return false
	case strings.HasSuffix(first, ":") || isProse(first) && (h.apart || !s.proseLabels):
		return h.apart || alone || !s.fits(h.Row) || !s.hasKeys(h.Row)
	case s.Separator == ' ' && isProse(string(bytes.Join(h.Cells, []byte(" ")))):
		return h.apart && s.numbersOf(h.Row, s.numeric) == 0
	}
	return h.apart && alone && len(s.Names) > 1 && (first[0] < '0' || first[0] > '9')
}

// hasOtherSeparators reports whether a short row would be as long as the header, and have numbers, if it were divided in another way.
func (s *Sorter) hasOtherSeparators(row Row) bool {
	if filled(row.Cells) >= len(s.Names) || captioned.MatchString(row.first()) {
		return false
	}
	own := []byte{cmp.Or(s.Separator, '\n')}
	text := bytes.Trim(bytes.Join(row.Cells, own), string(own))
	for _, separator := range []byte(" ,;\t|") {
		cells := bytes.Split(text, []byte{separator})
		if separator == ' ' {
			cells = bytes.Fields(text)
		}
		if separator == s.Separator || len(cells) < len(s.Names) || s.Separator == ' ' && separator == '\t' {
			continue
		}
		// A label or a number may hold the separator too. A sentence has spaces as well, but seldom ends with a number.
		if len(cells) == len(s.Names) && 2*s.numbersOf(Row{Cells: cells}, s.numeric) > len(s.numeric) ||
			separator != ' ' && slices.ContainsFunc(cells, s.numbers.IsNumber) || endsWithDecimal.Match(text) {
			return true
		}
	}
	return false
}

var (
	captioned       = regexp.MustCompile(`^\pL[\pL ]*:`)
	endsWithDecimal = regexp.MustCompile(` -?\d+[.,]\d+$`)
)

// isCaption reports whether a row just under the header has units, or a remark, where data would have labels and numbers.
func (s *Sorter) isCaption(row Row) bool {
	if row.Err != nil || s.hasOtherSeparators(row) || !s.fits(row) && !isProse(row.first()) &&
		(filled(row.Cells) == 1 || len(row.Cells) > len(s.Names)) {
		return false
	}
	labelled, units := false, 0
	for _, column := range s.keys {
		labelled = labelled || column < len(row.Cells) && len(bytes.Trim(row.Cells[column], "-[]() ")) > 0
	}
	for _, column := range s.numeric {
		if column < len(row.Cells) && number.IsUnit(label.Trim(string(row.Cells[column]))) {
			units++
		}
	}
	first := row.first()
	switch {
	case strings.TrimRight(label.Fold(first), "s:") == "unit" || 2*units > s.textValues(row):
		return true
	case filled(row.Cells) == 1 && len(s.Names) > 1 && isProse(first) && !s.proseLabels:
		return true
	case s.textValues(row) > 0:
		return !labelled && len(s.keys) > 0
	}
	// A wide table's first sample may have no values, so its label must be unlike the others.
	return filled(row.Cells) == 1 && number.IsUnit(first) && slices.ContainsFunc(s.keys, s.holdsNumbers)
}

func (s *Sorter) holdsNumbers(column int) bool { return s.numbersIn[column] }

func (s *Sorter) learnUnits(row Row) *problem.Error {
	if s.textValues(row) == 0 {
		return nil
	}
	units := make([]string, len(s.ValueColumns))
	for i, column := range s.ValueColumns {
		if column < len(row.Cells) {
			units[i] = strings.Trim(label.Trim(string(row.Cells[column])), "[]()- ")
		}
	}
	if s.Units != nil && !slices.Equal(s.Units, units) {
		return problem.BadData("this row gives the values other units than a row above it").At(s.request.File.Place(row.Line)).
			WithHint("give the values one unit; if the row belongs to the header, set ingest.header_rows")
	}
	s.Units = units
	return nil
}

// holdsNames reports whether a row is a header with the pipeline's columns, in another order.
func (s *Sorter) holdsNames(row Row) bool {
	names := s.request.Named()
	return len(names) > 0 && filled(row.Cells) > max(1, len(s.Names)/2) && len(s.request.NewHeader(row.texts(), nil).Lacks(names)) == 0
}

// newHeader takes a second header. Files that were joined repeat it, with the same titles. Other titles mean another table.
func (s *Sorter) newHeader(row Row) *problem.Error {
	titles := slices.DeleteFunc(slices.Clone(s.held), func(h heldRow) bool {
		return slices.ContainsFunc(s.titles, func(title Row) bool { return title.fingerprint() == h.fingerprint() })
	})
	switch {
	case s.request.After != "":
		s.hold(heldRow{Row: row})
		s.end()
		return nil
	case len(titles) > 0:
		return s.severalTables(titles[len(titles)-1].Row)
	case !s.isHeader(row):
		return about("ingest.after", problem.BadData("another header, with other columns or another order, begins here").
			At(s.request.File.Place(row.Line)).
			WithHint("save each table as a file of its own, or read the first alone by setting this to %q", s.name()))
	}
	s.request.Leave(account.Repeat, 1+len(s.held), row.Line)
	s.started, s.held = false, nil
	return nil
}

// name returns the text under which ingest.after finds this table.
func (s *Sorter) name() string {
	if len(s.titles) > 0 && s.titles[len(s.titles)-1].Line >= s.header[0].Line-2 {
		return s.titles[len(s.titles)-1].last()
	}
	return s.header[0].first()
}

func (s *Sorter) severalTables(title Row) *problem.Error {
	return about("ingest.after", problem.BadData("the file holds more than one table: %s begins another", problem.Quote(title.last())).
		At(s.request.File.Place(title.Line)).
		WithHint("choose a table by the text above it, such as %q for the first", s.name()))
}

func (s *Sorter) hold(h heldRow) {
	if len(s.held) == limit.TitleRows {
		s.unheld++
		return
	}
	h.Row = h.Clone()
	if s.held = append(s.held, h); s.request.After != "" && s.started && len(s.held) == 1 && s.beginsFooter(h) {
		s.end()
	}
}

// end leaves out the held rows, and all that follow.
func (s *Sorter) end() {
	if len(s.held) > 0 {
		s.request.Leave(account.Footer, len(s.held)+s.unheld, s.held[0].Line)
	}
	s.ended, s.held, s.unheld = true, nil, 0
}

// beginsFooter reports whether a row cannot be one of the table's, and so starts a note or a table of another kind.
func (s *Sorter) beginsFooter(h heldRow) bool {
	if s.isNote(h) {
		return true
	}
	if !h.apart || h.Err != nil || s.hasOtherSeparators(h.Row) {
		return false
	}
	if s.fits(h.Row) {
		return s.numbersOf(h.Row, s.numeric) == 0 && (!s.hasKeys(h.Row) || s.textValues(h.Row) > 1)
	}
	return !slices.ContainsFunc(h.Cells, s.numbers.IsNumber) || 2*filled(h.Cells) <= len(s.Names)
}

// resume deals with the held rows, now that more data follows them.
func (s *Sorter) resume(b *batch.Builder) *problem.Error {
	for _, h := range s.held {
		if s.beginsFooter(h) || s.unheld > 0 {
			err := s.severalTables(h.Row)
			return err.WithHint("%s. If the rows below it are more of the same measurements, put a # before this row", err.Hint)
		}
		if err := s.add(b, h.Row); err != nil {
			return err
		}
	}
	s.held = nil
	return nil
}

// Finish deals with the rows that are held at the end of the file.
func (s *Sorter) Finish(b *batch.Builder) *problem.Error {
	if s.stub != nil { // a line end after it would have given one more row
		return s.misfit(*s.stub)
	}
	for ; len(s.held) > 0 && !s.beginsFooter(s.held[0]); s.held = s.held[1:] {
		if err := s.add(b, s.held[0].Row); err != nil {
			return err
		}
	}
	if i := slices.IndexFunc(s.held, func(h heldRow) bool { return s.hasOtherSeparators(h.Row) }); i >= 0 {
		return s.misfit(s.held[i].Row)
	}
	if len(s.held) == 0 && s.unheld > 0 {
		return problem.BadData("more than %d rows at its end have no number", limit.TitleRows).At(s.request.File.String())
	}
	s.end()
	return nil
}

// add adds a row that is, or may be, data.
func (s *Sorter) add(b *batch.Builder, row Row) *problem.Error {
	if !s.fits(row) {
		return s.misfit(row)
	}
	width := len(s.Names)
	if len(row.Cells) < width && slices.Contains(s.Unnamed[len(row.Cells):], false) {
		s.request.Account.Warn(problem.ShortRow, "The row at %s has %d fields, and the header has %d. The last were taken to be empty. "+
			"Check that the file is not cut short, and that no field is lost before them.",
			s.request.File.Brief().Place(row.Line), len(row.Cells), width)
	}
	row.Cells = append(row.Cells[:min(len(row.Cells), width):min(len(row.Cells), width)], make([][]byte, max(0, width-len(row.Cells)))...)
	s.started = true
	if err := s.checkSkipped(row); err != nil {
		return err
	}
	b.AddValues(row.Cells)
	return b.AddLabels(row.Cells, row.Line)
}

func (s *Sorter) misfit(row Row) *problem.Error {
	place := s.request.File.Place(row.Line)
	if row.Err != nil {
		return row.Err.At(place)
	}
	err := problem.BadData("the row has %d fields, and the header has %d", len(row.Cells), len(s.Names)).At(place)
	switch {
	case s.hasOtherSeparators(row):
		return problem.BadData("the row looks like data, but its fields are not separated as the header's are").At(place).
			WithHint("use one separator throughout the file")
	case len(row.Cells) > len(s.Names) && s.Separator == 0:
		return err.WithHint("give the column a name in the header, or clear the cell")
	case len(row.Cells) > len(s.Names):
		return err.WithHint("put quotes around a label or number that holds %q", s.Separator)
	}
	return err.WithHint("if it is the last row, the file may be cut short. Give a missing value an empty field, and start a remark with #")
}
