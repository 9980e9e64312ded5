package watch

import (
	"math"
	"slices"
)

// hypothesis is a shape that was fitted to the tracks of a group.
type hypothesis struct {
	shape
	group            // with only the tracks that can tell
	models []model   // of those
	gains  []float64 // in log likelihood, of those
	size   float64   // their median
	merit  float64   // the log of its posterior odds, up to a constant
}

func (s *pursuit) try(g group, sh shape) hypothesis {
	h := hypothesis{shape: sh, group: group{family: g.family}}
	for _, f := range g.setups {
		if t := &s.block[f]; t.testable() && t.sees(sh) && !slices.Contains(t.terms, sh) {
			m := s.fitter.fit(t, append(slices.Clone(t.terms), sh))
			gain := s.logLikelihood(t, m.level) - s.logLikelihood(t, t.level)
			h.setups, h.models, h.gains, h.merit = append(h.setups, f), append(h.models, m), append(h.gains, gain), h.merit+gain
		}
	}
	h.size = median(h.sizes())
	h.merit = h.merit/s.redundancy(h.group) + s.logPrior(sh, h.size)
	return h
}

func (h hypothesis) sizes() (sizes []float64) {
	for _, m := range h.models {
		sizes = append(sizes, m.sizeOf(h.shape))
	}
	return sizes
}

// redundancy is the factor by which correlated tracks overstate their evidence.
func (s *pursuit) redundancy(g group) float64 {
	return 1 + float64(max(len(g.setups)-1, 0))*s.within[g.family]
}

func (s *pursuit) logLikelihood(t *track, level []float64) (sum float64) {
	for from := 0; from < len(level); from += 8 {
		var z [8]float64
		for run := from; run < min(from+8, len(level)); run++ {
			if !missing(t.y[run]) {
				z[run-from] = t.residual(level, run)
			}
		}
		sum += s.panel.tails.logLikelihood(z[:]...)
	}
	return sum
}

// logPrior settles close calls. A step is the commonest change. In doubt, it began at a run that the user has accepted, or else
// recently enough to count.
func (s *pursuit) logPrior(sh shape, size float64) (prior float64) {
	switch {
	case sh.kind == Spike:
		prior = -1.5 - math.Log(float64(sh.runs()))
	case sh.kind == Drift && sh.end < s.panel.runs:
		prior = -5
	case sh.kind == Drift:
		prior = -1
	case sh.runs() > s.settings.Recent && size > 0:
		prior = -2.5
	}
	if s.accepted[sh.start] {
		prior += 4
	}
	return prior
}

// likeliestShape sets the best trial of each kind against the others, if its test comes near the seed's.
func (s *pursuit) likeliestShape(g group, seed int) hypothesis {
	const near, rivals = 0.7, 0.8
	z := s.statistic(g, seed)
	best := s.locate(s.try(g, s.plan.trials[seed].shape))
	step := best
	for _, kind := range []Kind{Step, Spike, Drift} {
		rival, most := -1, near
		for i, trial := range s.plan.trials {
			if share := s.statistic(g, i) / z; trial.kind == kind && share > most {
				rival, most = i, share
			}
		}
		if rival < 0 || rival == seed {
			continue
		}
		if h := s.try(g, s.plan.trials[rival].shape); kind != Drift || h.merit > rivals*best.merit {
			h = s.locate(h)
			if best = likelier(best, h); kind == Step {
				step = h
			}
		}
	}
	if best.kind == Drift && step.kind == Step && s.twoSteps(step, best) > best.merit {
		return step
	}
	return best
}

// twoSteps returns the merit of a step with a second one beside it, since together they resemble a drift.
func (s *pursuit) twoSteps(first, drift hypothesis) (merit float64) {
	const price = 5
	for i, f := range first.setups {
		defer func(was model) { s.block[f].model = was }(s.block[f].model)
		s.block[f].model = first.models[i]
	}
	for _, start := range []int{(drift.start + first.start) / 2, (first.start + drift.end) / 2} {
		merit = max(merit, s.locate(s.try(first.group, shape{Step, start, s.panel.runs})).merit)
	}
	return first.merit + merit - price - float64(len(first.setups))/2
}

func likelier(a, b hypothesis) hypothesis {
	if len(b.setups) > 0 && b.merit > a.merit+1e-6 {
		return b
	}
	return a
}

// locate moves a change to the runs where it is likeliest.
func (s *pursuit) locate(h hypothesis) hypothesis {
	if h.kind == Drift {
		return s.locateDrift(h)
	}
	for range 3 {
		was := h.shape
		// A size that suits one start may rule out the next, so that is tried with a size of its own.
		for _, sh := range append(s.bestStretches(h), shape{h.kind, h.start + 1, h.end}) {
			if sh != was && sh.runs() > 0 {
				h = likelier(h, s.try(h.group, sh))
			}
		}
		if h.shape == was {
			break
		}
	}
	return h
}

