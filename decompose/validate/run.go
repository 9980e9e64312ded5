package validate

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Effort says how to run tasks. It never changes an outcome.
type Effort struct {
	Threads int                   // 0 is all cores
	Done    func()                // if set, called as each task is stored, perhaps concurrently
	Sweep   func(decompose.Sweep) // if set, called after each sweep of a lone task
}

// Run does those of a round's tasks that the store lacks.
func (s *Study) Run(ctx context.Context, tasks []Task, store Store, effort Effort) error {
	if tasks = slices.DeleteFunc(slices.Clone(tasks), store.Has); len(tasks) == 0 {
		return nil
	}
	r := &runner{Study: s, store: store, Effort: effort}
	r.Threads = cmp.Or(r.Threads, runtime.GOMAXPROCS(0))
	if len(tasks) > 1 {
		r.Sweep = nil
	}
	if tasks[0].Kind == Resample {
		chosen, err := s.choose(store)
		if err != nil {
			return err
		}
		r.chosen = &chosen.Fit.Model
	}
	concurrency, size := 1, len(tasks)
	if !decompose.SharesPasses(s.x) && len(tasks) >= 2*r.Threads {
		concurrency = r.Threads
		size = min(max(1, len(tasks)/(16*r.Threads)), 8)
		r.Threads = 1
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrency)
	for len(tasks) > 0 && ctx.Err() == nil {
		n := 1
		for n < min(size, len(tasks)) && tasks[n].Kind == tasks[0].Kind && tasks[n].Part == tasks[0].Part {
			n++
		}
		batch := tasks[:n]
		group.Go(func() error { return r.fit(ctx, batch) })
		tasks = tasks[n:]
	}
	if err := group.Wait(); err != nil || len(tasks) == 0 {
		return err
	}
	return context.Cause(ctx)
}

type runner struct {
	*Study
	Effort
	store  Store
	chosen *decompose.Model // for the resamples
}

// fit runs tasks that have one part of the data.
func (r *runner) fit(ctx context.Context, tasks []Task) error {
	x, picked := r.part(tasks[0])
	jobs := make([]decompose.Job, len(tasks))
	for i, t := range tasks {
		jobs[i] = r.job(t, picked)
	}
	return r.opts.Solver.FitMany(ctx, x, jobs, r.Threads, func(i int, fit *decompose.Fit) error {
		outcome, err := r.outcome(ctx, tasks[i], fit)
		if err == nil {
			err = r.store.Put(tasks[i], outcome)
		}
		if err == nil && r.Done != nil {
			r.Done()
		}
		return err
	})
}

// part returns the data of a task and, for a resample, the slices drawn.
func (s *Study) part(t Task) (*tensor.Dense, []int) {
	switch t.Kind {
	case Fold:
		f := s.folds()
		return s.x.Hide(func(offset int) bool { return f.of(offset) == t.Part }), nil
	case Half:
		all := s.filledSlices(s.halved)
		s.random(Half, 0).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
		return s.x.Take(s.halved, all[t.Part*len(all)/2:(t.Part+1)*len(all)/2]), nil
	case Resample:
		all, random := s.filledSlices(s.resampled), s.random(Resample, t.Part)
		picked := make([]int, len(all))
		for i := range picked {
			picked[i] = all[random.IntN(len(all))]
		}
		return s.x.Take(s.resampled, picked), picked
	default:
		return s.x, nil
	}
}

func (r *runner) job(t Task, picked []int) decompose.Job {
	opts := decompose.Options{Settings: r.opts.Settings, Nonnegative: r.nonnegative, Start: t.Start, Threads: r.Threads, Progress: r.Sweep}
	switch {
	case t.Kind == Resample:
		opts.From = r.chosen.TakeRows(r.resampled, picked)
		return decompose.Job{Rank: r.chosen.Rank(), Options: opts}
	case t.Kind == Full && t.Start == 0 && r.earlier != nil && t.Rank == r.earlier.Rank():
		opts.From = r.earlier.On(r.x.Axes())
	}
	return decompose.Job{Rank: t.Rank, Options: opts}
}

func (r *runner) outcome(ctx context.Context, t Task, fit *decompose.Fit) (*Outcome, error) {
	switch t.Kind {
	case Full:
		return &Outcome{Fit: fit}, nil
	case Fold:
		all, err := decompose.Measure(ctx, r.x, &fit.Model, r.Threads)
		units := fit.Unit / all.Unit * (fit.Unit / all.Unit)
		hidden := decompose.Misfit{Observed: all.Observed - fit.Observed, SS: all.SS - units*fit.SS, SSE: max(0, all.SSE-units*fit.SSE)}
		return &Outcome{Fit: &decompose.Fit{Loss: fit.Loss, Error: fit.Error}, Hidden: hidden}, err
	default:
		return &Outcome{Fit: &decompose.Fit{Model: fit.Model, Loss: fit.Loss, Error: fit.Error}}, nil
	}
}

// best returns the start with the least error among those whose loss is near the lowest, and the first of several.
// The loss rules out wild guesses for missing cells, but should not decide between fits that both guess sensibly.
func (s *Study) best(store Store, kind Kind, part, rank int) (*Outcome, error) {
	const near = 1.01
	var (
		contenders []*Outcome
		lowest     float64
	)
	for start := range s.opts.Starts {
		o, err := store.Get(Task{kind, part, rank, start})
		if err != nil {
			return nil, err
		}
		if start == 0 || o.Fit.Loss < lowest {
			lowest = o.Fit.Loss
		}
		if !slices.ContainsFunc(contenders, func(c *Outcome) bool { return c.Fit.Loss <= o.Fit.Loss && c.Fit.Error <= o.Fit.Error }) {
			contenders = append(contenders, o)
		}
	}
	contenders = slices.DeleteFunc(contenders, func(o *Outcome) bool { return o.Fit.Loss > near*lowest })
	return slices.MinFunc(contenders, func(a, b *Outcome) int { return cmp.Compare(a.Fit.Error, b.Fit.Error) }), nil
}
