package workbook

import (
	"fmt"
	"iter"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/tpipe-dev/tpipe/ingest/internal/freeform"
	"github.com/tpipe-dev/tpipe/internal/label"
)

// A date is stored as a number, and only its style tells the two apart. excelize's stream of rows does not give styles, but it
// applies them. So each style is replaced by one that shows a mere tag, and a second stream reads the tags beside the numbers.
const dateTag, clockTag = "\x01date", "\x01clock"

var literal = regexp.MustCompile(`"[^"]*"|\\.|_.|\[[^\]hms]*\]|\[[^\]]{3,}\]|general|e[+-]`)

// tagOf returns the tag for a number format, or "" for one that shows no date or time.
func tagOf(id int, code string) string {
	code = literal.ReplaceAllString(strings.ToLower(code), "")
	switch {
	case strings.ContainsAny(code, "dy") ||
		code == "" && (id >= 14 && id <= 17 || id == 22 || id >= 27 && id <= 36 || id >= 50 && id <= 58):
		return dateTag
	case strings.ContainsAny(code, "hs") || code == "" && (id >= 18 && id <= 21 || id >= 45 && id <= 47):
		return clockTag
	case strings.Contains(code, "m"):
		return dateTag
	}
	return ""
}

func (b *book) markDates() error {
	properties, err := b.GetWorkbookProps()
	if b.from1904 = properties.Date1904 != nil && *properties.Date1904; err != nil || b.Styles == nil || b.Styles.CellXfs == nil {
		return err
	}
	codes, tags := map[int]string{}, map[int]string{}
	if b.Styles.NumFmts != nil {
		for _, format := range b.Styles.NumFmts.NumFmt {
			codes[format.NumFmtID] = format.FormatCode
		}
	}
	for i := range b.Styles.CellXfs.Xf {
		style := &b.Styles.CellXfs.Xf[i]
		if style.NumFmtID != nil {
			tags[i] = tagOf(*style.NumFmtID, codes[*style.NumFmtID])
		}
		style.NumFmtID = nil
	}
	ids := map[string]*int{}
	for i, tag := range tags {
		if tag != "" && ids[tag] == nil {
			style, err := b.NewStyle(&excelize.Style{CustomNumFmt: new(`"` + tag + `"`)})
			if err != nil {
				return err
			}
			ids[tag], b.tagged = b.Styles.CellXfs.Xf[style].NumFmtID, true
		}
		b.Styles.CellXfs.Xf[i].NumFmtID = ids[tag]
	}
	return nil
}

// spell returns a cell as text: a date in ISO 8601, a time as 26:30:00, and a number with all its digits.
func (b *book) spell(stored, shown string) string {
	if shown == "" && len(stored) <= 16 {
		return stored
	}
	days, isNumber := label.Number(stored)
	switch {
	case !isNumber:
		return stored
	case shown == "TRUE" || shown == "FALSE":
		return shown
	case (shown == dateTag || shown == clockTag) && days >= 0 && days < 1e6:
		return b.spellMoment(days, shown == clockTag)
	case len(stored) > 16 && strings.Contains(stored, "."): // Excel stores 0.1 as 0.10000000000000001
		return label.FormatFloat(days, 64)
	}
	return stored
}

func (b *book) spellMoment(days float64, clock bool) string {
	since := time.Duration(math.Round(math.Mod(days, 1)*86400e3)) * time.Millisecond
	if clock || days < 1 {
		hours := 24*int(days) + int(since.Hours())
		return fmt.Sprintf("%02d:%s", hours, time.Time{}.Add(since).Format("04:05.999"))
	}
	day, _ := excelize.ExcelDateToTime(math.Floor(days), b.from1904)
	return label.FormatDate(day.Add(since))
}

// rows yields the rows of a sheet, which end at their last cell that holds something.
func (b *book) rows(sheet string) iter.Seq2[freeform.Row, error] {
	return func(yield func(freeform.Row, error) bool) {
		stored, stop := b.stream(sheet, true)
		defer stop()
		var shown <-chan streamed
		if b.tagged {
			var stop func()
			shown, stop = b.stream(sheet, false)
			defer stop()
		}
		row := freeform.Row{}
		for next := range stored {
			var tags []string
			if b.tagged {
				tags = (<-shown).cells
			}
			tags = append(tags, make([]string, max(0, len(next.cells)-len(tags)))...)
			row.Line, row.Cells = row.Line+1, row.Cells[:0]
			for column, text := range next.cells {
				if text = b.spell(text, tags[column]); text == "" && b.uncached {
					text = b.formula(sheet, column, row.Line)
				}
				row.Cells = append(row.Cells, []byte(text))
			}
			if !yield(row, next.err) || next.err != nil {
				return
			}
		}
	}
}

// formula returns the formula of a cell that has no result, so that it does not pass for a missing value.
func (b *book) formula(sheet string, column int, line int64) string {
	cell, _ := excelize.CoordinatesToCellName(column+1, int(line))
	kind, _ := b.GetCellType(sheet, cell)
	if text, _ := b.GetCellFormula(sheet, cell); text != "" && (b.resultless || kind != excelize.CellTypeFormula) {
		return "=" + text
	}
	return ""
}

type streamed struct {
	cells []string
	err   error
}

// stream reads a sheet's cells on another core, as they are stored or as they are shown.
func (b *book) stream(sheet string, raw bool) (rows <-chan streamed, stop func()) {
	out, done := make(chan streamed, 16), make(chan struct{})
	in, err := b.Rows(sheet)
	send := func(row streamed) bool {
		select {
		case out <- row:
			return row.err == nil
		case <-done:
			return false
		}
	}
	go func() {
		defer close(out)
		failure := b.name.Guard(func() error {
			for err == nil && in.Next() {
				if cells, err := in.Columns(excelize.Options{RawCellValue: raw}); !send(streamed{cells, err}) {
					return nil
				}
			}
			if err != nil {
				return err
			}
			return in.Error()
		})
		if failure != nil {
			send(streamed{err: failure})
		}
	}()
	return out, func() {
		close(done)
		for range out { //nolint:revive // waits until the goroutine has let go of the book
		}
	}
}
