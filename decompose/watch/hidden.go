package watch

import (
	"cmp"
	"math"
	"slices"
)

// hiddenChanges finds wide changes that show only once the shared noise is known.
func (w *watcher) hiddenChanges() []wideFinding {
	if w.shared == nil {
		return nil
	}
	if found := w.uniformChanges(); len(found) > 0 {
		return found
	}
	var found []wideFinding
	for _, s := range w.shared {
		found = w.familyChanges(s, found)
	}
	return found
}

// fewestForUniform is how many subjects it takes to tell a shift of all alike from the shared noise.
const fewestForUniform = 12

// uniformChanges finds shifts of all subjects alike. Where subjects differ in their sensitivity to the shared noise, cleaning
// leaves a known trace of such a shift, even of one that is small beside that noise.
func (w *watcher) uniformChanges() []wideFinding {
	const nudge = 1e-6
	p := w.narrow
	tracks, traces := make([][]float64, p.setups), unknown(len(p.tracks))
	for setup := range tracks {
		members, shift := w.members([]int{setup}), make([]float64, len(p.tracks))
		for _, i := range members {
			shift[i] = nudge
		}
		left := w.withoutShared(shift)
		members = slices.DeleteFunc(members, func(i int) bool { return left[i] == nudge }) // those take no part in the shared noise
		clarity := func(i int) float64 { return math.Abs(left[i]) / p.tracks[i].scale }
		slices.SortStableFunc(members, func(a, b int) int { return cmp.Compare(clarity(b), clarity(a)) })
		tracks[setup] = unknown(p.runs)
		for run := 0; run < p.runs && len(members) >= fewestForUniform; run++ {
			var shifts []float64
			for _, i := range members[:len(members)/2] {
				traces[i] = left[i] / nudge
				shifts = append(shifts, (p.tracks[i].y[run]-p.tracks[i].level[run])/traces[i])
			}
			if 2*len(observed(shifts)) > len(shifts) {
				tracks[setup][run] = median(shifts)
			}
		}
	}
	// A shift must be news. It must also account for most of what the series show, and not just tip their median.
	return slices.DeleteFunc(w.searchSummaries(p.layout, tracks, w.wideTerms(), wideShare/4), func(f wideFinding) bool {
		same := func(known wideFinding) bool { return known.near(f.shape) && slices.Equal(known.setups, f.setups) }
		if slices.ContainsFunc(w.wide, same) {
			return true
		}
		var shifts []float64
		for _, i := range w.members(f.setups) {
			shifts = append(shifts, w.sizeIfAdded(&p.tracks[i], f.shape)/traces[i])
		}
		return !(spread(shifts, f.size) < 0.75*math.Abs(f.size))
	})
}

// netOf returns the sizes of a change less a shift of all alike, and less what the shared noise accounts for.
func (w *watcher) netOf(sizes []float64, shift float64) []float64 {
	rest := slices.Clone(sizes)
	for i := range rest {
		rest[i] -= shift
	}
	return w.withoutShared(rest)
}

// maskedShift finds out whether the shared noise happened to run against a change. Its sizes are then a larger shift, alike for
// all, less a multiple of each series's sensitivity. Otherwise it returns NaN. The sign of rough gives the direction.
func (w *watcher) maskedShift(sizes []float64, rough float64) float64 {
	const steps, clearly = 24, 0.6
	best, center := math.NaN(), typical(sizes)
	if len(observed(sizes)) < fewestForUniform {
		return best
	}
	// What remains is nearly linear in the shift, so two shifts give it for all.
	reach := math.Copysign(max(2*math.Abs(rough), 3*spread(sizes, center)), rough)
	near, far, rest := w.netOf(sizes, center), w.netOf(sizes, center+reach), make([]float64, len(sizes))
	for step, least := 1.0, clearly*spread(near, 0); step <= steps; step++ {
		for i := range rest {
			rest[i] = near[i] + (far[i]-near[i])*step/steps
		}
		if scatter := spread(rest, 0); scatter < least {
			best, least = center+reach*step/steps, scatter
		}
	}
	return best
}

