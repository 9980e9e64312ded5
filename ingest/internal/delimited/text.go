// Package delimited reads CSV and its relatives, on all cores.
//
// Workers take chunks of the file, and read rows for as long as those are plainly data. From the first row that is not,
// a freeform.Sorter goes through the rest of that chunk, since what such a row means depends on the rows around it.
package delimited

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/tpipe-dev/tpipe/ingest/internal/batch"
	"github.com/tpipe-dev/tpipe/ingest/internal/freeform"
	"github.com/tpipe-dev/tpipe/ingest/internal/textfile"
	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// Scan passes the rows of the file to visit, in order.
func Scan(ctx context.Context, r batch.Request, visit batch.Visitor) error {
	in, err := textfile.Open(r.File, r.Encoding)
	if err != nil {
		return err
	}
	defer in.Close()
	t, err := openTable(ctx, r, in)
	if err != nil {
		return err
	}
	const columnsAtOnce = 400_000 // each worker holds a row's cells
	depth := max(2, min(2*r.Threads+1, 16, columnsAtOnce/len(t.Names)))
	idle, queued := make(chan *worker, depth), make(chan *worker, depth)
	for stream := range depth {
		idle <- &worker{table: t, stream: stream, done: make(chan *problem.Error, 1)}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(queued)
		return handOut(ctx, in, idle, queued)
	})
	group.Go(func() error { return collect(ctx, t, &batch.Output{Request: r, Visit: visit}, queued, idle) })
	return group.Wait()
}

// handOut gives each chunk to an idle worker. The first is left to the sorter, which must see where the data starts.
func handOut(ctx context.Context, in *textfile.Stream, idle <-chan *worker, queued chan<- *worker) error {
	for first := true; first || !in.Done(); first = false {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case w := <-idle:
			w.records.separator, w.records.width = w.table.Separator, len(w.table.Names)
			n, err := in.Whole(textfile.ChunkBytes, w.records.lastRecordEnd)
			if err != nil {
				return err
			}
			w.linesBefore, w.share = in.Line, in.Share()
			w.chunk = in.Take(n, w.chunk)
			w.last = in.Done()
			if first {
				w.done <- nil
			} else {
				go func() { w.done <- w.readPlainRows() }()
			}
			queued <- w
		}
	}
	return nil
}

// collect finishes each chunk in order, and passes it on.
func collect(ctx context.Context, t *freeform.Table, out *batch.Output, queued <-chan *worker, idle chan<- *worker) error {
	sorter := t.NewSorter()
	for w := range queued {
		fault := <-w.done
		if !sorter.Settled() { // the rows that the worker took may belong to another table, so its labels must go too
			w.rows, fault = nil, nil
			w.begin()
		}
		for fault == nil && len(w.records.text) > 0 {
			w.records.next()
			fault = sorter.Take(w.rows, w.records.row)
		}
		if fault == nil && w.last {
			fault = sorter.Finish(w.rows)
		}
		if fault != nil {
			return fault
		}
		if w.rows.Units = sorter.Units; w.last {
			return out.Close(ctx, w.rows)
		}
		if err := out.Send(ctx, w.rows, len(w.rows.Lines), w.share); err != nil {
			return err
		}
		idle <- w
	}
	return nil
}

// worker turns chunks into one stream of batches.
type worker struct {
	table   *freeform.Table
	stream  int
	rows    *batch.Builder
	records records

	chunk       []byte
	linesBefore int64
	share       float64
	last        bool
	done        chan *problem.Error
}

// begin goes to the start of the chunk.
func (w *worker) begin() {
	if w.rows == nil {
		w.rows = w.table.NewBuilder(w.stream)
	}
	w.rows.Reset()
	w.rows.First = w.linesBefore
	w.records.reset(w.chunk, w.linesBefore)
}

// readPlainRows stops before the first row that is not plainly data.
func (w *worker) readPlainRows() *problem.Error {
	w.begin()
	for r := &w.records; len(r.text) > 0; {
		text, lines := r.text, r.lines
		added := false
		if r.next(); r.row.Err == nil {
			var err *problem.Error
			if added, err = w.table.AddPlain(w.rows, &r.row); err != nil {
				return err
			}
		}
		if !added {
			r.text, r.lines = text, lines
			break
		}
	}
	return nil
}
