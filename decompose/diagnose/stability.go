package diagnose

import (
	"math"

	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// stability compares the fits of two halves of an axis.
func stability(s *study) (f Finding) {
	if s.Halved == "" {
		return f
	}
	f.Record = func(d *Diagnostics) { d.Fit.Stability = measured(s.Stability) }
	if math.IsNaN(s.Stability) {
		f.untested("The two halves of %s could not be compared.", s.Halved)
		return f
	}
	f.cite("Fits of two halves of %s match to %.2f.", s.Halved, s.Stability)
	if s.Stability < agreement {
		f.warn(problem.Unstable, "The two halves of %q give different components (factor match %.2f). "+
			"Lower the rank, or collect more samples.", s.Halved, s.Stability)
	}
	return f
}
