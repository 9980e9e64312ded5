package ingest

import (
	"context"
	"slices"

	"github.com/tpipe-dev/tpipe/ingest/internal/batch"
	"github.com/tpipe-dev/tpipe/ingest/internal/delimited"
	"github.com/tpipe-dev/tpipe/ingest/internal/parquet"
)

// format is a kind of file that can be read.
type format struct {
	name       string
	extensions []string
	scan       func(context.Context, batch.Request, batch.Visitor) error // nil for arrays
}

// formats is the one table of what can be read. A file whose extension is not here is taken for the first.
var formats = []format{
	{"delimited text", []string{".csv", ".tsv"}, delimited.Scan},
	{"Parquet", []string{".parquet"}, parquet.Scan},
	{"NumPy", []string{".npy", ".npz"}, nil},
}

func formatOf(f File) format {
	return formats[max(0, slices.IndexFunc(formats, func(known format) bool { return slices.Contains(known.extensions, f.Extension()) }))]
}

func isArray(f File) bool { return formatOf(f).scan == nil }
