package watch

import (
	"math"
	"slices"
)

// plan lists the shapes that a search tries, and the limit that each must pass.
type plan struct {
	trials []trial
	final  bool                   // its findings are reported
	limits [families][][2]float64 // by family and trial: for a change for the better, and for the worse
}

type trial struct {
	shape
	share [2]float64 // of the false alarms: for a change for the better, and for the worse
}

// longestSpike is the most runs that a spike lasts. What stays longer is a step, and another when it ends.
const longestSpike = 10

// trials shares the false alarms among the shapes. Most go to regressions, and the largest shares to the newest,
// where the evidence is thinnest. Shapes that overlap tend to fail together, which is why the shares add up to more than 1.
func trials(runs, recent int) (all []trial) {
	const newest, steps, drifts, spikes, better, old = 0.3, 1.8, 0.35, 0.15, 0.01, 0.06
	recent = min(recent, runs)
	add := func(s shape, worse, better float64) { all = append(all, trial{s, [2]float64{better, worse}}) }
	for start := 1; start < runs; start++ {
		step, share := shape{Step, start, runs}, steps/math.Sqrt(float64(runs-start))/max(2*math.Sqrt(float64(recent))-2.3, 2)
		switch {
		case step.runs() == 1:
			add(step, newest, better*newest)
		case step.runs() <= recent:
			add(step, share, better*share)
		default:
			add(step, old/float64(runs), old/float64(runs))
		}
		for _, length := range []int{1, 2, 4, 7} {
			if share := spikes / 4 / float64(recent); start+length < runs {
				if runs-start > recent {
					share = spikes / 8 / float64(runs)
				}
				add(shape{Spike, start, start + length}, share, share/4)
			}
		}
	}
	for length := runs; length >= shortestDrift; length = length * 7 / 8 {
		add(shape{Drift, runs - length, runs}, drifts/16, better*drifts/16)
	}
	return all
}

const shortestDrift = 6

// newPlan sets the limits so that about a share falseAlarms of unchanged histories gives a finding in the panel.
func (p *panel) newPlan(trials []trial, falseAlarms float64) *plan {
	var tests, shares [families]float64
	for subject := range p.subjects() {
		block := p.block(subject)
		for _, g := range p.groups {
			if slices.ContainsFunc(g.setups, func(f int) bool { return block[f].testable() && block[f].grain != steady }) {
				tests[g.family]++
			}
		}
	}
	total := 0.0
	for _, g := range p.groups {
		if shares[g.family] == 0 {
			// A change to the code shows in every setup, so the widest groups are the likeliest.
			if shares[g.family] = 1; total == 0 {
				shares[g.family] = 2
			}
			total += shares[g.family]
		}
	}
	plan := &plan{trials: trials}
	for family, share := range shares {
		each := falseAlarms * share / total / max(tests[family], 1)
		for i := 0; i < len(trials) && share > 0; i++ {
			better, worse := normalLimit(each*trials[i].share[0]), normalLimit(each*trials[i].share[1])
			plan.limits[family] = append(plan.limits[family], [2]float64{better, worse})
		}
	}
	return plan
}

// moments holds the running sums of a sequence, and of the sequence times the run, from which its product with any shape follows.
type moments struct{ plain, timed []float64 }

func newMoments(values []float64) moments {
	both := make([]float64, 2*len(values)+2)
	m := moments{both[:len(values)+1], both[len(values)+1:]}
	for run, v := range values {
		m.plain[run+1], m.timed[run+1] = m.plain[run]+v, m.timed[run]+v*float64(run)
	}
	return m
}

// dot takes a shape of a plan, whose steps and drifts last to the newest run.
func (m moments) dot(s shape) float64 {
	sum := m.plain[s.end] - m.plain[s.start]
	if s.kind == Drift {
		return (m.timed[s.end] - m.timed[s.start] - float64(s.start-1)*sum) / float64(s.runs())
	}
	return sum
}

// evidence is a track's score test for one shape: the sum of its normal scores along the shape, and that sum's standard deviation.
type evidence struct{ sum, deviation float64 }

// weigh fills in a track's evidence for each trial. Both the scores and the shapes are taken net of the terms that it already has.
func (p *panel) weigh(found []evidence, t *track, trials []trial, serial []float64) {
	clear(found)
	if !t.testable() {
		return
	}
	scores, present, timed := p.scores(t), make([]float64, p.runs), make([]float64, p.runs)
	for run, v := range scores {
		if missing(v) {
			scores[run] = 0
		} else {
			present[run], timed[run] = 1, float64(run)
		}
	}
	var known []moments
	for _, q := range orthonormal(present, t.terms) {
		addScaled(scores, -dot(q, scores), q)
		known = append(known, newMoments(q))
	}
	sums, counts, times := newMoments(scores), newMoments(present), newMoments(timed)
	for i, trial := range trials {
		s, within := trial.shape, counts.plain[trial.end]-counts.plain[trial.start]
		variance, enough := within, within > 0 && counts.plain[s.start] >= FewestRuns
		if s.kind == Drift {
			variance = (times.dot(s) - float64(s.start-1)*counts.dot(s)) / float64(s.runs())
			enough = within >= shortestDrift && t.count >= 2*FewestRuns
		}
		if !enough {
			continue
		}
		for _, q := range known {
			shared := q.dot(s)
			variance -= shared * shared
		}
		if variance > 0.01 {
			found[i] = evidence{sums.dot(s), math.Sqrt(variance * t.inflation(within, serial))}
		}
	}
}

// inflation is the factor by which a sum over some runs varies more than one of independent scores. Noise may carry over from run
// to run. And an error in the scale moves all the scores of a long sum, though it hardly moves the one score of an outlier.
func (t *track) inflation(runs float64, serial []float64) float64 {
	runs = min(runs, max(float64(t.count)-runs, runs/3))
	return serial[int(runs)] * (1 + 12*t.doubt*runs/(runs+4))
}

// orthonormal returns a basis for a constant and some terms, over the runs that are present.
func orthonormal(present []float64, terms []shape) (basis [][]float64) {
	for _, s := range append([]shape{{kind: Step}}, terms...) {
		v := make([]float64, len(present))
		for run := range v {
			v[run] = present[run] * s.at(run)
		}
		for _, q := range basis {
			addScaled(v, -dot(q, v), q)
		}
		if length := math.Sqrt(dot(v, v)); length > 1e-6 {
			addScaled(v, 1/length-1, v)
			basis = append(basis, v)
		}
	}
	return basis
}

func addScaled(dst []float64, factor float64, v []float64) {
	for i := range dst {
		dst[i] += factor * v[i]
	}
}

// serialInflation returns, by the length of a sum, the factor by which a correlation between each run and the next raises its variance.
func serialInflation(correlation float64, runs int) []float64 {
	factors := slices.Repeat([]float64{1}, runs+1)
	power, covariance, total := 1.0, 0.0, 1.0
	for n := 2; n <= runs; n++ {
		power *= correlation
		covariance += power
		total += 1 + 2*covariance
		factors[n] = total / float64(n)
	}
	return factors
}

// combine returns the standard normal statistic of a group for a trial.
func combine(members [][]evidence, setups []int, trial int, correlation float64) float64 {
	var sum, variance, deviation float64
	for _, f := range setups {
		e := members[f][trial]
		sum, variance, deviation = sum+e.sum, variance+e.deviation*e.deviation, deviation+e.deviation
	}
	if variance == 0 || len(setups) == 1 {
		return sum / max(deviation, 1e-9)
	}
	return sum / math.Sqrt((1-correlation)*variance+correlation*deviation*deviation)
}
