package reshape

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tpipe-dev/tpipe/internal/setting"

	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
	"github.com/tpipe-dev/tpipe/internal/limit"
)

// Build reads a source into a grid. It applies every setting but Preprocess.
func Build(ctx context.Context, source *ingest.Source, opts Options, side Side) (*Grid, []problem.Warning, error) {
	if err := setting.Check("reshape", opts); err != nil {
		return nil, nil, err
	}
	opts = setting.Filled(opts)
	known := &learned{dates: map[string]label.DateOrder{}, last: map[string][]string{}}
	if source.IsArray() {
		return buildFromArrays(ctx, source, opts, side, known)
	}
	if err := opts.checkTable(); err != nil {
		return nil, nil, err
	}
	for {
		p, err := newPlan(opts, opts.Axes, side, known)
		if err != nil {
			return nil, nil, err
		}
		if f := p.pendingLast(); f != nil {
			err = p.surveyLast(ctx, source, f)
		} else {
			t := &tableBuilder{plan: p, source: source, keepEmpty: side.KeepEmpty}
			if err = t.read(ctx); err == nil {
				return t.finish(ctx)
			}
		}
		if errors.Is(err, errDateOrder) {
			if err = p.scan(ctx, source, func(*entries) error { return nil }); err == nil {
				err = p.learnDates()
			}
		}
		if err != nil {
			return nil, nil, err
		}
	}
}

// tableBuilder keeps the values of a table until all its labels are known.
type tableBuilder struct {
	*plan
	source    *ingest.Source
	keepEmpty bool

	store    store
	rows     int64
	tooLarge bool
	since    int // entries seen after the tensor became too large
}

var errEnough = errors.New("enough was read")

func (t *tableBuilder) read(ctx context.Context) error {
	var dates dateWatch
	err := t.scan(ctx, t.source, func(e *entries) error {
		if err := dates.check(t.plan); err != nil {
			return err
		}
		return t.add(e)
	})
	if t.tooLarge && (err == nil || errors.Is(err, errEnough)) {
		fault := limit.Cells(t.Axes, t.lengths())
		if err != nil {
			fault.Message = fmt.Sprintf("after %d rows, %s", t.rows, fault.Message)
		}
		return fault.WithHint("is one of the axes an id or a timestamp? If not, keep fewer labels with reshape.where")
	}
	return err
}

func (t *tableBuilder) lengths() (lengths []int) {
	for _, a := range t.axes {
		lengths = append(lengths, len(a.used))
	}
	return lengths
}

func (t *tableBuilder) add(e *entries) error {
	t.rows += e.NumRows()
	if len(e.faults) > 0 {
		return e.Explain(e.faults[0])
	}
	labelled := e.valued
	if t.keepEmpty {
		labelled = slices.Concat(e.valued, e.valueless)
	}
	if entry, err := admit(t.required, t.axes, labelled); err != nil {
		return err.At(e.place(entry))
	}
	for _, a := range t.axes {
		a.mention(e.valueless)
	}
	if i := slices.IndexFunc(e.valued, func(entry int32) bool { return math.IsInf(e.values[entry], 0) }); i >= 0 && !t.keepEmpty {
		return infinite(t.Axes, t.labelsAt(e.valued[i])).At(e.place(e.valued[i]))
	}
	if t.tooLarge = t.tooLarge || limit.Cells(nil, t.lengths()) != nil; t.tooLarge {
		const more = 1 << 18 // for lengths that show which axis is to blame
		t.since += len(e.values)
		if t.since > more {
			return errEnough
		}
		return nil
	}
	if err := t.store.add(t.axes, e); err != nil {
		return err.At(e.Place(0))
	}
	return nil
}

// admit checks that the entries have all their labels, and gives those to the axes.
func admit(required []*column, axes []*axis, entries []int32) (int32, *problem.Error) {
	for _, c := range required {
		for _, entry := range entries {
			if c.codes[entry] == undefined {
				return entry, c.whyUndefined(int(entry))
			}
		}
	}
	for _, a := range axes {
		if entry, err := a.admit(entries); err != nil {
			return entry, err
		}
	}
	return 0, nil
}

func (t *tableBuilder) labelsAt(entry int32) (labels []string) {
	for _, a := range t.axes {
		labels = append(labels, a.at(int(entry)))
	}
	return labels
}

func (t *tableBuilder) finish(ctx context.Context) (*Grid, []problem.Warning, error) {
	warnings := t.unknownLabels()
	if len(t.axes[0].used) == 0 {
		return nil, nil, t.noValues(warnings)
	}
	g, slots := &Grid{}, make([][]int, len(t.axes))
	for mode, a := range t.axes {
		axis, order, err := a.finish(t.Axes[mode], true)
		if err != nil {
			return nil, nil, err
		}
		g.Axes, slots[mode] = append(g.Axes, axis), order
		if dropped := a.valueless(); len(dropped) > 0 {
			warnings = append(
				warnings,
				problem.Warn(problem.EmptyLabel,
					"Axis %s has no value for %s, so that was left out. Check the data, or drop it with reshape.where.",
					problem.Quote(axis.Name), problem.List(dropped)),
			)
		}
	}
	if shared := t.store.fill(g, slots, t.Duplicates, t.source.Cores()); shared >= 0 {
		return nil, nil, t.duplicate(ctx, g.Axes.LabelsAt(shared))
	}
	if t.keepEmpty {
		return g, warnings, ctx.Err()
	}
	return g, warnings, cmp.Or(t.checkTotals(g), ctx.Err())
}

func (t *tableBuilder) noValues(warnings []problem.Warning) error {
	err := problem.BadData("there are no values").At(t.source.Files[0].String())
	switch {
	case t.rows == 0:
		return err.WithHint("the table has a header, but no rows")
	case len(warnings) > 0:
		return err.WithHint("%s", warnings[0].Message)
	}
	return err.WithHint("in each of the %d rows the value is missing, or reshape.where drops it", t.rows)
}

// duplicate reads the table again to name the rows of a cell, which is cheaper than remembering every row's line.
func (t *tableBuilder) duplicate(ctx context.Context, labels []string) error {
	var places []string
	err := t.scan(ctx, t.source, func(e *entries) error {
		for _, entry := range e.valued {
			elsewhere := false
			for mode, a := range t.axes {
				elsewhere = elsewhere || a.at(int(entry)) != labels[mode]
			}
			if !elsewhere {
				places = append(places, e.place(entry))
			}
		}
		if len(places) >= 2 {
			return errEnough
		}
		return nil
	})
	if !errors.Is(err, errEnough) {
		return errors.Join(problem.BadData("the data changed while it was being read"), err)
	}
	fault := problem.BadData("the cell %s already has a value, from %s", cellName(t.Axes, labels), places[0])
	fault.Setting = DuplicatesSetting
	return fault.At(places[1]).WithHint("to combine replicates, set it to mean, median, min, max, sum or last; " +
		"otherwise add the column that tells them apart to axes or where")
}

func cellName(axes, labels []string) string {
	name := ""
	for mode, axis := range axes {
		name += fmt.Sprintf(", %s %s", axis, problem.Quote(labels[mode]))
	}
	return "(" + name[min(2, len(name)):] + ")"
}

func infinite(axes, labels []string) *problem.Error {
	return problem.BadData("the cell %s is infinite", cellName(axes, labels)).
		WithHint("correct it or, if it marks a missing value, add inf to ingest.missing")
}
