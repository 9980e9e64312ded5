package export

import (
	"fmt"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Diagnostics is diagnostics.json.
type Diagnostics struct {
	Format     int                `json:"format"`
	Tensor     TensorSummary      `json:"tensor"`
	Fit        *FitSummary        `json:"fit,omitempty"`
	Comparison *Comparison        `json:"comparison,omitempty"`
	Outliers   []validate.Outlier `json:"outliers,omitempty"`
	Require    []Requirement      `json:"require,omitempty"`
	Warnings   []problem.Warning  `json:"warnings"`
	Notes      []string           `json:"notes,omitempty"`
}

// TensorSummary describes the tensor after preprocessing.
type TensorSummary struct {
	Axes       []string     `json:"axes"`
	Shape      tensor.Shape `json:"shape"`
	Missing    int          `json:"missing"`
	SumSquares tensor.Float `json:"sum_of_squares"`
}

// FitSummary describes the model.
type FitSummary struct {
	Method          validate.Method `json:"method"`
	Rank            int             `json:"rank"`
	R2X             tensor.Float    `json:"r2x"`
	Weights         []tensor.Float  `json:"weights"`
	Shares          []tensor.Float  `json:"shares"`
	Sweeps          int             `json:"sweeps"`
	Stop            decompose.Stop  `json:"stop"`
	CoreConsistency tensor.Float    `json:"core_consistency"`
	Degenerate      bool            `json:"degenerate"`

	Q2X       *tensor.Float     `json:"q2x,omitempty"`
	Q2XError  *tensor.Float     `json:"q2x_se,omitempty"`
	Holdout   *validate.Holdout `json:"holdout,omitempty"`
	Stability *tensor.Float     `json:"stability,omitempty"`
	Starts    *validate.Starts  `json:"starts,omitempty"`
	*SpikeSummary
}

// SpikeSummary holds what only the power method measures.
type SpikeSummary struct {
	Lambda        tensor.Float     `json:"lambda"`
	Residual      tensor.Float     `json:"residual"`
	Sigma         tensor.Float     `json:"sigma"`
	Strength      tensor.Float     `json:"strength"`
	Detected      *bool            `json:"detected"`
	ExpectedError []tensor.Float   `json:"expected_error,omitempty"`
	Update        decompose.Update `json:"update"`
	Eigenvalues   []tensor.Float   `json:"centered_eigenvalues"`
	Gaps          []tensor.Float   `json:"gaps"`
}

// Comparison sets the result against the model that it followed or was projected onto.
type Comparison struct {
	Match   *tensor.Float     `json:"match,omitempty"`
	Matches []tensor.Float    `json:"matches,omitempty"`
	Labels  []validate.Change `json:"labels"`
}

// Summarize describes a tensor.
func Summarize(x *tensor.Dense) TensorSummary {
	return TensorSummary{x.Axes().Names(), x.Shape(), x.Summary().Missing, tensor.Float(x.Summary().SumSquares)}
}

// Diagnose sums up a result.
func Diagnose(r *Result) *Diagnostics {
	d := &Diagnostics{Format: Format, Tensor: Summarize(r.Tensor), Warnings: append([]problem.Warning{}, r.Warnings...)}
	s := r.Study
	if s == nil {
		return d
	}
	d.Fit = summarizeFit(s)
	d.Outliers = s.Outliers
	d.Require = r.Require.judge(s)
	d.Notes = notes(s)
	if c := s.Comparison; c != nil {
		d.Comparison = &Comparison{measured(c.Match), tensor.Floats[tensor.Float](c.Matches), append([]validate.Change{}, c.Changes...)}
	}
	d.Warnings = append(d.Warnings, s.Warnings...)
	return d
}

func summarizeFit(s *validate.Result) *FitSummary {
	f := &FitSummary{
		Method: s.Method, Rank: s.Rank, R2X: tensor.Float(s.R2X), Sweeps: s.Fit.Sweeps, Stop: s.Fit.Stop,
		Weights: tensor.Floats[tensor.Float](s.Fit.Weights), Shares: tensor.Floats[tensor.Float](s.Shares),
		CoreConsistency: tensor.Float(s.CoreConsistency), Degenerate: s.Degenerate,
		Q2X: measured(s.Q2X), Q2XError: measured(s.Q2XError), Holdout: s.Holdout, Stability: measured(s.Stability), Starts: s.Starts,
	}
	if spike := s.Fit.Spike; spike != nil {
		f.SpikeSummary = &SpikeSummary{
			Lambda: tensor.Float(spike.Lambda), Residual: tensor.Float(spike.Residual), Sigma: tensor.Float(spike.Sigma),
			Strength: tensor.Float(spike.Strength), Detected: spike.Detected, Update: spike.Update,
			ExpectedError: tensor.Floats[tensor.Float](spike.ExpectedError),
		}
		for _, spectrum := range spike.Spectra {
			f.Eigenvalues = append(f.Eigenvalues, tensor.Float(spectrum.Centered))
			f.Gaps = append(f.Gaps, tensor.Float(spectrum.Gap))
		}
	}
	return f
}

// notes says what a sound result still leaves open.
func notes(s *validate.Result) (notes []string) {
	if s.Holdout != nil {
		notes = append(notes,
			fmt.Sprintf("Q2X is from hiding %s, in %d folds. Hiding something else may favor another rank.", s.Holdout, s.Holdout.Folds))
	}
	if s.Method != validate.CP || s.Comparison != nil {
		return notes
	}
	if s.Ranks == nil {
		notes = append(notes, "No other rank was tried. To see how many components the data supports, set decompose.rank: auto.")
	}
	if s.Starts == nil && s.Rank > 1 {
		notes = append(notes, "One start was tried, and a better fit may exist. To look for it, set decompose.starts: 20.")
	}
	return notes
}
