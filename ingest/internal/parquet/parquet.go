// Package parquet reads the needed columns of a Parquet file.
package parquet

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/apache/arrow-go/v18/parquet/file"
	"golang.org/x/sync/errgroup"

	"github.com/tpipe-dev/tpipe/ingest/internal/batch"
	"github.com/tpipe-dev/tpipe/ingest/internal/columnar"
)

// table is an open file.
type table struct {
	batch.Request
	in     *os.File
	reader *file.Reader
	leaves []int // the library's number for each column of the header
	rows   int64
}

// Scan passes the rows of the file to visit, in order. While one batch is visited, the next is decoded.
func Scan(ctx context.Context, r batch.Request, visit batch.Visitor) error {
	in, size, err := r.File.Open()
	if err != nil {
		return err
	}
	defer in.Close() //nolint:errcheck // it was only read
	r.File.ByRow = true
	t, idle, decoded := &table{Request: r, in: in}, make(chan *stream, 2), make(chan *stream)
	if err := r.File.Guard(func() error { return t.open(size, idle) }); err != nil {
		return err
	}
	out := batch.Output{Request: r, Visit: visit}
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(decoded)
		return t.decode(running, idle, decoded)
	})
	group.Go(func() error {
		for s := range decoded {
			if err := out.Send(running, s.Builder, s.count, float64(out.Rows)/float64(t.rows)); err != nil {
				return err
			}
			idle <- s
		}
		return nil
	})
	if err := group.Wait(); err != nil {
		return err
	}
	return out.Close(ctx, (<-idle).Builder)
}

// open reads the footer, and fills idle with streams.
func (t *table) open(size int64, idle chan<- *stream) (err error) {
	var unknown []string
	if t.reader, unknown, err = openReader(t.in, size); err != nil {
		return err
	}
	for i := range t.reader.NumRowGroups() {
		t.rows += t.reader.RowGroup(i).NumRows()
	}
	if promised := t.reader.NumRows(); promised != t.rows && promised != 0 { // some writers leave the total at 0
		return fmt.Errorf("its footer promises %d rows, and its row groups %d", promised, t.rows)
	}
	schema, lists := t.schema()
	start, err := columnar.Start(t.Request, schema, lists)
	for id := 0; id < cap(idle) && err == nil; id++ {
		s := &stream{Builder: start(id)}
		err = t.addDecoders(s, unknown)
		idle <- s
	}
	return err
}

// stream is a stream of batches, with a decoder for each column that it reads.
type stream struct {
	*batch.Builder
	count    int
	decoders []columnDecoder
	leaves   []int
}

func (t *table) addDecoders(s *stream, unknown []string) error {
	for i, column := range slices.Concat(s.ValueColumns, s.LabelColumns) {
		if column == batch.Virtual {
			continue
		}
		to := target{rows: s.Builder, column: i}
		if i >= len(s.ValueColumns) {
			to.labels = s.Dictionary(i - len(s.ValueColumns))
		}
		leaf, field := t.reader.MetaData().Schema.Column(t.leaves[column]), s.Stored.Field(column)
		if slices.Contains(unknown, leaf.Name()) && !t.Query.Text {
			return columnar.Unsupported(field, "one that is newer than this release")
		}
		decoder, err := to.decoder(leaf, field)
		if err != nil {
			return err
		}
		s.leaves, s.decoders = append(s.leaves, t.leaves[column]), append(s.decoders, decoder)
	}
	return nil
}

func (t *table) decode(ctx context.Context, idle <-chan *stream, decoded chan<- *stream) error {
	for g := range t.reader.NumRowGroups() {
		var readers []file.ColumnChunkReader
		group := t.reader.RowGroup(g)
		for left := group.NumRows(); left > 0; {
			var s *stream
			select {
			case s = <-idle:
			case <-ctx.Done():
				return context.Cause(ctx)
			}
			if readers == nil {
				readers = make([]file.ColumnChunkReader, len(s.decoders))
			}
			s.count = int(min(left, int64(batch.Capacity(s.Layout))))
			left -= int64(s.count)
			if err := t.fill(s, group, readers); err != nil {
				return err
			}
			select {
			case decoded <- s:
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
	}
	return nil
}

// fill decodes the columns of a batch side by side.
func (t *table) fill(s *stream, group *file.RowGroupReader, readers []file.ColumnChunkReader) error {
	s.Reset()
	s.Cells = slices.Grow(s.Cells, s.count*len(s.ValueColumns))[:s.count*len(s.ValueColumns)]
	var columns errgroup.Group
	columns.SetLimit(t.Threads)
	refused := make([][]batch.Fault, len(s.decoders))
	for i, decode := range s.decoders {
		columns.Go(func() error {
			return t.File.Guard(func() (err error) {
				if readers[i] == nil {
					if readers[i], err = t.openColumn(group, s.leaves[i]); err != nil {
						return err
					}
				}
				refused[i], err = decode(readers[i], s.count)
				return err
			})
		})
	}
	if err := columns.Wait(); err != nil {
		return err
	}
	byIndex := func(a, b batch.Fault) int { return cmp.Compare(a.Index, b.Index) }
	for _, f := range slices.SortedFunc(slices.Values(slices.Concat(refused...)), byIndex) {
		s.Cells[f.Index], _ = s.Qualified(f.Index, f.Text, &f.Cause)
	}
	return nil
}

func (t *table) openColumn(group *file.RowGroupReader, leaf int) (file.ColumnChunkReader, error) {
	chunk, err := group.MetaData().ColumnChunk(leaf)
	if err == nil {
		err = verifyPages(t.in, chunk)
	}
	if err != nil {
		return nil, err
	}
	return group.Column(leaf)
}
