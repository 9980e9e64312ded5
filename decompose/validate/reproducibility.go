package validate

import (
	"context"
	"slices"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/internal/top"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// A component's reproducibility is its factor match between refits of two halves of the data, as the median of
// three deals. One that fits noise goes its own way in each half.
const (
	deals = 3
	// Reproduces is the least reproducibility of a component that can be read.
	Reproduces = 0.5
)

// dealtMode returns the mode whose slices are dealt into halves, or none if the cells are. Slices serve where cells
// would be too many to be quick, or too few in each slice to give it loadings of its own.
func (s *Study) dealtMode(rank int) int {
	const fewestSlices, cellsPerComponent = 20, 6
	main := s.standard().Blocks[0]
	shape := main.X.Shape()
	own, longest := len(shape)-1, slices.Max(shape) // the standard order ends with the longest axis
	if s.cells() >= large || shape[own] < longest { // slices of an early mode are the quickest to copy
		own = slices.IndexFunc(shape, func(n int) bool { return 2*n > longest })
	}
	mode := main.Modes[own]
	n := len(s.filledSlices(mode))
	everywhere := !slices.ContainsFunc(s.set.Blocks, func(b tensor.Block) bool { return !slices.Contains(b.Modes, mode) })
	if everywhere && n >= fewestSlices && (s.cells() >= large || s.cells() < cellsPerComponent*rank*n) {
		return mode
	}
	return none
}

func (s *Study) reproducibilityTasks(rank int) (tasks []Task) {
	if !s.opts.Solver.Refits() {
		return nil
	}
	if s.dealtMode(rank) != none {
		return []Task{{Kind: SliceDeal, Rank: rank}}
	}
	for part := range 2 * deals {
		tasks = append(tasks, Task{Kind: CellHalf, Part: part, Rank: rank})
	}
	return tasks
}

func (r *runner) cellHalf(ctx context.Context, tasks []Task) error {
	deal, half := tasks[0].Part/2, tasks[0].Part%2
	return r.fit(ctx, r.study.hide(none, 2, half, r.study.random(CellHalf, deal)), tasks, r.refit, modelOnly)
}

func (r *runner) sliceDeals(ctx context.Context, tasks []Task) error {
	for _, t := range tasks {
		figures, err := r.sliceDealAboveNoise(ctx, r.fits[t.Rank])
		if err == nil {
			err = r.put(t, &Outcome{Reproducibility: figures})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// sliceDealAboveNoise saves a large tensor the refits of components that would get 0 anyway.
func (r *runner) sliceDealAboveNoise(ctx context.Context, full *decompose.Fit) ([]float64, error) {
	s := r.study
	if s.cells() < large {
		return r.sliceDeal(ctx, full, s.dealtMode(full.Rank()))
	}
	needed, rest := full.Needed(s.set), *full
	kept := slices.DeleteFunc(top.Count(full.Rank()), func(component int) bool { return needed[component] == 0 })
	rest.Model = *full.Pick(kept)
	matches, err := r.sliceDeal(ctx, &rest, s.dealtMode(full.Rank()))
	if matches == nil {
		return nil, err
	}
	figures := make([]float64, full.Rank())
	for i, component := range kept {
		figures[component] = matches[i]
	}
	return figures, err
}

// sliceDeal compares halves of an axis. On a large tensor it first tries far smaller parts. Components that agree well
// between those would agree no worse between the halves, and their figures stand as they are. And there, one deal that
// leaves no doubt about any component is enough.
func (r *runner) sliceDeal(ctx context.Context, full *decompose.Fit, mode int) ([]float64, error) {
	const convincing, hopeless, fewestSlices, fewestCells = 0.9, 0.3, 8, 1 << 17
	s := r.study
	n := len(s.filledSlices(mode))
	for size := max(fewestSlices, full.Rank(), fewestCells*n/s.cells()); 3*size <= n; size *= 4 {
		matches, err := r.compareSlices(ctx, full, mode, 0, size)
		if err != nil || matches != nil && slices.Min(matches) >= convincing {
			return matches, err
		}
		if matches == nil || slices.Min(matches) < hopeless {
			break
		}
	}
	var each [][]float64
	for deal := range deals {
		matches, err := r.compareSlices(ctx, full, mode, deal, n/2)
		doubtful := slices.ContainsFunc(matches, func(v float64) bool { return v > hopeless && v < Reproduces+0.2 })
		if err != nil || s.cells() >= large && deal == 0 && !doubtful {
			return matches, err
		}
		each = append(each, matches)
	}
	return medians(each), nil
}

// compareSlices refits so many slices from each half of a deal. It returns nil if either has nothing to fit.
func (r *runner) compareSlices(ctx context.Context, full *decompose.Fit, mode, deal, size int) ([]float64, error) {
	s := r.study
	var halves [2]*decompose.Fit
	for part := range halves {
		job := decompose.Job{Rank: full.Rank()}
		job.Options = full.Refit(s.set, s.cells()/len(s.filledSlices(mode))*size, s.options())
		var x tensor.Data
		picked := slices.Sorted(slices.Values(s.half(mode, s.random(SliceDeal, deal), part)[:size]))
		if x, job.Options = decompose.Part(s.set, mode, picked, job.Options); s.opts.Solver.Check(x) != nil {
			return nil, nil //nolint:nilerr // the measure is then one that could not be taken
		}
		err := s.opts.Solver.FitMany(ctx, x, []decompose.Job{job}, r.effort.Threads, func(_ int, fit *decompose.Fit) error {
			halves[part] = fit
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return agreement(full, halves, mode), nil
}

// agreement returns the match between two refits for each component of a fit. Refits that agree on something else
// do not count for it.
func agreement(fit *decompose.Fit, halves [2]*decompose.Fit, except ...int) (matches []float64) {
	if halves[0] == nil || halves[1] == nil {
		return nil
	}
	first, second := decompose.Pair(&fit.Model, &halves[0].Model, except...), decompose.Pair(&fit.Model, &halves[1].Model, except...)
	between := decompose.Pair(&halves[0].Model, &halves[1].Model, except...)
	for r, partner := range first.Partner {
		matches = append(matches, min(between.Matches[partner], max(first.Matches[r], second.Matches[r])))
	}
	return matches
}

// medians returns each component's median over the deals, or nil if a deal could not be made.
func medians(deals [][]float64) (median []float64) {
	if slices.ContainsFunc(deals, func(matches []float64) bool { return matches == nil }) {
		return nil
	}
	for r := range deals[0] {
		var own []float64
		for _, matches := range deals {
			own = append(own, matches[r])
		}
		slices.Sort(own)
		median = append(median, own[len(own)/2])
	}
	return median
}

// reproducibility returns a figure for each component of a full fit, or nil if they could not be measured. Where fewer
// components fit as well, the refits would stay as they start, so the match with that smaller model counts too.
func (s *Study) reproducibility(store Store, fit *decompose.Fit) ([]float64, error) {
	figures, err := s.matchBetweenHalves(store, fit)
	if figures == nil {
		return nil, err
	}
	needed := fit.Needed(s.set)
	for component, figure := range figures {
		needed[component] = min(needed[component], figure)
	}
	return needed, err
}

func (s *Study) matchBetweenHalves(store Store, fit *decompose.Fit) ([]float64, error) {
	var each [][]float64
	for tasks := range slices.Chunk(s.reproducibilityTasks(fit.Rank()), 2) {
		var halves [2]*decompose.Fit
		for i, t := range tasks {
			o, err := store.Get(t)
			if err != nil {
				return nil, err
			}
			if t.Kind == SliceDeal {
				return o.Reproducibility, nil
			}
			halves[i] = o.Fit
		}
		each = append(each, agreement(fit, halves))
	}
	if each == nil {
		return nil, nil
	}
	return medians(each), nil
}
