package validate

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Result is a model with everything that a study measured about it.
type Result struct {
	RankScore // of the model

	Nonnegative []int
	Unimodal    []int
	Starts      *Starts             // nil after a single one
	Unpenalized float64             // the best R2X that was seen without a ridge; NaN if no fit was without one
	Earlier     *decompose.Labelled // the model that was followed, or nil

	GroupBy string // as in Checks
	Seed    uint64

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
	Search      bool           `json:"search,omitempty"` // they were those of a search, under its light ridge
	ReachedBest int            `json:"reached_best"`
	Match       tensor.Float   `json:"match"` // the worst factor match with the model, among those that fit as well
	R2X         []tensor.Float `json:"r2x"`
	Matches     []tensor.Float `json:"matches"`

	ByComponent []float64 `json:"-"` // Match, for each component
}

// Combine makes the result of a study whose tasks are all in the store.
func (s *Study) Combine(store Store) (*Result, error) {
	c, err := s.choose(store)
	if err != nil {
		return nil, err
	}
	r := &Result{RankScore: *c.RankScore, Nonnegative: s.nonnegative, Unimodal: s.unimodal, Earlier: s.earlier, Holdout: s.holdout}
	r.Automatic, r.GroupBy, r.Seed = s.opts.Rank == Auto, cmp.Or(s.opts.Validate, &Checks{}).GroupBy, s.opts.Seed
	if s.compares() {
		r.Ranks = c.scores
	}
	if s.halved != none {
		r.Halved = s.set.Axes[s.halved].Name
	}
	if err := s.compareStarts(store, r); err != nil {
		return nil, err
	}
	if s.resampled != none {
		r.Resampled = s.set.Axes[s.resampled].Name
		if r.Intervals, err = s.intervals(store, &c.Fit.Model); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// compareStarts sets the other starts against the best.
func (s *Study) compareStarts(store Store, r *Result) error {
	best, optima := r.Fit, r.Fit.Optima
	r.Unpenalized = unpenalized(best)
	for start := 0; s.starts > 1 && start < s.starts; start++ {
		o, err := store.Get(Task{Kind: Full, Rank: best.Rank(), Start: start})
		if err != nil {
			return err
		}
		optima, r.Unpenalized = append(optima, best.Compare(o.Fit)), max(r.Unpenalized, unpenalized(o.Fit))
	}
	if optima == nil {
		return nil
	}
	r.Starts = &Starts{Count: len(optima), Search: best.Optima != nil, Match: 1, ByComponent: slices.Repeat([]float64{1}, best.Rank())}
	for _, o := range optima {
		match := tensor.Float(stat.Mean(o.Matches, nil))
		r.Starts.R2X, r.Starts.Matches = append(r.Starts.R2X, tensor.Float(o.R2X)), append(r.Starts.Matches, match)
		if o.Tied {
			r.Starts.ReachedBest, r.Starts.Match = r.Starts.ReachedBest+1, min(r.Starts.Match, match)
			for c, match := range o.Matches {
				r.Starts.ByComponent[c] = min(r.Starts.ByComponent[c], match)
			}
		}
	}
	if r.Starts.ReachedBest < 2 {
		r.Starts.Match = tensor.Float(math.NaN())
	}
	return nil
}

func unpenalized(fit *decompose.Fit) float64 {
	switch {
	case fit.Ridge == 0:
		return fit.R2X()
	case fit.Remedy != nil:
		return max(fit.Remedy.Unpenalized, fit.R2X())
	}
	return math.NaN()
}
