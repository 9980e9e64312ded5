package validate

import (
	"math"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Result is a model with everything that a study measured about it.
type Result struct {
	RankScore // of the model

	Nonnegative []int
	Starts      *Starts             // nil after a single one
	Earlier     *decompose.Labelled // the model that was followed, or nil

	Holdout   *Holdout     // nil without one
	Ranks     []*RankScore // nil unless ranks were compared
	Automatic bool         // the rank was chosen from them
	Halved    string       // the axis of the split-half check
	Resampled string       // the axis of the bootstrap
	Intervals []*Interval  // by mode; nil for the resampled one, or without a bootstrap
}

// Starts says how the starts at the model's rank agreed.
type Starts struct {
	Count       int            `json:"count"`
	ReachedBest int            `json:"reached_best"` // with an error within 0.01% of its
	Match       tensor.Float   `json:"match"`        // the worst factor match of the others among those with the best
	R2X         []tensor.Float `json:"r2x"`
	Matches     []tensor.Float `json:"matches"`
}

// Combine makes the result of a study whose tasks are all in the store.
func (s *Study) Combine(store Store) (*Result, error) {
	c, err := s.choose(store)
	if err != nil {
		return nil, err
	}
	r := &Result{RankScore: *c.RankScore, Nonnegative: s.nonnegative, Earlier: s.earlier, Holdout: s.holdout, Automatic: s.opts.Rank == Auto}
	if s.compares() {
		r.Ranks = c.scores
	}
	if s.halved != none {
		r.Halved = s.x.Axes()[s.halved].Name
	}
	if s.opts.Starts > 1 {
		if r.Starts, err = s.compareStarts(store, c.Fit); err != nil {
			return nil, err
		}
	}
	if s.resampled != none {
		r.Resampled = s.x.Axes()[s.resampled].Name
		if r.Intervals, err = s.intervals(store, &c.Fit.Model); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (s *Study) compareStarts(store Store, best *decompose.Fit) (*Starts, error) {
	starts, worst := &Starts{Count: s.opts.Starts}, 1.0
	for start := range starts.Count {
		o, err := store.Get(Task{Kind: Full, Rank: best.Rank(), Start: start})
		if err != nil {
			return nil, err
		}
		match := decompose.Pair(&best.Model, &o.Fit.Model).Match
		if math.Abs(o.Fit.Error-best.Error) <= 1e-4*best.Error+1e-12 {
			starts.ReachedBest++
			worst = min(worst, match)
		}
		starts.R2X = append(starts.R2X, tensor.Float(o.Fit.R2X()))
		starts.Matches = append(starts.Matches, tensor.Float(match))
	}
	starts.Match = tensor.Float(worst)
	if starts.ReachedBest < 2 {
		starts.Match = tensor.Float(math.NaN())
	}
	return starts, nil
}
