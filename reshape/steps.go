package reshape

import (
	"fmt"
	"math"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Step is one step of preprocessing. Exactly one field is set.
type Step struct {
	// Subtracts a control slice, such as `{sample: PBS}`, which then leaves the tensor.
	Subtract map[string]string `json:"subtract,omitempty"`
	// Raises or lowers values to a bound.
	Clip *Clip `json:"clip,omitempty"`
	// Takes the logarithm to base 10.
	Log10 *Log `json:"log10,omitempty" form:"word"`
	// Takes the logarithm to base 2.
	Log2 *Log `json:"log2,omitempty" form:"word"`
	// Takes the natural logarithm.
	Log *Log `json:"log,omitempty" form:"word"`
	// Subtracts the mean of each fiber along an axis.
	Center *Center `json:"center,omitempty"`
	// Divides each slice of an axis by its size.
	Scale *Scale `json:"scale,omitempty"`
	// Gives each slice of an axis a mean of 0 and a population deviation of 1.
	ZScore *ZScore `json:"zscore,omitempty"`
	// Drops the slices of an axis that are mostly missing.
	Drop *Drop `json:"drop,omitempty"`
}

// Clip bounds the values.
type Clip struct {
	// The least value.
	Min *float64 `json:"min,omitempty"`
	// The greatest value.
	Max *float64 `json:"max,omitempty"`
}

// Log takes a logarithm.
type Log struct {
	// Is added first.
	Offset float64 `json:"offset,omitempty" jsonschema:"default=0"`
}

// Center subtracts means.
type Center struct {
	// The axis.
	Across string `json:"across" jsonschema:"required"`
}

// Scale divides slices.
type Scale struct {
	// The axis.
	Within string `json:"within" jsonschema:"required"`
	// The root mean square, or the largest absolute value.
	By string `json:"by,omitempty" jsonschema:"enum=rms,enum=max,default=rms"`
}

// ZScore standardizes slices.
type ZScore struct {
	// The axis.
	Within string `json:"within" jsonschema:"required"`
}

// Drop removes slices.
type Drop struct {
	// The axis.
	Axis string `json:"axis" jsonschema:"required"`
	// A slice goes if more than this share of its cells is missing.
	MissingAbove float64 `json:"missing_above" jsonschema:"required,minimum=0,maximum=1"`
}

// axis returns the name of the axis that the step works on, if any, and the label of its control.
func (s Step) axis() (name, control string) {
	for name, control := range s.Subtract {
		return name, control
	}
	switch {
	case s.Center != nil:
		name = s.Center.Across
	case s.Scale != nil:
		name = s.Scale.Within
	case s.ZScore != nil:
		name = s.ZScore.Within
	case s.Drop != nil:
		name = s.Drop.Axis
	}
	return name, ""
}

// across reports whether the step has a statistic for each fiber along its axis, rather than for each slice.
func (s Step) across() bool { return s.Subtract != nil || s.Center != nil }

// logarithm returns the step's offset, function and inverse, if it is one.
func (s Step) logarithm() (log *Log, forward, back func(float64) float64) {
	switch {
	case s.Log10 != nil:
		return s.Log10, math.Log10, func(v float64) float64 { return math.Pow(10, v) }
	case s.Log2 != nil:
		return s.Log2, math.Log2, math.Exp2
	}
	return s.Log, math.Log, math.Exp
}

func stepSetting(index int) string { return fmt.Sprintf("reshape.preprocess.%d", index) }

func (s Step) check(index int, axes tensor.Axes) error {
	set := len(s.Subtract)
	for _, is := range []bool{s.Clip != nil, s.Log10 != nil, s.Log2 != nil, s.Log != nil, s.Center != nil, s.Scale != nil, s.ZScore != nil, s.Drop != nil} {
		if is {
			set++
		}
	}
	log, _, _ := s.logarithm()
	switch name, _ := s.axis(); {
	case set != 1:
		return problem.BadSetting(stepSetting(index), "a step does exactly one thing").WithHint("start each with its own dash")
	case s.Clip != nil && (s.Clip.Min == nil && s.Clip.Max == nil || s.Clip.Min != nil && s.Clip.Max != nil && *s.Clip.Min > *s.Clip.Max):
		return problem.BadSetting(stepSetting(index), "clip needs a min, a max, or a min below a max")
	case s.Clip == nil && log == nil && axes.Mode(name) < 0:
		return NoSuchAxis(stepSetting(index), name, axes.Names())
	}
	return nil
}
