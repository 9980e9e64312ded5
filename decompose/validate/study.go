package validate

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/setting"
	"github.com/tpipe-dev/tpipe/internal/top"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Study is the fits that some options ask of some data. It is safe for concurrent use.
type Study struct {
	set     *tensor.Set
	opts    Options
	earlier *decompose.Labelled

	// standard is the set with its axes stored in an order that the data decides, so that no choice depends on the
	// order that the user gave. A large tensor is not worth the copy, and stays as it is.
	standard func() *tensor.Set
	filled   [][]int // by mode

	ranks       []int
	starts      int  // tasks for each full fit
	search      bool // each of them
	nonnegative []int
	unimodal    []int
	holdout     *Holdout
	halved      int // a mode, or none
	resampled   int
	samples     int
}

const none = -1

// standardCells is the size up to which data is copied into its standard order.
const standardCells = 1 << 21

// New checks the options against the data. earlier is the model to follow, or nil.
func New(x tensor.Data, opts Options, earlier *decompose.Labelled) (*Study, error) {
	set := x.Set()
	s := &Study{set: set, opts: setting.Filled(opts), earlier: earlier, halved: none, resampled: none}
	for _, counts := range set.Observed() {
		s.filled = append(s.filled, slices.DeleteFunc(top.Count(len(counts)), func(i int) bool { return counts[i] == 0 }))
	}
	if s.opts.Solver == nil {
		s.opts.Solver = decompose.ALS{}
	}
	err := cmp.Or(opts.Check(), s.opts.Solver.Check(x))
	if err == nil && earlier != nil {
		err = earlier.CheckAxes("decompose.follow", set, "")
	}
	if err == nil {
		err = cmp.Or(s.resolveRanks(), s.resolveChecks())
	}
	if err == nil {
		s.nonnegative, s.unimodal, err = opts.constraints(set.Axes)
	}
	if err != nil {
		return nil, err
	}
	s.resolveSearch()
	if count := float64(s.starts)*float64(len(s.ranks)*len(s.freshParts())) + float64(s.samples); count > MaxTasks {
		return nil, problem.BadSetting("decompose", "the study has %.0f fits, and the limit is %d", count, MaxTasks).
			WithHint("use fewer starts, ranks or folds")
	}
	s.standard = sync.OnceValue(func() *tensor.Set {
		if set.Len() > standardCells {
			return set
		}
		return set.Standardized()
	})
	return s, nil
}

// resolveSearch settles what auto stands for. A tolerance of zero asks for exactly one plain fit, and a model to
// follow is the start whose components should be kept.
func (s *Study) resolveSearch() {
	free := s.opts.Tolerance > 0 && s.opts.Solver.Refits()
	if s.opts.Ridge == Auto && !free {
		s.opts.Ridge = 0
	}
	s.starts, s.search = max(1, int(s.opts.Starts)), s.opts.Starts == Auto && free
}

func (s *Study) resolveRanks() error {
	o := &s.opts
	switch {
	case o.Rank == 0 && s.earlier != nil, o.Rank == Auto && s.earlier != nil: // the choice was made when the model was new
		o.Rank = Count(s.earlier.Rank())
	case o.Rank == 0:
		return problem.BadSetting("decompose.rank", "it is missing").WithHint("give the number of components, or auto")
	}
	if s.earlier != nil && int(o.Rank) != s.earlier.Rank() {
		return problem.BadSetting("decompose.rank", "it must be %d, that of the model to follow", s.earlier.Rank()).
			WithHint("to change the rank, run once with --set decompose.follow= --set require.match=")
	}
	s.ranks = slices.Clone(o.Ranks)
	if o.Rank != Auto {
		s.ranks = append(s.ranks, int(o.Rank))
	} else if len(s.ranks) == 0 {
		s.ranks = []int{1, 2, 3, 4, 5, 6, 7, 8}
	}
	slices.Sort(s.ranks)
	s.ranks = slices.Compact(s.ranks)
	return nil
}

