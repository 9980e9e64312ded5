package validate

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose"
)

// Interval holds the 95% bootstrap limits of one factor.
type Interval struct{ Low, High *mat.Dense }

// resample fits a bootstrap sample as the chosen model was fitted, starting from it.
func (r *runner) resample(ctx context.Context, t Task) error {
	s, chosen := r.study, r.fits[t.Rank]
	all, random := s.filledSlices(s.resampled), s.random(Resample, t.Part)
	picked := make([]int, len(all))
	for i := range picked {
		picked[i] = all[random.IntN(len(all))]
	}
	opts := s.options()
	opts.From, opts.Ridge, opts.Unmeasured = &chosen.Model, chosen.Ridge, true
	x, opts := decompose.Part(s.set, s.resampled, picked, opts)
	return r.fit(ctx, x, []Task{t}, func(Task) decompose.Job { return decompose.Job{Rank: chosen.Rank(), Options: opts} }, modelOnly)
}

// intervals returns one for each mode but the resampled one, whose slices differ from sample to sample.
func (s *Study) intervals(store Store, m *decompose.Model) ([]*Interval, error) {
	var samples []*decompose.Model
	for part := range s.samples {
		o, err := store.Get(Task{Kind: Resample, Part: part})
		if err != nil {
			return nil, err
		}
		if o.Fit == nil {
			continue
		}
		sample := decompose.Pair(m, &o.Fit.Model, s.resampled).Arrange(&o.Fit.Model, s.nonnegative)
		sample.Factors[s.resampled] = nil
		samples = append(samples, sample)
	}
	intervals := make([]*Interval, len(m.Factors))
	for mode, f := range m.Factors {
		if mode == s.resampled {
			continue
		}
		in := &Interval{mat.DenseCopyOf(f), mat.DenseCopyOf(f)}
		var values []float64
		in.Low.Apply(func(i, r int, _ float64) float64 {
			values = values[:0]
			for _, sample := range samples {
				values = append(values, sample.Factors[mode].At(i, r))
			}
			values = slices.DeleteFunc(values, math.IsNaN)
			slices.Sort(values)
			in.High.Set(i, r, percentile(values, 0.975))
			return percentile(values, 0.025)
		}, f)
		intervals[mode] = in
	}
	return intervals, nil
}

// percentile takes the (n+1)·p-th of the sorted values, the rule under which a bootstrap interval has its nominal width.
func percentile(sorted []float64, p float64) float64 {
	if len(sorted) == 0 {
		return math.NaN()
	}
	at := min(max(float64(len(sorted)+1)*p-1, 0), float64(len(sorted)-1))
	below, above := sorted[int(at)], sorted[int(math.Ceil(at))]
	return below + (above-below)*(at-math.Floor(at))
}
