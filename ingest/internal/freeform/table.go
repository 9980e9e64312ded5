package freeform

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/tpipe-dev/tpipe/ingest/account"
	"github.com/tpipe-dev/tpipe/ingest/internal/batch"
	"github.com/tpipe-dev/tpipe/ingest/internal/number"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
)

// Table is what the head of a file shows of its table. It is safe for concurrent use.
type Table struct {
	*batch.Layout
	Separator byte
	Line      int64 // on which the header's last row begins

	request batch.Request
	numbers *number.Parser
	mark    byte  // of the numbers among the labels
	header  []Row // its rows
	titles  []Row // the rows above it
	keys    []int // the label columns that a row of data fills
	numeric []int // the columns in which it has numbers
	// numbersIn marks the columns that hold numbers in the first rows.
	numbersIn []bool
	// proseLabels says that the first cell of those rows reads like prose, which then marks no note.
	proseLabels bool
}

// Open finds the header under one of several ways to divide the file, and counts the rows above it.
func Open(r batch.Request, heads ...Head) (*Table, error) {
	c := findHeader(r, heads)
	if c.to == 0 {
		return nil, problem.BadData("the file is empty, so there are no values").At(r.File.String())
	}
	t, err := c.open(r)
	if err == nil {
		err = cmp.Or(t.checkTitles(), r.Settle(t.Layout, c.emptyColumn(t.Layout)))
	}
	if err != nil {
		return nil, err.At(cmp.Or(err.Where, r.File.Place(c.rows[c.to-1].Line)))
	}
	if len(t.titles) > 0 {
		r.Leave(account.Title, len(t.titles), t.titles[0].Line)
	}
	return t, nil
}

// HoldsTable reports whether a file of unknown purpose has a row that is more like a table's than like a sentence.
func HoldsTable(heads ...Head) bool {
	numbers := number.Options{}.Parser(number.Style{})
	for _, c := range likeliestFirst(heads) {
		rows := nonBlank(c.rows, len(c.rows))
		regular := c.votes > 1 && (c.Separator != ' ' || 2*c.votes > len(rows))
		if slices.ContainsFunc(rows, func(row Row) bool {
			sentence := c.Separator == ' ' && !row.EndsQuoted || bytes.Contains(bytes.Join(row.Cells, []byte{0}), []byte("\x00 "))
			return regular && slices.ContainsFunc(row.Cells, numbers.IsNumber) || len(row.Cells) > 2 && !sentence
		}) {
			return true
		}
	}
	return false
}

func (c *candidate) open(r batch.Request) (*Table, *problem.Error) {
	err := c.settleRowNames(r)
	if err != nil {
		return nil, err
	}
	l, err := r.Lay(c.header(r))
	if err == nil && repeats(l.ValueNames) != "" {
		l, err = c.tellApart(r, l)
	}
	if err != nil {
		return nil, err
	}
	t := &Table{
		Layout: l, Separator: c.Separator, Line: c.rows[c.to-1].Line, request: r,
		header: slices.Clone(c.rows[c.from:c.to]), titles: nonBlank(c.rows[:c.from], c.from),
	}
	t.learnNumbers(c.Head)
	t.learnColumns(c.sample(len(l.Names)))
	return t, nil
}

// settleRowNames tells R's row names from a separator at the end of each row, where the last cell is always empty.
func (c *candidate) settleRowNames(r batch.Request) *problem.Error {
	rows := nonBlank(c.rows[c.to:], sampleRows)
	if !c.rowNames || slices.ContainsFunc(rows, func(row Row) bool { return row.EndsQuoted || !isBlank(row.Cells[len(row.Cells)-1]) }) {
		return nil
	}
	numbers, counts := r.Numbers.Parser(number.Style{}), true
	fits := func(rowNames bool) bool {
		c.rowNames = rowNames
		l, err := r.Lay(c.header(r))
		return err == nil && (!rowNames || slices.Contains(l.Unused, len(l.Names)-1)) &&
			!slices.ContainsFunc(l.ValueColumns, func(column int) bool {
				return !slices.ContainsFunc(rows, func(row Row) bool { return numbers.IsNumber(row.Cells[column]) })
			})
	}
	for i, row := range rows {
		counts = counts && string(row.Cells[0]) == strconv.Itoa(i+1)
	}
	shifted, plain := fits(true), fits(false)
	if c.rowNames = shifted && !plain; shifted && plain && counts {
		return problem.BadData("each row has one field more than the header: either row names before it, or a separator after it").
			WithHint("add a separator to the header: at its start for row names, or else at its end")
	}
	return nil
}

