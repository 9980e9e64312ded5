package diagnose

import (
	"math"

	"github.com/tpipe-dev/tpipe/ingest/account"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/pca"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// The versions of the result folder. A result has the lowest that can hold it, so that as many releases as possible read it.
const (
	FirstFormat = 1
	// Format is the newest, which a coupled model needs.
	Format = 2
)

// Diagnostics is diagnostics.json. Its lists are written even when they are empty.
type Diagnostics struct {
	Format      int                 `json:"format"`
	Verdict     *Verdict            `json:"verdict,omitempty"`
	Input       *account.Input      `json:"input,omitempty"`
	Tensor      TensorSummary       `json:"tensor"`
	Fit         *FitSummary         `json:"fit,omitempty"`
	Comparison  *Comparison         `json:"comparison,omitempty"`
	Watch       *WatchSummary       `json:"watch,omitempty"`
	Changes     []Change            `json:"changes,omitzero"`     // only from a watch
	Annotations []AnnotationSummary `json:"annotations,omitzero"` // only with a model
	Outliers    []Outlier           `json:"outliers"`
	Require     []Requirement       `json:"require"`
	Warnings    []problem.Warning   `json:"warnings"`
	Notes       []string            `json:"notes"`

	untested  string    // why the slices could not be tested for outliers, if they could not
	unwatched string    // why a watch could not test its newest run
	gaps      *gapShare // of the newest or projected slices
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
	Method          Method         `json:"method"`
	Rank            int            `json:"rank"`
	R2X             tensor.Float   `json:"r2x"`
	Weights         []tensor.Float `json:"weights"`
	Shares          []tensor.Float `json:"shares"`
	Sweeps          int            `json:"sweeps"`
	Stop            decompose.Stop `json:"stop,omitempty"` // empty if nothing was fitted
	CoreConsistency tensor.Float   `json:"core_consistency"`
	Degenerate      bool           `json:"degenerate"`

	Reproducibility []tensor.Float  `json:"reproducibility,omitempty"` // by component; null where it could not be measured
	Ridge           *tensor.Float   `json:"ridge,omitempty"`
	Unpenalized     *tensor.Float   `json:"r2x_unpenalized,omitempty"`
	RankOne         *tensor.Float   `json:"r2x_rank_one,omitempty"`
	PCA             *pca.Comparison `json:"pca,omitempty"`
	Blocks          []BlockSummary  `json:"blocks,omitempty"`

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
	Match   *tensor.Float      `json:"match,omitempty"`
	Matches []tensor.Float     `json:"matches,omitempty"`
	Labels  []decompose.Change `json:"labels"`
}

// Describe returns the diagnostics of a tensor that has not been analysed yet.
func Describe(data *Data) *Diagnostics {
	x := data.Tensor
	format := FirstFormat
	if data.Coupled != nil {
		format = Format
	}
	return &Diagnostics{
		Format:   format,
		Input:    data.Input,
		Tensor:   TensorSummary{x.Axes().Names(), x.Shape(), x.Summary().Missing, tensor.Float(x.Summary().SumSquares)},
		Warnings: append([]problem.Warning{}, data.Warnings...),
		Outliers: []Outlier{}, Require: []Requirement{}, Notes: []string{},
	}
}

// measured returns nil for a measure that was not taken.
func measured(v float64) *tensor.Float {
	if math.IsNaN(v) {
		return nil
	}
	return new(tensor.Float(v))
}
