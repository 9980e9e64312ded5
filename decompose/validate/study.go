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
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Study is the fits that some options ask of a tensor. It is safe for concurrent use.
type Study struct {
	x       *tensor.Dense
	opts    Options
	earlier *decompose.Labelled

	ranks       []int
	nonnegative []int
	holdout     *Holdout
	halved      int // a mode, or none
	resampled   int
	samples     int
	folds       func() *folds
}

const none = -1

// New checks the options against the tensor. earlier is the model to follow, or nil.
func New(x *tensor.Dense, opts Options, earlier *decompose.Labelled) (*Study, error) {
	s := &Study{x: x, opts: setting.Filled(opts), earlier: earlier, halved: none, resampled: none}
	if s.opts.Solver == nil {
		s.opts.Solver = decompose.ALS{}
	}
	err := cmp.Or(opts.Check(), s.opts.Solver.Check(x))
	if err == nil && earlier != nil {
		err = earlier.CheckAxes("decompose.follow", x.Axes(), "")
	}
	if err == nil {
		err = cmp.Or(s.resolveRanks(), s.resolveChecks())
	}
	if err == nil {
		s.nonnegative, err = opts.Nonnegative.modes(x.Axes())
	}
	if err != nil {
		return nil, err
	}
	if count := float64(s.opts.Starts)*float64(len(s.ranks)*len(s.parts())) + float64(s.samples); count > MaxTasks {
		return nil, problem.BadSetting("decompose", "the study has %.0f fits, and the limit is %d", count, MaxTasks).
			WithHint("use fewer starts, ranks or folds")
	}
	s.folds = sync.OnceValue(s.assignFolds)
	return s, nil
}

func (s *Study) resolveRanks() error {
	o := &s.opts
	switch {
	case o.Rank == 0 && s.earlier != nil, o.Rank == Auto && s.earlier != nil: // the choice was made when the model was new
		o.Rank = Rank(s.earlier.Rank())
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
	c, axes := cmp.Or(s.opts.Validate, &Checks{}), s.x.Axes()
	asked := c.Holdout != "" || c.Along != "" || c.Folds != 0 || s.opts.Validate != nil && *c == Checks{}
	if filled := setting.Filled(*c); asked || s.compares() {
		s.holdout = &Holdout{Hidden: filled.Holdout, Folds: filled.Folds, along: none}
		if s.holdout.Hidden == "fibers" {
			if s.holdout.along, err = modeOf(axes, "validate.along", cmp.Or(c.Along, axes[len(axes)-1].Name)); err != nil {
				return err
			}
			s.holdout.Along = axes[s.holdout.along].Name
		}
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
	mode, err := modeOf(s.x.Axes(), key, name)
	if err == nil && len(s.filledSlices(mode)) < fewest {
		err = problem.BadSetting("decompose."+key, "axis %q has fewer than %d slices with values", name, fewest).
			WithHint("name the axis of independent samples")
	}
	return mode, err
}

func (s *Study) filledSlices(mode int) (filled []int) {
	for i, n := range s.x.Observed()[mode] {
		if n > 0 {
			filled = append(filled, i)
		}
	}
	return filled
}

// random returns the numbers for one purpose, which no other shares.
func (s *Study) random(purpose Kind, part int) *rand.Rand {
	var seed [32]byte
	copy(seed[:], fmt.Sprintf("%c%x/%x", purpose[0], s.opts.Seed, part))
	return rand.New(rand.NewChaCha8(seed))
}

func (s *Study) parts() []Task {
	parts := []Task{{Kind: Full}}
	for fold := 0; s.holdout != nil && fold < s.holdout.Folds; fold++ {
		parts = append(parts, Task{Kind: Fold, Part: fold})
	}
	if s.halved != none {
		parts = append(parts, Task{Kind: Half}, Task{Kind: Half, Part: 1})
	}
	return parts
}

// Rounds returns the tasks. Those of a round are independent; the second round, if there is one, needs the first.
func (s *Study) Rounds() [][]Task {
	var first, second []Task
	for _, part := range s.parts() {
		for _, rank := range s.ranks {
			for start := range s.opts.Starts {
				first = append(first, Task{part.Kind, part.Part, rank, start})
			}
		}
	}
	for sample := range s.samples {
		second = append(second, Task{Kind: Resample, Part: sample})
	}
	if second == nil {
		return [][]Task{first}
	}
	return [][]Task{first, second}
}

// Cost estimates the work of a task, in multiplications per sweep.
func (s *Study) Cost(t Task) float64 {
	const overhead = 20_000 // of a sweep, however small
	return overhead + float64(s.x.Len())*float64(2+cmp.Or(t.Rank, s.ranks[len(s.ranks)-1]))
}

// Fit runs a whole study in memory, on at most threads cores (0 is all).
func Fit(ctx context.Context, x *tensor.Dense, opts Options, earlier *decompose.Labelled, threads int) (*Result, error) {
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
