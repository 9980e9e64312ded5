// Package project scores new slices against a model that stays fixed. It fits nothing.
package project

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/reshape"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Projection is new slices in terms of an earlier model.
type Projection struct {
	// Model is the earlier one, with the new slices' scores as the factor of Mode. They are in its own scale.
	*decompose.Model
	decompose.Residuals
	Mode int
}

// Projector is data that has been checked against a model.
type Projector struct {
	x       *tensor.Set // without the cells that the model has no loading for
	earlier *decompose.Labelled
	mode    int
}

// New checks that the slices of one axis of x can be scored against a model.
func New(x tensor.Data, earlier *decompose.Labelled, axis string) (*Projector, error) {
	set := x.Set()
	mode := set.Axes.Mode(axis)
	if mode < 0 {
		return nil, reshape.NoSuchAxis("decompose.axis", axis, set.Axes.Names())
	}
	if err := earlier.CheckAxes("decompose.model", set, axis); err != nil {
		return nil, err
	}
	m := earlier.On(set)
	known := set.Map(func(block int, x *tensor.Dense) *tensor.Dense {
		return hideUnmodelled(x, m.Of(set, block), slices.Index(set.Blocks[block].Modes, mode))
	})
	if known.Missing() == known.Len() {
		return nil, problem.BadData("every cell that the model knows is missing, so there is nothing to score")
	}
	return &Projector{known, earlier, mode}, nil
}

// hideUnmodelled hides the cells that have a label for which the model has no row, apart from the projected mode.
func hideUnmodelled(x *tensor.Dense, m *decompose.Model, projected int) *tensor.Dense {
	var lacking []int
	for mode, f := range m.Factors {
		if mode != projected && math.IsNaN(mat.Sum(f)) {
			lacking = append(lacking, mode)
		}
	}
	if lacking == nil {
		return x
	}
	index := make([]int, x.Order())
	return x.Hide(func(offset int) bool {
		x.Shape().Index(index, offset)
		return slices.ContainsFunc(lacking, func(mode int) bool { return math.IsNaN(m.Factors[mode].At(index[mode], 0)) })
	})
}

// Score finds each slice's least-squares scores on the fixed factors of the other axes.
func (p *Projector) Score(ctx context.Context, threads int) (*Projection, error) {
	m := p.earlier.On(p.x)
	scores, err := decompose.Scores(ctx, p.x, m, p.mode, slices.Contains(p.earlier.Nonnegative, p.mode))
	if err != nil {
		return nil, err
	}
	m.Factors[p.mode] = scores
	residuals, err := decompose.Measure(ctx, p.x, m, threads)
	return &Projection{m, residuals, p.mode}, err
}
