package pipelines

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/export"
	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/limit"
	"github.com/tpipe-dev/tpipe/reshape"
)

// loaded is a run's data, with the work that is planned for it.
type loaded struct {
	data    *diagnose.Data
	plan    *plan
	seconds export.Seconds // spent so far
}

// load reads the files into a tensor, preprocesses it, and plans the analysis.
func (r *run) load(ctx context.Context) (*loaded, error) {
	p, began := r.pipeline, time.Now()
	r.Progress(Event{Stage: Reading})
	g, warnings, err := r.read(ctx)
	if err != nil {
		return nil, err
	}
	read, analysis := time.Now(), p.analysis(r.earlier.model)
	data := &diagnose.Data{Warnings: warnings}
	if slices.Contains(p.Export.Arrays, "imputed") && (len(p.Reshape.Preprocess) > 0 || p.Decompose.Model != "") {
		data.Raw = g.Clone()
	}
	if err := analysis.preprocess(ctx, g, p.Reshape.Preprocess, data); err != nil {
		return nil, err
	}
	if data.Tensor, err = g.Tensor(); err != nil {
		return nil, err
	}
	if data.Tensor.Summary().Missing == data.Tensor.Len() {
		return nil, problem.BadData("all cells are missing, so there are no values").At(r.inputs.source.Files[0].String()).
			WithHint("check the data, and the settings that mark values as missing")
	}
	data.Warnings = append(data.Warnings, r.earlier.warnings...)
	l := &loaded{data: data, seconds: export.Seconds{Ingest: read.Sub(began).Seconds(), Reshape: time.Since(read).Seconds()}}
	l.plan, err = analysis.plan(data)
	return l, err
}

// read builds the grid, before preprocessing.
func (r *run) read(ctx context.Context) (*reshape.Grid, []problem.Warning, error) {
	source := r.inputs.source
	source.Progress = func(done, total int64) { r.Progress(Event{Stage: Reading, Done: done, Total: total}) }
	side, err := readSide(ctx, r.pipeline.Ingest, r.pipeline.Reshape)
	if err != nil {
		return nil, nil, err
	}
	g, warnings, err := reshape.Build(ctx, source, r.pipeline.Reshape, side)
	if err := cmp.Or(r.inputs.unchanged(), err); err != nil {
		return nil, nil, err
	}
	if fault := r.pipeline.checkOrder(len(g.Axes)); fault != nil {
		return nil, nil, problem.BadData("%s; its shape is %v", fault.Message, g.Axes.Shape()).At(source.Files[0].String()).
			WithHint("stack files with a {name} in ingest.path, or make a table with tpipe convert and choose its axes")
	}
	return g, warnings, nil
}

// readSide reads the lookup tables and label files that the reshape section names.
func readSide(ctx context.Context, in ingest.Options, opts reshape.Options) (side reshape.Side, err error) {
	for _, join := range opts.Join {
		lookup, err := ingest.Open(ingest.Options{Path: []string{join.Path}, Encoding: in.Encoding})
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
	for axis, labels := range opts.Labels {
		if labels.File != "" && err == nil {
			side.Labels[axis], err = in.ReadLines(labels.File)
		}
	}
	return side, err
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
