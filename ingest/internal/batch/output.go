package batch

import (
	"context"
	"math"
	"slices"

	"github.com/tpipe-dev/tpipe/ingest/account"
	"github.com/tpipe-dev/tpipe/ingest/internal/number"
)

// Output passes the batches of one table to a visitor, in order.
type Output struct {
	Request Request
	Visit   Visitor
	Rows    int64 // passed on so far
}

// Send passes on the n rows of a builder, unless there are none.
func (o *Output) Send(ctx context.Context, b *Builder, n int, share float64) error {
	if err := context.Cause(ctx); err != nil || n == 0 {
		return err
	}
	sealed, err := b.Seal(n, o.Rows)
	if err != nil {
		return err
	}
	o.Rows += int64(n)
	return o.Visit(sealed, share)
}

// SendIfFull passes on and empties a builder that is filled row by row, once it has enough rows for a batch.
func (o *Output) SendIfFull(ctx context.Context, b *Builder, share float64) error {
	if len(b.Lines) < Capacity(b.Layout) {
		return nil
	}
	defer b.Reset()
	return o.Send(ctx, b, len(b.Lines), share)
}

// Capacity returns how many rows make a batch that stays in a core's cache.
func Capacity(l *Layout) int {
	if l.text {
		return max(1, 1<<15/max(1, len(l.LabelNames)))
	}
	return max(256, 1<<15/max(1, len(l.ValueNames)))
}

// Close passes on the last rows of a builder that is filled row by row, and ends the table. A table with no rows is
// counted and gets a vacant batch, since its path may name a night on which nothing was measured.
func (o *Output) Close(ctx context.Context, b *Builder) error {
	if err := o.Send(ctx, b, len(b.Lines), 1); err != nil || o.Rows > 0 {
		return err
	}
	name := b.File.Brief().String()
	o.Request.Account.LeaveNamed(account.NoRows, name, name)
	vacant := NewBuilder(b.Layout, b.File, b.Numbers, b.Stream)
	vacant.Vacant, vacant.Stored, vacant.Cells = true, b.Stored, slices.Repeat([]float64{math.NaN()}, len(b.ValueNames))
	return o.Send(ctx, vacant, 1, 1)
}

// Start returns a builder for a table whose format stores names and numbers as such, and counts its unused columns.
func (r Request) Start(h *Header) (*Builder, error) {
	l, err := r.Lay(h)
	if err == nil {
		err = r.Settle(l, nil)
	}
	if err != nil {
		return nil, err.At(r.File.String())
	}
	return NewBuilder(l, r.File, r.Numbers.Parser(number.Style{Mark: '.', Typed: true}), 0), nil
}

// Add adds a row to a builder.
func (b *Builder) Add(fields [][]byte, line int64) error {
	b.AddValues(fields)
	if err := b.AddLabels(fields, line); err != nil {
		return err
	}
	return nil
}
