// Package arrowfile reads Arrow's IPC files and streams, which are also called Feather.
package arrowfile

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/arrio"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tpipe-dev/tpipe/ingest/internal/batch"
	"github.com/tpipe-dev/tpipe/ingest/internal/columnar"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/limit"
)

// Scan passes the rows of the file to visit, in order.
func Scan(ctx context.Context, r batch.Request, visit batch.Visitor) error {
	file, size, err := r.File.Open()
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // it was only read
	r.File.ByRow = true
	t := &table{out: batch.Output{Request: r, Visit: visit}}
	if err := r.File.Guard(func() error { return t.open(file, size) }); err != nil {
		return err
	}
	for {
		var record arrow.RecordBatch
		err := r.File.Guard(func() (err error) {
			if record, err = t.in.Read(); errors.Is(err, io.EOF) {
				return nil
			}
			return err
		})
		if err != nil || record == nil {
			return cmp.Or(err, t.out.Close(ctx, t.rows))
		}
		if err := t.send(ctx, record); err != nil {
			return err
		}
	}
}

type table struct {
	out    batch.Output
	in     arrio.Reader
	share  func() float64
	paths  [][]int  // to each column of the header, through any structs
	lists  []string // the names of the columns of lists
	rows   *batch.Builder
	coders []*batch.Interner // by label column
}

// bounded refuses the allocations that a damaged or hostile file asks for.
type bounded struct {
	memory.Allocator
	most int
}

func (b bounded) Allocate(size int) []byte {
	if size > b.most {
		panic(problem.BadData("it asks for %s of memory at once, which is past what its size and the machine allow",
			limit.Size(float64(size))))
	}
	return b.Allocator.Allocate(size)
}

func (b bounded) Reallocate(size int, old []byte) []byte {
	grown := b.Allocate(size)
	copy(grown, old)
	return grown
}

func (t *table) open(file *os.File, size int64) error {
	const mostRatio = 1 << 15 // of zstd
	var (
		magic   [6]byte
		schema  *arrow.Schema
		options = []ipc.Option{
			ipc.WithAllocator(bounded{memory.DefaultAllocator, int(min(limit.Memory()/4, mostRatio*size))}),
			ipc.WithBodySizeLimit(size), ipc.WithMetadataSizeLimit(size), ipc.WithEnsureNativeEndian(true),
		}
	)
	if _, err := file.ReadAt(magic[:], 0); err == nil && bytes.HasPrefix(magic[:], []byte("FEA1")) {
		return errors.New("version 1 of Feather is not supported")
	} else if bytes.Equal(magic[:], ipc.Magic) {
		if err := verifyFile(io.NewSectionReader(file, 0, size)); err != nil {
			return err
		}
		in, err := ipc.NewFileReader(file, options...)
		if err != nil {
			return err
		}
		done := 0.0
		t.in, schema, t.share = in, in.Schema(), func() float64 { done++; return done / float64(in.NumRecords()) }
	} else {
		if err := verifyStream(io.NewSectionReader(file, 0, size)); err != nil {
			return err
		}
		in, err := ipc.NewReader(bufio.NewReader(file), options...)
		if err != nil {
			return err
		}
		t.in, schema, t.share = in, in.Schema(), func() float64 { return 0 }
	}
	flat := arrow.NewSchema(t.flatten(schema.Fields(), "", nil), new(schema.Metadata()))
	start, err := columnar.Start(t.out.Request, flat, t.lists)
	if err == nil {
		t.rows = start(0)
		t.coders = make([]*batch.Interner, len(t.rows.LabelColumns))
	}
	return err
}

// flatten lists the fields of structs under dotted names, as Parquet does. A list is neither a label nor a value.
func (t *table) flatten(fields []arrow.Field, prefix string, path []int) (flat []arrow.Field) {
	for i, field := range fields {
		own := append(slices.Clip(path), i)
		if coded, ok := field.Type.(*arrow.DictionaryType); ok {
			field.Type = coded.ValueType
		}
		switch kind := field.Type.(type) {
		case *arrow.StructType:
			flat = append(flat, t.flatten(kind.Fields(), prefix+field.Name+".", own)...)
		case arrow.ListLikeType:
			t.lists = append(t.lists, prefix+field.Name)
		default:
			field.Name = prefix + field.Name
			flat, t.paths = append(flat, field), append(t.paths, own)
		}
	}
	return flat
}

func (t *table) column(record arrow.RecordBatch, i int) (cells, error) {
	a := record.Column(t.paths[i][0])
	for _, field := range t.paths[i][1:] {
		a = a.(*array.Struct).Field(field)
	}
	return cellsOf(a, t.rows.Stored.Field(i), t.rows.Numbers.Exact)
}

// send passes on a record, which may be as long as the file, in batches.
func (t *table) send(ctx context.Context, record arrow.RecordBatch) error {
	b, share := t.rows, t.share()
	columns := make([]cells, len(t.paths))
	err := b.File.Guard(func() (err error) {
		for _, i := range slices.Concat(b.LabelColumns, b.ValueColumns) {
			if i != batch.Virtual && err == nil {
				columns[i], err = t.column(record, i)
			}
		}
		return err
	})
	step := batch.Capacity(b.Layout)
	for from := 0; from < int(record.NumRows()) && err == nil; from += step {
		n := min(step, int(record.NumRows())-from)
		b.Reset()
		if err = b.File.Guard(func() error { t.fill(columns, from, n); return nil }); err == nil {
			err = t.out.Send(ctx, b, n, share)
		}
	}
	return err
}

func (t *table) fill(columns []cells, from, n int) {
	b := t.rows
	for i, column := range b.LabelColumns {
		if column == batch.Virtual {
			continue
		}
		if t.coders[i] == nil {
			t.coders[i] = batch.NewInterner(b.Dictionary(i), func(text string) string { return text })
		}
		columns[column].code(t.coders[i], from, n)
	}
	for row := from; row < from+n; row++ {
		for _, column := range b.ValueColumns {
			b.Cells = append(b.Cells, columns[column].value(b, row))
		}
	}
}
