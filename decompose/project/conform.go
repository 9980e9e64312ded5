package project

import (
	"context"
	"slices"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/reshape"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Conformed says how new slices were made comparable with a model's.
type Conformed struct {
	Recipe   *reshape.Recipe
	Changes  []decompose.Change // of the labels on the other axes
	Warnings []problem.Warning
}

// Conform gives the new slices of an axis, in place, a model's preprocessing and its labels on the other axes.
// modelled are the axes that the grid has in the model. One block of a coupled model may lack the projected axis.
func Conform(ctx context.Context, g *reshape.Grid, modelled tensor.Axes, recipe *reshape.Recipe, axis string) (c Conformed, err error) {
	if err := decompose.CheckSameAxes("decompose.model", modelled, g.Axes, axis); err != nil {
		return c, err
	}
	known, others := slices.Clone(modelled), slices.Clone(modelled)
	if len(recipe.Input) == len(known) { // a control slice is known, though it left the tensor
		known = slices.Clone(recipe.Input)
	}
	if mode := g.Axes.Mode(axis); mode >= 0 {
		known[mode], others = g.Axes[mode], slices.Delete(others, mode, mode+1)
	}
	c.Changes = decompose.Changes(known, g.Axes)
	if c.Recipe, c.Warnings, err = recipe.Replay(ctx, g, axis); err != nil {
		return c, err
	}
	*g = *g.Align(others)
	for _, change := range c.Changes {
		if len(change.New) > 0 {
			c.Warnings = append(c.Warnings, problem.Warn(problem.UnscoredLabel,
				"The model has not seen %s on axis %s, so those cells were not scored. Fit it again to include them.",
				problem.List(change.New), problem.Quote(change.Axis)))
		}
	}
	return c, nil
}
