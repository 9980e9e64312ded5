// Package parquet reads the needed columns of a Parquet file.
package parquet

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tpipe-dev/tpipe/ingest/internal/batch"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"golang.org/x/sync/errgroup"

	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// guarded turns an error or a panic of the Parquet library, which a damaged file can cause, into bad data.
func guarded(f batch.File, read func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		if err != nil {
			err = f.Unreadable(err)
		}
	}()
	return read()
}

// parquetTable reads the needed columns of one file.
type parquetTable struct {
	batch.Request
	reader *file.Reader
	layout batch.Layout
	leaves []int // the library's number for each column of the header
}

// Scan passes the rows of the file to visit.
func Scan(ctx context.Context, r batch.Request, visit batch.Visitor) error {
	in, _, err := r.File.Open()
	if err != nil {
		return err
	}
	defer in.Close() //nolint:errcheck // it was only read
	t := &parquetTable{Request: r}
	if err := guarded(r.File, func() error { return t.open(in, r.Query) }); err != nil {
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
			if err := visit(p.Seal(p.count), float64(p.First)/float64(t.reader.NumRows())); err != nil {
				return err
			}
			streams <- p
		}
		return nil
	})
	return group.Wait()
}

func (t *parquetTable) open(in parquet.ReaderAtSeeker, q batch.Query) (err error) {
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
	if t.layout, fault = t.NewHeader(names).Lay(q, t.File); fault != nil {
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
	*batch.Builder
	count    int
	decoders []columnDecoder
	leaves   []int
}

func (t *parquetTable) newStream(stream int) *parquetStream {
	p := &parquetStream{Builder: batch.NewBuilder(t.layout, t.File, stream)}
	schema, numbers := t.reader.MetaData().Schema, t.Numbers.Parser(0)
	if numbers.Mark == 0 {
		numbers.Mark = '.'
	}
	for i, column := range t.layout.ValueColumns {
		leaf := t.leaves[column]
		p.leaves = append(p.leaves, leaf)
		p.decoders = append(p.decoders, decoderFor(schema.Column(leaf), &valueTarget{rows: p.Builder, column: i, numbers: numbers}, nil))
	}
	for i, column := range t.layout.LabelColumns {
		if column != batch.InPath {
			leaf := t.leaves[column]
			p.leaves = append(p.leaves, leaf)
			p.decoders = append(p.decoders, decoderFor(schema.Column(leaf), nil, p.Dictionaries[i]))
		}
	}
	return p
}

func (t *parquetTable) decode(ctx context.Context, streams <-chan *parquetStream, decoded chan<- *parquetStream) error {
	batchRows, done := int64(max(256, 1<<15/max(1, len(t.layout.ValueColumns)))), int64(0)
	for g := range t.reader.NumRowGroups() {
		group := t.reader.RowGroup(g)
		readers := make([]file.ColumnChunkReader, len(t.layout.ValueColumns)+len(t.layout.LabelColumns))
		for left := group.NumRows(); left > 0; left -= batchRows {
			var p *parquetStream
			select {
			case p = <-streams:
			case <-ctx.Done():
				return context.Cause(ctx)
			}
			p.First, p.count = done, int(min(left, batchRows))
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
	p.Cells = slices.Grow(p.Cells[:0], p.count*len(p.ValueColumns))[:p.count*len(p.ValueColumns)]
	var columns errgroup.Group
	columns.SetLimit(t.Threads)
	faults := make([][]batch.Fault, len(p.decoders))
	for i, decode := range p.decoders {
		columns.Go(func() error {
			return guarded(t.File, func() (err error) {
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
	slices.SortFunc(p.Faults, func(a, b batch.Fault) int { return cmp.Compare(a.Index, b.Index) })
	t.Numbers.Sentinels().Blank(p.Cells)
	return p.LabelError(t.File.String())
}
