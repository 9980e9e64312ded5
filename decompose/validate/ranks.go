package validate

import (
	"cmp"
	"math"
	"slices"

	"github.com/tpipe-dev/tpipe/decompose"
)

// RankScore judges the best fit at one rank. A measure that was not taken is NaN.
type RankScore struct {
	Rank            int
	Fit             *decompose.Fit
	R2X             float64
	Q2X, Q2XError   float64 // the second is the standard error over the folds
	Degenerate      bool
	Stability       float64
	Reproducibility []float64 // by component; nil if it could not be measured
}

// LeastReproducibility returns that of the least reproducible component.
func (s *RankScore) LeastReproducibility() float64 {
	if s.Reproducibility == nil {
		return math.NaN()
	}
	return slices.Min(s.Reproducibility)
}

// Readable reports whether all the components can be read: they reproduce, and none is surplus or an artefact of cancelling.
func (s *RankScore) Readable() bool {
	genuine := s.Fit.Remedy != nil && s.Fit.Remedy.Genuine
	return (!s.Degenerate || genuine) && !s.Fit.Singular && s.LeastReproducibility() >= Reproduces
}

func (s *Study) score(store Store, rank int) (*RankScore, error) {
	fit, err := s.best(store, Full, 0, rank)
	if err != nil {
		return nil, err
	}
	score := &RankScore{Rank: rank, Fit: fit, R2X: fit.R2X(), Degenerate: fit.Cancellation().Degenerate(), Stability: math.NaN()}
	if score.Q2X, score.Q2XError, err = s.predicted(store, rank); err != nil {
		return nil, err
	}
	if score.Reproducibility, err = s.reproducibility(store, fit); err != nil || s.halved == none {
		return score, err
	}
	first, err := s.best(store, Half, 0, rank)
	second, err2 := s.best(store, Half, 1, rank)
	if first != nil && second != nil {
		score.Stability = decompose.Pair(&first.Model, &second.Model, s.halved).Match
	}
	return score, cmp.Or(err, err2)
}

// choice is the rank that a study settles on, among its scores.
type choice struct {
	*RankScore
	scores []*RankScore
}

func (s *Study) choose(store Store) (choice, error) {
	var c choice
	for _, rank := range s.ranks {
		score, err := s.score(store, rank)
		if err != nil {
			return c, err
		}
		c.scores = append(c.scores, score)
		if rank == int(s.opts.Rank) {
			c.RankScore = score
		}
	}
	if s.opts.Rank == Auto {
		c.RankScore = c.scores[0] // if nothing speaks for any rank, the least says least that may be wrong
		readable := slices.DeleteFunc(slices.Clone(c.scores), func(s *RankScore) bool { return !s.Readable() || math.IsNaN(s.Q2X) })
		if len(readable) > 0 {
			c.RankScore = Simplest(readable)
		}
	}
	if s.earlier != nil {
		c.follow(decompose.Pair(s.earlier.On(s.set), &c.Fit.Model), s.nonnegative)
	}
	return c, nil
}

// follow gives the components the order and the signs of an earlier model's.
func (s *RankScore) follow(p decompose.Pairing, nonnegative []int) {
	arrange := func(values []float64) (arranged []float64) {
		for i := range values {
			arranged = append(arranged, values[p.Partner[i]])
		}
		return arranged
	}
	fit := *s.Fit
	fit.Model = *p.Arrange(&fit.Model, nonnegative)
	s.Fit, s.Reproducibility = &fit, arrange(s.Reproducibility)
}

// MostPredictive returns the score with the highest Q2X.
func MostPredictive(scores []*RankScore) *RankScore {
	best := scores[0]
	for _, s := range scores {
		if s.Q2X > best.Q2X {
			best = s
		}
	}
	return best
}

// Simplest returns the smallest rank within one standard error of the best.
func Simplest(scores []*RankScore) *RankScore {
	const rounding = 1e-9 // all ranks from the true one up predict noiseless data exactly
	best := MostPredictive(scores)
	return scores[max(0, slices.IndexFunc(scores, func(s *RankScore) bool { return s.Q2X >= best.Q2X-best.Q2XError-rounding }))]
}
