package decompose

import "math"

// Stop says why a fit ended.
type Stop string

// The reasons to stop.
const (
	Converged Stop = "converged"
	MaxSweeps Stop = "max_sweeps"
)

// Sweep is one row of a fit's trace. CP and the power method each fill their own fields.
type Sweep struct {
	Number int // CP counts from 1; the power method from 0, its start

	R2X      float64 // after the line search
	Step     float64 // of the line search; 0 if there was none
	Accepted bool

	Lambda   float64
	Residual float64
}

// Fit is a model in normal form, with the record of how it was reached.
type Fit struct {
	Model
	Residuals

	Loss        float64   // what CP minimized: Error, raised by guesses for missing cells that stray from the mean
	Error       float64   // 1 − R2X, plus the ridge's penalty
	Unexplained float64   // 1 − R2X, even if the fit is unmeasured
	Ridge       float64   // that it was fitted with
	Remedy      *Remedy   // nil unless AutoRidge met a degenerate fit
	Forgone     float64   // the R2X that was given up to keep the components of the model in From
	Optima      []Optimum // where the starts of a search ended
	Sweeps      int
	Stop        Stop
	Trace       []Sweep
	Singular    bool   // a system of the last sweep was singular: some component is surplus
	Spike       *Spike // only from the power method
	Seconds     Seconds
}

// Remedy says what AutoRidge did about a degenerate fit. If the fit's Ridge is still zero, none was affordable.
type Remedy struct {
	Unpenalized float64 // the best R2X that was seen without a ridge
	// Genuine is set if the degenerate fit was kept and has a true optimum. Its components then really cancel, whereas
	// those of other degenerate fits grow for as long as the fit goes on.
	Genuine bool
}

// Optimum is where one start ended.
type Optimum struct {
	R2X     float64
	Tied    bool      // it fits as well as the fit does
	Matches []float64 // with each of the fit's components
}

// Seconds is the time that a fit took.
type Seconds struct {
	Start   float64 // the SVD or Gram start
	Iterate float64 // the sweeps, with their line search
}

// Update says how the power method renewed its vectors.
type Update string

// The kinds of update.
const (
	Simultaneous Update = "simultaneous"
	Sequential   Update = "sequential"
)

// Spike judges a rank-one fit as a signal in noise.
type Spike struct {
	Lambda        float64 // X(u¹…u^d)
	Residual      float64 // maxᵢ ‖X(u^(−i)) − λuⁱ‖ / |λ|
	Sigma         float64 // the noise's standard deviation
	Strength      float64 // ω = λ / (σ · √N · N^((d−2)/4)); +Inf without noise
	Testable      bool    // false under 1,000 cells, or 10 in a slice, where the test for a signal is unreliable
	Detected      bool
	ExpectedError []float64 // sin∠(uⁱ, xⁱ) by mode; nil if no signal is detected
	Update        Update
	Spectra       []Spectrum // by mode
}

// Spectrum sets the leading singular values of an unfolding against its noise.
type Spectrum struct {
	Singular []float64 // descending
	Edge     float64   // the largest row norm plus the largest column norm of the residual's unfolding
	Centered float64   // the leading eigenvalue of the centered Gram matrix, which estimates β²
	Gap      float64   // from that eigenvalue to the next
}

// Residuals measure a model against a tensor's observed cells.
type Residuals struct {
	Misfit
	Slices  [][]Misfit // by mode, then by slice
	ByBlock []Misfit   // in a coupled set, all sums are of the scaled values
	Unit    float64    // the sums are of values divided by this; 1 unless the units are extreme
}

// Misfit is a model's error over a set of observed cells.
type Misfit struct {
	Observed int
	SS       float64 // Σ x²
	SSE      float64 // Σ (x − model)²
}

// R2X is the share of the sum of squares that the model explains, or NaN if there is none.
func (m Misfit) R2X() float64 {
	if m.SS == 0 {
		return math.NaN()
	}
	return 1 - m.SSE/m.SS
}

// newTrace has room for the sweeps of any usual fit, so that recording them allocates nothing.
func newTrace(maxSweeps int) []Sweep { return make([]Sweep, 0, min(maxSweeps, 2500)+1) }

func (f *Fit) record(s Sweep, opts Options) {
	f.Trace, f.Sweeps = append(f.Trace, s), s.Number
	if opts.Progress != nil {
		opts.Progress(s)
	}
}
