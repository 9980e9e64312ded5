package reshape

import (
	"fmt"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
	"github.com/tpipe-dev/tpipe/internal/setting"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// The steps of this file measure a statistic for each slice of an axis, or for each fiber along it.

// grouping says which cells share a statistic.
type grouping struct {
	axis   string
	across bool // each fiber along the axis has one, rather than each slice
}

// grouped is an operation that may store statistics.
type grouped interface{ grouping() grouping }

func (g grouping) check(axes tensor.Axes) *problem.Error {
	if axes.Mode(g.axis) < 0 {
		return noSuchAxis("", g.axis, axes.Names())
	}
	return nil
}

// unstandardize multiplies by the stored divisor, and adds the stored shift.
func unstandardize(record Applied, axes tensor.Axes) cellFunc {
	divisor, shift := record.Divisor.lookup(axes), record.Shift.lookup(axes)
	return func(v float64, index []int) float64 {
		if divisor != nil {
			v *= divisor(index)
		}
		if shift != nil {
			v += shift(index)
		}
		return v
	}
}

// subtract takes a control slice from all the others.
type subtract struct{ axis, control string }

func (s subtract) grouping() grouping                    { return grouping{s.axis, true} }
func (s subtract) check(axes tensor.Axes) *problem.Error { return s.grouping().check(axes) }

func (s subtract) apply(p *pass, record *Applied) *problem.Error {
	g, measure := p.groups(s)
	axis := g.Axes[g.mode]
	control := []string{s.control}
	if axis.Find(control)[0] < 0 {
		control[0] = label.Key(s.control)
	}
	own := g.newStatistic()
	copy(own.Cells, g.Align(tensor.Axes{{Name: axis.Name, Labels: control}}).Cells)
	switch {
	case observed(own.Cells, 1) > 0:
		record.Shift, record.Dropped = own, control
	case measure:
		return problem.BadData("axis %s has no values for %s; the nearest label is %s", problem.Quote(axis.Name), problem.Quote(s.control),
			problem.Quote(problem.Nearest(s.control, axis.Labels))).WithHint("the control must have values, and reshape.where must keep it")
	default:
		p.warn(problem.ModelsControl, "The new data has no values for %s %s, so the model's own control was subtracted. "+
			"If the new data was measured with a control, keep that in it.", axis.Name, problem.Quote(s.control))
	}
	g.subtract(record.Shift)
	return g.remove(record.Dropped)
}

func (subtract) inverse(record Applied, axes tensor.Axes) cellFunc {
	return unstandardize(record, axes)
}

func (s subtract) describe(Applied) string {
	return fmt.Sprintf("the values of %s %q, the control, were subtracted from those of every other %[1]s", s.axis, s.control)
}

// Center subtracts means.
type Center struct {
	// The axis over which each mean is taken.
	Across string `json:"across" jsonschema:"required"`
}

func (c *Center) grouping() grouping                    { return grouping{c.Across, true} }
func (c *Center) check(axes tensor.Axes) *problem.Error { return c.grouping().check(axes) }

func (c *Center) apply(p *pass, record *Applied) *problem.Error {
	g, measure := p.groups(c)
	if measure {
		record.Shift = g.means()
	}
	g.subtract(record.Shift)
	return nil
}

func (*Center) inverse(record Applied, axes tensor.Axes) cellFunc { return unstandardize(record, axes) }

func (c *Center) describe(Applied) string {
	return fmt.Sprintf("the mean across %s was subtracted, for each combination of the other axes", c.Across)
}

// Scale divides slices.
type Scale struct {
	// The axis whose slices are each treated by themselves.
	Within string `json:"within" jsonschema:"required"`
	// How the size of a slice is measured: as the root mean square of its values, or as the largest absolute value.
	By string `json:"by,omitempty" jsonschema:"enum=rms,enum=max,default=rms"`
}

func (s *Scale) grouping() grouping                    { return grouping{s.Within, false} }
func (s *Scale) check(axes tensor.Axes) *problem.Error { return s.grouping().check(axes) }
func (s *Scale) byLargest() bool                       { return setting.Filled(*s).By == "max" }

func (s *Scale) apply(p *pass, record *Applied) *problem.Error {
	g, measure := p.groups(s)
	if measure {
		record.Divisor = g.sizes(s.byLargest())
	}
	g.divide(record.Divisor)
	return nil
}

func (*Scale) inverse(record Applied, axes tensor.Axes) cellFunc { return unstandardize(record, axes) }

func (s *Scale) describe(Applied) string {
	size := "root mean square"
	if s.byLargest() {
		size = "largest absolute value"
	}
	return fmt.Sprintf("the values of each %s were divided by their %s", s.Within, size)
}

// ZScore standardizes slices.
type ZScore struct {
	// The axis whose slices are each treated by themselves.
	Within string `json:"within" jsonschema:"required"`
}

func (z *ZScore) grouping() grouping                    { return grouping{z.Within, false} }
func (z *ZScore) check(axes tensor.Axes) *problem.Error { return z.grouping().check(axes) }

func (z *ZScore) apply(p *pass, record *Applied) *problem.Error {
	g, measure := p.groups(z)
	if measure {
		record.Shift = g.means()
	}
	g.subtract(record.Shift)
	if measure {
		record.Divisor = g.sizes(false)
	}
	g.divide(record.Divisor)
	return nil
}

func (*ZScore) inverse(record Applied, axes tensor.Axes) cellFunc { return unstandardize(record, axes) }

func (z *ZScore) describe(Applied) string {
	return fmt.Sprintf("the values of each %s were given a mean of 0 and a standard deviation of 1", z.Within)
}

// Drop removes slices.
type Drop struct {
	// The axis whose slices may be dropped.
	Axis string `json:"axis" jsonschema:"required"`
	// A slice is dropped if more than this share of its cells is missing: 0.5 is half.
	MissingAbove float64 `json:"missing_above" jsonschema:"required,minimum=0,maximum=1"`
}

func (d *Drop) grouping() grouping                    { return grouping{d.Axis, false} }
func (d *Drop) check(axes tensor.Axes) *problem.Error { return d.grouping().check(axes) }

func (d *Drop) apply(p *pass, record *Applied) *problem.Error {
	g, measure := p.groups(d)
	if labels := g.Axes[g.mode].Labels; measure {
		observed, size := make([]int, len(labels)), len(g.Cells)/len(labels)
		g.observed(func(_ float64, slice int) { observed[slice]++ })
		record.Dropped = nil
		for slice, n := range observed {
			if float64(size-n)/float64(size) > d.MissingAbove {
				record.Dropped = append(record.Dropped, labels[slice])
			}
		}
	}
	if len(record.Dropped) > 0 {
		p.warn(problem.DroppedLabel, "Preprocessing dropped %s from axis %s. To keep more, raise missing_above.",
			problem.List(record.Dropped), problem.Quote(d.Axis))
	}
	return g.remove(record.Dropped)
}

func (*Drop) inverse(Applied, tensor.Axes) cellFunc { return nil }

func (d *Drop) describe(record Applied) string {
	return fmt.Sprintf("each %s with more than %.4g%% of its cells missing was dropped (%d in all)", d.Axis, 100*d.MissingAbove,
		len(record.Dropped))
}
