package reshape

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/setting"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Recipe records preprocessing, so that it can be applied to new data, undone and described.
type Recipe struct {
	Input tensor.Axes `json:"input,omitempty"` // the labels before the first step
	Steps []Applied   `json:"steps"`
}

// Applied is a step with what it measured.
type Applied struct {
	Step    Step     `json:"step"`
	Shift   *Grid    `json:"shift,omitempty"`   // the statistic that was subtracted
	Divisor *Grid    `json:"divisor,omitempty"` // the statistic that the values were divided by, after the shift
	Dropped []string `json:"dropped,omitempty"` // labels that left the step's axis
}

// Preprocess applies steps to a grid, in place.
func Preprocess(ctx context.Context, g *Grid, steps []Step) (*Recipe, []problem.Warning, error) {
	if err := setting.Check("reshape.preprocess", steps); err != nil {
		return nil, nil, err
	}
	r := &Recipe{Steps: make([]Applied, len(steps))}
	for i, step := range steps {
		r.Input, r.Steps[i].Step = g.Axes, step
	}
	p := &pass{Grid: g, newMode: -1}
	err := p.run(ctx, r)
	return r, p.warnings, err
}

// Replay treats new slices of one axis, in place, as the recipe treated the old. A statistic that each slice has
// for itself is measured anew, and so is a control that the new slices bring along. The other statistics are the stored ones.
// The other axes get the recipe's labels.
func (r *Recipe) Replay(ctx context.Context, g *Grid, axis string) (*Recipe, []problem.Warning, error) {
	others := slices.DeleteFunc(slices.Clone(r.Input), func(a tensor.Axis) bool { return tensor.Axes{a}.Mode(axis) == 0 })
	*g = *g.Align(others)
	replayed := &Recipe{Input: r.Input, Steps: slices.Clone(r.Steps)}
	p := &pass{Grid: g, newMode: g.Axes.Mode(axis)}
	err := p.run(ctx, replayed)
	return replayed, p.warnings, err
}

// pass is a grid on its way through the steps.
type pass struct {
	*Grid
	cancelled func() bool
	newMode   int // in a replay, the mode of the new slices; otherwise -1
	warnings  []problem.Warning
}

func (p *pass) run(ctx context.Context, r *Recipe) error {
	if len(r.Steps) == 0 {
		return nil
	}
	p.cancelled = func() bool { return ctx.Err() != nil }
	if i := slices.IndexFunc(p.Cells, func(v float64) bool { return math.IsInf(v, 0) }); i >= 0 {
		return infinite(p.Axes.Names(), p.Axes.LabelsAt(i))
	}
	for i := range r.Steps {
		record := &r.Steps[i]
		if err := cmp.Or(record.Step.check(i, p.Axes), context.Cause(ctx)); err != nil {
			return err
		}
		if err := cmp.Or(blame(i, record.Step.operation().apply(p, record)), context.Cause(ctx)); err != nil {
			return err
		}
	}
	return nil
}

// groups returns the cells that share each of a step's statistics, and whether those are to be measured.
// In a replay they are measured only if each lies within one new slice.
func (p *pass) groups(step grouped) (g groups, measure bool) {
	by := step.grouping()
	g = groups{p.Grid, p.Axes.Mode(by.axis), by.across}
	return g, p.newMode < 0 || by.across != (g.mode == p.newMode)
}

func (p *pass) warn(code problem.Code, format string, args ...any) {
	p.warnings = append(p.warnings, problem.Warn(code, format, args...))
}

// Inverse returns a function that takes a value back to the input's units. Its index is that of the value's cell in a
// preprocessed tensor with these axes. clip, mask and set are not undone.
// The function is cheap, and safe for concurrent use.
func (r *Recipe) Inverse(axes tensor.Axes) func(v float64, index []int) float64 {
	var inverses []cellFunc
	for _, record := range slices.Backward(r.Steps) {
		if inverse := record.Step.operation().inverse(record, axes); inverse != nil {
			inverses = append(inverses, inverse)
		}
	}
	return func(v float64, index []int) float64 {
		for _, inverse := range inverses {
			v = inverse(v, index)
		}
		return v
	}
}

// Undo takes a whole grid of the preprocessed shape back to the input's units, in place, as Inverse does a cell.
func (r *Recipe) Undo(g *Grid) {
	inverse, shape, index := r.Inverse(g.Axes), g.Axes.Shape(), make([]int, len(g.Axes))
	for offset, v := range g.Cells {
		g.Cells[offset] = inverse(v, index)
		shape.Next(index)
	}
}

// Imputer returns a function that turns a model's cells from an offset on, in place, into the input with its gaps filled.
// x is the preprocessed tensor, and raw the grid before that. A cell that a step masked counts as a gap, and one that a step set
// keeps the value that it was given.
func (r *Recipe) Imputer(x *tensor.Dense, raw *Grid) func(model []float64, offset int) {
	var replaced []func(index []int) float64
	for _, record := range r.Steps {
		if step, ok := record.Step.operation().(replacing); ok {
			replaced = append(replaced, step.replaces(x.Axes()))
		}
	}
	inverse, measured := r.Inverse(x.Axes()), raw.Align(x.Axes()).Cells
	return func(model []float64, offset int) {
		index := make([]int, x.Order())
		x.Shape().Index(index, offset)
		for i, v := range measured[offset:][:len(model)] {
			switch isReplaced := slices.ContainsFunc(replaced, func(holds func([]int) float64) bool { return holds(index) == 1 }); {
			case isReplaced && !x.IsMissing(offset+i):
				v = inverse(x.Cell(offset+i), index)
			case isReplaced || math.IsNaN(v):
				v = inverse(model[i], index)
			}
			model[i] = v
			x.Shape().Next(index)
		}
	}
}

// Describe says in plain words what each step did, as clauses such as "the base-10 logarithm was taken".
func (r *Recipe) Describe() (clauses []string) {
	for _, record := range r.Steps {
		clauses = append(clauses, record.Step.operation().describe(record))
	}
	return clauses
}

// Check reports a stored recipe that does not suit a tensor with these axes.
func (r *Recipe) Check(axes tensor.Axes) error {
	for i, record := range r.Steps {
		if err := record.Step.check(i, axes); err != nil {
			return err
		}
		var spanned []string // the axes that the step's statistics have
		if step, ok := record.Step.operation().(grouped); ok {
			by := step.grouping()
			own := axes.Mode(by.axis)
			spanned = slices.DeleteFunc(axes.Names(), func(name string) bool { return (axes.Mode(name) == own) == by.across })
		}
		for _, statistic := range []*Grid{record.Shift, record.Divisor} {
			if statistic != nil && (spanned == nil || !slices.Equal(statistic.Axes.Names(), spanned)) {
				return fmt.Errorf("step %d has a statistic for other axes", i+1)
			}
		}
	}
	return nil
}