// unmask gives a wide change its full size in the levels of one setup.
func (w *watcher) unmask(f wideFinding, setup int) {
	sizes := w.sizes(finding{shape: f.shape, setups: []int{setup}})
	shift := w.maskedShift(sizes, f.size)
	if missing(shift) {
		return
	}
	for i, own := range w.netOf(sizes, shift) {
		if t := &w.narrow.tracks[i]; !missing(own) {
			more := shift + own - sizes[i]
			t.sizes[slices.Index(t.terms, f.shape)] += more
			for run := range t.level {
				t.level[run] += more * f.at(run)
			}
		}
	}
}

// sizeIfAdded returns the size that a change would have in a track, or NaN if the track cannot tell.
func (w *watcher) sizeIfAdded(t *track, s shape) float64 {
	if !t.sees(s) {
		return math.NaN()
	}
	others := slices.DeleteFunc(slices.Clone(t.terms), func(known shape) bool { return known == s })
	return w.fitters[0].fit(t, append(others, s)).sizeOf(s)
}

// familyChanges adds the changes in the scores of a part's noise. A family of subjects that are noisy together can also change
// together, and cleaning would take that for more of their noise. The evidence is indirect, so it is used only for what must not
// be missed: a change for the worse.
func (w *watcher) familyChanges(s *part, found []wideFinding) []wideFinding {
	const clearly, explained = 3, 0.15
	p := w.narrow
	alone := &layout{runs: p.runs, setups: 1, groups: []group{{setups: []int{0}}}}
	for _, f := range w.searchSummaries(alone, s.scores, [][]shape{nil}, wideShare/2/float64(len(w.shared))) {
		told := slices.ContainsFunc(slices.Concat(w.wide, found), func(known wideFinding) bool { return known.near(f.shape) })
		if told || f.kind == Spike || f.runs() < 2 || !s.broad(f.subject) {
			continue
		}
		f.shape = w.snap(f.shape)
		// A component sets some series against others. The measurements tell which side has moved.
		sizes, moved := unknown(len(p.tracks)), unknown(len(p.tracks))
		for j, i := range s.series {
			if t := p.tracks[i]; s.loadings[j] != nil {
				t.y, t.scale = w.history.series[i].logs, s.total[j]
				t.noise = slices.Repeat([]float64{t.scale}, p.runs)
				if sizes[i] = w.sizeIfAdded(&t, f.shape); f.size*s.loadings[j][f.subject]/sizes[i] > explained {
					moved[i] = sizes[i] / t.standardError(f.shape)
				}
			}
		}
		if up := w.family(f, sizes, moved, clearly); up.size > -w.family(f, sizes, moved, -clearly).size {
			found = append(found, up)
		}
	}
	return found
}

// snap moves a change by one run, if some series is known to have changed there. Its run is surer than that of a score.
func (w *watcher) snap(s shape) shape {
	for _, t := range w.narrow.tracks {
		for _, known := range t.terms {
			if known.kind == s.kind && known.end == s.end && known.near(s) {
				return known
			}
		}
	}
	return s
}

// broad reports whether a component is a large part of the noise of several subjects.
func (s *part) broad(component int) bool {
	var subjects []int
	for i, loadings := range s.loadings {
		if loadings != nil && math.Abs(loadings[component]) > s.own[i]/2 {
			subjects = append(subjects, i/s.setups)
		}
	}
	return len(slices.Compact(subjects)) > fewestSubjects
}

// family gathers the series that have moved past a limit. Its size is 0 if they are too few.
func (w *watcher) family(f wideFinding, sizes, moved []float64, limit float64) wideFinding {
	var members []float64
	var subjects []int
	f.family, f.setups, f.size = make([]bool, len(sizes)), nil, 0
	for i, z := range moved {
		if f.family[i] = z/limit > 1; f.family[i] {
			members, f.setups = append(members, sizes[i]), append(f.setups, i%w.narrow.setups)
			subjects = append(subjects, i/w.narrow.setups)
		}
	}
	if slices.Sort(f.setups); len(slices.Compact(subjects)) >= fewestSubjects {
		f.setups, f.size = slices.Compact(f.setups), median(members)
	}
	// If the others have moved too, it is no family but the whole setup, which has had its own test.
	var still, all int
	for _, i := range w.members(slices.Compact(f.setups)) {
		if all++; math.Abs(sizes[i]) < math.Abs(f.size)/4 {
			still++
		}
	}
	if 3*still < all {
		f.size = 0
	}
	return f
}
