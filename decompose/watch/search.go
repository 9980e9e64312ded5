package watch

import (
	"math"
	"slices"
)

// finding is a change to some setups of one subject.
type finding struct {
	shape
	subject int
	setups  []int
}

// mostTerms bounds the changes of one track. One that has more is wandering, and its largest changes say so well enough.
const mostTerms = 10

// search explains each subject's tracks anew, starting from the given terms of each setup, and returns the changes that it added.
func (w *watcher) search(p *panel, plan *plan, given [][]shape) []finding {
	found := make([][]finding, p.subjects())
	scratch := make([][][]evidence, len(p.fitters))
	p.pool.each(len(found), p.large(), func(worker, subject int) {
		for len(scratch[worker]) < p.setups {
			scratch[worker] = append(scratch[worker], make([]evidence, len(plan.trials)))
		}
		s := &pursuit{
			panel: p, plan: plan, fitter: p.fitters[worker], block: p.block(subject), evidence: scratch[worker],
			within: p.correlations[subject].within, serial: serialInflation(p.correlations[subject].serial, p.runs),
			accepted: w.accepted, settings: w.settings,
		}
		found[subject] = s.run(subject, given)
	})
	return slices.Concat(found...)
}

// pursuit explains the tracks of one subject, one change at a time. Tests with a known rate of false alarms decide whether
// there is another change. The likelihood then decides what it is, and which tracks it covers.
type pursuit struct {
	panel    *panel
	plan     *plan
	fitter   *fitter
	block    []track
	evidence [][]evidence // by setup and trial
	within   [families]float64
	serial   []float64
	accepted []bool // by run
	settings Settings
}

func (s *pursuit) run(subject int, given [][]shape) (found []finding) {
	for f := range s.block {
		s.setTerms(f, given[f])
	}
	for {
		seed, significant := s.strongest()
		if !significant {
			return s.tidy(found)
		}
		best := s.likeliestShape(seed.group, seed.trial)
		setups := s.likeliestSetups(best)
		if !slices.Equal(setups, best.setups) {
			best = s.locate(s.try(group{setups, seed.family}, best.shape))
		}
		for _, f := range best.setups {
			s.setTerms(f, append(slices.Clone(s.block[f].terms), best.shape))
			if len(s.block[f].terms) >= len(given[f])+mostTerms {
				clear(s.evidence[f])
			}
		}
		if len(best.setups) == 0 || len(found) > mostTerms*len(s.block) {
			return s.tidy(found)
		}
		found = append(found, finding{best.shape, subject, best.setups})
	}
}

func (s *pursuit) setTerms(setup int, terms []shape) {
	t := &s.block[setup]
	if t.testable() {
		t.model = s.fitter.fit(t, terms)
	}
	s.panel.weigh(s.evidence[setup], t, s.plan.trials, s.serial)
}

func (s *pursuit) statistic(g group, trial int) float64 {
	return combine(s.evidence, g.setups, trial, s.within[g.family])
}

// test is one trial of one group.
type test struct {
	group
	trial    int
	z, limit float64 // both negative for a change for the better
}

// strongest returns the significant test whose scores are furthest past their limit.
func (s *pursuit) strongest() (_ test, significant bool) {
	const near, mostTries = 0.65, 6
	tests := make([]test, 0, mostTries+1)
	offer := func(t test) {
		at := len(tests)
		for at > 0 && tests[at-1].z/tests[at-1].limit < t.z/t.limit {
			at--
		}
		tests = slices.Insert(tests, at, t)
		tests = tests[:min(len(tests), mostTries)]
	}
	for _, g := range s.panel.groups {
		for i, limits := range s.plan.limits[g.family] {
			if z := s.statistic(g, i); z > near*limits[1] {
				offer(test{g, i, z, limits[1]})
			} else if z < -near*limits[0] {
				offer(test{g, i, z, -limits[0]})
			}
		}
	}
	for _, t := range tests {
		if s.passes(t) {
			return t, true
		}
	}
	return test{}, false
}

// passes decides a test. Most false alarms are small changes, which matter least, so the final search asks more evidence of a
// change that is within a few times the smallest that is reported.
func (s *pursuit) passes(t test) bool {
	const extra, smallRegression, smallOther = 0.6, 3, 15
	if !s.plan.final {
		return t.z/t.limit > 1
	}
	sh, small := s.plan.trials[t.trial].shape, smallOther*s.settings.MinChange
	z, size := s.likelihoodRatio(t.group, sh)
	if t.z > 0 && (sh.kind == Drift || sh.kind == Step && sh.runs() <= s.settings.Recent) {
		small = smallRegression * s.settings.MinChange
	} else if math.Abs(size) < small {
		z = 0
	}
	limit := math.Abs(t.limit)
	if math.Abs(size) < small {
		limit *= 1 + extra*(1-math.Abs(size)/small)
	}
	return math.Abs(t.z) > limit || z > limit
}

// likelihoodRatio tests for a change of one size in all of a group's tracks, and returns a standard normal statistic. Under heavy
// tails it finds more than the scores do, since outliers seldom agree with each other.
func (s *pursuit) likelihoodRatio(g group, sh shape) (z, size float64) {
	h := s.try(g, sh)
	var sum, total, gain, cells, inflation float64
	for i, f := range h.setups {
		t := &s.block[f]
		w := 1 / (t.scale * t.scale)
		sum, total = sum+w*h.models[i].sizeOf(h.shape), total+w
		n := len(observed(t.y[h.start:h.end]))
		cells, inflation = cells+float64(n), max(inflation, t.inflation(float64(n), s.serial))
	}
	for _, f := range h.setups {
		gain += s.gainAt(&s.block[f], h.shape, sum/total)
	}
	// With few cells, the far tail of twice the gain is longer than that of χ² by this factor.
	gain *= 1 - 1/(cells*(s.panel.tails.freedom+1))
	return math.Sqrt(2 * gain / s.redundancy(h.group) / inflation), sum / total
}

// tidy looks at each change again, now that the others are known. It moves one that was misplaced, and drops one that they explain.
func (s *pursuit) tidy(found []finding) (kept []finding) {
	const needed = 5
	if len(found) < 2 {
		return found
	}
	for _, f := range found {
		for _, setup := range f.setups {
			t := &s.block[setup]
			t.model = s.fitter.fit(t, slices.DeleteFunc(slices.Clone(t.terms), func(sh shape) bool { return sh == f.shape }))
		}
		h := s.locate(s.try(group{setups: f.setups}, f.shape))
		if h.merit-s.logPrior(h.shape, h.size) < needed+float64(len(h.setups))/2 {
			continue
		}
		for i, setup := range h.setups {
			s.block[setup].model = h.models[i]
		}
		kept = append(kept, finding{h.shape, f.subject, h.setups})
	}
	return kept
}
