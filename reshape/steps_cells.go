package reshape

import (
	"fmt"
	"math"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// The steps of this file take each cell by itself.

// Clip bounds the values.
type Clip struct {
	// The least value.
	Min *float64 `json:"min,omitempty"`
	// The greatest value.
	Max *float64 `json:"max,omitempty"`
}

func (c *Clip) check(tensor.Axes) *problem.Error {
	if c.Min == nil && c.Max == nil || c.Min != nil && c.Max != nil && *c.Min > *c.Max {
		return problem.BadSetting("", "clip needs a min, a max, or a min below a max")
	}
	return nil
}

func (c *Clip) apply(p *pass, _ *Applied) *problem.Error {
	for i, v := range p.Cells {
		if c.Min != nil && v < *c.Min {
			p.Cells[i] = *c.Min
		} else if c.Max != nil && v > *c.Max {
			p.Cells[i] = *c.Max
		}
	}
	return nil
}

func (*Clip) inverse(Applied, tensor.Axes) cellFunc { return nil }

func (c *Clip) describe(Applied) string {
	switch {
	case c.Max == nil:
		return fmt.Sprintf("values below %v were raised to %[1]v", *c.Min)
	case c.Min == nil:
		return fmt.Sprintf("values above %v were lowered to %[1]v", *c.Max)
	}
	return fmt.Sprintf("values below %v were raised to %[1]v, and values above %v were lowered to %[2]v", *c.Min, *c.Max)
}

// Log takes a logarithm.
type Log struct {
	// A number that is added to each value first, so that zeros have a logarithm.
	Offset float64 `json:"offset,omitempty" jsonschema:"default=0"`
}

// logarithm is a Log with its base.
type logarithm struct {
	*Log
	base     string
	log, exp func(float64) float64
}

func base10(l *Log) logarithm {
	return logarithm{l, "base-10", math.Log10, func(v float64) float64 { return math.Pow(10, v) }}
}
func base2(l *Log) logarithm { return logarithm{l, "base-2", math.Log2, math.Exp2} }
func baseE(l *Log) logarithm { return logarithm{l, "natural", math.Log, math.Exp} }

func (logarithm) check(tensor.Axes) *problem.Error { return nil }

func (l logarithm) apply(p *pass, _ *Applied) *problem.Error {
	for i, v := range p.Cells {
		if v+l.Offset <= 0 {
			return problem.BadData("the cell %s is %v, which has no logarithm", cellName(p.Axes.Names(), p.Axes.LabelsAt(i)), v+l.Offset).
				WithHint("give the logarithm an offset, or put a clip step with a positive min before it")
		}
		p.Cells[i] = l.log(v + l.Offset)
	}
	return nil
}

func (l logarithm) inverse(Applied, tensor.Axes) cellFunc {
	return func(v float64, _ []int) float64 { return l.exp(v) - l.Offset }
}

func (l logarithm) describe(Applied) string {
	if l.Offset != 0 {
		return fmt.Sprintf("%v was added, and the %s logarithm was taken", l.Offset, l.base)
	}
	return fmt.Sprintf("the %s logarithm was taken", l.base)
}
