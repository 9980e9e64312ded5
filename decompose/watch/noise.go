package watch

import (
	"math"
	"slices"
)

// grain says what kind of noise a track has.
type grain int

const (
	noisy    grain = iota // it differs from run to run, as a time does
	flipping              // it mostly repeats its last value, and now and then takes another, as a rounded count does
	steady                // it has no noise to speak of, so any change is real
)

// logScaleVariance, divided by the number of runs, is the sampling variance of the logarithm of a scale.
const logScaleVariance = 0.9

// setGrain classifies a track, and gives its scale to one that is not noisy.
func (t *track) setGrain(minChange float64) {
	values := observed(t.y)
	var jumps, blips []float64
	for i := 1; i < len(values); i++ {
		jumps = append(jumps, values[i]-values[i-1])
	}
	t.grain, t.scale = noisy, spread(jumps, 0)/math.Sqrt2
	if t.scale == 0 {
		// Its noise is what leaves the level and comes back. One such blip is a change, and sets no precedent.
		for i := 0; i+2 < len(values); i++ {
			blips = append(blips, math.Abs(values[i]-median(values[max(i-2, 0):][:5])))
		}
		slices.Sort(blips)
		blips = blips[:max(0, len(blips)-1)]
		t.grain, t.scale = flipping, math.Sqrt(2*dot(blips, blips)/float64(len(blips)+1))
	}
	if floor := max(minChange/20, 1e-9); !(t.scale > floor/4) {
		t.grain, t.scale = steady, floor
	}
	for run := range t.noise {
		t.noise[run] = t.scale
	}
}

// calibrate measures the noise about the tracks' present levels. extra, if given, holds for each track and run the variance
// that the removal of shared noise has added beyond the usual.
func (p *panel) calibrate(extra [][]float64) {
	p.measureScales()
	p.eachTrack(func(_, i int, t *track) {
		for run := range t.noise {
			if t.noise[run] = t.scale; extra != nil {
				t.noise[run] = math.Sqrt(t.scale*t.scale + extra[i][run])
			}
		}
	})
	p.measureRuns()
	p.measureTails()
	p.measureCorrelations()
}

// measureScales gives each noisy track the scale of its residuals, pooled with those of its subject and its setup.
func (p *panel) measureScales() {
	logs, variances := unknown(len(p.tracks)), make([]float64, len(p.tracks))
	p.eachTrack(func(_, i int, t *track) {
		if t.grain != noisy {
			return
		}
		residuals, jumps := make([]float64, 0, t.count), make([]float64, 0, t.count)
		for run, v := range t.y {
			if !missing(v) {
				residuals = append(residuals, v-t.level[run])
			}
		}
		for i, v := range residuals[1:] {
			jumps = append(jumps, v-residuals[i])
		}
		// Residuals that are much larger than the jumps between them hold a change that was missed, and must not hide the next.
		scale := min(tScale(residuals), tScale(jumps))
		free := max(float64(t.count-1-len(t.terms))-p.fitted, 1)
		logs[i] = math.Log(max(scale*math.Sqrt(float64(t.count)/free), 1e-9))
		variances[i] = logScaleVariance / free
	})
	poolScales(logs, variances, p.setups)
	for i, v := range logs {
		if !missing(v) {
			p.tracks[i].scale, p.tracks[i].doubt = math.Exp(v), variances[i]
		}
	}
}

// additive returns the sum of a subject's and a setup's effect that is nearest to each value, by median polish.
func additive(values []float64, setups int) []float64 {
	bySubject, bySetup := make([]float64, len(values)/setups), make([]float64, setups)
	column, row := make([]float64, len(bySubject)), make([]float64, setups)
	for range 2 {
		for f := range bySetup {
			for b := range column {
				column[b] = values[b*setups+f] - bySubject[b]
			}
			bySetup[f] = median(column)
		}
		for b := range bySubject {
			for f := range row {
				row[f] = values[b*setups+f] - bySetup[f]
			}
			bySubject[b] = median(row)
		}
	}
	sums := make([]float64, len(values))
	for i := range sums {
		sums[i] = bySubject[i/setups] + bySetup[i%setups]
	}
	return sums
}

// poolScales shrinks the logarithms of scales towards the product of a factor for the subject and one for the setup.
func poolScales(logs, variances []float64, setups int) {
	if setups == 1 || len(logs) == setups {
		return
	}
	expected, shares, own := additive(logs, setups), make([]float64, len(logs)), slices.Clone(variances)
	for from := 0; from < len(logs); from += setups {
		n := float64(len(observed(logs[from : from+setups])))
		for i := from; i < from+setups; i++ {
			// A deviation from the mean of n values, itself among them, has that much less variance.
			shares[i], logs[i] = 1/n, logs[i]-expected[i]
			variances[i] *= max(1-shares[i], 1e-9)
		}
	}
	shrink(logs, variances)
	for i := range logs {
		logs[i], variances[i] = logs[i]+expected[i], variances[i]+own[i]*shares[i]
	}
}

// measureRuns scales the noise of a setup's run by how widely its subjects scatter in it, so that a bad night counts for less.
func (p *panel) measureRuns() {
	const fewest, quietest, madVariance = 6, 0.6, 1.5
	logs, variances := unknown(p.setups*p.runs), make([]float64, p.setups*p.runs)
	p.pool.each(len(logs), p.large(), func(_, at int) {
		run, z := at%p.runs, make([]float64, 0, p.subjects())
		for i := at / p.runs; i < len(p.tracks); i += p.setups {
			if t := &p.tracks[i]; t.testable() && t.grain == noisy && !missing(t.y[run]) {
				z = append(z, t.residual(t.level, run))
			}
		}
		if s := spread(z, 0); len(z) >= fewest && s > 0.01 {
			logs[at], variances[at] = math.Log(s), madVariance/float64(len(z))
		}
	})
	usual := median(logs)
	for at := range logs {
		logs[at] -= usual
	}
	shrink(logs, variances)
	for at, v := range logs {
		if logs[at] = max(math.Exp(v), quietest); missing(v) {
			logs[at] = 1
		}
	}
	p.eachTrack(func(_, i int, t *track) {
		for run, factor := range logs[i%p.setups*p.runs:][:p.runs] {
			if t.grain == noisy {
				t.noise[run] *= factor
			}
		}
	})
}

// measureTails fits one distribution to the residuals of all noisy tracks. Flaky ones answer for their own outliers.
func (p *panel) measureTails() {
	const flaky, enough = 3, 40000
	var all []float64
	stride := 1 + len(p.tracks)*p.runs/enough
	for b := 0; b < p.subjects(); b += stride {
		for _, t := range p.block(b) {
			if !t.testable() || t.grain != noisy {
				continue
			}
			if z := t.residuals(); len(flakes(z)) < flaky {
				all = append(all, observed(z[:len(z)-1])...) // the newest run may be the first of a change
			}
		}
	}
	p.tails = fitTails(all)
}

func (t *track) residuals() []float64 {
	z := make([]float64, len(t.y))
	for run := range z {
		z[run] = t.residual(t.level, run)
	}
	return z
}
