// Package watch finds what changed in a history of measurements, such as nightly benchmarks.
//
// A tensor of two to four axes is read as series: one axis holds the runs, and each combination of the other axes' labels is one
// series. In logarithms, each series is
//
//	a level that changes now and then + noise that it shares with the others + noise of its own.
//
// The shared noise, such as a host that is slow tonight, is a CP model of low rank. Removing it leaves changes visible that
// no test of one series could find. docs/watch.md has the method and its measured rates.
//
// A result depends on the tensor, the settings and the kernel, but never on the number of threads.
package watch

import (
	"context"
	"math"
	"slices"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/pool"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// FewestRuns is how many earlier runs a series needs before a change in it can be found.
const FewestRuns = 5

// falseAlarms is about the share of unchanged histories that get a finding in some series. Wide changes add a share of it.
const falseAlarms, wideShare = 0.008, 0.2

// Result is what a watch found.
type Result struct {
	Settings Settings
	Axes     tensor.Axes // with only the runs that were studied
	Mode     int         // of the runs
	Subjects int         // the mode whose labels share their noise, such as benchmarks
	Changes  []Change    // regressions, other changes of level, gone and new; each from the newest
	Coverage Coverage

	Rank int // of the shared noise
	// Noise and OwnNoise are the relative noise of the median series, with and without the shared part. They are NaN if none has any.
	Noise, OwnNoise float64
	// Unknown lists the accepted runs that the axis does not have.
	Unknown []string
}

// Regressions counts the changes that are regressions.
func (r *Result) Regressions() (n int) {
	for _, c := range r.Changes {
		if c.Regression {
			n++
		}
	}
	return n
}

// watcher is the state of one watch.
type watcher struct {
	ctx      context.Context
	settings Settings
	kernel   kernel.Kernel
	pool     workers
	fitters  []*fitter // by worker

	history  *history
	accepted []bool // by run
	trials   []trial
	narrow   *panel // a track for each series
	shared   shared
	wide     []wideFinding
}

// Run finds the changes along one axis of x.
func Run(ctx context.Context, x *tensor.Dense, opts Options) (_ *Result, err error) {
	if err := opts.Check(x.Axes()); err != nil {
		return nil, err
	}
	if _, err := decompose.Kernel(); err != nil {
		return nil, err
	}
	if x.Summary().Missing == x.Len() {
		return nil, problem.BadData("every cell is missing, so there is nothing to watch").
			WithHint("check ingest.missing and reshape.value")
	}
	w := &watcher{ctx: ctx, settings: opts.Settings, pool: workers{pool.New(ctx, opts.Threads)}}
	defer catchAbort(&err)
	defer w.pool.Close()
	w.kernel, _ = kernel.Select()
	for range w.pool.Size() {
		w.fitters = append(w.fitters, newFitter(w.kernel))
	}
	w.history = newHistory(w.pool, x, opts)
	h := w.history
	r := &Result{Settings: opts.Settings, Axes: h.axes, Mode: h.runMode, Subjects: h.subjectMode}
	w.trials, w.accepted = trials(h.runs, opts.Recent), make([]bool, h.runs)
	for _, run := range opts.Accept {
		if i := find(h.axes[h.runMode], run); i >= 0 {
			w.accepted[i] = true
		} else if find(x.Axes()[h.runMode], run) < 0 {
			r.Unknown = append(r.Unknown, run)
		}
	}
	r.Changes, r.Coverage = w.changes(w.find(r)), w.coverage()
	return r, nil
}

// find alternates between the levels and the shared noise, since each is measured net of the other.
func (w *watcher) find(r *Result) []finding {
	h := w.history
	w.narrow = w.newPanel(&h.layout, h.logs())
	r.Noise = w.narrow.typicalNoise()
	w.shared = w.learnShared(w.narrow)
	if h.pooled {
		w.wide = w.searchSummaries(&h.layout, w.typicalTracks(), w.wideTerms(), wideShare)
	}
	w.settleLevels()
	w.clean()
	w.addWide(w.hiddenChanges())
	found := w.searchNarrow()
	if crowds := w.crowds(found); len(crowds) > 0 {
		w.addWide(crowds)
		found = w.searchNarrow()
	}
	r.OwnNoise, r.Rank = w.narrow.typicalNoise(), w.shared.rank()
	return found
}

// addWide starts again from the series as measured, if there are more wide changes to allow for.
func (w *watcher) addWide(more []wideFinding) {
	if len(more) > 0 {
		w.narrow, w.wide = w.newPanel(&w.history.layout, w.history.logs()), append(w.wide, more...)
		w.settleLevels()
		w.clean()
	}
}

// searchNarrow finds the changes of single subjects in the cleaned series.
func (w *watcher) searchNarrow() []finding {
	// A change that is not yet known would pass for noise, and so hide itself. Around a running median it does not.
	p := w.narrow
	p.eachTrack(func(_, _ int, t *track) { t.smooth() })
	p.calibrate(nil)
	w.search(p, w.lenientPlan(p), w.wideTerms())
	w.clean()

	plan := p.newPlan(w.trials, falseAlarms)
	plan.final = true
	return w.search(p, plan, w.wideTerms())
}

// settleLevels finds the changes that are plain in the series as measured, and drops the wide changes that they explain.
func (w *watcher) settleLevels() {
	const beyondDoubt = 1e-5 // a level that is really shared noise would be confirmed by every later step
	for known := -1; known != len(w.wide); {
		known = len(w.wide)
		w.search(w.narrow, w.narrow.newPlan(lasting(w.trials), beyondDoubt), w.wideTerms())
		for _, f := range w.wide {
			for _, setup := range f.setups {
				if f.family == nil && f.kind != Spike {
					w.unmask(f, setup)
				}
			}
		}
		w.wide = slices.DeleteFunc(w.wide, w.unconfirmed)
	}
}

// lenientPlan finds the levels about which noise is measured. It takes in doubtful changes, which would otherwise pass for noise.
func (w *watcher) lenientPlan(p *panel) *plan {
	return p.newPlan(lasting(w.trials), max(0.03*float64(len(p.tracks)), 0.15))
}

// lasting returns the trials of changes that are too long to be taken for outliers.
func lasting(all []trial) (kept []trial) {
	share := min(0.02, 6/float64(len(all)))
	for _, t := range all {
		if t.runs() >= 3 {
			kept = append(kept, trial{t.shape, [2]float64{share, share}})
		}
	}
	return kept
}

func (p *panel) typicalNoise() float64 {
	scales := unknown(len(p.tracks))
	for i, t := range p.tracks {
		if t.testable() && t.grain == noisy {
			scales[i] = t.scale
		}
	}
	return math.Expm1(median(scales))
}
