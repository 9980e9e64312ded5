package associate

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/tpipe-dev/tpipe/internal/top"
)

// folds is the number of parts in a cross-validation, and so the fewest subjects that it takes.
const folds = 10

// Prediction says how well an annotation is predicted.
type Prediction struct {
	Predictor *Predictor // fitted to all the samples
	Scores    []Score
	// Guess returns the prediction for a label, from fits that saw neither it nor its subject.
	Guess func(row int) Guess
}

// regression predicts one variable. It works on loadings and numbers from which their means are taken, for accuracy.
type regression struct {
	*sample
	x      [][]float64 // each ends in 1
	y      []float64
	center []float64 // of x, and then of y
	gram   [][]float64
	total  *moments
	ridge  *ridge
	beta   [][]float64 // the last logistic fit, on the standardized loadings, from which the next one starts
	z      [][]float64
}

func newRegression(s *sample) *regression {
	n, rank, k := len(s.Rows), len(s.loadings(0)), outputs(len(s.Levels))
	r := &regression{sample: s, x: matrix(n, rank+1), y: slices.Clone(s.Values), center: make([]float64, rank+1)}
	r.total, r.ridge, r.beta, r.z = newMoments(k, rank), newRidge(k, rank), matrix(k, rank+1), matrix(n, rank+1)
	for i := range n {
		floats.AddScaled(r.center[:rank], 1/float64(n), s.loadings(i))
		if s.Kind != Groups {
			r.center[rank] += s.Values[i] / float64(n)
		}
	}
	for i, x := range r.x {
		floats.SubTo(x[:rank], s.loadings(i), r.center[:rank])
		x[rank], r.y[i] = 1, r.y[i]-r.center[rank]
		r.total.add(x, r.y[i])
	}
	r.gram = r.gramOf(top.Count(n))
	return r
}

func (r *regression) gramOf(samples []int) [][]float64 {
	gram := matrix(len(r.center), len(r.center))
	for _, i := range samples {
		for j, v := range r.x[i] {
			floats.AddScaled(gram[j], v, r.x[i])
		}
	}
	return gram
}

// designWithout returns the design of all the samples but some.
func (r *regression) designWithout(held []int) *design {
	gram := r.gramOf(held)
	for j, row := range gram {
		floats.SubTo(row, r.gram[j], row)
	}
	return newDesign(gram, r.gram)
}

// fitWithout returns the predictor of all the samples but some, which are in order.
func (r *regression) fitWithout(held []int) *Predictor {
	rank, d := len(r.center)-1, r.designWithout(held)
	m := newMoments(len(r.beta), rank)
	for _, i := range held {
		m.add(r.x[i], r.y[i])
	}
	m.subtract(r.total, m)
	if penalty := r.ridge.fit(d, m); r.Kind == Groups {
		r.refineToLogistic(held, d, m, penalty)
	}
	p := &Predictor{Annotation: r.Name, Kind: r.Kind, Groups: r.Levels}
	for _, row := range r.ridge.coefficients {
		row = slices.Clone(row)
		row[rank] += r.center[rank] - floats.Dot(row[:rank], r.center[:rank])
		p.Coefficients = append(p.Coefficients, row)
	}
	return p
}

// refineToLogistic replaces the ridge's coefficients with those of logistic regressions. Their penalty is the ridge's
// times the variance of a group's indicator, which makes the ridge regression the first of Newton's steps.
func (r *regression) refineToLogistic(held []int, d *design, m *moments, penalty float64) {
	const certain = 30 // log odds
	rank, variance := len(d.center), 0.0
	for _, cross := range m.cross {
		variance += cross[rank] / d.n * (1 - cross[rank]/d.n) / float64(len(m.cross))
	}
	var groups []float64
	for i, x := range r.x {
		if len(held) > 0 && held[0] == i {
			held = held[1:]
			continue
		}
		z := r.z[len(groups)]
		floats.Mul(floats.SubTo(z[:rank], x[:rank], d.center), d.scale)
		z[rank], groups = 1, append(groups, r.y[i])
	}
	for k, row := range r.ridge.coefficients {
		if share := m.cross[k][rank] / d.n; share == 0 || share == 1 {
			clear(row)
			row[rank] = math.Copysign(certain, share-0.5)
			continue
		}
		group := float64(k + len(r.Levels) - len(r.beta))
		fitLogistic(r.beta[k], r.z[:len(groups)], func(i int) bool { return groups[i] == group }, penalty*variance)
		floats.MulTo(row[:rank], r.beta[k][:rank], d.scale)
		row[rank] = r.beta[k][rank] - floats.Dot(row[:rank], d.center)
	}
}

