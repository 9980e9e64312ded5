package diagnose

import (
	"math"

	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// prediction says how well the model predicts cells that were hidden from it.
func prediction(s *study) (f Finding) {
	if s.Holdout == nil {
		return f
	}
	f.Record = func(d *Diagnostics) {
		d.Fit.Q2X, d.Fit.Q2XError, d.Fit.Holdout = measured(s.Q2X), measured(s.Q2XError), s.Holdout
	}
	if math.IsNaN(s.Q2X) {
		f.untested("How well it predicts could not be measured, since no %s could be hidden.", s.Holdout)
		return f
	}
	f.cite("It predicts %s of hidden %s (Q2X).", figure.Percent(s.Q2X), s.Holdout)
	if s.Q2X <= 0 {
		f.warn(problem.NoPrediction, "The model predicts hidden %s no better than zero does (Q2X %.3g). "+
			"Try a lower rank, or other preprocessing.", s.Holdout, s.Q2X)
		f.doubt("it does not help to predict hidden values", s.all()...)
	}
	return f
}
