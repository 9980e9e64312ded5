// Package starter guesses a first pipeline from a data file.
package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/pipelines"
	"github.com/tpipe-dev/tpipe/reshape"
)

// Pipeline is a guess that has been tried on the data.
type Pipeline struct {
	Text    []byte
	Survey  *pipelines.Survey // nil if Fault is set
	Notices []string          // guesses that change the values
	Fault   error             // why it does not run yet
}

// Guess writes a pipeline for the data at some paths, as a file in the current folder would have them.
func Guess(ctx context.Context, paths ...string) (*Pipeline, error) {
	source, err := ingest.Open(ingest.Options{Path: paths})
	if fault, ok := errors.AsType[*problem.Error](err); ok {
		fault.Setting, fault.Hint = "", ""
	}
	if err != nil {
		return nil, err
	}
	var drafts []draft
	if source.IsArray() {
		drafts, err = draftArray(ctx, source)
	} else {
		drafts, err = draftTable(ctx, source)
	}
	if err != nil {
		return nil, err
	}
	var best *Pipeline
	for _, d := range drafts {
		d.Paths = paths
		p := d.try(ctx)
		if p.Fault == nil && !slices.Contains(p.Notices, duplicatesNotice) {
			return p, nil
		}
		if best == nil || best.Fault != nil && p.Fault == nil {
			best = p
		}
	}
	return best, context.Cause(ctx)
}

const duplicatesNotice = "Some rows share a cell, so duplicates: mean averages them. " +
	"If they are not replicates, add the column that tells them apart to axes or where."

// try reads the data as a run would, and mends what a setting can.
func (d draft) try(ctx context.Context) *Pipeline {
	p := &Pipeline{Notices: d.Notices}
	for {
		p.Text = d.render()
		parsed, err := pipelines.File{Path: "pipeline.yaml"}.Parse(p.Text)
		p.Fault = err
		if err == nil {
			p.Survey, p.Fault = parsed.Check(ctx, pipelines.RunOptions{})
		}
		fault, ok := errors.AsType[*problem.Error](p.Fault)
		if !ok || d.Duplicates || fault.Setting != reshape.DuplicatesSetting {
			break
		}
		d.Duplicates = true
		p.Notices = append(slices.Clip(p.Notices), duplicatesNotice)
	}
	const quick = 100_000 // cells, up to which comparing ranks takes seconds
	if p.Survey != nil {
		d.Large = p.Survey.Tensor.Shape.Cells() > quick
	}
	p.Text = d.render()
	return p
}

func draftArray(ctx context.Context, source *ingest.Source) ([]draft, error) {
	arrays, err := source.Arrays(ctx)
	if err != nil {
		return nil, err
	}
	d, first := draft{Array: true}, arrays[0]
	for _, field := range first.Fields {
		d.Axes = append(d.Axes, field.Name)
	}
	if len(arrays) > 1 && len(d.Axes) == 0 {
		d.Axes = []string{"file"}
	}
	for mode, axis := range first.Axes {
		d.Axes = append(d.Axes, cmp.Or(axis.Name, fmt.Sprint("mode_", mode)))
	}
	if len(d.Axes) != 3 && len(d.Axes) != 4 {
		return nil, problem.BadData("the array has shape %v, and a tensor needs three or four axes", first.Shape).At(first.String()).
			WithHint("stack several with a {name} in the path, or make a table with tpipe convert")
	}
	return []draft{d}, nil
}