func repeats(names []string) string {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if seen[name] {
			return name
		}
		seen[name] = true
	}
	return ""
}

// tellApart deals with value columns of one name. They are replicates, unless the row above gives them titles,
// or each has a label column of its own.
func (c *candidate) tellApart(r batch.Request, l *batch.Layout) (*batch.Layout, *problem.Error) {
	titled := false
	if c.from > 0 {
		above := c.rows[c.from-1].Cells
		titled = len(above) > l.ValueColumns[0] && filled(above) > 1 && filled(above[l.ValueColumns[0]+1:]) > 0
	}
	switch {
	case len(l.Twins) > 0 && titled:
		c.from--
		return r.Lay(c.header(r))
	case len(l.Twins) > 0:
		seen := map[string]int{}
		for i, name := range l.ValueNames {
			if seen[name]++; seen[name] > 1 {
				l.ValueNames[i] = fmt.Sprint(name, "_", seen[name])
			}
		}
	case titled && r.HeaderRows == 0:
		return nil, about("ingest.header_rows", problem.BadData("several columns are called %s, and the row above may tell them apart",
			problem.Quote(repeats(l.ValueNames))).
			WithHint("set it to 2 to join both rows into the names, or to 1 if such columns are replicates"))
	}
	return l, nil
}

func about(setting string, err *problem.Error) *problem.Error {
	err.Setting = setting
	return err
}

// learnNumbers judges the decimal mark from the first values. Where those have no decimals, the labels tell their own.
func (t *Table) learnNumbers(h Head) {
	each := func(columns []int, see func(cell []byte) (enough bool)) {
		for row := range h.Rows {
			for i := 0; i < len(columns) && row.Line > t.Line; i++ {
				if column := columns[i]; column != batch.Virtual && column < len(row.Cells) && see(row.Cells[column]) {
					return
				}
			}
		}
	}
	weigh := func(columns []int, most int) (e number.Evidence) {
		each(columns, func(cell []byte) bool {
			e.Add(cell)
			most--
			return e.Enough() || most == 0
		})
		return e
	}
	const mostValues, mostLabels = 1 << 20, 1 << 12
	columns := t.ValueColumns
	if len(columns) == 0 {
		columns = t.LabelColumns
	}
	evidence := weigh(columns, mostValues)
	style := number.Style{Mark: evidence.Mark(t.Separator), Typed: t.Separator == 0}
	style.Grouped = sync.OnceValue(func() (shown bool) {
		each(columns, func(cell []byte) bool {
			shown = number.ShowsThousands(string(cell), style.Mark)
			return shown
		})
		return shown
	})
	t.numbers = t.request.Numbers.Parser(style)
	switch t.mark = t.numbers.Mark; {
	case style.Typed:
		t.mark = 0
	case evidence == number.Evidence{} && t.Separator != ',' && t.numbers.Decimal == "":
		evidence = weigh(t.LabelColumns, mostLabels)
		t.mark = cmp.Or(evidence.Mark(t.Separator), label.UnknownMark)
	case t.mark == 0 && t.Separator == ';':
		t.mark = label.UnknownMark
	}
}

// learnColumns finds the columns by which a row of data is known. Where all are read as text, the first rows tell.
func (t *Table) learnColumns(sample []Row) {
	t.numbersIn, t.numeric = make([]bool, len(t.Names)), t.ValueColumns
	for column := range t.Names {
		votes := 0
		for _, row := range sample {
			if cell := row.Cells[column]; t.numbers.IsNumber(cell) {
				votes++
			} else if !isBlank(cell) {
				votes--
			}
		}
		if t.numbersIn[column] = votes > 0; votes > 0 && len(t.ValueColumns) == 0 {
			t.numeric = append(t.numeric, column)
		}
	}
	t.proseLabels = slices.ContainsFunc(sample, func(row Row) bool { return isProse(row.first()) && t.numbersOf(row, t.numeric) > 0 })
	for _, column := range t.LabelColumns {
		if column != batch.Virtual && (len(t.ValueColumns) > 0 || len(t.keys) < 2 && !t.numbersIn[column] && !t.Unnamed[column]) {
			t.keys = append(t.keys, column)
		}
	}
}

