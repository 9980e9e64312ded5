package reshape

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/limit"
)

// Side holds what the files that Options name contain, as ReadSide loads it.
type Side struct {
	Lookups []*ingest.Table     // one for each join, with the columns of Join.Keys first
	Labels  map[string][]string // by the key of Options.Labels
	// KeepEmpty keeps the labels that have no value, and infinite values, as a conversion must.
	KeepEmpty bool
	// Narrow lets a large array of float32 or of small integers stay at half the size, since no step will change it.
	Narrow bool
	// Runs names an axis whose last label is kept even if it has no value, so that a night that failed is not passed over.
	Runs string
}

// ReadSide reads the lookup tables and the files of labels that the options name.
func (o Options) ReadSide(ctx context.Context, in ingest.Options) (side Side, err error) {
	for i, join := range o.Join {
		table, err := join.read(ctx, in.Encoding)
		if fault, ok := errors.AsType[*problem.Error](err); ok && fault.Setting == "ingest.sheet" {
			fault.Setting = fmt.Sprintf("reshape.join.%d.sheet", i)
		}
		if err != nil {
			return side, err
		}
		side.Lookups = append(side.Lookups, table)
	}
	side.Labels = map[string][]string{}
	for _, axis := range sortedKeys(o.Labels) {
		if file := o.Labels[axis].File; file != "" && err == nil {
			side.Labels[axis], err = in.ReadLines(ctx, file)
		}
	}
	return side, err
}

func (j Join) read(ctx context.Context, encoding string) (*ingest.Table, error) {
	const mostCells = 10 * limit.Labels
	source, err := ingest.Open(ingest.Options{Path: []string{j.Path}, Sheet: j.Sheet, Encoding: encoding})
	if err != nil {
		return nil, err
	}
	if source.IsArray() {
		return nil, problem.BadData("a lookup table cannot be an array").At(source.Files[0].String())
	}
	_, keys := j.Keys()
	table, err := source.ReadTable(ctx, keys, func(columns int) int { return min(limit.Labels, mostCells/max(1, columns)) })
	if err == nil && table.Cut {
		err = problem.BadData("it is past the limit of %d rows, or %d cells, for a lookup table", limit.Labels, mostCells).At(table.File)
	}
	return table, err
}

// Reads reports whether a path is that of a lookup table or of a file of labels, which a folder of data may also hold.
func (o Options) Reads(path string) bool {
	return slices.ContainsFunc(o.Join, func(j Join) bool { return j.Path == path }) ||
		slices.ContainsFunc(sortedKeys(o.Labels), func(axis string) bool { return o.Labels[axis].File == path })
}
