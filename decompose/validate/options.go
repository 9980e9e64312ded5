// Package validate runs a study: a list of independent, seeded fits of a tensor and of parts of it. It combines them
// into one model, with its rank and the measures of how far it holds. Package diagnose judges those.
package validate

import (
	"cmp"
	"slices"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/associate"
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
	Rank Count `json:"rank,omitempty" jsonschema:"minimum=1,maximum=256" form:"auto"`
	// Ranks to compare, as a range such as `1-8` (the default under `auto`) or a list. With a numeric `rank`, they
	// are only reported.
	Ranks []int `json:"ranks,omitempty" jsonschema:"minimum=1,maximum=256" form:"range"`
	decompose.Settings
	// How many starting points to try. `auto` searches until several starts agree on the best fit. A number runs that
	// many full fits: the first from the SVD, and the others from random points.
	Starts Count `json:"starts,omitempty" jsonschema:"minimum=1,default=auto" form:"auto"`
	// A penalty on large components, which keeps them from cancelling each other. `auto` is 0 unless that gives a
	// degenerate fit, and then the least that mends it. A number is relative to a tensor of unit norm; 0.001 is light.
	Ridge Ridge `json:"ridge" jsonschema:"minimum=0,default=auto" form:"auto"`
	// `true`, or a list of the axes whose factors may not be negative.
	Nonnegative Constraint `json:"nonnegative,omitzero"`
	// The axes whose loadings must rise to one peak and then fall, as a spectrum or an elution profile does. They are
	// not negative either.
	Unimodal []string `json:"unimodal,omitempty"`
	// Checks that take more fits.
	Validate *Checks `json:"validate,omitempty"`
}

// DefaultOptions returns those of a pipeline that makes no choice. The rank is still to be set.
func DefaultOptions() Options { return setting.Default[Options]() }

// Auto leaves a rank, a number of starts or a ridge to the study.
const Auto = setting.Auto

// Count is a whole number, or Auto.
type Count int

// MarshalJSON implements json.Marshaler.
func (c Count) MarshalJSON() ([]byte, error) { return setting.MarshalAuto(c) }

// UnmarshalJSON implements json.Unmarshaler.
func (c *Count) UnmarshalJSON(text []byte) error { return setting.UnmarshalAuto(text, c) }

// Ridge is the strength of a penalty, or Auto.
type Ridge float64

// MarshalJSON implements json.Marshaler.
func (r Ridge) MarshalJSON() ([]byte, error) { return setting.MarshalAuto(r) }

// UnmarshalJSON implements json.Unmarshaler.
func (r *Ridge) UnmarshalJSON(text []byte) error { return setting.UnmarshalAuto(text, r) }

// Constraint picks axes.
type Constraint struct {
	// Every axis.
	All bool `json:"all,omitempty" form:"bare"`
	// These axes.
	Axes []string `json:"axes,omitempty" form:"bare"`
}

// Checks ask for the measures that need fits of parts of the data.
type Checks struct {
	// What to hide from a fit, to see how well the model predicts it (Q2X): single cells, or whole fibers, as if a
	// measurement had not been made. Comparing ranks turns this check on.
	Holdout string `json:"holdout,omitempty" jsonschema:"enum=cells,enum=fibers,default=cells"`
	// The axis along which hidden fibers lie. Setting it means `holdout: fibers`, under which it defaults to the last axis.
	Along string `json:"along,omitempty"`
	// Into how many parts the hidden cells are dealt.
	Folds int `json:"folds,omitempty" jsonschema:"minimum=2,maximum=100,default=5"`
	// An axis whose two random halves are fitted apart and compared.
	SplitHalf string `json:"split_half,omitempty"`
	// Intervals for the factors, from resampling an axis.
	Bootstrap *Bootstrap `json:"bootstrap,omitempty"`
	// An annotation that marks the samples of one subject, such as a patient's id. The tests of the other annotations
	// then count each subject once, and their predictions keep a subject's samples in one fold. Every method takes it.
	GroupBy string `json:"group_by,omitempty"`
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

// Grouping returns validate.group_by, which some axis must have as an annotation.
func (o Options) Grouping(axes tensor.Axes) (string, error) {
	name := cmp.Or(o.Validate, &Checks{}).GroupBy
	if name == "" || slices.ContainsFunc(axes, func(axis tensor.Axis) bool { return associate.Find(axis, name) >= 0 }) {
		return name, nil
	}
	hint := "list its column under reshape.annotate, for the axis of the samples"
	if axes.Mode(name) >= 0 {
		hint = "that is an axis, whose labels count once each already; remove group_by"
	}
	return "", problem.BadSetting("decompose.validate.group_by", "no axis has the annotation %s", problem.Quote(name)).WithHint("%s", hint)
}

func modeOf(axes tensor.Axes, key, name string) (int, error) {
	mode := axes.Mode(name)
	if mode < 0 {
		return 0, reshape.NoSuchAxis("decompose."+key, name, axes.Names())
	}
	return mode, nil
}

// constraints returns the modes that may not be negative, and those among them that have one peak.
func (o Options) constraints(axes tensor.Axes) (nonnegative, unimodal []int, err error) {
	names := o.Nonnegative.Axes
	if o.Nonnegative.All {
		names = axes.Names()
	}
	if unimodal, err = modesOf(axes, "unimodal", o.Unimodal); err == nil {
		nonnegative, err = modesOf(axes, "nonnegative", slices.Concat(names, o.Unimodal))
	}
	return nonnegative, unimodal, err
}

func modesOf(axes tensor.Axes, key string, names []string) (modes []int, err error) {
	for _, name := range names {
		mode, err := modeOf(axes, key, name)
		if err != nil {
			return nil, err
		}
		modes = append(modes, mode)
	}
	slices.Sort(modes)
	return slices.Compact(modes), nil
}
