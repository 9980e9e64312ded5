package ingest

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"golang.org/x/sync/errgroup"

	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// guarded turns an error or a panic of the Parquet library, which a damaged file can cause, into bad data.
func guarded(f File, read func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		if err != nil {
			err = unreadable(f, err)
		}
	}()
	return read()
}

// parquetTable reads the needed columns of one file.
type parquetTable struct {
	*Source
	name   File
	reader *file.Reader
	layout layout
	leaves []int // the library's number for each column of the header
}

func (s *Source) scanParquet(ctx context.Context, f File, q Query, visit visitor) error {
	in, _, err := openSized(f.Path)
	if err != nil {
		return err
	}
	defer in.Close() //nolint:errcheck // it was only read
	t := &parquetTable{Source: s, name: f}
	if err := guarded(f, func() error { return t.open(in, q) }); err != nil {
		return err
	}
	// While one batch is visited, the next is decoded.
	streams := make(chan *parquetStream, 2)
	decoded := make(chan *parquetStream)
	for stream := range cap(streams) {
		streams <- t.newStream(stream)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(decoded)
		return t.decode(ctx, streams, decoded)
	})
	group.Go(func() error {
		for p := range decoded {
			if err := visit(p.seal(p.count), float64(p.first)/float64(t.reader.NumRows())); err != nil {
				return err
			}
			streams <- p
		}
		return nil
	})
	return group.Wait()
}

func (t *parquetTable) open(in parquet.ReaderAtSeeker, q Query) (err error) {
	props := parquet.NewReaderProperties(memory.DefaultAllocator)
	props.BufferedStreamEnabled = true // or a whole row group is held
	if t.reader, err = file.NewParquetReader(in, file.WithReadProps(props)); err != nil {
		return err
	}
	var names []string
	for i, c := range t.reader.MetaData().Schema.Columns() {
		if c.MaxRepetitionLevel() == 0 { // a list is neither a label nor a value
			names, t.leaves = append(names, c.Path()), append(t.leaves, i)
		}
	}
	var fault *problem.Error
	if t.layout, fault = t.newHeader(names).lay(q, t.name); fault != nil {
		return fault
	}
	rows := int64(0)
	for i := range t.reader.NumRowGroups() {
		rows += t.reader.RowGroup(i).NumRows()
	}
	if rows != t.reader.NumRows() {
		return fmt.Errorf("its footer promises %d rows, and its row groups %d", t.reader.NumRows(), rows)
	}
	return nil
}

// parquetStream is a stream of batches, with a decoder for each column that it reads.
type parquetStream struct {
	*rows
	count    int
	decoders []columnDecoder
	leaves   []int
}

func (t *parquetTable) newStream(stream int) *parquetStream {
	p := &parquetStream{rows: newRows(t.layout, t.name, stream)}
	schema, numbers := t.reader.MetaData().Schema, t.newNumbers(0)
	if numbers.mark == 0 {
		numbers.mark = '.'
	}
	for i, column := range t.layout.values {
		leaf := t.leaves[column]
		p.leaves = append(p.leaves, leaf)
		p.decoders = append(p.decoders, decoderFor(schema.Column(leaf), &valueTarget{rows: p.rows, column: i, numbers: numbers}, nil))
	}
	for i, column := range t.layout.labels {
		if column != inPath {
			leaf := t.leaves[column]
			p.leaves = append(p.leaves, leaf)
			p.decoders = append(p.decoders, decoderFor(schema.Column(leaf), nil, p.columns[i]))
		}
	}
	return p
}

func (t *parquetTable) decode(ctx context.Context, streams <-chan *parquetStream, decoded chan<- *parquetStream) error {
	batchRows, done := int64(max(256, 1<<15/max(1, len(t.layout.values)))), int64(0)
	for g := range t.reader.NumRowGroups() {
		group := t.reader.RowGroup(g)
		readers := make([]file.ColumnChunkReader, len(t.layout.values)+len(t.layout.labels))
		for left := group.NumRows(); left > 0; left -= batchRows {
			var p *parquetStream
			select {
			case p = <-streams:
			case <-ctx.Done():
				return context.Cause(ctx)
			}
			p.first, p.count = done, int(min(left, batchRows))
			if err := t.fill(p, group, readers); err != nil {
				return err
			}
			done += int64(p.count)
			select {
			case decoded <- p:
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
	}
	return nil
}

// fill decodes the columns of a batch side by side.
func (t *parquetTable) fill(p *parquetStream, group *file.RowGroupReader, readers []file.ColumnChunkReader) error {
	p.cells = slices.Grow(p.cells[:0], p.count*len(p.values))[:p.count*len(p.values)]
	var columns errgroup.Group
	columns.SetLimit(t.Cores())
	faults := make([][]Fault, len(p.decoders))
	for i, decode := range p.decoders {
		columns.Go(func() error {
			return guarded(t.name, func() (err error) {
				if readers[i] == nil {
					if readers[i], err = group.Column(p.leaves[i]); err != nil {
						return err
					}
				}
				faults[i], err = decode(readers[i], p.count)
				return err
			})
		})
	}
	if err := columns.Wait(); err != nil {
		return err
	}
	p.Faults = slices.Concat(faults...)
	slices.SortFunc(p.Faults, func(a, b Fault) int { return cmp.Compare(a.Index, b.Index) })
	t.sentinels().blank(p.cells)
	return p.labelError(t.name.String())
}
