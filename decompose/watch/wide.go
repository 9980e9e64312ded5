package watch

import (
	"cmp"
	"math"
	"slices"
)

// A wide change is one to all the subjects of a setup, such as a slower host or a new compiler. Removing the shared noise would
// remove it too, so it is sought in tracks that sum up each setup. Every series then gets a term for it, of a size of its own.

// typicalTracks returns, for each setup, how far its subjects typically lie from their own levels in each run.
func (w *watcher) typicalTracks() [][]float64 {
	p := w.narrow
	tracks := make([][]float64, p.setups)
	p.pool.each(p.setups, p.large(), func(_, setup int) {
		members := w.members([]int{setup})
		common, deviations := make([]float64, p.runs), make([]float64, p.runs)
		levels, column := make([]float64, len(members)), make([]float64, len(members))
		for range 3 { // subjects that came or went are aligned with the others round by round
			for j, i := range members {
				copy(deviations, w.history.series[i].logs)
				addScaled(deviations, -1, common)
				levels[j] = median(deviations)
			}
			for run := range common {
				for j, i := range members {
					column[j] = w.history.series[i].logs[run] - levels[j]
				}
				if common[run] = typical(column); len(observed(column)) < fewestSubjects {
					common[run] = math.NaN()
				}
			}
		}
		tracks[setup] = common
	})
	return tracks
}

// members returns the series of some setups that can be tested.
func (w *watcher) members(setups []int) (series []int) {
	for from := 0; from < len(w.narrow.tracks); from += w.narrow.setups {
		for _, setup := range setups {
			if w.narrow.tracks[from+setup].testable() {
				series = append(series, from+setup)
			}
		}
	}
	return series
}

// wideFinding is a change in a track that sums up many series.
type wideFinding struct {
	finding
	size   float64
	family []bool // by series, if only those that load on one component of the shared noise took part
}

// searchSummaries looks for changes in tracks that each sum up many series.
func (w *watcher) searchSummaries(l *layout, tracks [][]float64, given [][]shape, share float64) (found []wideFinding) {
	p := w.newPanel(l, tracks)
	w.search(p, w.lenientPlan(p), given)
	p.calibrate(nil)
	for _, f := range w.search(p, p.newPlan(w.trials, share*falseAlarms), given) {
		var sizes []float64
		for _, setup := range f.setups {
			sizes = append(sizes, p.block(f.subject)[setup].sizeOf(f.shape))
		}
		found = append(found, wideFinding{finding: f, size: median(sizes)})
	}
	return found
}

// wideTerms returns the wide changes of each setup.
func (w *watcher) wideTerms() [][]shape {
	terms := make([][]shape, w.narrow.setups)
	for _, f := range w.wide {
		for _, setup := range f.setups {
			terms[setup] = append(terms[setup], f.shape)
		}
	}
	return terms
}

// sizes returns the size of a wide change in each series, or NaN where it does not apply.
func (w *watcher) sizes(f finding) []float64 {
	sizes := unknown(len(w.narrow.tracks))
	for _, i := range w.members(f.setups) {
		if t := &w.narrow.tracks[i]; t.sees(f.shape) {
			sizes[i] = t.sizeOf(f.shape)
		}
	}
	return sizes
}

// unconfirmed reports whether the series fail to show a wide change, once their own changes are allowed for.
func (w *watcher) unconfirmed(f wideFinding) bool { return !(w.center(f)/f.size > 0.4) }

// center returns the typical size of a wide change in the series that took part.
func (w *watcher) center(f wideFinding) float64 {
	sizes := w.sizes(f.finding)
	for i, member := range f.family {
		if !member {
			sizes[i] = math.NaN()
		}
	}
	return typical(sizes)
}

// standardError is roughly that of the size of a change in a track.
func (t *track) standardError(s shape) float64 {
	var sum, squares float64
	for run, v := range t.y {
		if !missing(v) {
			sum, squares = sum+s.at(run), squares+s.at(run)*s.at(run)
		}
	}
	return t.scale / math.Sqrt(squares-sum*sum/float64(t.count))
}

// partial returns a finding for each subject that took part in a wide change, if many clearly did not. Otherwise it returns nil.
func (w *watcher) partial(f wideFinding) (parts []finding) {
	const many, clearly = 0.25, 3
	sizes, setups := w.sizes(f.finding), w.narrow.setups
	center, still := w.center(f), 0
	for from := 0; from < len(sizes); from += setups {
		part := finding{shape: f.shape, subject: from / setups}
		for setup, size := range sizes[from : from+setups] {
			t := &w.narrow.tracks[from+setup]
			switch {
			case missing(size):
			case f.family != nil && !f.family[from+setup] && size/center < 0.5:
				still++
			case size/center > 0.5 && math.Abs(size) > 2*t.standardError(f.shape):
				part.setups = append(part.setups, setup)
			case math.Abs(size/center) < 0.2 && math.Abs(size-center) > clearly*t.standardError(f.shape):
				still++
			}
		}
		if len(part.setups) > 0 {
			if 2*len(part.setups) > len(f.setups) && len(f.setups) > 2 {
				part.setups = f.setups
			}
			parts = append(parts, part)
		}
	}
	if float64(still) < many*float64(len(observed(sizes))) {
		return nil
	}
	return parts
}

// standouts returns the subjects that a wide change cannot account for: those that moved much further, or the other way.
func (w *watcher) standouts(f finding) (found []finding) {
	p, sizes := w.narrow, w.sizes(f)
	center := typical(sizes)
	// The change is either the same for all, or in proportion to their shared noise, as on a slow night.
	both := [][]float64{w.netOf(sizes, center), w.netOf(sizes, 0)}
	excess := slices.MinFunc(both, func(a, b []float64) int { return cmp.Compare(spread(a, 0), spread(b, 0)) })
	scatter := spread(excess, 0)
	limit := normalLimit(falseAlarms / float64(len(observed(sizes))))
	for subject := range p.subjects() {
		scores := unknown(p.setups)
		for _, setup := range f.setups {
			i := subject*p.setups + setup
			if own := sizes[i] / center; excess[i]*sizes[i] > 0 && (own > 1 || own < -1.0/3) {
				scores[setup] = p.tails.score(math.Abs(excess[i]) / math.Max(p.tracks[i].standardError(f.shape), scatter))
			} else if !missing(own) {
				scores[setup] = 0
			}
		}
		if setups := p.outstanding(scores, limit); setups != nil {
			found = append(found, finding{f.shape, subject, setups})
		}
	}
	return found
}

// outstanding returns the setups of the group whose scores add up to the most, if that is past a limit.
func (p *panel) outstanding(scores []float64, limit float64) (setups []int) {
	for _, g := range p.groups {
		known := slices.DeleteFunc(slices.Clone(g.setups), func(setup int) bool { return missing(scores[setup]) })
		sum := 0.0
		for _, setup := range known {
			sum += scores[setup]
		}
		if z := sum / math.Sqrt(float64(len(known))); z > limit {
			setups, limit = known, z
		}
	}
	return setups
}
