package watch

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// jitter holds, for each run but the first, how far each series moved since the run before. A change of level shows in only one
// of its rows, so the shared noise can be learned from it before any change is known.
type jitter struct {
	rows   [][]float64 // by run, then by series
	setups int
}

func newJitter(p *panel, series []int, setups int) jitter {
	j := jitter{setups: setups}
	last := slices.Repeat([]int{-1}, setups) // the latest run of each setup
	for run := range p.runs {
		row, next := unknown(len(series)), slices.Clone(last)
		for i, position := range series {
			if t, setup := &p.tracks[position], i%setups; t.testable() && t.grain == noisy && !missing(t.y[run]) {
				if next[setup] = run; last[setup] >= 0 {
					row[i] = (t.y[run] - t.y[last[setup]]) / math.Sqrt2
				}
			}
		}
		if last = next; len(observed(row)) > 0 {
			j.rows = append(j.rows, row)
		}
	}
	return j
}

// sample keeps at most so many subjects, evenly spread.
func (j jitter) sample(most int) jitter {
	subjects := len(j.rows[0]) / j.setups
	kept := jitter{rows: make([][]float64, len(j.rows)), setups: j.setups}
	for run, row := range j.rows {
		for i := range min(most, subjects) {
			kept.rows[run] = append(kept.rows[run], row[i*subjects/min(most, subjects)*j.setups:][:j.setups]...)
		}
	}
	return kept
}

// scales returns the scale of each series in some rows, or NaN for one with too few values.
func scales(rows [][]float64) []float64 {
	found, column := unknown(len(rows[0])), make([]float64, 0, len(rows))
	for i := range found {
		column = column[:0]
		for _, row := range rows {
			if !missing(row[i]) {
				column = append(column, row[i])
			}
		}
		if len(column) >= FewestRuns {
			found[i] = max(tScale(column), 1e-9)
		}
	}
	return found
}

// learnShared fits the noise that the series share. It returns nil if there is none to speak of.
func (w *watcher) learnShared(p *panel) (found shared) {
	const mostSetups = 6
	parts := (p.setups + mostSetups - 1) / mostSetups
	for i := 0; i < parts && w.history.pooled && p.subjects() >= fewestSubjects; i++ {
		setups := span(i*p.setups/parts, (i+1)*p.setups/parts)
		series := w.history.seriesOf(span(0, p.subjects()), setups)
		if s := w.learnPart(newJitter(p, series, len(setups))); s != nil {
			s.series, found = series, append(found, s)
		}
	}
	return found
}

func (w *watcher) learnPart(j jitter) *part {
	const enoughSeries, enoughSubjects, outlier = 400, 30, 4
	if len(j.rows) < 2*FewestRuns {
		return nil
	}
	rank, own := w.chooseRank(j.sample(max(enoughSeries/j.setups, enoughSubjects)))
	if rank == 0 {
		return nil
	}
	total := scales(j.rows)
	if len(own) != len(total) {
		own = total
	}
	// A change could bend a component to itself. So a cell that fits without its run cannot predict gives way to their prediction.
	rest := w.heldOut(j, rank, total, own)
	own = scales(rest)
	for run, row := range rest {
		for i, v := range row {
			if math.Abs(v) > outlier*own[i] {
				j.rows[run][i] -= v
			}
		}
	}
	return w.fitPart(j.rows, j.setups, rank, total, own)
}

// heldOut returns each row less the shared noise that a fit of other rows finds in it.
func (w *watcher) heldOut(j jitter, rank int, total, own []float64) [][]float64 {
	const folds, stretch = 3, 4
	rest := make([][]float64, len(j.rows))
	for fold := range folds {
		var seen, unseen [][]float64
		var places []int
		for i, row := range j.rows {
			if i/stretch%folds == fold { // in stretches, since neighboring rows have a run in common
				unseen, places = append(unseen, row), append(places, i)
			} else {
				seen = append(seen, row)
			}
		}
		for i, row := range w.unexplained(w.fitPart(seen, j.setups, rank, total, own), unseen) {
			rest[places[i]] = row
		}
	}
	return rest
}

