package project

import (
	"context"
	"slices"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/reshape"
)

// Conformed says how new slices were made comparable with a model's.
type Conformed struct {
	Recipe   *reshape.Recipe
	Changes  []decompose.Change // of the labels on the other axes
	Warnings []problem.Warning
}

// Conform gives the new slices of an axis, in place, a model's preprocessing and its labels on the other axes.
func Conform(ctx context.Context, g *reshape.Grid, earlier *decompose.Labelled, recipe *reshape.Recipe,
	axis string) (c Conformed, err error) {
	mode, err := checkAxes(g.Axes, earlier, axis)
	if err != nil {
		return c, err
	}
	known := slices.Clone(earlier.Axes)
	if len(recipe.Input) == len(known) { // a control slice is known, though it left the tensor
		known = slices.Clone(recipe.Input)
	}
	known[mode] = g.Axes[mode]
	c.Changes = decompose.Changes(known, g.Axes)
	if c.Recipe, c.Warnings, err = recipe.Replay(ctx, g, axis); err != nil {
		return c, err
	}
	*g = *g.Align(slices.Delete(slices.Clone(earlier.Axes), mode, mode+1))
	for _, change := range c.Changes {
		if len(change.New) > 0 {
			c.Warnings = append(c.Warnings, problem.Warn(problem.UnscoredLabel,
				"The model has not seen %s on axis %s, so those cells were not scored. Fit it again to include them.",
				problem.List(change.New), problem.Quote(change.Axis)))
		}
	}
	return c, nil
}
