package workbook

import (
	"bytes"
	"context"
	"slices"

	"github.com/tpipe-dev/tpipe/ingest/account"
	"github.com/tpipe-dev/tpipe/ingest/internal/batch"
	"github.com/tpipe-dev/tpipe/ingest/internal/freeform"
	"github.com/tpipe-dev/tpipe/ingest/internal/number"
	"github.com/tpipe-dev/tpipe/internal/limit"
)

// survey reports whether a sheet holds nothing, and whether it holds a number.
func (b *book) survey(r batch.Request, sheet string) (empty, numbers bool) {
	empty, parser := true, r.Numbers.Parser(number.Style{Typed: true})
	for row := range b.rows(sheet) { // a sheet that holds only a chart has no rows
		if empty = empty && row.Blank(); slices.ContainsFunc(row.Cells, parser.IsNumber) {
			return false, true
		}
	}
	return empty, false
}

// start returns the row at which ingest.after starts to read.
func (b *book) start(r batch.Request) (int64, error) {
	if r.After == "" {
		return 0, nil
	}
	marker := freeform.NewMarker(r.After)
	for row, err := range b.rows(r.File.Sheet) {
		if err != nil {
			return 0, r.File.Unreadable(err)
		}
		if marker.See(bytes.Join(row.Cells, []byte("\t")), row.Line) {
			break
		}
	}
	line, fault := marker.Line()
	if fault != nil {
		return 0, fault.At(r.File.String())
	}
	return line, nil
}

// sheet holds the first rows of a sheet until the header is found, and passes on the others.
type sheet struct {
	out    batch.Output
	head   []freeform.Row
	width  int
	sorter *freeform.Sorter
	rows   *batch.Builder
}

func (b *book) scanSheet(ctx context.Context, r batch.Request, visit batch.Visitor) error {
	const headCells = 1 << 20
	start, err := b.start(r)
	if err != nil {
		return err
	}
	s := &sheet{out: batch.Output{Request: r, Visit: visit}}
	for row, err := range b.rows(r.File.Sheet) {
		switch {
		case err != nil:
			return r.File.Unreadable(err)
		case row.Line < start && !row.Blank():
			r.Leave(account.Title, 1, row.Line)
		case row.Line < start:
		case s.sorter != nil:
			err = s.take(ctx, row)
		default:
			s.head, s.width = append(s.head, row.Clone()), max(s.width, len(row.Cells))
			if len(s.head) > limit.TitleRows+100 || len(s.head)*s.width > headCells {
				err = s.open(ctx)
			}
		}
		if err != nil {
			return err
		}
	}
	return s.close(ctx)
}

// pad gives a row the width of the widest, as a CSV export would.
func (s *sheet) pad(row freeform.Row) freeform.Row {
	row.Cells = append(row.Cells, make([][]byte, max(0, s.width-len(row.Cells)))...)
	return row
}

func (s *sheet) open(ctx context.Context) error {
	for i, row := range s.head {
		s.head[i] = s.pad(row)
	}
	t, err := freeform.Open(s.out.Request, freeform.Head{Rows: slices.Values(s.head)})
	if err != nil {
		return err
	}
	s.sorter, s.rows = t.NewSorter(), t.NewBuilder(0)
	for i := 0; i < len(s.head) && err == nil; i++ {
		if s.head[i].Line > t.Line {
			err = s.take(ctx, s.head[i])
		}
	}
	return err
}

func (s *sheet) take(ctx context.Context, row freeform.Row) error {
	if len(row.Cells) > 0 {
		row = s.pad(row)
	}
	if err := s.sorter.Take(s.rows, row); err != nil {
		return err
	}
	s.rows.Units = s.sorter.Units
	return s.out.SendIfFull(ctx, s.rows, 0)
}

func (s *sheet) close(ctx context.Context) error {
	if s.sorter == nil {
		if err := s.open(ctx); err != nil {
			return err
		}
	}
	if err := s.sorter.Finish(s.rows); err != nil {
		return err
	}
	return s.out.Close(ctx, s.rows)
}