func (s *Study) resolveChecks() (err error) {
	c, axes := cmp.Or(s.opts.Validate, &Checks{}), s.set.Axes
	asked := c.Holdout != "" || c.Along != "" || c.Folds != 0 || s.opts.Validate != nil && *c == Checks{}
	if filled := setting.Filled(*c); asked || s.compares() {
		s.holdout = &Holdout{Hidden: filled.Holdout, Folds: filled.Folds, along: none}
		if c.Holdout == "fibers" || c.Along != "" {
			last := slices.Max(s.set.Blocks[0].Modes)
			if s.holdout.along, err = modeOf(axes, "validate.along", cmp.Or(c.Along, axes[last].Name)); err != nil {
				return err
			}
			s.holdout.Hidden, s.holdout.Along = "fibers", axes[s.holdout.along].Name
		}
		s.holdout.Sampled = s.sampleSize()
	}
	if _, err := s.opts.Grouping(axes); err != nil {
		return err
	}
	if c.SplitHalf != "" {
		if s.halved, err = s.sampleMode("validate.split_half", c.SplitHalf); err != nil {
			return err
		}
	}
	if c.Bootstrap != nil {
		s.samples = setting.Filled(*c.Bootstrap).Samples
		s.resampled, err = s.sampleMode("validate.bootstrap.axis", c.Bootstrap.Axis)
	}
	return err
}

func (s *Study) compares() bool { return s.opts.Rank == Auto || len(s.opts.Ranks) > 0 }

func (s *Study) sampleMode(key, name string) (int, error) {
	const fewest = 4
	mode, err := modeOf(s.set.Axes, key, name)
	if err == nil && len(s.filledSlices(mode)) < fewest {
		err = problem.BadSetting("decompose."+key, "axis %q has fewer than %d slices with values", name, fewest).
			WithHint("name the axis of independent samples")
	}
	return mode, err
}

// filledSlices returns the slices of a mode that have values. Do not change the list.
func (s *Study) filledSlices(mode int) []int { return s.filled[mode] }

// random returns the numbers for one purpose, which no other shares: the kinds differ in their first letters.
func (s *Study) random(purpose Kind, part int) *rand.Rand {
	var seed [32]byte
	copy(seed[:], fmt.Sprintf("%c%x/%x", purpose[0], s.opts.Seed, part))
	return rand.New(rand.NewChaCha8(seed))
}

// LargestRank returns the largest that the study fits.
func (s *Study) LargestRank() int { return slices.Max(s.ranks) }

// freshParts returns the parts of the data that are fitted from nothing.
func (s *Study) freshParts() []Task {
	if s.halved == none {
		return []Task{{Kind: Full}}
	}
	return []Task{{Kind: Full}, {Kind: Half}, {Kind: Half, Part: 1}}
}

// Rounds returns the tasks. Those of a round are independent of each other, and need the rounds before it.
// Tasks that fit the same part of the data are next to each other.
func (s *Study) Rounds() [][]Task {
	var fresh, refits, resamples []Task
	for _, part := range s.freshParts() {
		for _, rank := range slices.Backward(s.ranks) { // the slowest first, so that the cores end together
			for start := range s.starts {
				fresh = append(fresh, Task{part.Kind, part.Part, rank, start})
			}
		}
	}
	for _, rank := range s.ranks {
		refits = slices.Concat(refits, s.predictionTasks(rank), s.reproducibilityTasks(rank))
	}
	slices.SortStableFunc(refits, func(a, b Task) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), a.Part-b.Part) })
	for sample := range s.samples {
		resamples = append(resamples, Task{Kind: Resample, Part: sample})
	}
	return slices.DeleteFunc([][]Task{fresh, refits, resamples}, func(round []Task) bool { return len(round) == 0 })
}

// Cost estimates the work of a task, in multiplications per sweep of a plain fit.
func (s *Study) Cost(t Task) float64 {
	const overhead = 20_000 // of a sweep, however small
	cost := overhead + float64(s.set.Len())*float64(2+cmp.Or(t.Rank, s.LargestRank()))
	switch {
	case t.Kind != Full && t.Kind != Half && t.Kind != Resample:
		return cost / 4
	case s.search && t.Kind != Resample:
		return 4 * cost
	}
	return cost
}

// Fit runs a whole study in memory, on at most threads cores (0 is all).
func Fit(ctx context.Context, x tensor.Data, opts Options, earlier *decompose.Labelled, threads int) (*Result, error) {
	s, err := New(x, opts, earlier)
	if err != nil {
		return nil, err
	}
	store := &Memory{}
	for _, tasks := range s.Rounds() {
		if err := s.Run(ctx, tasks, store, Effort{Threads: threads}); err != nil {
			return nil, err
		}
	}
	return s.Combine(store)
}
