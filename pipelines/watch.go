package pipelines

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/decompose/watch"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
	"github.com/tpipe-dev/tpipe/internal/setting"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// watching finds what changed along one axis.
type watching struct {
	ownSteps
	pipeline *Pipeline
}

func (watching) check(p *Pipeline) error {
	if p.Decompose != nil {
		return problem.BadSetting("watch", "a pipeline has either watch or decompose").WithHint("give each a pipeline of its own")
	}
	if len(p.Couple) > 0 {
		return problem.BadSetting("couple", "a watch studies one tensor").WithHint("give each its own pipeline")
	}
	others := p.Require
	others.Regressions, others.Missing = nil, nil
	if key := firstSet(others); key != "" {
		return problem.BadSetting("require."+key, "it judges a model, and a watch has none").
			WithHint("under watch, require regressions or missing")
	}
	if slices.ContainsFunc(p.Export.Arrays, func(name string) bool { return name != "tensor" }) {
		return problem.BadSetting("export.arrays", "all but tensor need a model, and a watch has none")
	}
	for _, step := range p.Reshape.Preprocess {
		if key := firstSet(step); !slices.Contains([]string{"clip", "drop", "mask", "set", "multiply"}, key) {
			return problem.BadSetting("reshape.preprocess", "a watch needs the values as they were measured, and %s changes them", key).
				WithHint("remove that step; the watch takes logarithms and finds each series's level by itself")
		}
	}
	return nil
}

// firstSet returns the key of the first setting in a struct that has a value.
func firstSet[T any](settings T) string {
	for _, f := range setting.Fields(reflect.TypeFor[T]()) {
		if !reflect.ValueOf(settings).FieldByIndex(f.Index).IsZero() {
			return f.Key
		}
	}
	return ""
}

func (a watching) plan(data *diagnose.Data) (*plan, error) {
	p, axes := a.pipeline, data.Tensor.Axes()
	opts := watch.Options{Settings: *p.Watch}
	if data.LowerIsWorse {
		opts.Worse.All = cmp.Or(opts.Worse.All, watch.Lower)
	}
	if err := opts.Check(axes); err != nil {
		return nil, err
	}
	if err := a.checkRunOrder(axes[axes.Mode(opts.Axis)]); err != nil {
		return nil, err
	}
	conclude := func(ctx context.Context, _ validate.Store, threads int) (diagnose.Result, decompose.Seconds, error) {
		opts := opts
		opts.Threads = threads
		found, err := watch.Run(ctx, data.Tensor, opts)
		unit := cmp.Or(data.Unit, p.Reshape.Value)
		return diagnose.Watched{Result: found, Unit: unit, Metrics: p.Ingest.Format != ""}, decompose.Seconds{}, err
	}
	const perCellStudied = 170
	runs := len(axes[axes.Mode(opts.Axis)].Labels)
	return &plan{perCell: int64(1 + perCellStudied*min(runs, opts.Window)/runs), conclude: conclude}, nil
}

// checkRunOrder refuses runs that are named by commit or by weekday, since their sorted order is not that of time.
func (a watching) checkRunOrder(runs tensor.Axis) error {
	for name := range a.pipeline.Reshape.Order {
		if strings.EqualFold(name, runs.Name) {
			return nil
		}
	}
	for name := range a.pipeline.Reshape.Labels {
		if strings.EqualFold(name, runs.Name) {
			return nil
		}
	}
	example := label.OutOfTime(runs.Labels)
	if runs.Kind != tensor.Category || example == "" {
		return nil
	}
	return problem.BadSetting("watch.axis", "the labels of %q, such as %s, do not tell which run came first", runs.Name, example).
		WithHint("watch a date or a run number, or list the runs from the oldest under reshape.order")
}