// deal returns the subjects of each of so many folds. Each fold gets its share of every group, or of every range of numbers.
func (s *sample) deal(count int, random *rand.Rand) [][]int {
	order, means := random.Perm(len(s.subjects)), s.means(func(i int) float64 { return s.Values[i] })
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(means[a], means[b]) })
	dealt, turns := make([][]int, count), top.Count(count)
	for i, subject := range order {
		if i%count == 0 && s.Kind != Groups { // numbers have no ties to be broken by chance
			turns = random.Perm(count)
		}
		dealt[turns[i%count]] = append(dealt[turns[i%count]], subject)
	}
	return dealt
}

// samplesOf returns the samples of some subjects, in order.
func (s *sample) samplesOf(subjects []int) (samples []int) {
	for _, subject := range subjects {
		samples = append(samples, s.subjects[subject]...)
	}
	slices.Sort(samples)
	return samples
}

// predict cross-validates a regression several times over, each time on new folds.
func (s *study) predict(ctx context.Context, sample *sample, e effort) (*Prediction, Skip, error) {
	switch {
	case len(sample.Levels) > mostGroups:
		return nil, ManyGroups, nil
	case len(sample.subjects) < folds || slices.Min(sample.Values) == slices.Max(sample.Values):
		return nil, TooFew, nil
	}
	r, random, repeats := newRegression(sample), s.random(sample.Name), float64(e.repeats)
	final, judge := r.fitWithout(nil), newJudge(sample)
	held, mean, unseen := matrix(len(r.x), len(r.beta)), matrix(len(r.x), len(r.beta)), map[string]*Predictor{}
	scores := make([]float64, len(judge.measures))
	for range e.repeats {
		for _, subjects := range sample.deal(folds, random) {
			if ctx.Err() != nil {
				return nil, "", context.Cause(ctx)
			}
			samples := sample.samplesOf(subjects)
			p := r.fitWithout(samples)
			for _, i := range samples {
				floats.AddScaled(mean[i], 1/repeats, p.apply(held[i], sample.loadings(i)))
				unseen[subjectOf(s.subjects, sample.Rows[i])] = p
			}
		}
		floats.AddScaled(scores, 1/repeats, judge.measure(held, sample.Values))
	}
	var err error
	if final.Scores, err = r.againstChance(ctx, e.shuffles, random); err != nil {
		return nil, "", err
	}
	for i := range scores {
		final.Scores[i].Score = scores[i]
	}
	delete(unseen, "")
	return &Prediction{final, final.Scores, func(row int) Guess {
		if i, used := slices.BinarySearch(sample.Rows, row); used {
			return final.guess(mean[i])
		}
		return cmp.Or(unseen[subjectOf(s.subjects, row)], final).Predict(s.factor.RawRowView(row))
	}}, "", nil
}

// score measures an earlier model's predictor on new samples that have the annotation.
func (s *study) score(ctx context.Context, p *Predictor, sample *sample, e effort) (*Prediction, Skip, error) {
	known := &Variable{Name: sample.Name, Kind: p.Kind, Levels: p.Groups}
	for i, value := range sample.Values {
		if sample.Kind == Groups {
			if value = float64(slices.Index(p.Groups, sample.Levels[int(value)])); value < 0 {
				continue // a group that the model never saw
			}
		}
		known.Rows, known.Values = append(known.Rows, sample.Rows[i]), append(known.Values, value)
	}
	if sample.Kind != p.Kind || len(known.Rows) == 0 || slices.Min(known.Values) == slices.Max(known.Values) {
		return nil, TooFew, nil
	}
	sample = s.sample(known)
	predicted := matrix(len(sample.Rows), len(p.Coefficients))
	for i := range predicted {
		p.apply(predicted[i], sample.loadings(i))
	}
	all := [][]int{top.Count(len(sample.subjects))}
	scores, err := shuffled(ctx, sample, sample.Values, all, e.shuffles, s.random(sample.Name),
		func([]float64) [][]float64 { return predicted })
	return &Prediction{p, scores, func(row int) Guess { return p.Predict(s.factor.RawRowView(row)) }}, "", err
}
