package watch

import (
	"math"
	"slices"
)

// presence finds the series that came or went, each at the widest level where all did so together.
func (w *watcher) presence() (changes []Change) {
	h := w.history
	var sets [][]int
	for _, g := range h.groups {
		sets = append(sets, h.seriesOf(span(0, h.subjects()), g.setups))
	}
	for _, g := range h.groups {
		for subject := range h.subjects() {
			sets = append(sets, h.seriesOf([]int{subject}, g.setups))
		}
	}
	sets = slices.Insert(sets, 0, span(0, len(h.series)))
	for subject := range h.subjects() { // a benchmark comes and goes with all its metrics
		sets = append(sets, h.seriesOf([]int{subject}, span(0, h.setups)))
	}
	slices.SortStableFunc(sets, func(a, b []int) int { return len(b) - len(a) })

	stays := make([]stay, len(h.series))
	for i := range stays {
		stays[i] = h.stayOf([]int{i})
	}
	told := map[Kind][]bool{New: make([]bool, len(stays)), Gone: make([]bool, len(stays))}
	for len(sets) > 0 {
		peers := sets[:1]
		for len(peers) < len(sets) && len(sets[len(peers)]) == len(sets[0]) {
			peers = sets[:len(peers)+1]
		}
		changes, sets = append(changes, w.comingsAndGoings(peers, stays, told)...), sets[len(peers):]
	}
	return changes
}

func (h *history) seriesOf(subjects, setups []int) (series []int) {
	for _, subject := range subjects {
		for _, setup := range setups {
			series = append(series, subject*h.setups+setup)
		}
	}
	return series
}

// stay is the stretch of runs from the first that measured a set of series to the last.
type stay struct{ start, end, gaps int }

func (h *history) stayOf(series []int) (s stay) {
	seen := 0
	for run := range h.runs {
		if slices.ContainsFunc(series, func(i int) bool { return !missing(h.series[i].values[run]) }) {
			if seen++; seen == 1 {
				s.start = run
			}
			s.end = run + 1
		}
	}
	s.gaps = s.end - s.start - seen
	return s
}

// comingsAndGoings judges sets of one size. An absence counts if it is too long to be one of their usual gaps.
func (w *watcher) comingsAndGoings(sets [][]int, ofSeries []stay, told map[Kind][]bool) (changes []Change) {
	h := w.history
	stays, gaps, runs := make([]stay, len(sets)), 0, 1
	for i, set := range sets {
		stays[i] = h.stayOf(set)
		gaps, runs = gaps+stays[i].gaps, runs+stays[i].end-stays[i].start
	}
	for i, s := range stays {
		// One gap is no habit.
		rate := max(float64(gaps-1)/float64(runs), float64(s.gaps-1)/float64(s.end-s.start+1), 0)
		for kind, absent := range map[Kind]int{New: s.start, Gone: h.runs - s.end} {
			if s.end == 0 || absent == 0 || math.Pow(rate, float64(absent))*float64(len(sets)) > falseAlarms/4 {
				continue
			}
			// The set counts only if most of what was not yet told came or went at that very run.
			var members []int
			open := slices.DeleteFunc(slices.Clone(sets[i]), func(j int) bool { return told[kind][j] || ofSeries[j].end == 0 })
			for _, j := range open {
				if kind == New && ofSeries[j].start <= s.start+int(4*rate+0.9) || kind == Gone && ofSeries[j].end >= s.end-int(4*rate+0.9) {
					members = append(members, j)
				}
			}
			for _, j := range members {
				told[kind][j] = true
			}
			if len(members) > 0 {
				changes = append(changes, w.presenceChange(kind, s, members))
			}
		}
	}
	return changes
}

func (w *watcher) presenceChange(kind Kind, s stay, members []int) Change {
	const usual = 5
	h := w.history
	c := Change{Kind: kind, Start: s.start, Runs: s.end - s.start, Before: math.NaN(), After: math.NaN(), Change: math.NaN()}
	var levels []float64
	for _, i := range members {
		values := observed(h.series[i].values)
		levels = append(levels, median(values[max(0, len(values)-usual):]))
		c.Series = append(c.Series, Series{Labels: h.labels([]int{i}), Before: math.NaN(), After: math.NaN(), Measured: h.series[i].values})
	}
	if c.Labels = h.labels(members); kind == New {
		c.After = central(levels)
	} else {
		c.Start, c.Runs, c.Before = s.end, h.runs-s.end, central(levels)
	}
	return c
}

// Coverage says how much of the newest run was measured and tested.
type Coverage struct {
	Expected int // series that have a value in the newest run, or in one of the recent runs before it
	Measured int // those that have one in the newest run
	Usual    int // how many a run usually has
	Tested   int // the measured ones with enough earlier runs to be judged by
}

func (w *watcher) coverage() (c Coverage) {
	h := w.history
	// A loss that has lasted for all the recent runs, or that was accepted, is the new normal.
	recent, usual := max(h.runs-1-w.settings.Recent, 0), max(h.runs-1-2*w.settings.Recent, 0)
	for run, accepted := range w.accepted {
		if accepted {
			recent, usual = max(recent, run), max(usual, run)
		}
	}
	counts := make([]float64, h.runs)
	for i, s := range h.series {
		for run, v := range s.values {
			if !missing(v) {
				counts[run]++
			}
		}
		if len(observed(s.values[recent:])) > 0 {
			c.Expected++
		}
		if !missing(s.values[h.runs-1]) && w.narrow.tracks[i].testable() {
			c.Tested++
		}
	}
	c.Measured = int(counts[h.runs-1])
	c.Usual = int(math.Ceil(median(counts[usual:max(usual+1, h.runs-1)])))
	return c
}
