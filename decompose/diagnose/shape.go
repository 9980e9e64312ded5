package diagnose

import (
	"slices"

	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// shape looks for axes of length 1.
func shape(s *study) (f Finding) {
	long := slices.DeleteFunc(slices.Clone(s.x.Shape()), func(n int) bool { return n == 1 })
	if len(long) == s.x.Order() {
		return f
	}
	if name := s.x.Axes()[slices.Index(s.x.Shape(), 1)].Name; len(long) < 3 {
		f.warn(problem.NotUnique, "Axis %q has length 1, so this is a matrix, whose components are not unique: any mix of them fits "+
			"as well. Choose other axes, or read a single component.", name)
	} else {
		f.warn(problem.SingleSlice, "Axis %q has length 1 and adds nothing. Take it out of reshape.axes.", name)
	}
	return f
}
