package console

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tpipe-dev/tpipe/ingest/account"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"gonum.org/v1/gonum/floats"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/limit"
	"github.com/tpipe-dev/tpipe/pipelines"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Summary is lines with a heading each.
type Summary struct{ strings.Builder }

// Line adds one.
func (s *Summary) Line(heading, format string, args ...any) {
	fmt.Fprintf(s, "%-9s %s\n", heading, fmt.Sprintf(format, args...))
}

// Tensor adds the line that describes a tensor.
func (s *Summary) Tensor(t diagnose.TensorSummary) {
	s.Line("tensor", "%s; %s of %s cells missing (%.3g%%)", limit.Lengths(t.Axes, t.Shape),
		humanize.Comma(int64(t.Missing)), humanize.Comma(int64(t.Shape.Cells())), 100*float64(t.Missing)/float64(t.Shape.Cells()))
}

// LeftOut adds a line for each reason for which some of the input was left out. A result of an older release has no account.
func (s *Summary) LeftOut(in *account.Input) {
	for i := 0; in != nil && i < len(in.LeftOut); i++ {
		s.Line("left out", "%s", in.LeftOut[i])
	}
}

// Outcome prints the closing summary of a run. It returns ErrUnmet if a requirement is not met.
func (c *Console) Outcome(o *pipelines.Outcome) error {
	var s Summary
	s.LeftOut(o.Input)
	s.Tensor(o.Tensor)
	if o.Fit != nil {
		s.fit(o.Fit)
	}
	s.annotations(o.Annotations)
	if o.Watch != nil {
		s.watch(o.Watch, o.Changes)
	}
	if o.Comparison != nil {
		s.comparison(o.Comparison)
	}
	if o.Verdict != nil {
		s.Line("verdict", "%s. %s", o.Verdict.Level, o.Verdict.Text)
	}
	where := problem.Path(o.Dir)
	if o.Skipped {
		s.Line("results", "%s is up to date, so the run was skipped; --force runs it anyway", where)
	} else {
		s.Line("results", "%s, in %.2f s", where, o.Seconds)
	}
	if _, err := os.Stat(filepath.Join(o.Dir, "report.html")); err == nil {
		s.Line("report", "%s", filepath.Join(where, "report.html"))
	}
	for _, note := range o.Notes {
		s.Line("note", "%s", note)
	}
	c.Warn(o.Warnings...)
	err := c.Result(o, s.String())
	for _, line := range o.Unmet() {
		c.complain(errors.New(line), ExitCode(ErrUnmet))
		err = ErrUnmet
	}
	return err
}

func (s *Summary) fit(f *diagnose.FitSummary) {
	text := fmt.Sprintf("%s, rank %d: R2X %.4f", f.Method, f.Rank, f.R2X)
	if f.Q2X != nil {
		text += fmt.Sprintf(", Q2X %.4f", *f.Q2X)
	}
	if sweeps := english.Plural(f.Sweeps, "sweep", ""); f.Stop == decompose.MaxSweeps {
		text += ", not converged after " + sweeps
	} else if f.Starts != nil && f.Starts.Search {
		text += ", converged" // most of its sweeps were the search's
	} else if f.Stop == decompose.Converged {
		text += ", converged in " + sweeps
	}
	s.Line("fit", "%s", text)
	for _, b := range f.Blocks {
		s.Line("block", "%s, %s: R2X %.4f", b.Name, limit.Lengths(b.Axes, b.Shape), b.R2X)
	}
	if f.Starts != nil {
		s.Line("starts", "%d of %d reached this fit", f.Starts.ReachedBest, f.Starts.Count)
	}
	if f.Ridge != nil && f.Unpenalized != nil && *f.Ridge > 0 {
		s.Line("ridge", "%.2g keeps the components from cancelling each other, and costs %.2g of R2X", *f.Ridge, *f.Unpenalized-f.R2X)
	}
	if figures := tensor.Floats[float64](f.Reproducibility); figures != nil && !floats.HasNaN(figures) {
		s.Line("repeats", "%s by component, between halves of the data (1 is perfect, and %v is needed)",
			strings.Trim(fmt.Sprintf("%.2f", figures), "[]"), validate.Reproduces)
	}
	if f.Stability != nil {
		s.Line("halves", "match to %.3f", *f.Stability)
	}
	if f.SpikeSummary != nil {
		verdict := "too small a tensor to judge"
		if f.Detected != nil {
			verdict = map[bool]string{true: "detected", false: "not detected"}[*f.Detected]
		}
		s.Line("signal", "%s: λ %.4g, noise σ %.4g, strength %.3g", verdict, f.Lambda, f.Sigma, f.Strength)
	}
}

func (s *Summary) comparison(c *diagnose.Comparison) {
	if c.Match != nil {
		s.Line("match", "%.4f with the earlier model", *c.Match)
	}
	for _, change := range c.Labels {
		if len(change.New) > 0 {
			s.Line("new", "%s %s", change.Axis, problem.List(change.New))
		}
		if len(change.Gone) > 0 {
			s.Line("gone", "%s %s", change.Axis, problem.List(change.Gone))
		}
	}
}
