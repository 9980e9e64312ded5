// Package validate runs a study: a list of independent, seeded fits of a tensor and of parts of it. It combines them
// into one model, with its rank and the measures of how far it holds. Package diagnose judges those.
package validate

import (
	"slices"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/setting"
	"github.com/tpipe-dev/tpipe/reshape"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Options describe a study. Start from DefaultOptions.
type Options struct {
	// Solver does the fits. Nil is decompose.ALS.
	Solver decompose.Solver `json:"-"`
	// The number of components, or `auto` to choose among `ranks`.
	Rank Rank `json:"rank,omitempty" jsonschema:"minimum=1,maximum=256" form:"auto"`
	// Ranks to compare, as a range such as `1-8` (the default under `auto`) or a list. With a numeric `rank`, they
	// are only reported.
	Ranks []int `json:"ranks,omitempty" jsonschema:"minimum=1,maximum=256" form:"range"`
	decompose.Settings
	// How many starting points to try. The first is the SVD, the others are random, and the best fit wins.
	Starts int `json:"starts,omitempty" jsonschema:"minimum=1,default=1"`
	// `true`, or a list of the axes whose factors may not be negative.
	Nonnegative Constraint `json:"nonnegative,omitzero"`
	// Checks that take more fits.
	Validate *Checks `json:"validate,omitempty"`
}

// DefaultOptions returns those of a single CP fit. The rank is still to be set.
func DefaultOptions() Options { return setting.Default[Options]() }

// Rank is a number of components, or Auto.
type Rank int

// Auto lets the study choose the rank.
const Auto Rank = setting.Auto

// MarshalJSON implements json.Marshaler.
func (r Rank) MarshalJSON() ([]byte, error) { return setting.MarshalAuto(r) }

// UnmarshalJSON implements json.Unmarshaler.
func (r *Rank) UnmarshalJSON(text []byte) error { return setting.UnmarshalAuto(text, r) }

// Constraint picks axes.
type Constraint struct {
	// Every axis.
	All bool `json:"all,omitempty" form:"bare"`
	// These axes.
	Axes []string `json:"axes,omitempty" form:"bare"`
}

// Checks ask for the measures that need fits of parts of the data.
type Checks struct {
	// What to hide from a fit, to see how well it is predicted (Q2X). Comparing ranks turns it on.
	Holdout string `json:"holdout,omitempty" jsonschema:"enum=fibers,enum=cells,default=fibers"`
	// The axis along which hidden fibers lie; by default the last.
	Along string `json:"along,omitempty"`
	// Into how many parts the hidden cells are dealt.
	Folds int `json:"folds,omitempty" jsonschema:"minimum=2,maximum=100,default=5"`
	// An axis whose two random halves are fitted apart and compared.
	SplitHalf string `json:"split_half,omitempty"`
	// Intervals for the factors, from resampling an axis.
	Bootstrap *Bootstrap `json:"bootstrap,omitempty"`
}

// Bootstrap resamples an axis.
type Bootstrap struct {
	// The axis of independent samples. The other axes get intervals.
	Axis string `json:"axis" jsonschema:"required"`
	// The number of resamples.
	Samples int `json:"samples,omitempty" jsonschema:"minimum=20,default=200"`
}

// Check refuses settings that contradict each other, whatever the data.
func (o Options) Check() error {
	if o.Validate != nil && o.Validate.Holdout == "cells" && o.Validate.Along != "" {
		return problem.BadSetting("decompose.validate.along", "it is for holdout: fibers")
	}
	return setting.Check("decompose", o)
}

func modeOf(axes tensor.Axes, key, name string) (int, error) {
	mode := axes.Mode(name)
	if mode < 0 {
		return 0, reshape.NoSuchAxis("decompose."+key, name, axes.Names())
	}
	return mode, nil
}

func (c Constraint) modes(axes tensor.Axes) (modes []int, err error) {
	names := c.Axes
	if c.All {
		names = axes.Names()
	}
	for _, name := range names {
		mode, err := modeOf(axes, "nonnegative", name)
		if err != nil {
			return nil, err
		}
		modes = append(modes, mode)
	}
	slices.Sort(modes)
	return slices.Compact(modes), nil
}
