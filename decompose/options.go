package decompose

import "github.com/tpipe-dev/tpipe/internal/setting"

// LineSearch names a way to look ahead of the plain sweeps.
type LineSearch string

// The line searches.
const (
	Bro      LineSearch = "bro"
	Anderson LineSearch = "anderson"
	NoSearch LineSearch = "none"
)

// Settings are the choices that a pipeline file makes for every fit. Start from DefaultSettings.
type Settings struct {
	// How CP looks ahead of the plain sweeps.
	LineSearch LineSearch `json:"line_search,omitempty" jsonschema:"enum=bro,enum=anderson,enum=none,default=bro"`
	// The most sweeps that a fit may take.
	MaxSweeps int `json:"max_sweeps" jsonschema:"minimum=1,default=2500"`
	// A fit has converged when a sweep lowers its loss by less than this share, or, for the power method,
	// when its residual is below it. 0 runs exactly max_sweeps.
	Tolerance float64 `json:"tolerance" jsonschema:"minimum=0,default=1e-8"`
	// Seeds everything that is random, so that a run can be repeated.
	Seed uint64 `json:"seed,omitempty" jsonschema:"minimum=0,default=0"`
}

// DefaultSettings returns the settings of a pipeline that makes no choice.
func DefaultSettings() Settings { return setting.Default[Settings]() }

// Options configure one fit. Start from DefaultOptions.
type Options struct {
	Settings

	// Ridge penalizes the size of the factors, relative to a tensor of unit norm.
	Ridge float64
	// Nonnegative lists the modes whose factors may not be negative.
	Nonnegative []int
	// Unimodal lists those of them whose factors also have only one peak.
	Unimodal []int
	// Start picks the starting point: 0 is the SVD, and each other number its own random one.
	Start int
	// From, if set, is the starting point instead. It has the tensor's shape and the fit's rank;
	// a row of NaN stands for a slice that the model has not seen.
	From *Model
	// Search tries as many starts as it takes to find the best fit, in place of the one that Start or From gives.
	Search bool
	// AutoRidge replaces a degenerate fit with one under the least ridge that mends it. Ridge must be zero.
	// With From, it also keeps that model's components wherever the data has no clear preference for others.
	AutoRidge bool
	// CoreRank is the largest rank that the core of a large tensor is made for; 0 is the fit's own. Searches that
	// give the same one share a core.
	CoreRank int
	// Counts, if set, makes the slices of one mode count more or less than once. It needs From.
	Counts *Counts
	// HeldOut are the offsets of a few observed cells that the fit must not see. It needs From.
	HeldOut []int
	// Unmeasured saves a pass over the data, by leaving the fit's Residuals empty.
	Unmeasured bool
	// Threads limits the cores that the fit uses; 0 is all of them. It never changes the result.
	Threads int
	// Progress, if set, is called after each sweep.
	Progress func(Sweep)

	goal  float64 // a loss that is low enough to stop at
	hasty bool    // settle for a loose tolerance while the fit is degenerate
}

// DefaultOptions returns the options of a plain fit from the SVD start.
func DefaultOptions() Options {
	return Options{Settings: DefaultSettings()}
}

// Job is one of several CP fits of a tensor.
type Job struct {
	Rank    int
	Options Options
}