// emptyColumn returns the test for a column that only pads the rows.
func (c *candidate) emptyColumn(l *batch.Layout) func(column int) bool {
	sample := c.sample(len(l.Names))
	return func(column int) bool {
		return l.Unnamed[column] && !slices.ContainsFunc(sample, func(row Row) bool { return !isBlank(row.Cells[column]) })
	}
}

// numbersOf counts the cells that are numbers, among some columns.
func (t *Table) numbersOf(row Row, columns []int) (n int) {
	for _, column := range columns {
		if column < len(row.Cells) && t.numbers.IsNumber(row.Cells[column]) {
			n++
		}
	}
	return n
}

func (t *Table) hasKeys(row Row) bool {
	return !slices.ContainsFunc(t.keys, func(column int) bool { return column >= len(row.Cells) || isBlank(row.Cells[column]) })
}

// checkTitles refuses to pass over rows of data that lie just above the header, or between it and ingest.after.
func (t *Table) checkTitles() *problem.Error {
	next, alike := t.header[0].Line, 0
	for _, row := range slices.Backward(t.titles) {
		numbers := t.numbersOf(row, t.ValueColumns)
		if row.Line == next-1 {
			next = row.Line
		}
		if len(row.Cells) > 2 && numbers > 0 && 2*numbers >= len(t.ValueColumns) && !isComment(row) && !isProse(row.first()) {
			alike++
			if len(row.Cells) == len(t.Names) && t.hasKeys(row) && next == row.Line || t.request.After != "" && alike > 1 {
				return problem.BadData("this row looks like data, but the header with the pipeline's columns is below it, on line %d",
					t.Line).
					At(t.request.File.Place(row.Line)).
					WithHint("move the header to the top; or set ingest.header_rows if the row belongs to the header; or pass over it "+
						"with ingest.after: %q", t.header[0].first())
			}
		}
	}
	return nil
}

// NewBuilder starts a stream of the table's batches.
func (t *Table) NewBuilder(stream int) *batch.Builder {
	b := batch.NewBuilder(t.Layout, t.request.File, t.numbers, stream)
	b.Mark = t.mark
	return b
}

// AddPlain adds a row that is data beyond doubt, and reports whether it was. All other rows need a Sorter.
func (t *Table) AddPlain(b *batch.Builder, row *Row) (bool, *problem.Error) {
	cells := row.Cells
	if len(cells) != len(t.Names) || len(cells[0]) > 0 && cells[0][0] == '#' {
		return false, nil
	}
	faults := len(b.Faults)
	plain := b.AddValues(cells)
	if len(t.ValueColumns) != 1 || !plain {
		if len(t.ValueColumns) == 0 {
			plain = slices.ContainsFunc(t.numeric, func(column int) bool { return t.numbers.IsNumber(cells[column]) })
		}
		plain = (plain || len(b.Faults) == faults && len(t.keys) > 1 && len(t.ValueColumns) > 0 && t.hasKeys(*row)) && !t.isHeader(*row)
	}
	if !plain {
		b.DropValues()
		return false, nil
	}
	if len(t.Skipped) > 0 {
		if err := t.checkSkipped(*row); err != nil {
			return false, err
		}
	}
	return true, b.AddLabels(cells, row.Line)
}

// isHeader reports whether a row repeats one of the header's, as it does where files were joined.
func (t *Table) isHeader(row Row) bool {
	return slices.ContainsFunc(t.header, func(own Row) bool {
		at := min(len(own.Cells), len(row.Cells), 2) - 1 // one cell spares most rows the full comparison
		return at >= 0 && bytes.EqualFold(bytes.TrimSpace(own.Cells[at]), bytes.TrimSpace(row.Cells[at])) &&
			own.fingerprint() == row.fingerprint()
	})
}

func (t *Table) checkSkipped(row Row) *problem.Error {
	for _, column := range t.Skipped {
		if t.numbers.IsNumber(row.Cells[column]) {
			return about("ingest.header_rows", problem.BadData("column %d holds numbers beside the values, but has no name", column+1).
				At(t.request.File.Place(row.Line)).
				WithHint("if it is a replicate under a merged cell, set this to 1 and read it with reshape.wide; otherwise name it, "+
					"as in ingest.columns: {%s: extra}, and list that under any wide.except", t.Names[column]))
		}
	}
	return nil
}
