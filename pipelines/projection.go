package pipelines

import (
	"context"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/decompose/project"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/reshape"
)

// projection scores new slices against a model that stays fixed.
type projection struct {
	axis     string
	model    *diagnose.Model
	settings validate.Options
}

func (projection) check(p *Pipeline) error {
	switch d := p.Decompose; {
	case d.Model == "":
		return problem.BadSetting("decompose.model", "method: project needs the result folder of a fit")
	case d.Follow != "":
		return problem.BadSetting("decompose.follow", "method: project fits nothing, so it cannot follow")
	case d.Axis == "":
		return problem.BadSetting("decompose.axis", "method: project needs the axis whose slices are new")
	case p.Require.Reproducibility != nil:
		return problem.BadSetting("require.reproducibility", "method: project fits nothing, so there is nothing to reproduce").
			WithHint("require it in the pipeline that fits the model")
	case p.Require.Converged:
		return problem.BadSetting("require.converged", "method: project fits nothing, so there is nothing to converge").
			WithHint("require it in the pipeline that fits the model")
	}
	return p.Decompose.refuseCPSettings(0)
}

func (a projection) preprocess(ctx context.Context, block int, g *reshape.Grid, steps []reshape.Step) (preprocessed, error) {
	recipe := a.model.Tensors[block].Recipe
	var stored []reshape.Step
	for _, applied := range recipe.Steps {
		stored = append(stored, applied.Step)
	}
	if len(steps) > 0 && fingerprint(steps) != fingerprint(stored) {
		return preprocessed{}, problem.BadSetting("reshape.preprocess", "it differs from the model's, which method: project applies").
			WithHint("leave it out")
	}
	c, err := project.Conform(ctx, g, a.model.Block(block).Axes, recipe, a.axis)
	done := preprocessed{recipe: c.Recipe, changes: c.Changes, warnings: c.Warnings}
	if a.model.Blocks != nil {
		done.scale = a.model.Blocks[block].Scale
	}
	return done, err
}

func (a projection) plan(data *diagnose.Data) (*plan, error) {
	groupBy, err := a.settings.Grouping(data.Set().Axes)
	if err != nil {
		return nil, err
	}
	projector, err := project.New(data, &a.model.Labelled, a.axis)
	conclude := func(ctx context.Context, _ validate.Store, threads int) (diagnose.Result, decompose.Seconds, error) {
		scored, err := projector.Score(ctx, threads)
		result := diagnose.Projection{Projection: scored, Onto: a.model, GroupBy: groupBy, Seed: a.settings.Seed}
		return result, decompose.Seconds{}, err
	}
	p := &plan{conclude: conclude}
	if data.Set().Missing() > 0 || len(data.Changes) > 0 {
		p.perCell = 8 // for the index of the gaps, or a copy with the model's labels
	}
	return p, err
}
