package pipelines

import (
	"context"
	"slices"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/reshape"
)

// analysis is what a pipeline does with its tensor.
type analysis interface {
	// check refuses settings that the analysis has no use for, before any data is read.
	check(p *Pipeline) error
	// preprocess changes the grid of the block at a position, in place.
	preprocess(ctx context.Context, block int, g *reshape.Grid, steps []reshape.Step) (preprocessed, error)
	// plan checks the settings against the tensor.
	plan(data *diagnose.Data) (*plan, error)
}

// preprocessed is the record of one block's preprocessing.
type preprocessed struct {
	recipe   *reshape.Recipe
	scale    float64 // if a model has fixed it
	changes  []decompose.Change
	warnings []problem.Warning
}

// plan is the work that an analysis has left once its data is loaded.
type plan struct {
	study   *validate.Study   // nil if there are no fits to share out
	rounds  [][]validate.Task // the study's; only read, since batches share them
	perCell int64             // the bytes that conclude takes for each cell, if there is no study
	// conclude makes the result, once every task is in the store. It also gives the times of the fit behind it.
	conclude func(ctx context.Context, store validate.Store, threads int) (diagnose.Result, decompose.Seconds, error)
}

func (p *plan) tasks() []validate.Task { return slices.Concat(p.rounds...) }

// analysis is the only place that chooses by the method. earlier is the model that the pipeline names, once it is read.
func (p *Pipeline) analysis(earlier *diagnose.Model) analysis {
	if p.Watch != nil {
		return watching{pipeline: p}
	}
	if p.Decompose == nil {
		return tensorOnly{}
	}
	switch p.Decompose.Method {
	case diagnose.MethodProject:
		return projection{p.Decompose.Axis, earlier, p.Decompose.Options}
	case diagnose.MethodPower:
		return powerStudy{study{settings: p.Decompose, earlier: earlier}}
	default:
		return cpStudy{study{settings: p.Decompose, earlier: earlier}}
	}
}

// ownSteps is the preprocessing of an analysis that applies the pipeline's own steps.
type ownSteps struct{}

func (ownSteps) preprocess(ctx context.Context, _ int, g *reshape.Grid, steps []reshape.Step) (done preprocessed, err error) {
	done.recipe, done.warnings, err = reshape.Preprocess(ctx, g, steps)
	return done, err
}

// tensorOnly builds the tensor, and fits nothing.
type tensorOnly struct{ ownSteps }

func (tensorOnly) check(p *Pipeline) error {
	if p.Require != (diagnose.Require{Missing: p.Require.Missing}) {
		return problem.BadSetting("require", "it judges a fit, and there is no decompose section")
	}
	if slices.ContainsFunc(p.Export.Arrays, func(name string) bool { return name != "tensor" }) {
		return problem.BadSetting("export.arrays", "all but tensor need a fit, and there is no decompose section")
	}
	return nil
}

func (tensorOnly) plan(*diagnose.Data) (*plan, error) {
	return &plan{conclude: func(context.Context, validate.Store, int) (diagnose.Result, decompose.Seconds, error) {
		return diagnose.Unfitted{}, decompose.Seconds{}, nil
	}}, nil
}
