package ingest

import (
	"cmp"
	"context"
	"slices"

	"github.com/tpipe-dev/tpipe/ingest/internal/number"

	"github.com/tpipe-dev/tpipe/ingest/internal/array"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/npy"
)

// Array describes an .npy file, or the chosen array of an .npz.
type Array = array.Header

// Arrays reads the headers of the files, which must all have one shape.
func (s *Source) Arrays(ctx context.Context) ([]Array, error) {
	var arrays []Array
	for _, f := range s.Files {
		a, err := array.Describe(f, s.Array)
		if problem.KindOf(err) == problem.Data && f.Extension() == ".npy" {
			err = s.explain(f, err)
		}
		if err := cmp.Or(err, context.Cause(ctx)); err != nil {
			return nil, err
		}
		arrays = append(arrays, a)
		first := arrays[0]
		if !slices.Equal(a.Shape, first.Shape) {
			return nil, problem.BadData("its shape %v cannot be stacked on %v, that of %s", a.Shape, first.Shape, first.File).At(f.String())
		}
		if !slices.EqualFunc(a.Axes, first.Axes, func(p, q npy.Axis) bool { return p.Name == q.Name && slices.Equal(p.Labels, q.Labels) }) {
			return nil, problem.BadData("its labels differ from those of %s, so the two cannot be stacked", first.File).At(f.String()).
				WithHint("tpipe convert turns each into a table, and tables are matched by label")
		}
	}
	return arrays, nil
}

// ReadArray puts the element with index i at dst[Σ i·strides].
func ReadArray[T float32 | float64](ctx context.Context, s *Source, a Array, dst []T, strides []int) error {
	return array.Read(ctx, a, s.Exact, dst, strides)
}

// Blank puts NaN in the cells that ingest.missing or ingest.missing_mask marks.
func Blank[T float32 | float64](ctx context.Context, s *Source, cells []T, shape []int) error {
	number.Blank(s.numbers().Parser(number.Style{Mark: '.'}), cells)
	if s.MissingMask == "" {
		return nil
	}
	return array.Mask(ctx, File{Path: s.MissingMask}, cells, shape)
}