// bestStretches returns the step and the spike that suit the sizes of a hypothesis best.
func (s *pursuit) bestStretches(h hypothesis) []shape {
	runs := s.panel.runs
	gains, measured := make([]float64, runs), make([]bool, runs)
	for i, f := range h.setups {
		t, size := &s.block[f], h.models[i].sizeOf(h.shape)
		for run, v := range t.y {
			if !missing(v) {
				without := t.residual(h.models[i].level, run) + size*h.at(run)/t.noise[run]
				gains[run] += s.panel.tails.logLikelihood(without-size/t.noise[run]) - s.panel.tails.logLikelihood(without)
				measured[run] = true
			}
		}
	}
	sums, redundancy := newMoments(gains), s.redundancy(h.group)
	best, merits := []shape{h.shape, h.shape}, []float64{math.Inf(-1), math.Inf(-1)}
	offer := func(i int, sh shape) {
		if merit := sums.dot(sh)/redundancy + s.logPrior(sh, h.size); merit > merits[i] {
			best[i], merits[i] = sh, merit
		}
	}
	first, last := slices.Index(measured, true), runs-1
	for last > 0 && !measured[last] {
		last--
	}
	for start := first + 1; start <= last; start++ {
		if !measured[start] {
			continue
		}
		offer(0, shape{Step, start, runs})
		for end := start + 1; end <= min(start+longestSpike, last); end++ {
			offer(1, shape{Spike, start, end})
		}
	}
	return best
}

func (s *pursuit) locateDrift(h hypothesis) hypothesis {
	for stride := max(h.runs()/4, 1); stride > 0; {
		was := h.shape
		for _, move := range [][2]int{{stride, 0}, {-stride, 0}, {0, -stride}, {0, stride}} {
			sh := shape{Drift, max(was.start+move[0], 0), min(was.end+move[1], s.panel.runs)}
			if sh != was && sh.runs() >= shortestDrift {
				h = likelier(h, s.try(h.group, sh))
			}
		}
		if h.shape == was {
			stride /= 2
		}
	}
	for start, accepted := range s.accepted {
		if accepted && h.end-start >= shortestDrift {
			h = likelier(h, s.try(h.group, shape{Drift, start, h.end}))
		}
	}
	return h
}

// likeliestSetups chooses among the groups that hold the leading track. Their tracks are taken to change by one amount, though any
// may have its own at a price, or stay out of the change at a higher one.
func (s *pursuit) likeliestSetups(h hypothesis) []int {
	const ownSize, stayOut = 2.5, 3.5
	if len(s.panel.groups) == 1 || len(h.setups) == 0 {
		return h.setups
	}
	all := s.try(group{setups: span(0, len(s.block))}, h.shape)
	lead := h.setups[slices.Index(h.gains, slices.Max(h.gains))]
	best, most := h.setups, math.Inf(-1)
	for _, g := range s.panel.groups {
		if !slices.Contains(g.setups, lead) {
			continue
		}
		var members []int
		var sizes []float64
		for i, f := range all.setups {
			if _, found := slices.BinarySearch(g.setups, f); found {
				members, sizes = append(members, i), append(sizes, all.models[i].sizeOf(h.shape))
			}
		}
		kept, merit := group{family: g.family}, 0.0
		common := commonSize(sizes, h.models[slices.Index(h.setups, lead)].sizeOf(h.shape))
		price := stayOut + math.Log(float64(len(members)))
		for j, i := range members {
			gain := s.gainAt(&s.block[all.setups[i]], h.shape, common)
			if sizes[j]/common > 0.25 {
				gain = max(gain, all.gains[i]-ownSize)
			}
			if merit += max(gain, -price); gain > -price {
				kept.setups = append(kept.setups, all.setups[i])
			}
		}
		// There are fewer wide groups than narrow ones, so each is likelier.
		if merit = merit/s.redundancy(kept) + math.Log(float64(len(members))); merit > most && slices.Contains(kept.setups, lead) {
			best, most = kept.setups, merit
		}
	}
	return best
}

// commonSize returns the median of the sizes, or that of the leading track where most of the others have not moved.
func commonSize(sizes []float64, lead float64) float64 {
	if common := median(sizes); common/lead > 0.25 {
		return common
	}
	return lead
}

// gainAt returns what a track gains from a change of a given size.
func (s *pursuit) gainAt(t *track, sh shape, size float64) float64 {
	rest := *t
	rest.y = slices.Clone(t.y)
	for run := range rest.y {
		rest.y[run] -= size * sh.at(run)
	}
	return s.logLikelihood(&rest, s.fitter.fit(&rest, t.terms).level) - s.logLikelihood(t, t.level)
}
