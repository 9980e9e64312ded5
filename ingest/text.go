package ingest

import (
	"bytes"
	"context"
	"math"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// scanText parses chunks side by side, and visits them in order.
func (s *Source) scanText(ctx context.Context, f File, q Query, visit visitor) error {
	in, err := s.openStream(f)
	if err != nil {
		return err
	}
	defer in.close()
	d, err := s.readDialect(in, q)
	if err != nil {
		return err
	}
	depth := min(2*s.Cores()+1, 16)
	idle, queued := make(chan *textParser, depth), make(chan *textParser, depth)
	for stream := range depth {
		idle <- &textParser{dialect: d, stream: stream, done: make(chan error, 1)}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(queued)
		return deal(ctx, in, idle, queued)
	})
	group.Go(func() error {
		for p := range queued {
			if err := <-p.done; err != nil {
				return err
			}
			s.sentinels().blank(p.cells)
			if err := visit(p.seal(len(p.lines)), p.share); err != nil {
				return err
			}
			idle <- p
		}
		return nil
	})
	return group.Wait()
}

// deal gives each chunk to an idle parser.
func deal(ctx context.Context, in *stream, idle <-chan *textParser, queued chan<- *textParser) error {
	for !in.ended || len(in.pending) > 0 {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case p := <-idle:
			n, err := in.whole(chunkBytes, p.dialect.separator)
			if err != nil {
				return err
			}
			if p.rows == nil {
				p.start(in.name)
			}
			p.first, p.share = in.line, in.share()
			p.chunk = in.take(n, p.chunk)
			go func() { p.done <- p.parse() }()
			queued <- p
		}
	}
	return nil
}

// textParser turns chunks into one stream of batches.
type textParser struct {
	*rows
	dialect   *dialect
	stream    int
	records   records
	interners []*interner
	needed    int // fields that a row must have

	chunk []byte
	share float64
	done  chan error
}

func (p *textParser) start(f File) {
	d := p.dialect
	p.rows = newRows(d.layout, f, p.stream)
	p.records.separator = d.separator
	for _, c := range p.columns {
		p.interners = append(p.interners, newInterner(c, cleanLabel(d.numbers.mark == ',' || d.numbers.mark == 0 && d.separator == ';')))
	}
	p.needed = slices.Max(slices.Concat(p.labels, p.values, []int{0})) + 1
}

func (p *textParser) parse() error {
	p.lines = append(p.lines, 0)[:0]
	p.cells = p.cells[:0]
	p.Faults = p.Faults[:0]
	for _, c := range p.columns {
		c.codes = c.codes[:0]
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
			return p.labelError(p.place())
		}
		p.lines = append(p.lines, p.records.line)
	}
	return nil
}

func (p *textParser) place() string {
	return (&Batch{file: p.file, first: p.first, lines: []int32{p.records.line}}).Place(0)
}

// even pads or trims a row of another width than the header, where that cannot shift a value.
func (p *textParser) even(fields [][]byte) ([][]byte, *problem.Error) {
	width := len(p.dialect.titles)
	switch {
	case len(fields) > width && blank(fields[width:]...):
		return fields[:width], nil
	case isRemark(fields) && len(p.values) > 0 && width > 2:
		return make([][]byte, width), nil
	case len(fields) > width:
		return nil, problem.BadData("the row has %d fields, and the header has %d", len(fields), width).
			WithHint("put quotes around a label or number that holds %q", p.dialect.separator)
	case len(fields) < p.needed && len(p.values) > 0 && !blank(fields...):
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
	start, faults, valued := len(p.cells), len(p.Faults), false
	for _, column := range p.values {
		v, cause := p.dialect.numbers.parse(fields[column])
		if cause != nil {
			p.Faults = append(p.Faults, Fault{len(p.cells), strings.TrimSpace(string(fields[column])), *cause})
		}
		p.cells, valued = append(p.cells, v), valued || !math.IsNaN(v)
	}
	if valued && len(p.values) == 1 || !blank(fields...) && !p.isHeader(fields) {
		return true
	}
	p.cells, p.Faults = p.cells[:start], p.Faults[:faults]
	return false
}

func (p *textParser) isHeader(fields [][]byte) bool {
	return slices.EqualFunc(fields, p.dialect.titles, func(field []byte, title string) bool {
		return strings.TrimPrefix(string(field), "\ufeff") == title
	})
}

func (p *textParser) addLabels(fields [][]byte) bool {
	for i, column := range p.labels {
		if column == inPath {
			continue
		}
		n := p.interners[i]
		n.codes = append(n.codes, n.code(fields[column]))
		if n.err != nil {
			return false
		}
	}
	return true
}
