package watch

import (
	"cmp"
	"math"
	"slices"
)

// Kind is the course that a change took.
type Kind string

// The kinds of change.
const (
	Step  Kind = "step"  // the level moved at one run; this includes a change in the newest run, which may yet prove a spike
	Drift Kind = "drift" // the level moved a little in each run
	Spike Kind = "spike" // the level moved, and came back within a few runs
	Gone  Kind = "gone"  // the series is no longer measured
	New   Kind = "new"   // the series was not measured before
)

// Change is one finding.
type Change struct {
	Kind   Kind
	Labels []string // by axis; empty for the runs, and where the change covers all of an axis's labels
	Start  int      // the first run that shows it, as a position in Result.Axes
	Runs   int      // how many runs show it
	// Before and After are levels in the input's units, and NaN where there is none. For several series they are geometric means.
	Before, After float64
	Change        float64 // relative to Before: 0.13 is 13% higher

	Worse      bool
	Holds      bool // it has not been undone; for a drift, it goes on
	Accepted   bool
	Regression bool

	Series []Series // those that it covers
}

// Series is the course of one series, in the input's units, with a value for each run.
type Series struct {
	Labels        []string
	Before, After float64
	Measured      []float64
	Cleaned       []float64 // with the shared noise removed; nil for a series that came or went
	Level         []float64
}

// labels returns, for each axis, the label that all the series have, or nothing.
func (h *history) labels(series []int) []string {
	labels, first := make([]string, len(h.axes)), h.index(series[0])
	for mode, axis := range h.axes {
		if mode != h.runMode && !slices.ContainsFunc(series, func(i int) bool { return h.index(i)[mode] != first[mode] }) {
			labels[mode] = axis.Labels[first[mode]]
		}
	}
	return labels
}

// central returns the geometric mean, or the arithmetic one if some value is not positive.
func central(values []float64) float64 {
	var sum, logs float64
	for _, v := range values {
		sum, logs = sum+v/float64(len(values)), logs+math.Log(v)/float64(len(values))
	}
	if slices.Min(values) <= 0 || slices.Min(values) == slices.Max(values) {
		return sum
	}
	return math.Exp(logs)
}

// changes turns the findings into what is reported, in the order of Result.Changes.
func (w *watcher) changes(narrow []finding) []Change {
	all := w.presence()
	for _, f := range w.wide {
		if parts := w.partial(f); parts != nil {
			narrow = append(narrow, parts...)
			continue
		}
		var own []finding
		if f.kind != Spike {
			own = w.standouts(f.finding)
		}
		subjects := slices.DeleteFunc(span(0, w.history.subjects()), func(subject int) bool {
			return slices.ContainsFunc(own, func(o finding) bool { return o.subject == subject })
		})
		all, narrow = append(all, w.describe(f.finding, subjects)...), append(narrow, own...)
	}
	for _, f := range narrow {
		all = append(all, w.describe(f, []int{f.subject})...)
	}
	rank := func(c Change) int {
		return slices.Index([]bool{c.Regression, c.Kind != Gone && c.Kind != New, c.Kind == Gone, true}, true)
	}
	slices.SortStableFunc(all, func(a, b Change) int {
		return cmp.Or(rank(a)-rank(b), b.Start-a.Start, cmp.Compare(math.Abs(b.Change), math.Abs(a.Change)),
			slices.Compare(a.Labels, b.Labels), cmp.Compare(a.Kind, b.Kind))
	})
	return all
}

// describe gives a change for each of the widest groups that a finding covers whole.
func (w *watcher) describe(f finding, subjects []int) (changes []Change) {
	h, left := w.history, slices.Clone(f.setups)
	seeing := func(setups []int) []int {
		return slices.DeleteFunc(h.seriesOf(subjects, setups), func(i int) bool {
			t := &w.narrow.tracks[i]
			return !t.testable() || !t.sees(f.shape)
		})
	}
	for _, g := range h.groups {
		inside := func(setup int) bool { return slices.Contains(g.setups, setup) }
		outside := slices.DeleteFunc(slices.Clone(g.setups), func(setup int) bool { return slices.Contains(left, setup) })
		if !slices.ContainsFunc(left, inside) || len(seeing(outside)) > 0 {
			continue
		}
		left = slices.DeleteFunc(left, inside)
		if series := seeing(g.setups); len(series) > 0 {
			c := w.change(f.shape, series)
			if c.Before != c.After && math.Abs(c.Change) >= w.settings.MinChange*(1-1e-9) {
				changes = append(changes, c)
			}
		}
	}
	return changes
}

func (w *watcher) change(s shape, series []int) Change {
	h := w.history
	c := Change{Kind: s.kind, Labels: h.labels(series), Start: s.start, Runs: s.runs(), Accepted: w.accepted[s.start]}
	var before, after, sizes, remaining, errors []float64
	for _, i := range series {
		t := &w.narrow.tracks[i]
		size := t.sizeOf(s)
		from := t.level[s.start] - size*s.at(s.start)
		one := Series{Labels: h.labels([]int{i}), Before: w.value(i, from), After: w.value(i, from+size), Measured: h.series[i].values}
		for run, v := range t.y {
			one.Cleaned, one.Level = append(one.Cleaned, h.series[i].invert(v)), append(one.Level, h.series[i].invert(t.level[run]))
		}
		c.Series, before, after = append(c.Series, one), append(before, one.Before), append(after, one.After)
		sizes, remaining, errors = append(sizes, size), append(remaining, t.level[h.runs-1]-from), append(errors, t.scale)
	}
	c.Before, c.After = central(before), central(after)
	c.Change = (c.After - c.Before) / math.Abs(c.Before)
	size, left := median(sizes), median(remaining)
	c.Worse = size > 0
	// Later changes may have undone it, in part or whole.
	c.Holds = left/size > 0.5 || left/size > 0 && math.Abs(left) > max(math.Log1p(w.settings.MinChange), 3*median(errors))
	c.Holds = c.Holds && s.end == h.runs && h.stayOf(series).end >= h.runs-1-h.stayOf(series).gaps
	c.Regression = c.Worse && c.Holds && !c.Accepted && (s.kind == Drift || s.runs() <= w.settings.Recent)
	return c
}

// value returns a level in the input's units. For a series that repeats its values, it is the nearest of those.
func (w *watcher) value(series int, level float64) float64 {
	s, t := w.history.series[series], &w.narrow.tracks[series]
	value, nearest := s.invert(level), t.scale
	for run, v := range s.logs {
		if distance := math.Abs(v - level); t.grain != noisy && distance < nearest {
			value, nearest = s.values[run], distance
		}
	}
	return value
}
