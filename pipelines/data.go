package pipelines

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/limit"
	"github.com/tpipe-dev/tpipe/reshape"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// data is the tensor, with what the export needs to know of how it was made.
type data struct {
	Tensor   *tensor.Dense `json:"-"`
	Raw      *reshape.Grid `json:"-"`
	Recipe   *reshape.Recipe
	Changes  []validate.Change // under project, of the labels before they were made the model's
	Warnings []problem.Warning
}

// load reads and preprocesses the data, and plans the study.
func (j *job) load(ctx context.Context) error {
	began := time.Now()
	j.Progress(Event{Stage: Reading})
	j.inputs.source.Progress = func(done, total int64) { j.Progress(Event{Stage: Reading, Done: done, Total: total}) }
	side, err := j.readSide(ctx)
	if err != nil {
		return err
	}
	g, warnings, err := reshape.Build(ctx, j.inputs.source, j.Reshape, side)
	if err := cmp.Or(j.inputs.unchanged(), err); err != nil {
		return err
	}
	if order := len(g.Axes); order != 3 && order != 4 {
		return problem.BadData("the array has shape %v, and a tensor needs three or four axes", g.Axes.Shape()).
			At(j.inputs.source.Files[0].String()).
			WithHint("stack files with a {name} in ingest.path, or make a table with tpipe convert and choose its axes")
	}
	j.data = &data{Warnings: warnings}
	j.seconds.Ingest = time.Since(began).Seconds()
	began = time.Now()
	if err := j.preprocess(g); err != nil {
		return err
	}
	if j.data.Tensor, err = g.Tensor(); err != nil {
		return err
	}
	j.seconds.Reshape = time.Since(began).Seconds()
	if j.data.Tensor.Summary().Missing == j.data.Tensor.Len() {
		return problem.BadData("all cells are missing, so there are no values").
			At(j.inputs.source.Files[0].String()).
			WithHint("check the data, and the settings that mark values as missing")
	}
	return j.plan()
}

func (j *job) readSide(ctx context.Context) (side reshape.Side, err error) {
	for _, join := range j.Reshape.Join {
		lookup, err := ingest.Open(ingest.Options{Path: []string{join.Path}, Encoding: j.Ingest.Encoding})
		if err != nil {
			return side, err
		}
		_, keys := join.Keys()
		table, err := lookup.ReadTable(ctx, keys, limit.Labels)
		if err != nil {
			return side, err
		}
		if table.Cut {
			return side, problem.BadData("it is past the limit of %d rows for a lookup table", limit.Labels).At(table.File)
		}
		side.Lookups = append(side.Lookups, table)
	}
	side.Labels = map[string][]string{}
	for axis, labels := range j.Reshape.Labels {
		if labels.File != "" && err == nil {
			side.Labels[axis], err = j.Ingest.ReadLines(labels.File)
		}
	}
	return side, err
}

func (j *job) preprocess(g *reshape.Grid) (err error) {
	projects := j.Decompose != nil && j.Decompose.Method == validate.Project
	if slices.Contains(j.Export.Arrays, "imputed") && (len(j.Reshape.Preprocess) > 0 || projects) {
		j.data.Raw = g.Clone()
	}
	var warnings []problem.Warning
	if projects {
		warnings, err = j.conform(g)
	} else {
		j.data.Recipe, warnings, err = reshape.Preprocess(g, j.Reshape.Preprocess)
	}
	j.data.Warnings = append(j.data.Warnings, warnings...)
	return err
}

// conform gives new slices the model's preprocessing, and the model's labels on the other axes.
func (j *job) conform(g *reshape.Grid) (warnings []problem.Warning, err error) {
	model, axis := j.earlier, j.Decompose.Axis
	mode := g.Axes.Mode(axis)
	if mode < 0 {
		return nil, reshape.NoSuchAxis("decompose.axis", axis, g.Axes.Names())
	}
	if err := model.CheckAxes("decompose.model", g.Axes, axis); err != nil {
		return nil, err
	}
	var steps []reshape.Step
	for _, applied := range model.Recipe.Steps {
		steps = append(steps, applied.Step)
	}
	if len(j.Reshape.Preprocess) > 0 && fingerprint(j.Reshape.Preprocess) != fingerprint(steps) {
		return nil, problem.BadSetting("reshape.preprocess", "it differs from the model's, which method: project applies").
			WithHint("leave it out")
	}
	known := validate.Earlier{Axes: slices.Clone(model.Axes)}
	if len(model.Recipe.Input) == len(model.Axes) {
		known.Axes = slices.Clone(model.Recipe.Input)
	}
	known.Axes[mode] = g.Axes[mode]
	j.data.Changes = known.Changes(g.Axes)
	if j.data.Recipe, warnings, err = model.Recipe.Replay(g, axis); err != nil {
		return nil, err
	}
	*g = *g.Align(slices.Delete(slices.Clone(model.Axes), mode, mode+1))
	for _, change := range j.data.Changes {
		if len(change.New) > 0 {
			warnings = append(
				warnings,
				problem.Warn(problem.UnscoredLabel,
					"The model has not seen %s on axis %s, so those cells were not scored. Fit it again to include them.",
					problem.List(change.New), problem.Quote(change.Axis)),
			)
		}
	}
	return warnings, nil
}
