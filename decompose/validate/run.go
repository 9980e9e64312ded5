package validate

import (
	"cmp"
	"context"
	"iter"
	"math/rand/v2"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Effort says how to run tasks. It never changes an outcome.
type Effort struct {
	Threads    int                   // 0 is all cores
	OneAtATime bool                  // saves memory, by never running two fits at once
	Done       func()                // if set, called as each task is stored, perhaps concurrently
	Sweep      func(decompose.Sweep) // if set, called after each sweep of a lone task
}

// Run does those of a round's tasks that the store lacks.
func (s *Study) Run(ctx context.Context, tasks []Task, store Store, effort Effort) error {
	if tasks = slices.DeleteFunc(slices.Clone(tasks), store.Has); len(tasks) == 0 {
		return nil
	}
	r := &runner{study: s, store: store, effort: effort}
	if err := r.prepare(tasks); err != nil {
		return err
	}
	concurrency, size, threads := s.batching(tasks, r.effort.Threads, effort.OneAtATime)
	r.effort.Threads = threads
	group, inner := errgroup.WithContext(ctx)
	group.SetLimit(concurrency)
	for batch := range batches(tasks, size) {
		if inner.Err() != nil {
			break
		}
		group.Go(func() error { return r.do(inner, batch) })
	}
	return cmp.Or(group.Wait(), context.Cause(ctx))
}

// batching returns how many batches run at once, the most tasks in one, and its threads. A batch fits one part of the
// data, which is then prepared once. Small batches each take a core.
func (s *Study) batching(tasks []Task, threads int, oneAtATime bool) (concurrency, size, each int) {
	sharesCore := s.search && tasks[0].Kind == Full && decompose.HasCore(s.set, s.LargestRank())
	switch {
	case oneAtATime:
		return 1, 1, threads
	case decompose.SharesPasses(s.set) || sharesCore || len(tasks) < 2*threads:
		return 1, len(tasks), threads
	case tasks[0].Kind == Full: // their times differ most
		return threads, min(max(1, len(tasks)/(16*threads)), 8), 1
	}
	return threads, min(len(tasks)/(2*threads), 8), 1
}

// batches yields runs of at most so many tasks that have one kind and one part.
func batches(tasks []Task, size int) iter.Seq[[]Task] {
	return func(yield func([]Task) bool) {
		for len(tasks) > 0 {
			n := 1
			for n < min(size, len(tasks)) && tasks[n].Kind == tasks[0].Kind && tasks[n].Part == tasks[0].Part {
				n++
			}
			if !yield(tasks[:n]) {
				return
			}
			tasks = tasks[n:]
		}
	}
}

// runner does the tasks of one round.
type runner struct {
	study  *Study
	effort Effort
	store  Store
	fits   map[int]*decompose.Fit // the full fits that the tasks start from, by the tasks' rank
}

func (r *runner) prepare(tasks []Task) (err error) {
	r.effort.Threads, r.fits = cmp.Or(r.effort.Threads, runtime.GOMAXPROCS(0)), map[int]*decompose.Fit{}
	if len(tasks) > 1 {
		r.effort.Sweep = nil
	}
	for _, t := range tasks {
		switch {
		case t.Kind == Full || t.Kind == Half || r.fits[t.Rank] != nil:
		case t.Kind == Resample:
			c, err := r.study.choose(r.store)
			if err != nil {
				return err
			}
			r.fits[t.Rank] = c.Fit
		default:
			if r.fits[t.Rank], err = r.study.best(r.store, Full, 0, t.Rank); err != nil {
				return err
			}
		}
	}
	return nil
}

// do runs tasks that have one kind and one part.
func (r *runner) do(ctx context.Context, tasks []Task) error {
	switch tasks[0].Kind {
	case Fold:
		return r.fold(ctx, tasks)
	case Sample:
		return r.sample(ctx, tasks)
	case CellHalf:
		return r.cellHalf(ctx, tasks)
	case SliceDeal:
		return r.sliceDeals(ctx, tasks)
	case Resample:
		return r.resample(ctx, tasks[0])
	}
	return r.fresh(ctx, tasks)
}

func (r *runner) put(t Task, o *Outcome) error {
	err := r.store.Put(t, o)
	if err == nil && r.effort.Done != nil {
		r.effort.Done()
	}
	return err
}

// options returns those that all the study's fits have.
func (s *Study) options() decompose.Options {
	return decompose.Options{
		Settings: s.opts.Settings, Ridge: max(0, float64(s.opts.Ridge)), Nonnegative: s.nonnegative, Unimodal: s.unimodal,
	}
}

// fit runs a job for each task, and stores what outcome makes of each fit. A part of the data that has nothing to
// fit is no error: its measure is then one that could not be taken.
func (r *runner) fit(ctx context.Context, x tensor.Data, tasks []Task, job func(Task) decompose.Job,
	outcome func(Task, *decompose.Fit) (*Outcome, error)) error {
	solver, jobs := r.study.opts.Solver, make([]decompose.Job, len(tasks))
	if tasks[0].Kind != Full && solver.Check(x) != nil {
		var err error
		for _, t := range tasks {
			err = cmp.Or(err, r.put(t, &Outcome{}))
		}
		return err
	}
	for i, t := range tasks {
		jobs[i] = job(t)
	}
	return solver.FitMany(ctx, x, jobs, r.effort.Threads, func(i int, fit *decompose.Fit) error {
		o, err := outcome(tasks[i], fit)
		if err != nil {
			return err
		}
		return r.put(tasks[i], o)
	})
}

// modelOnly is the outcome of a task whose trace and residuals nobody reads.
func modelOnly(_ Task, fit *decompose.Fit) (*Outcome, error) {
	fit.Trace, fit.Residuals, fit.Optima = nil, decompose.Residuals{}, nil
	return &Outcome{Fit: fit}, nil
}

// refit is the job of a task that goes on from the full fit of its rank.
func (r *runner) refit(t Task) decompose.Job {
	return decompose.Job{Rank: t.Rank, Options: r.fits[t.Rank].Refit(r.study.set, r.study.cells(), r.study.options())}
}

// fresh fits all the data, or half of an axis, from nothing.
func (r *runner) fresh(ctx context.Context, tasks []Task) error {
	s := r.study
	x, outcome := s.set, func(_ Task, fit *decompose.Fit) (*Outcome, error) {
		for i := range fit.Blocks {
			fit.Blocks[i].Modes = s.set.Blocks[i].Modes // in the user's order, not the standard one
		}
		return &Outcome{Fit: fit}, nil
	}
	if s.search && s.earlier == nil {
		x = s.standard()
	}
	if tasks[0].Kind == Half {
		picked := s.half(s.halved, s.random(Half, 0), tasks[0].Part)
		if slices.Contains(s.unimodal, s.halved) {
			slices.Sort(picked)
		}
		if s.set.Len() > 2*decompose.LargestCopy(s.set) {
			runtime.GC() // so that this half's copy takes the place of the other's
		}
		x, outcome = x.Take(s.halved, picked), modelOnly
	}
	return r.fit(ctx, x, tasks, func(t Task) decompose.Job {
		opts := s.options()
		opts.Start, opts.Progress = t.Start, r.effort.Sweep
		opts.Search, opts.AutoRidge, opts.CoreRank = s.search, s.opts.Ridge == Auto, s.LargestRank()
		if t.Kind == Full && t.Start == 0 && s.earlier != nil && t.Rank == s.earlier.Rank() {
			opts.From, opts.Search = s.earlier.On(s.set), false
		}
		return decompose.Job{Rank: t.Rank, Options: opts}
	}, outcome)
}

// half returns one of two random halves of the slices of a mode that have values.
func (s *Study) half(mode int, random *rand.Rand, part int) []int {
	all := slices.Clone(s.filledSlices(mode))
	random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all[part*len(all)/2 : (part+1)*len(all)/2]
}

// best returns the best of the starts on a part, or nil if that had nothing to fit.
func (s *Study) best(store Store, kind Kind, part, rank int) (*decompose.Fit, error) {
	get := func(start int) (*decompose.Fit, error) {
		o, err := store.Get(Task{kind, part, rank, start})
		if err != nil {
			return nil, err
		}
		return o.Fit, nil
	}
	scores := make([]*decompose.Fit, s.starts) // without their models, which could fill the memory
	for start := range scores {
		fit, err := get(start)
		if err != nil || fit == nil || s.starts == 1 {
			return fit, err
		}
		scores[start] = &decompose.Fit{Loss: fit.Loss, Error: fit.Error, Unexplained: fit.Unexplained, Ridge: fit.Ridge, Remedy: fit.Remedy}
	}
	return get(decompose.Best(scores))
}
