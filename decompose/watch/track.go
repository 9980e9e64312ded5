package watch

import (
	"math"
	"slices"

	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
)

// shape is the course of a change of size 1. A step holds from its start on, and a spike until its end. A drift rises evenly
// from its start to its end, and then holds. The end is the first run after the change.
type shape struct {
	kind       Kind
	start, end int
}

func (s shape) at(run int) float64 {
	switch {
	case run < s.start, s.kind == Spike && run >= s.end:
		return 0
	case s.kind == Drift && run < s.end:
		return float64(run-s.start+1) / float64(s.end-s.start)
	}
	return 1
}

func (s shape) runs() int { return s.end - s.start }

// near reports whether two changes begin within a run of each other.
func (s shape) near(other shape) bool { return max(s.start-other.start, other.start-s.start) <= 1 }

// track is one sequence of values over the runs, as a level plus noise. Values are logarithms, and higher is worse.
type track struct {
	y     []float64 // NaN where nothing was measured
	count int       // of measured runs
	model

	grain grain
	scale float64   // of the noise
	doubt float64   // the variance of the logarithm of scale
	noise []float64 // the scale in each run
}

// model is a track's level: a constant, plus a term for each change.
type model struct {
	terms []shape
	sizes []float64 // of the terms
	level []float64 // by run
}

func newTrack(y []float64) track {
	t := track{y: y, model: model{level: make([]float64, len(y))}, noise: make([]float64, len(y))}
	for _, v := range y {
		if !missing(v) {
			t.count++
		}
	}
	return t
}

// testable reports whether the track has enough runs to judge another by.
func (t *track) testable() bool { return t.count > FewestRuns }

// residual returns a run's distance from a level, in units of its noise.
func (t *track) residual(level []float64, run int) float64 {
	return (t.y[run] - level[run]) / t.noise[run]
}

// sizeOf returns the size of a term, or 0 if the model lacks it.
func (m model) sizeOf(s shape) float64 {
	if i := slices.Index(m.terms, s); i >= 0 {
		return m.sizes[i]
	}
	return 0
}

// sees reports whether the track was measured both with and without a change.
func (t *track) sees(s shape) bool {
	low, high := math.Inf(1), math.Inf(-1)
	for run, v := range t.y {
		if !missing(v) {
			low, high = min(low, s.at(run)), max(high, s.at(run))
		}
	}
	return high > low
}

// smooth sets the level of each run to the median of its neighbors, which serves until the changes are known.
func (t *track) smooth() {
	const neighbors = 10
	t.terms, t.sizes = nil, nil
	values, near, i := observed(t.y), make([]float64, 0, neighbors), 0
	for run, v := range t.y {
		if !missing(v) {
			from := max(0, min(i-neighbors/2, len(values)-neighbors-1))
			near = append(append(near[:0], values[from:i]...), values[i+1:min(from+neighbors+1, len(values))]...)
			t.level[run] = medianInPlace(near)
			i++
		}
	}
}

// fitter fits levels, and keeps the memory for it.
type fitter struct {
	kernel      kernel.Kernel
	regressions map[int]*regression
	design      []float64
}

func newFitter(k kernel.Kernel) *fitter {
	return &fitter{kernel: k, regressions: map[int]*regression{}}
}

// fit returns the robust regression of a track on some terms. Huber's weights, which have one optimum, lead to the start for
// those of the t distribution, which all but ignore an outlier.
func (f *fitter) fit(t *track, terms []shape) model {
	const huber, mostRounds, lastRounds = 1.5, 40, 3
	n := 1 + len(terms)
	if f.regressions[n] == nil {
		f.regressions[n] = newRegression(f.kernel, n)
	}
	r, m := f.regressions[n], model{terms: terms, level: make([]float64, len(t.y))}
	f.design = f.design[:0]
	for run := range t.y {
		f.design = append(f.design, 1)
		for _, s := range terms {
			f.design = append(f.design, s.at(run))
		}
	}
	origin := t.y[slices.IndexFunc(t.y, func(v float64) bool { return !missing(v) })]
	round := func(weigh func(z float64) float64) (moved float64) {
		r.reset(1e-12) // a term that the track does not see gets size 0
		for run, v := range t.y {
			if share := t.scale / t.noise[run]; !missing(v) {
				r.add(f.design[run*n:][:n], v-origin, share*share*weigh(t.residual(m.level, run)))
			}
		}
		solution := r.solve()
		for run, was := range m.level {
			m.level[run] = origin + dot(solution, f.design[run*n:])
			moved = max(moved, math.Abs(m.level[run]-was))
		}
		return moved / t.scale
	}
	round(func(float64) float64 { return 1 })
	for i := 0; i < mostRounds && round(func(z float64) float64 { return huber / max(huber, math.Abs(z)) }) > 0.1; {
		i++
	}
	for i := 0; i < lastRounds && round(weight) > 0.03; {
		i++
	}
	m.sizes = slices.Clone(r.solution[1:])
	return m
}
