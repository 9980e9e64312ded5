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

// flake is a short stretch of outliers between ordinary runs.
type flake struct {
	start, end int
	peak       float64
}

func flakes(z []float64) (found []flake) {
	const outlier, longest = 5, 3
	for run := 0; run < len(z); run++ {
		if !(math.Abs(z[run]) > outlier) {
			continue
		}
		f := flake{start: run, end: run + 1, peak: z[run]}
		away := func(run int) bool { return missing(z[run]) || z[run]/f.peak > 1.0/3 }
		for f.start > 0 && away(f.start-1) {
			f.start--
		}
		for f.end < len(z) && away(f.end) {
			f.end++
		}
		if run = f.end - 1; f.end < len(z) && len(observed(z[f.start:f.end])) <= longest {
			found = append(found, f)
		}
	}
	return found
}

// scores returns how rare each of a track's residuals is, as a standard normal value. One that resembles the track's
// other flakes is only as rare as they are.
func (p *panel) scores(t *track) []float64 {
	z := t.residuals()
	known := flakes(z)
	for run, v := range z {
		switch {
		case missing(v):
		case t.grain == steady:
			z[run] = max(-highestScore, min(v, highestScore))
		default:
			z[run] = p.tails.score(v)
			if alike := alikeFlakes(known, run, v); alike > 0 {
				z[run] = math.Copysign(min(math.Abs(z[run]), normalLimit(float64(alike)/float64(t.count))), v)
			}
		}
	}
	return z
}

// alikeFlakes counts the flakes of other runs that are of about the size z. A single flake sets no precedent.
func alikeFlakes(known []flake, run int, z float64) (alike int) {
	others := 0
	for _, f := range known {
		if ratio := z / f.peak; (run < f.start || run >= f.end) && ratio > 0 {
			if others++; ratio > 0.4 && ratio < 2.5 {
				alike++
			}
		}
	}
	if others < 2 {
		return 0
	}
	return alike
}

// correlation sums the products of pairs of normal scores.
type correlation struct{ products, squares, pairs float64 }

func (c *correlation) add(other correlation) {
	c.products, c.squares, c.pairs = c.products+other.products, c.squares+other.squares, c.pairs+other.pairs
}

// atLeast returns the correlation, less some standard errors, and never a negative one.
func (c correlation) atLeast(errors float64) float64 {
	if c.squares == 0 {
		return 0
	}
	return max(0, c.products/c.squares-errors/math.Sqrt(c.pairs))
}

// measureCorrelations finds how far noise carries over from run to run, and between the tracks of a group. Either makes a sum of
// scores vary more. A subject takes the figure of all subjects, unless its own is clearly higher.
func (p *panel) measureCorrelations() {
	const clearly, mostSerial = 2, 0.8
	own := make([][]correlation, p.subjects()) // for each family of groups, and then the serial one
	p.pool.each(len(own), p.large(), func(_, b int) { own[b] = p.correlationsOf(p.block(b)) })
	all := make([]correlation, families+1)
	for _, block := range own {
		for i, c := range block {
			all[i].add(c)
		}
	}
	p.correlations = make([]correlations, len(own))
	for b, block := range own {
		for f := range families {
			p.correlations[b].within[f] = max(all[f].atLeast(0), block[f].atLeast(clearly))
		}
		p.correlations[b].serial = min(max(all[families].atLeast(0), block[families].atLeast(clearly)), mostSerial)
	}
}

func (p *panel) correlationsOf(block []track) []correlation {
	const clip = 2.5
	found, scores := make([]correlation, families+1), make([][]float64, len(block))
	for f := range block {
		if t := &block[f]; t.testable() && t.grain == noisy {
			scores[f] = t.residuals()
		}
		last := math.NaN()
		for run, v := range scores[f] {
			if missing(v) {
				continue
			}
			if v = max(-clip, min(v, clip)); !missing(last) {
				found[families].add(correlation{v * last, (v*v + last*last) / 2, 1})
			}
			scores[f][run], last = v, v
		}
	}
	for _, g := range p.groups {
		for run := 0; run < p.runs && len(g.setups) > 1; run++ {
			var sum, squares, n float64
			for _, f := range g.setups {
				if scores[f] != nil && !missing(scores[f][run]) {
					sum, squares, n = sum+scores[f][run], squares+scores[f][run]*scores[f][run], n+1
				}
			}
			found[g.family].add(correlation{sum*sum - squares, (n - 1) * squares, n * (n - 1) / 2})
		}
	}
	return found
}
