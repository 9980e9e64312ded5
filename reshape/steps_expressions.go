package reshape

import (
	"fmt"
	"math"

	"github.com/expr-lang/expr"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// The steps of this file pick or scale cells by an expression of their labels.

// replacing is an operation that sets some measurements aside.
type replacing interface {
	// replaces returns 1 for each cell that the step changed, in a tensor with these axes.
	replaces(axes tensor.Axes) func(index []int) float64
}

func (e expression) check() *problem.Error {
	_, err := e.names()
	return err
}

// update replaces each cell with a function of it and the expression's value there. It stops at the first error.
func (e expression) update(p *pass, result expr.Option, f func(v, value float64, offset int) (float64, *problem.Error)) *problem.Error {
	values, err := e.evaluate(p.Axes, result, p.cancelled)
	if err != nil {
		return err
	}
	e.checkSpelling(p)
	at, shape, index := values.lookup(p.Axes), p.Axes.Shape(), make([]int, len(p.Axes))
	for offset := 0; offset < len(p.Cells) && err == nil; offset++ {
		p.Cells[offset], err = f(p.Cells[offset], at(index), offset)
		shape.Next(index)
	}
	return err
}

// again evaluates an expression that has been applied. Axes that lack its annotations give NaN.
func (e expression) again(axes tensor.Axes, result expr.Option) func(index []int) float64 {
	values, err := e.evaluate(axes, result, func() bool { return false })
	if err != nil {
		return func([]int) float64 { return math.NaN() }
	}
	return values.lookup(axes)
}

func (e expression) replace(p *pass, with float64) *problem.Error {
	return e.update(p, expr.AsBool(), func(v, holds float64, _ int) (float64, *problem.Error) {
		if holds == 1 {
			return with, nil
		}
		return v, nil
	})
}

// Mask makes cells missing.
type Mask struct {
	// A condition on a cell's labels and annotations, such as `abs(em - ex) < 15`.
	Where string `json:"where" jsonschema:"required"`
}

func (m *Mask) check(tensor.Axes) *problem.Error { return expression(m.Where).check() }
func (m *Mask) apply(p *pass, _ *Applied) *problem.Error {
	return expression(m.Where).replace(p, math.NaN())
}
func (*Mask) inverse(Applied, tensor.Axes) cellFunc { return nil }
func (m *Mask) describe(Applied) string {
	return "the cells where " + m.Where + " were treated as missing"
}

func (m *Mask) replaces(axes tensor.Axes) func([]int) float64 {
	return expression(m.Where).again(axes, expr.AsBool())
}

// Set gives cells a known value.
type Set struct {
	// A condition on a cell's labels and annotations, such as `em <= ex - 15`.
	Where string `json:"where" jsonschema:"required"`
	// The value, in the units that the steps before this one leave.
	To float64 `json:"to" jsonschema:"required"`
}

func (s *Set) check(tensor.Axes) *problem.Error         { return expression(s.Where).check() }
func (s *Set) apply(p *pass, _ *Applied) *problem.Error { return expression(s.Where).replace(p, s.To) }
func (*Set) inverse(Applied, tensor.Axes) cellFunc      { return nil }
func (s *Set) describe(Applied) string {
	return fmt.Sprintf("the cells where %s were set to %v", s.Where, s.To)
}

func (s *Set) replaces(axes tensor.Axes) func([]int) float64 {
	return expression(s.Where).again(axes, expr.AsBool())
}

// Multiply scales cells.
type Multiply struct {
	// The factor: a number, or a formula of a cell's labels and annotations, such as `dilution / volume`.
	By string `json:"by" jsonschema:"required"`
}

func (m *Multiply) check(tensor.Axes) *problem.Error { return expression(m.By).check() }
func (m *Multiply) describe(Applied) string          { return "the values were multiplied by " + m.By }

func (m *Multiply) apply(p *pass, _ *Applied) *problem.Error {
	return expression(m.By).update(p, expr.AsFloat64(), func(v, factor float64, offset int) (float64, *problem.Error) {
		if product := v * factor; math.IsNaN(v) || !math.IsNaN(product) && !math.IsInf(product, 0) {
			return product, nil
		}
		return v, problem.BadData("for the cell %s, the factor %s is %v", cellName(p.Axes.Names(), p.Axes.LabelsAt(offset)),
			problem.Quote(m.By), factor).WithHint("check that each annotation in it has a value, and that nothing divides by zero")
	})
}

func (m *Multiply) inverse(_ Applied, axes tensor.Axes) cellFunc {
	factor := expression(m.By).again(axes, expr.AsFloat64())
	return func(v float64, index []int) float64 {
		if by := factor(index); by != 0 {
			return v / by
		}
		return math.NaN()
	}
}
