package watch

import (
	"math"
	"slices"

	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
)

// shared is the noise that series have in common. Each setup may have noise of its own, so many setups are modelled in parts of
// a few, which keeps every rank low.
type shared []*part

func (s shared) rank() (rank int) {
	for _, p := range s {
		rank += p.rank
	}
	return rank
}

// part is the shared noise of some setups: in each run, their series's loadings times that run's scores.
type part struct {
	rank, setups int
	series       []int       // their positions among all series; the other lists follow this one
	loadings     [][]float64 // by series; nil for one that takes no part
	total, own   []float64   // the scale of each series's noise, with and without the shared part
	scores       [][]float64 // by component and run, from the last cleaning
}

// predictor estimates the shared noise of one run.
type predictor struct {
	*part
	all, others     *regression
	right, solution kernel.Matrix // the moment, and then the loadings of one subject, as columns
	weights         []float64
	noise, variance []float64 // the estimate for each series, and its variance
}

func (s *part) newPredictor(k kernel.Kernel) *predictor {
	n := len(s.loadings)
	return &predictor{
		part: s, all: newRegression(k, s.rank), others: newRegression(k, s.rank),
		right: kernel.NewMatrix(s.rank, 1+s.setups), solution: kernel.NewMatrix(s.rank, 1+s.setups),
		weights: make([]float64, n), noise: make([]float64, n), variance: make([]float64, n),
	}
}

// predict estimates each subject's shared noise from the residuals of the other subjects, so that a change cannot explain itself away.
func (p *predictor) predict(residuals []float64) {
	const rounds, few = 4, 16
	clear(p.noise)
	for round := range rounds {
		scales := p.own
		if round == 0 {
			scales = p.total
		}
		p.all.reset(1)
		for i, loadings := range p.loadings {
			if p.weights[i] = 0; loadings != nil && !missing(residuals[i]) {
				p.weights[i] = weight((residuals[i]-p.noise[i])/scales[i]) / (p.own[i] * p.own[i])
				p.all.add(loadings, residuals[i], p.weights[i])
			}
		}
		// Among many subjects, no single one sways the weights of the others.
		if round == rounds-1 || len(residuals) <= few*p.setups {
			p.leaveEachOut(residuals, round == rounds-1)
			continue
		}
		scores := p.all.solve()
		for i, loadings := range p.loadings {
			p.noise[i] = dot(loadings, scores)
		}
	}
}

func (p *predictor) leaveEachOut(residuals []float64, withVariance bool) {
	columns := 1
	if withVariance {
		columns += p.setups
	}
	for from := 0; from < len(residuals); from += p.setups {
		block := p.loadings[from : from+p.setups]
		p.others.copyFrom(p.all)
		for f, loadings := range block {
			if w := p.weights[from+f]; w > 0 {
				p.others.add(loadings, residuals[from+f], -w)
			}
			if loadings != nil {
				p.right.SetColumn(1+f, loadings)
			}
		}
		p.right.SetColumn(0, p.others.moment)
		p.others.solveFor(p.solution.Block(0, 0, p.rank, columns), p.right.Block(0, 0, p.rank, columns))
		for f, loadings := range block {
			var noise, variance float64
			for r, v := range loadings {
				noise, variance = noise+v*p.solution.At(r, 0), variance+v*p.solution.At(r, 1+f)
			}
			p.noise[from+f], p.variance[from+f] = noise, variance
		}
	}
}

// eachPrediction predicts the shared noise in each of some rows of residuals, side by side.
func (w *watcher) eachPrediction(s *part, rows [][]float64, use func(row int, p *predictor)) {
	predictors := make([]*predictor, w.pool.Size())
	w.pool.each(len(rows), len(rows)*len(s.loadings) > 1<<11, func(worker, row int) {
		if predictors[worker] == nil {
			predictors[worker] = s.newPredictor(w.kernel)
		}
		predictors[worker].predict(rows[row])
		use(row, predictors[worker])
	})
}

// unexplained returns rows of a part's residuals less their shared noise.
func (w *watcher) unexplained(s *part, rows [][]float64) [][]float64 {
	rest := make([][]float64, len(rows))
	for i, row := range rows {
		rest[i] = slices.Clone(row)
	}
	if s != nil {
		w.eachPrediction(s, rows, func(row int, p *predictor) { addScaled(rest[row], -1, p.noise) })
	}
	return rest
}

// withoutShared returns a value for each series less what the shared noise accounts for.
func (w *watcher) withoutShared(values []float64) []float64 {
	rest := slices.Clone(values)
	for _, s := range w.shared {
		for j, v := range w.unexplained(s, [][]float64{pick(values, s.series)})[0] {
			rest[s.series[j]] = v
		}
	}
	return rest
}

func pick(values []float64, positions []int) []float64 {
	picked := make([]float64, len(positions))
	for j, i := range positions {
		picked[j] = values[i]
	}
	return picked
}

// remove takes a part's noise out of its tracks, and notes the variance of each estimate.
func (w *watcher) remove(s *part, variances [][]float64) {
	p := w.narrow
	rows := make([][]float64, p.runs)
	for run := range rows {
		rows[run] = make([]float64, len(s.series))
	}
	for j, i := range s.series {
		for run, v := range w.history.series[i].logs {
			rows[run][j] = v - p.tracks[i].level[run]
		}
	}
	s.scores = make([][]float64, s.rank)
	for r := range s.scores {
		s.scores[r] = unknown(p.runs)
	}
	w.eachPrediction(s, rows, func(run int, found *predictor) {
		for r, score := range found.all.solve() {
			if found.all.Gram.At(r, r) > 2 { // the run says more than the prior
				s.scores[r][run] = score
			}
		}
		for j, i := range s.series {
			if s.loadings[j] != nil {
				p.tracks[i].y[run], variances[i][run] = w.history.series[i].logs[run]-found.noise[j], found.variance[j]
			}
		}
	})
}

// clean takes the shared noise out of the series, given their present levels, and measures the noise that is left.
func (w *watcher) clean() {
	p := w.narrow
	if w.shared == nil {
		p.calibrate(nil)
		return
	}
	extra := make([][]float64, len(p.tracks))
	p.eachTrack(func(_, i int, _ *track) { extra[i] = make([]float64, p.runs) })
	for _, s := range w.shared {
		w.remove(s, extra)
	}
	// The scale of a track covers the usual error of a prediction. A run with few subjects has a larger one.
	p.eachTrack(func(worker, i int, t *track) {
		usual := 2 * median(extra[i])
		for run, v := range extra[i] {
			extra[i][run] = math.Max(v-usual, 0)
		}
		t.model = p.fitters[worker].fit(t, t.terms)
	})
	p.fitted = float64(w.shared.rank()) / float64(p.setups)
	p.calibrate(extra)
	for _, s := range w.shared {
		for j, i := range s.series {
			s.own[j] = p.tracks[i].scale
		}
	}
}
