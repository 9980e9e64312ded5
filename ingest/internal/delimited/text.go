// Package delimited reads CSV and its relatives.
package delimited

import (
	"bytes"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/tpipe-dev/tpipe/ingest/internal/batch"
	"github.com/tpipe-dev/tpipe/ingest/internal/number"
	"github.com/tpipe-dev/tpipe/ingest/internal/textfile"

	"golang.org/x/sync/errgroup"

	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// Scan parses chunks side by side, and visits them in order.
func Scan(ctx context.Context, s batch.Request, visit batch.Visitor) error {
	in, err := textfile.Open(s.File, s.Encoding)
	if err != nil {
		return err
	}
	defer in.Close()
	d, err := readDialect(s, in)
	if err != nil {
		return err
	}
	depth := min(2*s.Threads+1, 16)
	idle, queued := make(chan *textParser, depth), make(chan *textParser, depth)
	for stream := range depth {
		idle <- &textParser{dialect: d, stream: stream, done: make(chan error, 1)}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(queued)
		return deal(ctx, s.File, in, idle, queued)
	})
	group.Go(func() error {
		for p := range queued {
			if err := <-p.done; err != nil {
				return err
			}
			s.Numbers.Sentinels().Blank(p.Cells)
			if err := visit(p.Seal(len(p.Lines)), p.share); err != nil {
				return err
			}
			idle <- p
		}
		return nil
	})
	return group.Wait()
}

// deal gives each chunk to an idle parser.
func deal(ctx context.Context, f batch.File, in *textfile.Stream, idle <-chan *textParser, queued chan<- *textParser) error {
	for !in.Ended || len(in.Pending) > 0 {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case p := <-idle:
			n, err := in.Whole(textfile.ChunkBytes, func(text []byte) int { return lastRecordEnd(text, p.dialect.separator) })
			if err != nil {
				return err
			}
			if p.Builder == nil {
				p.start(f)
			}
			p.First, p.share = in.Line, in.Share()
			p.chunk = in.Take(n, p.chunk)
			go func() { p.done <- p.parse() }()
			queued <- p
		}
	}
	return nil
}

// textParser turns chunks into one stream of batches.
type textParser struct {
	*batch.Builder
	dialect   *dialect
	stream    int
	records   records
	interners []*batch.Interner
	needed    int // fields that a row must have

	chunk []byte
	share float64
	done  chan error
}

func (p *textParser) start(f batch.File) {
	d := p.dialect
	p.Builder = batch.NewBuilder(d.Layout, f, p.stream)
	p.records.separator = d.separator
	for _, c := range p.Dictionaries {
		p.interners = append(p.interners, batch.NewInterner(c, number.CleanLabel(d.numbers.Mark == ',' || d.numbers.Mark == 0 && d.separator == ';')))
	}
	p.needed = slices.Max(slices.Concat(p.LabelColumns, p.ValueColumns, []int{0})) + 1
}

func (p *textParser) parse() error {
	p.Lines = append(p.Lines, 0)[:0]
	p.Cells = p.Cells[:0]
	p.Faults = p.Faults[:0]
	for _, c := range p.Dictionaries {
		c.Codes = c.Codes[:0]
	}
	for p.records.reset(p.chunk); len(p.records.text) > 0; {
		fields, err := p.records.next()
		if err == nil && len(fields) != len(p.dialect.titles) {
			fields, err = p.even(fields)
		}
		if err != nil {
			return err.At(p.place())
		}
		if !p.addValues(fields) {
			continue
		}
		if !p.addLabels(fields) {
			return p.LabelError(p.place())
		}
		p.Lines = append(p.Lines, p.records.line)
	}
	return nil
}

func (p *textParser) place() string {
	return (&batch.Batch{File: p.File, First: p.First, Lines: []int32{p.records.line}}).Place(0)
}

// even pads or trims a row of another width than the header, where that cannot shift a value.
func (p *textParser) even(fields [][]byte) ([][]byte, *problem.Error) {
	width := len(p.dialect.titles)
	switch {
	case len(fields) > width && blank(fields[width:]...):
		return fields[:width], nil
	case isRemark(fields) && len(p.ValueColumns) > 0 && width > 2:
		return make([][]byte, width), nil
	case len(fields) > width:
		return nil, problem.BadData("the row has %d fields, and the header has %d", len(fields), width).
			WithHint("put quotes around a label or number that holds %q", p.dialect.separator)
	case len(fields) < p.needed && len(p.ValueColumns) > 0 && !blank(fields...):
		return nil, problem.BadData("the row has %d fields, and the header has %d", len(fields), width).
			WithHint("give a missing value an empty field; if this is the last row, the file may be cut short")
	}
	return append(fields, make([][]byte, width-len(fields))...), nil
}

// isRemark reports whether a row is a comment or a footer, rather than data with other separators.
func isRemark(fields [][]byte) bool {
	return bytes.HasPrefix(fields[0], []byte("# ")) || len(fields) == 1 && !bytes.ContainsAny(fields[0], separators)
}

// addValues reports whether the row counts. A blank one does not, nor the header of a file that was appended.
func (p *textParser) addValues(fields [][]byte) bool {
	start, faults, valued := len(p.Cells), len(p.Faults), false
	for _, column := range p.ValueColumns {
		v, cause := p.dialect.numbers.Parse(fields[column])
		if cause != nil {
			p.Faults = append(p.Faults, batch.Fault{Index: len(p.Cells), Text: strings.TrimSpace(string(fields[column])), Cause: *cause})
		}
		p.Cells, valued = append(p.Cells, v), valued || !math.IsNaN(v)
	}
	if valued && len(p.ValueColumns) == 1 || !blank(fields...) && !p.isHeader(fields) {
		return true
	}
	p.Cells, p.Faults = p.Cells[:start], p.Faults[:faults]
	return false
}

func (p *textParser) isHeader(fields [][]byte) bool {
	return slices.EqualFunc(fields, p.dialect.titles, func(field []byte, title string) bool {
		return strings.TrimPrefix(string(field), "\ufeff") == title
	})
}

func (p *textParser) addLabels(fields [][]byte) bool {
	for i, column := range p.LabelColumns {
		if column == batch.InPath {
			continue
		}
		n := p.interners[i]
		n.Codes = append(n.Codes, n.Code(fields[column]))
		if n.Err != nil {
			return false
		}
	}
	return true
}
