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
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// MaxTasks is the most fits that a study may have.
const MaxTasks = 1_000_000

// Kind is the part of the data that a task fits.
type Kind string

// The kinds of task.
const (
	Full     Kind = "full"     // all of it
	Fold     Kind = "fold"     // all but the hidden cells
	Half     Kind = "half"     // half of an axis
	Resample Kind = "resample" // a bootstrap sample, from the chosen model
)

// Task is one fit. Its outcome depends on the study and the kernel alone.
type Task struct {
	Kind              Kind
	Part, Rank, Start int
}

// String returns a name that is unique in the study, and safe for a file.
func (t Task) String() string {
	return fmt.Sprintf("%s-%d-rank%d-start%d", t.Kind, t.Part, t.Rank, t.Start)
}

// Outcome is what combining needs of a finished task.
type Outcome struct {
	Fit    *decompose.Fit
	Hidden decompose.Misfit // of a Fold, over its hidden cells
}

// Store keeps outcomes. It must be safe for concurrent use.
type Store interface {
	Has(Task) bool
	Get(Task) (*Outcome, error)
	Put(Task, *Outcome) error
}

// Memory is a Store that lasts as long as the process.
type Memory struct{ outcomes sync.Map }

// Has implements Store.
func (m *Memory) Has(t Task) bool {
	_, ok := m.outcomes.Load(t)
	return ok
}

// Get implements Store.
func (m *Memory) Get(t Task) (*Outcome, error) {
	if o, ok := m.outcomes.Load(t); ok {
		return o.(*Outcome), nil
	}
	return nil, fmt.Errorf("task %s has not been run", t)
}

// Put implements Store.
func (m *Memory) Put(t Task, o *Outcome) error {
	m.outcomes.Store(t, o)
	return nil
}

// Study is the fits that some options ask of a tensor. It is safe for concurrent use.
type Study struct {
	x       *tensor.Dense
	opts    Options
	earlier *Earlier

	ranks       []int
	nonnegative []int
	holdout     *Holdout
	halved      int // a mode, or none
	resampled   int
	samples     int
	folds       func() *folds
}

const none = -1

// New checks the options against the tensor. earlier is the model to follow or to project onto, or nil.
func New(x *tensor.Dense, opts Options, earlier *Earlier) (*Study, error) {
	s := &Study{x: x, opts: opts, earlier: earlier, halved: none, resampled: none}
	err := opts.Check()
	if err == nil && opts.Method != Project {
		err = decompose.CheckTensor(x)
	}
	for _, resolve := range []func() error{s.resolveEarlier, s.resolveRanks, s.resolveChecks} {
		if err == nil {
			err = resolve()
		}
	}
	if err == nil {
		s.nonnegative, err = opts.Nonnegative.modes(x.Axes())
	}
	if err != nil {
		return nil, err
	}
	if count := float64(opts.Starts)*float64(len(s.ranks)*len(s.parts())) + float64(s.samples); count > MaxTasks {
		return nil, problem.BadSetting("decompose", "the study has %.0f fits, and the limit is %d", count, MaxTasks).
			WithHint("use fewer starts, ranks or folds")
	}
	s.folds = sync.OnceValue(s.assignFolds)
	return s, nil
}

func (s *Study) resolveRanks() error {
	o := &s.opts
	o.Starts = max(o.Starts, 1)
	switch {
	case o.Method == Power:
		o.Rank = 1
	case o.Rank == 0 && s.earlier != nil, o.Rank == Auto && s.earlier != nil: // the choice was made when the model was new
		o.Rank = Rank(s.earlier.Model.Rank())
	case o.Rank == 0:
		return problem.BadSetting("decompose.rank", "it is missing").WithHint("give the number of components, or auto")
	}
	if s.earlier != nil && int(o.Rank) != s.earlier.Model.Rank() {
		return problem.BadSetting("decompose.rank", "it must be %d, that of the model to follow", s.earlier.Model.Rank()).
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
	if asked || s.compares() {
		s.holdout = &Holdout{Hidden: cmp.Or(c.Holdout, "fibers"), Folds: cmp.Or(c.Folds, 5), along: none}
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
		s.samples = cmp.Or(c.Bootstrap.Samples, 200)
		s.resampled, err = s.sampleMode("validate.bootstrap.axis", c.Bootstrap.Axis)
	}
	return err
}

func (s *Study) compares() bool { return s.opts.Rank == Auto || len(s.opts.Ranks) > 0 }

func (s *Study) sampleMode(setting, name string) (int, error) {
	const fewest = 4
	mode, err := modeOf(s.x.Axes(), setting, name)
	if err == nil && len(s.filledSlices(mode)) < fewest {
		err = problem.BadSetting("decompose."+setting, "axis %q has fewer than %d slices with values", name, fewest).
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
func Fit(ctx context.Context, x *tensor.Dense, opts Options, earlier *Earlier, threads int) (*Result, error) {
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
	return s.Combine(store, threads)
}