// chooseRank adds components as long as they help to predict each subject from the others, in runs that the fit has not seen.
// It also returns the scale of the noise that they leave in each series.
func (w *watcher) chooseRank(j jitter) (best int, own []float64) {
	const worthwhile, patience = 0.01, 2
	total := scales(j.rows)
	try := func(rank int) (loss float64, left []float64) {
		left = scales(w.heldOut(j, rank, total, own))
		for i, scale := range left {
			if !missing(scale) {
				loss += math.Log(scale / total[i])
			}
		}
		return loss / float64(len(observed(left))), left
	}
	own = total
	most, least := min(len(observed(total))/fewestSubjects, len(j.rows)/3), 0.0
	for rank, failures := 1, 0; rank <= most && failures < patience; rank += max(1, rank/3) {
		failures++
		if loss, left := try(rank); loss < least-worthwhile {
			best, least, own, failures = rank, loss, left, 0
		}
	}
	// Each rank had better weights than the one before, which may be all that it gained by.
	for best > 1 {
		if loss, _ := try(best - 1); loss > least+worthwhile {
			break
		}
		best--
	}
	return best, own
}

// fitPart fits a robust CP model to rows of jitter. It returns nil if they hold nothing to fit.
func (w *watcher) fitPart(rows [][]float64, setups, rank int, total, own []float64) *part {
	const rounds, reach, sweeps = 3, 2.5, 15
	// Dividing by a product of one factor for each axis keeps the tensor's CP form.
	units := slices.Clone(own)
	for i, v := range units {
		units[i] = math.Log(v)
	}
	units = additive(units, setups)
	for i, v := range units {
		units[i] = math.Exp(v)
	}
	values, n := tempered(rows, total), len(total)
	model, opts := make([]float64, len(values)), decompose.DefaultOptions()
	opts.Ridge, opts.MaxSweeps, opts.Tolerance, opts.LineSearch, opts.Threads = 1e-4, sweeps, 1e-4, decompose.NoSearch, w.pool.Size()
	limits := total
	for range rounds {
		// Least squares on values that are pulled to within reach of the last model is Huber's robust fit.
		cells := tensor.Alloc(len(values))
		for at, v := range values {
			limit := reach * limits[at%n] / units[at%n]
			cells[at] = model[at] + max(-limit, min(v/units[at%n]-model[at], limit))
		}
		x, err := tensor.New(tensor.Numbered(len(rows), n/setups, setups), cells)
		if err != nil || x.Summary().Missing == x.Len() || x.Summary().MaxAbs == 0 {
			return nil
		}
		fit, err := decompose.CP(w.ctx, x, rank, opts)
		abortOn(err)
		opts.From, limits = &fit.Model, own
		fit.Reconstruct(model, 0)
	}
	return newPart(opts.From, units, total, own, rows)
}

// tempered joins the rows, and scales down any that is far larger than the others, so that no single run earns a component.
func tempered(rows [][]float64, total []float64) (values []float64) {
	const most, clip = 2, 10
	z := make([]float64, len(total))
	for _, row := range rows {
		for i, v := range row {
			z[i] = min(math.Abs(v)/total[i], clip)
		}
		known := observed(z)
		factor := most / max(most, math.Sqrt(dot(known, known)/float64(len(known)+1)))
		for _, v := range row {
			values = append(values, v*factor)
		}
	}
	return values
}

// newPart turns a CP model into loadings whose scores are uncorrelated and have unit variance.
func newPart(m *decompose.Model, units, total, own []float64, rows [][]float64) *part {
	const runsPerLoading = 3
	rank, setups := m.Rank(), m.Shape()[2]
	scores := mat.NewDense(len(rows), rank, nil)
	scores.Apply(func(_, r int, v float64) float64 {
		if missing(v) {
			return 0
		}
		return v * m.Weights[r] / math.Sqrt(float64(len(rows)))
	}, m.Factors[0])
	var svd mat.SVD
	var root mat.Dense
	if !svd.Factorize(scores, mat.SVDThinV) {
		return nil
	}
	svd.VTo(&root)
	root.Mul(mat.NewDiagDense(rank, svd.Values(nil)), mat.DenseCopyOf(root.T()))

	s := &part{rank: rank, setups: setups, total: total, own: own, loadings: make([][]float64, len(units))}
	product := make([]float64, rank)
	for i, unit := range units {
		seen := 0
		for _, row := range rows {
			if !missing(row[i]) {
				seen++
			}
		}
		for r := range product {
			product[r] = unit * m.Factors[1].At(i/setups, r) * m.Factors[2].At(i%setups, r)
		}
		if seen*setups >= runsPerLoading*rank && !missing(product[0]+own[i]) {
			for r := range rank {
				s.loadings[i] = append(s.loadings[i], dot(root.RawRowView(r), product))
			}
		}
	}
	return s
}
