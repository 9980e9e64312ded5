// Package validate says how far a fit can be trusted. It runs a study, which is a list of independent,
// seeded fits, and combines them into a model with its rank, stability, intervals, outliers and warnings.
package validate

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/setting"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Method is a way to get a model.
type Method string

// The methods.
const (
	CP      Method = "cp"
	Power   Method = "power"
	Project Method = "project"
)

// Options describe a study. Start from DefaultOptions.
type Options struct {
	// `cp` is alternating least squares, `power` the rank-one power iteration, and `project` scores new slices
	// against a model that stays fixed.
	Method Method `json:"method,omitempty" jsonschema:"enum=cp,enum=power,enum=project,default=cp"`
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
	// For `project`: the axis whose slices are scored.
	Axis string `json:"axis,omitempty"`
}

// DefaultOptions returns those of a single CP fit. The rank is still to be set.
func DefaultOptions() Options { return setting.Default[Options]() }

// Rank is a number of components, or Auto.
type Rank int

// Auto lets the study choose the rank.
const Auto Rank = -1

// MarshalJSON implements json.Marshaler.
func (r Rank) MarshalJSON() ([]byte, error) {
	if r == Auto {
		return []byte(`"auto"`), nil
	}
	return strconv.AppendInt(nil, int64(r), 10), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (r *Rank) UnmarshalJSON(text []byte) error {
	word := strings.Trim(string(text), `"`)
	n, err := strconv.Atoi(word)
	*r = Rank(n)
	if word == "auto" {
		*r = Auto
	} else if err != nil || n < 1 || n > decompose.MaxRank {
		return errors.New("auto, or a whole number from 1 to " + strconv.Itoa(decompose.MaxRank))
	}
	return nil
}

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
	if o.Method == CP {
		if o.Axis != "" {
			return problem.BadSetting("decompose.axis", "it is for method: project")
		}
		if o.Validate != nil && o.Validate.Holdout == "cells" && o.Validate.Along != "" {
			return problem.BadSetting("decompose.validate.along", "it is for holdout: fibers")
		}
		return nil
	}
	settings := []string{"rank", "ranks", "starts", "nonnegative", "ridge", "validate"}
	given := []bool{
		o.Rank != 0 && (o.Rank != 1 || o.Method == Project),
		len(o.Ranks) > 0,
		o.Starts > 1,
		o.Nonnegative.All || len(o.Nonnegative.Axes) > 0,
		o.Ridge > 0,
		o.Validate != nil,
	}
	switch i := slices.Index(given, true); {
	case o.Method != Power && o.Method != Project:
		return problem.BadSetting("decompose.method", "%q is not cp, power or project", o.Method)
	case i >= 0:
		return problem.BadSetting("decompose."+settings[i], "it is for method: cp, not %s", o.Method).
			WithHint("remove it, or change the method")
	case (o.Method == Project) != (o.Axis != ""):
		return problem.BadSetting("decompose.axis", "method: project needs it, and no other takes it")
	}
	return nil
}

func modeOf(axes tensor.Axes, setting, name string) (int, error) {
	mode := axes.Mode(name)
	if mode < 0 {
		return 0, problem.BadSetting("decompose."+setting, "%q is not an axis", name).
			WithHint("the axes are %s", problem.List(axes.Names()))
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
