package reshape

import (
	"fmt"
	"math"
	"slices"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Recipe records preprocessing, so that it can be applied to new data and undone.
type Recipe struct {
	Input tensor.Axes `json:"input,omitempty"` // the labels before the first step
	Steps []Applied   `json:"steps"`
}

// Applied is a step with what it measured.
type Applied struct {
	Step    Step     `json:"step"`
	Shift   *Grid    `json:"shift,omitempty"`   // was subtracted
	Divisor *Grid    `json:"divisor,omitempty"` // then divided by
	Dropped []string `json:"dropped,omitempty"` // labels that left the step's axis
}

// Preprocess applies steps to a grid, in place.
func Preprocess(g *Grid, steps []Step) (*Recipe, []problem.Warning, error) {
	r := &Recipe{Steps: make([]Applied, len(steps))}
	for i, step := range steps {
		r.Input, r.Steps[i].Step = g.Axes, step
	}
	warnings, err := r.run(g, func(Applied) bool { return true })
	return r, warnings, err
}

// Replay treats new slices of one axis, in place, as the recipe treated the old. A statistic that each slice has
// for itself is measured anew; the others are the stored ones. The other axes get the recipe's labels.
func (r *Recipe) Replay(g *Grid, axis string) (*Recipe, []problem.Warning, error) {
	others := slices.DeleteFunc(slices.Clone(r.Input), func(a tensor.Axis) bool { return tensor.Axes{a}.Mode(axis) == 0 })
	*g = *g.Align(others)
	replayed := &Recipe{Input: r.Input, Steps: slices.Clone(r.Steps)}
	warnings, err := replayed.run(g, func(a Applied) bool {
		name, _ := a.Step.axis()
		return a.Step.across() != (g.Axes.Mode(name) == g.Axes.Mode(axis))
	})
	return replayed, warnings, err
}

func (r *Recipe) run(g *Grid, measure func(Applied) bool) (warnings []problem.Warning, err error) {
	if len(r.Steps) == 0 {
		return nil, nil
	}
	if i := slices.IndexFunc(g.Cells, func(v float64) bool { return math.IsInf(v, 0) }); i >= 0 {
		return nil, infinite(g.Axes.Names(), g.Axes.LabelsAt(i))
	}
	for i := range r.Steps {
		a := &r.Steps[i]
		if err := a.Step.check(i, g.Axes); err != nil {
			return nil, err
		}
		name, _ := a.Step.axis()
		var fault *problem.Error
		if name == "" {
			fault = a.Step.transform(g)
		} else {
			fault = a.apply(groups{g, g.Axes.Mode(name), a.Step.across()}, measure(*a))
		}
		if fault != nil {
			fault.Setting = stepSetting(i)
			return nil, fault
		}
		if a.Step.Drop != nil && len(a.Dropped) > 0 {
			warnings = append(
				warnings,
				problem.Warn(problem.DroppedLabel, "Preprocessing dropped %s from axis %s. To keep more, raise missing_above.",
					problem.List(a.Dropped), problem.Quote(name)),
			)
		}
	}
	return warnings, nil
}

// transform applies a step that takes each cell by itself.
func (s Step) transform(g *Grid) *problem.Error {
	if s.Clip != nil {
		for i, v := range g.Cells {
			if s.Clip.Min != nil && v < *s.Clip.Min {
				g.Cells[i] = *s.Clip.Min
			} else if s.Clip.Max != nil && v > *s.Clip.Max {
				g.Cells[i] = *s.Clip.Max
			}
		}
		return nil
	}
	log, forward, _ := s.logarithm()
	for i, v := range g.Cells {
		if v+log.Offset <= 0 {
			return problem.BadData("the cell %s is %v, which has no logarithm", cellName(g.Axes.Names(), g.Axes.LabelsAt(i)), v+log.Offset).
				WithHint("give the logarithm an offset, or put a clip step with a positive min before it")
		}
		g.Cells[i] = forward(v + log.Offset)
	}
	return nil
}

func (a *Applied) apply(g groups, measure bool) *problem.Error {
	if measure {
		if err := a.measure(g); err != nil {
			return err
		}
	}
	g.combine(a.Shift, func(v, shift float64) float64 { return v - shift })
	if s := a.Step; measure && (s.Scale != nil || s.ZScore != nil) {
		a.Divisor = g.sizes(s.Scale != nil && s.Scale.By == "max")
	}
	g.combine(a.Divisor, func(v, divisor float64) float64 { return v / divisor })
	*g.Grid = *g.without(g.mode, a.Dropped)
	if len(g.Cells) == 0 {
		return problem.BadData("the step leaves no slice of axis %s", problem.Quote(g.Axes[g.mode].Name))
	}
	return nil
}

// measure finds what the step subtracts and drops.
func (a *Applied) measure(g groups) *problem.Error {
	axis := g.Axes[g.mode]
	switch s := a.Step; {
	case s.Subtract != nil:
		_, control := s.axis()
		if a.Dropped = []string{label.Key(control, "")}; axis.Find(a.Dropped)[0] < 0 {
			return problem.BadData("axis %s has no label %s; the nearest is %s", problem.Quote(axis.Name), problem.Quote(control), problem.Quote(problem.Nearest(control, axis.Labels))).
				WithHint("the control must have values, and reshape.where must keep it")
		}
		a.Shift = g.newStatistic()
		copy(a.Shift.Cells, g.Align(tensor.Axes{{Name: axis.Name, Labels: a.Dropped}}).Cells)
	case s.Center != nil || s.ZScore != nil:
		a.Shift = g.means()
	case s.Drop != nil:
		observed, size := make([]int, len(axis.Labels)), len(g.Cells)/len(axis.Labels)
		g.observed(func(_ float64, slice int) { observed[slice]++ })
		a.Dropped = nil
		for slice, n := range observed {
			if float64(size-n)/float64(size) > s.Drop.MissingAbove {
				a.Dropped = append(a.Dropped, axis.Labels[slice])
			}
		}
	}
	return nil
}

// Undo takes a grid of the preprocessed shape back to the input's units, in place. Clipping is not undone.
func (r *Recipe) Undo(g *Grid) {
	for _, a := range slices.Backward(r.Steps) {
		if log, _, back := a.Step.logarithm(); log != nil {
			for i, v := range g.Cells {
				g.Cells[i] = back(v) - log.Offset
			}
		}
		name, _ := a.Step.axis()
		by := groups{g, g.Axes.Mode(name), a.Step.across()}
		by.combine(a.Divisor, func(v, divisor float64) float64 { return v * divisor })
		by.combine(a.Shift, func(v, shift float64) float64 { return v + shift })
	}
}

// Check reports a stored recipe that does not suit a tensor with these axes.
func (r *Recipe) Check(axes tensor.Axes) error {
	for i, a := range r.Steps {
		if err := a.Step.check(i, axes); err != nil {
			return err
		}
		name, _ := a.Step.axis()
		for _, statistic := range []*Grid{a.Shift, a.Divisor} {
			if statistic == nil {
				continue
			}
			others := slices.DeleteFunc(axes.Names(),
				func(other string) bool { return (axes.Mode(other) == axes.Mode(name)) == a.Step.across() })
			if name == "" || !slices.Equal(statistic.Axes.Names(), others) {
				return fmt.Errorf("step %d has a statistic for other axes", i+1)
			}
		}
	}
	return nil
}
