package validate

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/tpipe-dev/tpipe/decompose"
)

// On a large tensor, Q2X comes from one refit that hides a small sample. Most of a hidden cell's error is known
// from the full fit, whose R2X covers every cell. Only the rest, by how much worse the cell is predicted once it is
// hidden, is taken from the sample, and that varies little.

// large is the number of observed cells from which the checks work on samples and slices, not on folds of cells.
const large = 1 << 18

func (s *Study) cells() int { return s.set.Len() - s.set.Missing() }

// sampleSize returns how many cells or fibers to hide, or 0 if the data calls for folds.
func (s *Study) sampleSize() int {
	const cells, fewestFibers, mostShare, mostLeverage = 10_000, 200, 0.05, 0.15
	parameters, length := 0, 1
	for _, n := range s.set.Axes.Shape() {
		parameters += n * s.LargestRank()
	}
	if s.holdout.along != none {
		length = len(s.set.Axes[s.holdout.along].Labels)
	}
	units := max(fewestFibers, cells/length)
	if s.set.Coupled() || s.cells() < large || float64(parameters) > mostLeverage*float64(s.cells()) ||
		float64(units*length) > mostShare*float64(s.set.Len()) {
		return 0
	}
	return units
}

// drawSample returns the offsets of the observed cells of the hidden units, by unit.
func (s *Study) drawSample() (units [][]int) {
	x, random := s.set.Blocks[0].X, s.random(Sample, 0)
	shape, order, index := x.Shape(), x.StandardOrder(), make([]int, x.Order())
	length, step := 1, 0
	if along := s.holdout.along; along != none {
		length, step = shape[along], shape[along+1:].Cells()
	}
	for drawn, tries := map[int]bool{}, 0; len(units) < s.holdout.Sampled && tries < 1000*s.holdout.Sampled; tries++ {
		for _, mode := range order {
			if index[mode] = random.IntN(shape[mode]); mode == s.holdout.along {
				index[mode] = 0
			}
		}
		first, unit := shape.Offset(index...), []int(nil)
		for i := 0; i < length && !drawn[first]; i++ {
			if !x.IsMissing(first + i*step) {
				unit = append(unit, first+i*step)
			}
		}
		if unit != nil {
			units, drawn[first] = append(units, unit), true
		}
	}
	return units
}

func (r *runner) sample(ctx context.Context, tasks []Task) error {
	x, units := r.study.set.Blocks[0].X, r.study.drawSample()
	offsets := slices.Sorted(slices.Values(slices.Concat(units...)))
	job := func(t Task) decompose.Job {
		job := r.refit(t) // under the fit's own ridge, so that only the hidden cells set the two apart
		job.Options.HeldOut, job.Options.Ridge, job.Options.Tolerance = offsets, r.fits[t.Rank].Ridge, 0
		job.Options.MaxSweeps = 8
		return job
	}
	return r.fit(ctx, x, tasks, job, func(t Task, refit *decompose.Fit) (*Outcome, error) {
		full, index := r.fits[t.Rank], make([]int, x.Order())
		errs, optimism := make([]float64, len(units)), make([]float64, len(units))
		for i, unit := range units {
			for _, offset := range unit {
				x.Shape().Index(index, offset)
				seen, unseen := (x.Cell(offset)-full.At(index))/full.Unit, (x.Cell(offset)-refit.At(index))/full.Unit
				errs[i] += unseen * unseen
				optimism[i] += unseen*unseen - seen*seen
			}
		}
		all := float64(len(units)) * float64(full.Observed) / float64(len(offsets)) // units in the tensor
		mean, variance := stat.MeanVariance(optimism, nil)
		// The second term is the standard error that folds over all the units would have.
		spread := math.Sqrt(variance/float64(len(units)) + stat.Variance(errs, nil)/all)
		return &Outcome{Q2X: full.R2X() - mean*all/full.SS, Q2XError: spread * all / full.SS}, nil
	})
}
