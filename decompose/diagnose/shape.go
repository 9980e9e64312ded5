package diagnose

import (
	"slices"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// shape looks for axes of length 1, and for data that is no more than matrices.
func shape(s *study) (f Finding) {
	lengths := s.set.Axes.Shape()
	single := slices.Index(lengths, 1)
	switch {
	case s.Rank > 1 && !s.set.Coupled() && isMatrix(s.set.Blocks[0].X):
		f.doubt("it is one of many that would describe this matrix equally well", s.all()...)
		f.warn(problem.NotUnique, "Axis %q has length 1, so this is a matrix, whose components are not unique: any mix of them fits "+
			"as well. Choose other axes, or set decompose.rank: 1.", s.set.Axes[single].Name)
	case single >= 0:
		f.warn(problem.SingleSlice, "Axis %q has one label left, so it adds nothing to the model. That does no harm, unless you "+
			"expected more.", s.set.Axes[single].Name)
	}
	return f
}

func isMatrix(x *tensor.Dense) bool {
	return len(slices.DeleteFunc(slices.Clone(x.Shape()), func(n int) bool { return n == 1 })) < 3
}
