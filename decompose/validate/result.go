package validate

import (
	"math"
	"slices"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Result is a model with everything that a study found out about it.
type Result struct {
	RankScore // of the model
	Method    Method
	Fit       *decompose.Fit

	Shares      []float64 // of each component in the model's sum of squares; they add up to 1
	Pairs       [][2]int  // of components that cancel each other
	Nonnegative []int
	Starts      *Starts // nil after a single one

	Holdout   *Holdout     // nil without one
	Ranks     []*RankScore // nil unless ranks were compared
	Automatic bool         // the rank was chosen from them
	Halved    string       // the axis of the split-half check
	Resampled string       // and of the bootstrap
	Intervals []*Interval  // by mode; nil for the resampled one, or without a bootstrap

	Slices   [][]Slice // by mode
	Limits   []*Limit
	Judged   bool // some axis had enough slices to look for outliers
	Outliers []Outlier

	Comparison *Comparison // nil without an earlier model
	Warnings   []problem.Warning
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
func (s *Study) Combine(store Store, threads int) (*Result, error) {
	c, err := s.choose(store)
	if err != nil {
		return nil, err
	}
	for _, score := range c.scores {
		if s.opts.Method != Project {
			score.CoreConsistency = decompose.CoreConsistency(s.x, &score.fit.Model, threads)
		}
	}
	r := &Result{
		RankScore: *c.RankScore, Method: s.opts.Method, Fit: c.fit, Shares: shares(&c.fit.Model), Pairs: degeneratePairs(&c.fit.Model),
		Nonnegative: s.nonnegative, Holdout: s.holdout, Automatic: s.opts.Rank == Auto,
	}
	if s.compares() {
		r.Ranks = c.scores
	}
	if s.halved != none {
		r.Halved = s.x.Axes()[s.halved].Name
	}
	if s.opts.Starts > 1 {
		if r.Starts, err = s.compareStarts(store, c.fit); err != nil {
			return nil, err
		}
	}
	if s.resampled != none {
		r.Resampled = s.x.Axes()[s.resampled].Name
		if r.Intervals, err = s.intervals(store, &c.fit.Model); err != nil {
			return nil, err
		}
	}
	if s.earlier != nil {
		r.Comparison = s.compare(c.fit)
	}
	if s.opts.Method == Project { // the factors are given, and a few new slices say nothing about them
		r.Pairs = nil
		r.Degenerate = false
		r.Shares = shares(s.earlier.Model)
	}
	s.judgeSlices(r)
	r.Outliers = s.outliers(r)
	r.Warnings = s.warnings(r)
	return r, nil
}

// shares returns ⟨component, model⟩ / ‖model‖². One that is outside 0 to 1 is being cancelled by another.
func shares(m *decompose.Model) []float64 {
	c := congruence(m)
	shares := make([]float64, m.Rank())
	total := 0.0
	unit := slices.Max(m.Weights)
	for r := range shares {
		for s, weight := range m.Weights {
			shares[r] += m.Weights[r] / unit * weight / unit * c.At(r, s)
		}
		total += shares[r]
	}
	for r := range shares {
		shares[r] /= total
	}
	return shares
}

func (s *Study) compareStarts(store Store, best *decompose.Fit) (*Starts, error) {
	starts, worst := &Starts{Count: s.opts.Starts}, 1.0
	for start := range starts.Count {
		o, err := store.Get(Task{Kind: Full, Rank: best.Rank(), Start: start})
		if err != nil {
			return nil, err
		}
		match := Pair(&best.Model, &o.Fit.Model).Match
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
