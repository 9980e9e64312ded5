package pipelines

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tpipe-dev/tpipe/ingest/account"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/export"
	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/reshape"
)

// loaded is a run's data, with the work that is planned for it.
type loaded struct {
	data       *diagnose.Data
	plan       *plan
	oneAtATime bool           // there is no room for two fits at once
	values     int64          // read from tables
	seconds    export.Seconds // spent so far
}

// load reads the files into tensors, preprocesses them, and plans the analysis.
func (r *run) load(ctx context.Context) (_ *loaded, err error) {
	p, began := r.pipeline, time.Now()
	r.Progress(Event{Stage: Reading})
	l, settings, analysis := &loaded{data: &diagnose.Data{Input: account.New()}}, p.blocks(), p.analysis(r.earlier.model)
	grids := make([]*reshape.Grid, len(settings))
	for i, b := range settings {
		var warnings []problem.Warning
		if grids[i], warnings, err = r.read(ctx, b.Block, r.inputs.sources[i]); err != nil {
			return nil, b.own(err)
		}
		if !r.inputs.sources[i].IsArray() {
			l.values += int64(len(grids[i].Cells))
		}
		l.data.Input.Add(grids[i].Input)
		l.data.Sources = append(l.data.Sources, b.source(r.inputs.sources[i], grids[i].Unit))
		l.data.Warnings = append(l.data.Warnings, b.ownWarnings(warnings)...)
	}
	l.seconds.Ingest, began = time.Since(began).Seconds(), time.Now()
	if err := r.prepare(ctx, analysis, grids, l.data); err != nil {
		return nil, err
	}
	l.seconds.Reshape = time.Since(began).Seconds()
	l.data.Warnings = append(l.data.Warnings, r.earlier.warnings...)
	if l.plan, err = analysis.plan(l.data); err != nil {
		return nil, err
	}
	return l, r.budget(l)
}

// read builds a block's grid, before preprocessing.
func (r *run) read(ctx context.Context, b Block, source *ingest.Source) (*reshape.Grid, []problem.Warning, error) {
	source.Progress = func(done, total int64) { r.Progress(Event{Stage: Reading, Done: done, Total: total}) }
	side, err := b.Reshape.ReadSide(ctx, b.Ingest)
	if err != nil {
		return nil, nil, err
	}
	if side.Runs = cmp.Or(r.pipeline.Decompose, &Decompose{}).Axis; r.pipeline.Watch != nil {
		side.Runs = r.pipeline.Watch.Axis
	}
	side.Narrow = r.pipeline.fitsAsRead()
	g, warnings, err := reshape.Build(ctx, source, b.Reshape, side)
	if err := cmp.Or(r.inputs.unchanged(), err); err != nil {
		return nil, nil, err
	}
	if fault := r.pipeline.checkOrder(len(g.Axes)); fault != nil {
		return nil, nil, problem.BadData("%s; its shape is %v", fault.Message, g.Axes.Shape()).At(source.Files[0].String()).
			WithHint("stack files with a {name} in ingest.path, or make a table with tpipe convert and choose its axes")
	}
	return g, warnings, nil
}

// fitsAsRead reports whether the cells go from the file to the fit with nothing changed or moved.
func (p *Pipeline) fitsAsRead() bool {
	return len(p.Reshape.Preprocess) == 0 && len(p.Couple) == 0 && p.Decompose != nil && p.Decompose.Model == ""
}

// prepare preprocesses each block's grid, gives the axes that they share one set of labels, and makes data's tensors.
func (r *run) prepare(ctx context.Context, a analysis, grids []*reshape.Grid, data *diagnose.Data) error {
	p, settings := r.pipeline, r.pipeline.blocks()
	blocks, names := make([]diagnose.Block, len(grids)), make([]string, len(grids))
	data.Imputes = slices.Contains(p.Export.Arrays, "imputed")
	data.Unit, data.LowerIsWorse = grids[0].Unit, grids[0].LowerIsWorse
	for i, b := range settings {
		if data.Imputes && (len(b.Reshape.Preprocess) > 0 || p.Decompose.Model != "") {
			blocks[i].Raw = grids[i].Clone()
		}
		done, err := a.preprocess(ctx, i, grids[i], b.Reshape.Preprocess)
		if err != nil {
			return b.own(err)
		}
		names[i], blocks[i].Name, blocks[i].Recipe, blocks[i].Scale = b.name, b.name, done.recipe, done.scale
		data.Changes, data.Warnings = append(data.Changes, done.changes...), append(data.Warnings, b.ownWarnings(done.warnings)...)
	}
	if len(grids) > 1 {
		if err := reshape.Couple(grids, names, cmp.Or(p.Decompose, &Decompose{}).Axis); err != nil {
			return err
		}
	}
	for i, b := range settings {
		x, err := grids[i].Tensor()
		if err == nil && x.Summary().Missing == x.Len() {
			err = problem.BadData("all cells are missing, so there are no values").At(r.inputs.sources[i].Files[0].String()).
				WithHint("check the data, and the settings that mark values as missing")
		}
		if err == nil && len(grids) > 1 && blocks[i].Scale == 0 {
			if blocks[i].Scale = b.scale(x); decompose.CheckValues(x) != nil {
				err = decompose.CheckValues(x)
			}
		}
		if err != nil {
			return b.own(err)
		}
		blocks[i].Tensor = x
	}
	data.SetBlocks(blocks)
	return nil
}

// timed adds the later stages' times. A lone fit keeps its own, and the rest counts as checks. In a study of several,
// the sweeps get all the time spent fitting but the best fit's start.
func (l *loaded) timed(best decompose.Seconds, fitting, checking time.Duration) export.Seconds {
	s := l.seconds
	s.Start, s.Checks = best.Start, checking.Seconds()
	s.Iterate = max(best.Iterate, s.Iterate+fitting.Seconds()-best.Start)
	if len(l.plan.rounds) > 0 && len(l.plan.rounds[0]) == 1 {
		s.Checks, s.Iterate = s.Checks+s.Iterate-best.Iterate, best.Iterate
	}
	return s
}
