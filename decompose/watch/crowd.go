package watch

import (
	"math"
	"slices"
)

// crowds finds the setups in which several subjects have a finding at about one run, and the others have moved too. That is one
// wide change, though its own test missed it.
func (w *watcher) crowds(found []finding) (wide []wideFinding) {
	bySetup := make([][]finding, w.narrow.setups)
	for _, f := range found {
		for _, setup := range f.setups {
			bySetup[setup] = append(bySetup[setup], f)
		}
	}
	for setup, own := range bySetup {
		commonest, size := w.crowd(setup, own)
		if missing(size) || !w.history.pooled || slices.ContainsFunc(w.wideTerms()[setup], commonest.near) {
			continue
		}
		if i := slices.IndexFunc(wide, func(f wideFinding) bool { return f.near(commonest) }); i >= 0 {
			wide[i].setups = append(wide[i].setups, setup)
		} else {
			wide = append(wide, wideFinding{finding: finding{shape: commonest, setups: []int{setup}}, size: size})
		}
	}
	return wide
}

// crowd returns the commonest of a setup's changes, and its size if all the subjects share it. Otherwise the size is NaN.
func (w *watcher) crowd(setup int, found []finding) (commonest shape, size float64) {
	const fewest, share, reach, clearly = 3, 0.15, 2, 0.7
	p, counts := w.narrow, map[shape]int{}
	for _, f := range found {
		if counts[f.shape]++; counts[f.shape] > counts[commonest] {
			commonest = f.shape
		}
	}
	var flagged []float64
	for _, f := range found {
		if max(f.start-commonest.start, commonest.start-f.start) <= reach {
			flagged = append(flagged, p.block(f.subject)[setup].sizeOf(f.shape))
		}
	}
	if len(flagged) < fewest {
		return commonest, math.NaN()
	}
	measured, cleaned, rough := unknown(len(p.tracks)), []float64{}, median(flagged)
	for _, i := range w.members([]int{setup}) {
		t := p.tracks[i]
		t.terms = slices.DeleteFunc(slices.Clone(t.terms), func(s shape) bool { return s.start+reach >= commonest.start })
		cleaned = append(cleaned, w.sizeIfAdded(&t, commonest)/rough)
		t.y = w.history.series[i].logs
		measured[i] = w.sizeIfAdded(&t, commonest)
	}
	// Either three in four have moved by a good part of the change, or cleaning has taken it for shared noise in the others.
	cleaned = observed(cleaned)
	slices.Sort(cleaned)
	if len(cleaned) > 0 && float64(len(flagged)) > max(fewest, share*float64(len(cleaned))) && cleaned[len(cleaned)/4] > 0.3 {
		return commonest, rough * median(cleaned)
	}
	shift := w.maskedShift(measured, rough)
	if missing(shift) {
		shift = typical(measured)
	}
	explains := spread(w.netOf(measured, shift), 0) < clearly*spread(w.netOf(measured, 0), 0)
	if len(cleaned) >= fewestForUniform && shift/rough > 0.5 && explains {
		return commonest, shift
	}
	return commonest, math.NaN()
}
