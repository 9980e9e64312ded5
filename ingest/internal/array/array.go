// Package array reads NumPy's .npy and .npz files into a caller's memory.
package array

import (
	"context"
	"io"
	"math"
	"slices"

	"github.com/tpipe-dev/tpipe/ingest/internal/batch"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/limit"
	"github.com/tpipe-dev/tpipe/internal/npy"
)

// Header describes an .npy file, or the chosen array of an .npz.
type Header struct {
	batch.File
	Key    string   // of the array in its archive
	Others []string // the archive's other arrays, apart from labels
	Shape  []int
	Type   npy.Type
	Axes   []npy.Axis // by mode; empty where the file has no name or no labels
}

// Describe reads a file's header. key chooses an archive's array, and may be empty if there is only one.
func Describe(f batch.File, key string) (Header, error) {
	h := Header{File: f, Key: key}
	err := h.open(func(*npy.Reader) error { return nil })
	return h, err
}

// Read puts the element with index i at dst[Σ i·strides]. If exact, it refuses a value that a float64 would round.
func Read[T float32 | float64](ctx context.Context, h Header, exact bool, dst []T, strides []int) error {
	shape := h.Shape
	return h.open(func(r *npy.Reader) error {
		if !slices.Equal(r.Shape, shape) {
			return problem.BadData("it changed while it was being read")
		}
		r.Exact = exact
		return npy.Read(ctx, r, dst, strides)
	})
}

// Mask puts NaN in the cells where a boolean array is true.
func Mask[T float32 | float64](ctx context.Context, f batch.File, cells []T, shape []int) error {
	return (&Header{File: f}).open(func(r *npy.Reader) error {
		if !slices.Equal(r.Shape, shape) {
			return problem.BadData("the mask has shape %v, and the data %v", r.Shape, shape)
		}
		return r.Each(ctx, npy.Strides(shape), func(offset int, v float64) error {
			if v == 1 {
				cells[offset] = T(math.NaN())
			} else if v != 0 {
				return problem.BadData("the mask holds %v, which is neither true nor false", v).
					WithHint("save numpy.isnan(x), or another boolean array")
			}
			return nil
		})
	})
}

// open fills in the header, and calls use while the file is open.
func (h *Header) open(use func(*npy.Reader) error) error {
	file, size, err := h.Open()
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // it was only read
	var r *npy.Reader
	if h.Extension() == ".npz" {
		r, err = h.openArchived(file, size)
	} else if r, err = npy.NewReader(file, size); err == nil {
		h.Axes = make([]npy.Axis, len(r.Shape))
	}
	if err == nil && slices.ContainsFunc(r.Shape, func(n int) bool { return n > limit.Labels }) {
		err = problem.BadData("its shape %v is past the limit of %d labels on an axis", r.Shape, limit.Labels)
	}
	if err == nil {
		h.Shape, h.Type = r.Shape, r.Type
		err = use(r)
	}
	return h.Unreadable(err)
}

func (h *Header) openArchived(file io.ReaderAt, size int64) (*npy.Reader, error) {
	archive, err := npy.OpenArchive(file, size)
	if err != nil {
		return nil, err
	}
	keys := slices.DeleteFunc(archive.Keys(), npy.DescribesAxes)
	if h.Key == "" {
		if len(keys) != 1 {
			return nil, problem.BadSetting("ingest.array", "the archive has %d arrays: %s", len(keys), problem.List(keys)).
				WithHint("say which to read, with ingest.array in a pipeline or --value in tpipe convert")
		}
		h.Key = keys[0]
	}
	h.Others = slices.DeleteFunc(keys, func(key string) bool { return key == h.Key })
	r, err := archive.Open(h.Key)
	if err == nil {
		h.Axes, err = archive.Axes(r.Shape)
	}
	return r, err
}
