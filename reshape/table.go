package reshape

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tpipe-dev/tpipe/ingest/account"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
	"github.com/tpipe-dev/tpipe/internal/limit"
)

// tableBuilder keeps the values of a table until all its labels are known.
type tableBuilder struct {
	*plan
	reading *reading
	input   *account.Input

	store    store
	blanks   blanks
	measures measures
	rows     int64
	tooLarge bool
	since    int // entries seen after the tensor became too large
}

var errEnough = errors.New("enough was read")

// explainSize refuses a tensor that is too large. err is what ended the pass.
func (t *tableBuilder) explainSize(err error) error {
	fault := limit.Cells(t.Axes, t.lengths())
	if errors.Is(err, errEnough) {
		fault.Message = fmt.Sprintf("after %d rows, %s", t.rows, fault.Message)
	} else if errors.Is(err, context.Canceled) {
		return err
	}
	return fault.WithHint("is one of the axes an id or a timestamp? If not, keep fewer labels with reshape.where")
}

func (t *tableBuilder) lengths() (lengths []int) {
	for _, a := range t.axes {
		lengths = append(lengths, len(a.used))
	}
	return lengths
}

func (t *tableBuilder) add(e *entries) error {
	if !e.Vacant {
		t.rows += e.NumRows()
	}
	if e.count(t.input); len(e.faults) > 0 {
		if len(t.filters) == 0 {
			return e.Explain(e.faults[0])
		}
		return labelError{e.Explain(e.faults[0])}
	}
	labelled, keepEmpty := e.valued, t.reading.side.KeepEmpty
	if keepEmpty && !e.Vacant {
		labelled = slices.Concat(e.valued, e.valueless)
	}
	if entry, err := admit(t.required, t.axes, labelled); err != nil {
		return labelError{t.blameSummary(err, entry).At(e.place(entry))}
	}
	for _, a := range t.axes {
		a.mention(e.valueless)
	}
	if t.Absent != nil {
		t.blanks.add(t.axes, e.valueless)
	}
	if err := t.measures.add(e, t.axes); err != nil {
		return err
	}
	if i := slices.IndexFunc(e.valued, func(entry int32) bool { return math.IsInf(e.values[entry], 0) }); i >= 0 && !keepEmpty {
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
	if err := t.checkValues(); err != nil {
		return nil, nil, err
	}
	g, slots := &Grid{Input: t.input}, make([][]int, len(t.axes))
	for mode, a := range t.axes {
		if t.reading.failed[a.name] != "" || label.Fold(a.name) == label.Fold(t.reading.side.Runs) {
			a.keepLast()
		}
		axis, order, err := a.finish(t.Axes[mode], true)
		if err != nil {
			return nil, nil, err
		}
		g.Axes, slots[mode] = append(g.Axes, axis), order
		if dropped := a.valueless(); len(dropped) > 0 {
			a.warnings = append(a.warnings, problem.Warn(problem.EmptyLabel,
				"Axis %s has no value for %s, so that was left out. Check the data, or drop it with reshape.where.",
				problem.Quote(axis.Name), problem.List(dropped)))
		}
	}
	if err := t.measures.describe(g, t.axes); err != nil {
		return nil, nil, err
	}
	if shared := t.store.fill(g, slots, t.Duplicates, t.reading.source.Cores()); shared >= 0 {
		return nil, nil, t.duplicate(ctx, g.Axes.LabelsAt(shared))
	}
	if !t.reading.side.KeepEmpty {
		if err := t.checkTotals(g); err != nil {
			return nil, nil, err
		}
	}
	if t.Absent != nil {
		t.blanks.fillAbsent(g, t.axes, slots, *t.Absent)
	}
	return g, t.warnings(), context.Cause(ctx)
}

// checkValues refuses a table with no values, and a newest label with none that cannot stay as an empty slice.
func (t *tableBuilder) checkValues() error {
	empty, file := len(t.axes[0].used) == 0, t.reading.source.Files[0].String()
	for _, name := range sortedKeys(t.reading.failed) {
		if empty || !slices.ContainsFunc(t.axes, func(a *axis) bool { return a.name == name }) {
			return problem.BadData("the last %s, %s, has no values", name, problem.Quote(t.reading.failed[name])).
				WithHint("find out why it was not measured; to look at an earlier one, drop it with not, beside last")
		}
	}
	err := problem.BadData("there are no values").At(file)
	switch warnings := t.unknownLabels(); {
	case !empty:
		return nil
	case t.rows == 0:
		return err.WithHint("the table has no rows of data")
	case len(warnings) > 0:
		return err.WithHint("%s", warnings[0].Message)
	}
	return err.WithHint("in each of the %d rows the value is missing, or reshape.where drops it", t.rows)
}

// duplicate reads the table again to name the rows of a cell, which is cheaper than remembering every row's line.
func (t *tableBuilder) duplicate(ctx context.Context, labels []string) error {
	var places []string
	_, err := t.reading.pass(ctx, account.New(), func(p *plan, e *entries) error {
		for _, entry := range e.valued {
			elsewhere := false
			for mode, a := range p.axes {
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
		return cmp.Or(err, errChanged())
	}
	fault := problem.BadData("the cell %s already has a value, from %s", cellName(t.Axes, labels), places[0])
	fault.Setting = DuplicatesSetting
	return fault.At(places[1]).WithHint("if another column tells these rows apart, add it to axes or where. " +
		"If they are replicates, combine them by setting this to mean, median, min, max, sum or last")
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
