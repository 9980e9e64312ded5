package reshape

import (
	"context"
	"errors"
	"slices"

	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/ingest/account"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/setting"
)

// Build reads a source into a grid with any number of axes. It applies every setting but Preprocess.
func Build(ctx context.Context, source *ingest.Source, opts Options, side Side) (g *Grid, warnings []problem.Warning, err error) {
	if err := setting.Check("reshape", opts); err != nil {
		return nil, nil, err
	}
	if opts = setting.Filled(opts); source.IsArray() {
		g, warnings, err = buildFromArrays(ctx, source, opts, side)
	} else if err = opts.checkTable(); err == nil {
		r := &reading{source: source, opts: opts, side: side, learned: newLearned(), failed: map[string]string{}}
		g, warnings, err = r.build(ctx)
	}
	if err != nil {
		return nil, nil, err
	}
	for _, lookup := range side.Lookups {
		if lookup.Input != nil {
			g.Input.Merge(lookup.Input)
		}
	}
	warnings, g.Input.Warnings = slices.Concat(g.Input.Warnings, warnings), nil
	return g, warnings, nil
}

// reading makes the passes over a table that its grid needs. That is one, and one more for each `last` of where.
type reading struct {
	source  *ingest.Source
	opts    Options
	side    Side
	learned *learned
	seeded  bool
	failed  map[string]string // by column with a `last`: its newest label, if that has no value
}

func errChanged() error { return problem.BadData("the data changed while it was being read") }

func (r *reading) build(ctx context.Context) (*Grid, []problem.Warning, error) {
	// Each pass that is made again settles the type of a column, or the labels of a filter.
	p, err := r.plan()
	for passes := 0; err == nil; passes++ {
		if passes > 2*len(p.all)+2 {
			return nil, nil, errChanged()
		}
		if p.pendingLast() != nil {
			_, err = r.survey(ctx)
		} else if t, again, err := r.read(ctx); err != nil {
			return nil, nil, err
		} else if !again {
			return t.finish(ctx)
		}
		if err == nil {
			p, err = r.plan()
		}
	}
	return nil, nil, err
}

func (r *reading) plan() (*plan, error) { return newPlan(r.opts, r.opts.Axes, r.side, r.learned) }

// pass sends all rows through a new plan, which it returns.
func (r *reading) pass(ctx context.Context, in *account.Input, visit func(*plan, *entries) error) (*plan, error) {
	p, err := r.plan()
	if err != nil {
		return nil, err
	}
	load := p.loader()
	err = r.source.Scan(ctx, p.query(), in, func(b *ingest.Batch) error {
		for !r.seeded {
			load(b)
			r.seeded = !p.retype()
			p, _ = r.plan() // it differs from the first only in its types
			load = p.loader()
		}
		return visit(p, load(b))
	})
	return p, err
}

// survey makes a pass that only learns: the types or, once those stand, the last labels of a filter. It reports whether a type changed.
func (r *reading) survey(ctx context.Context) (changed bool, err error) {
	var seen, valued []bool
	p, err := r.pass(ctx, account.New(), func(p *plan, e *entries) error {
		if f := p.pendingLast(); f != nil {
			seen, valued = f.mark(f.mark(seen, e.valued), e.valueless), f.mark(valued, e.valued)
		}
		return nil
	})
	if err != nil || p.retype() {
		return err == nil, err
	}
	r.learned.complete = true
	f := p.pendingLast()
	if err := p.checkTypes(); err != nil || f == nil {
		return false, err
	}
	newest, err := p.learnLast(f, seen)
	if code, ok := f.column.known[newest]; ok && newest != "" && !valued[code] {
		r.failed[f.column.name] = newest
	}
	return false, err
}

// labelError is one that a wrong guess at a column's type may have caused.
type labelError struct{ error }

// read makes the pass that keeps the values. It reports whether that must be made again, under other types.
func (r *reading) read(ctx context.Context) (t *tableBuilder, again bool, err error) {
	t = &tableBuilder{reading: r, input: r.source.Account()}
	t.plan, err = r.pass(ctx, t.input, func(p *plan, e *entries) error {
		t.plan = p
		return t.add(e)
	})
	if t.tooLarge {
		return nil, false, t.explainSize(err)
	}
	if suspect, ok := errors.AsType[labelError](err); ok {
		if r.learned.complete {
			return nil, false, suspect.error
		}
		if again, err = r.survey(ctx); err == nil && !again {
			err = suspect.error
		}
		return nil, again, err
	}
	if err != nil || t.retype() {
		return nil, true, err
	}
	return t, false, t.checkTypes()
}
