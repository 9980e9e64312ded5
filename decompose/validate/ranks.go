package validate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/tpipe-dev/tpipe/decompose"
)

// RankScore judges the best fit at one rank. A measure that was not taken is NaN.
type RankScore struct {
	Rank          int
	R2X           float64
	Q2X, Q2XError float64 // the second is the standard error over the folds
	Degenerate    bool
	Stability     float64

	Fit *decompose.Fit
}

func (s *Study) score(store Store, rank int) (*RankScore, error) {
	full, err := s.best(store, Full, 0, rank)
	if err != nil {
		return nil, err
	}
	nan := math.NaN()
	score := &RankScore{rank, full.Fit.R2X(), nan, nan, len(full.Fit.DegeneratePairs()) > 0, nan, full.Fit}
	if s.holdout != nil {
		if score.Q2X, score.Q2XError, err = s.predicted(store, rank); err != nil {
			return nil, err
		}
	}
	if s.halved != none {
		var halves [2]*Outcome
		for part := range halves {
			if halves[part], err = s.best(store, Half, part, rank); err != nil {
				return nil, err
			}
		}
		score.Stability = decompose.Pair(&halves[0].Fit.Model, &halves[1].Fit.Model, s.halved).Match
	}
	return score, nil
}

func (s *Study) predicted(store Store, rank int) (q2x, standardError float64, err error) {
	var (
		pooled decompose.Misfit
		each   []float64
	)
	for fold := range s.holdout.Folds {
		o, err := s.best(store, Fold, fold, rank)
		if err != nil {
			return 0, 0, err
		}
		if o.Hidden.Observed > 0 && o.Hidden.SS > 0 {
			pooled.SS += o.Hidden.SS
			pooled.SSE += o.Hidden.SSE
			each = append(each, o.Hidden.R2X())
		}
	}
	if len(each) < 2 {
		return pooled.R2X(), 0, nil
	}
	return pooled.R2X(), stat.StdErr(stat.StdDev(each, nil), float64(len(each))), nil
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
		sound := slices.DeleteFunc(slices.Clone(c.scores), func(s *RankScore) bool { return s.Degenerate })
		if len(sound) == 0 {
			sound = c.scores
		}
		c.RankScore = Simplest(sound)
	}
	if s.earlier != nil {
		arranged := *c.Fit
		arranged.Model = *decompose.Pair(s.earlier.On(s.x.Axes()), &c.Fit.Model).Arrange(&c.Fit.Model, s.nonnegative)
		c.Fit = &arranged
	}
	return c, nil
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
