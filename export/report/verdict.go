package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// verdict says in plain words how much is explained, and whether to trust it.
type verdict struct {
	Class     string
	Explained string
	Trust     string
	Evidence  []string
}

func (in Input) warns(codes ...problem.Code) bool {
	return slices.ContainsFunc(in.Warnings, func(w problem.Warning) bool { return slices.Contains(codes, w.Code) })
}

func (in Input) verdict() verdict {
	s := in.Study
	v := verdict{Evidence: in.evidence()}
	v.Explained = fmt.Sprintf("A model of %s explains %s of the sum of squares (R2X).", english.Plural(s.Rank, "component", ""),
		percent(s.R2X))
	switch {
	case s.Method == validate.Project && !s.Judged:
		v.Class = "care"
		v.Trust = "The slices were scored against a fixed model, but could not be tested."
	case s.Method == validate.Project && len(s.Outliers) > 0:
		v.Class = "unsound"
		v.Trust = fmt.Sprintf("Against the fixed model, %s out.", english.Plural(len(s.Outliers), "slice stands", "slices stand"))
	case s.Method == validate.Project:
		v.Trust = "Every slice looks like those that the fixed model was fitted to."
	case in.warns("degenerate", "not_unique", "not_detected", "no_prediction"):
		v.Class = "unsound"
		v.Trust = "Do not read these components as they stand."
	case len(in.Unmet) > 0 || in.warns("not_converged", "surplus_component", "unstable", "starts_disagree", "best_found_once", "model_changed", "sequential_update"):
		v.Class, v.Trust = "care", "Read the components with care."
	case len(s.Outliers) > 0:
		v.Class = "care"
		v.Trust = "The fit is sound, but outliers may have shaped it."
	case s.Holdout != nil || s.Halved != "" || s.Fit.Spike != nil && s.Fit.Spike.Detected != nil:
		v.Trust = "The components passed the checks that were run."
	default:
		v.Trust = "The fit shows no fault, but was not tested on data that it had not seen."
	}
	return v
}

func (in Input) evidence() (lines []string) {
	say := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	s := in.Study
	if s.Method != validate.Project && s.Fit.Stop == decompose.Converged {
		say("It converged in %s.", english.Plural(s.Fit.Sweeps, "sweep", ""))
	}
	if s.Automatic {
		say("Rank %d is the simplest sound one among the best at predicting.", s.Rank)
	}
	if !math.IsNaN(s.Q2X) {
		say("It predicts %s of hidden %s (Q2X).", percent(s.Q2X), s.Holdout)
	}
	if s.Starts != nil {
		say("%d of %d starts reached this fit.", s.Starts.ReachedBest, s.Starts.Count)
	}
	if !math.IsNaN(s.Stability) {
		say("Fits of two halves of %s match to %.2f.", s.Halved, s.Stability)
	}
	if c := s.Comparison; c != nil && !math.IsNaN(c.Match) {
		say("It matches the earlier model to %.3f.", c.Match)
	}
	if spike := s.Fit.Spike; spike != nil && spike.Detected == nil {
		say("The tensor is too small to tell a signal from noise.")
	} else if spike != nil && *spike.Detected {
		say("A signal stands clear of the noise.")
	}
	if missing := in.Tensor.Summary().Missing; missing > 0 {
		say("%s of the cells are missing.", percent(float64(missing)/float64(in.Tensor.Len())))
	}
	return lines
}
