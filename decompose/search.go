package decompose

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
	"github.com/tpipe-dev/tpipe/internal/top"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// A search finishes many starts under a light ridge, which ends the swamps that make plain fits slow. It then
// releases the best few from the ridge, and mends those that turn degenerate.
const (
	searchTolerance = 1e-5
	searchSweeps    = 300 // a start that needs more is in a swamp
	pilotSweeps     = 20
	startsPerRound  = 8
	finalists       = 3

	// MostStarts is where a search gives up on its starts agreeing.
	MostStarts = 64
	// sameOptimum is the share of the loss within which two starts of a search count as having ended in one place.
	sameOptimum = 3e-4
	// sameComponents is the factor match above which two fits are one optimum.
	sameComponents = 0.95
)

// stage returns the job for one step of a search: quick, quiet, and from a model if there is one.
func (j Job) stage(from *Fit, ridge, tolerance float64, sweeps int) Job {
	o := &j.Options
	o.LineSearch, o.Ridge, o.Tolerance, o.MaxSweeps = Anderson, ridge, max(tolerance, o.Tolerance), min(sweeps, o.MaxSweeps)
	o.Search, o.Progress, o.Unmeasured = false, nil, true
	if from != nil {
		o.From = &from.Model
	}
	return j
}

// lightRidge returns a ridge that ends swamps and hardly changes a sound fit, given the share of the data that a fit
// leaves unexplained. On a large tensor it is lighter still, lest it remove a faint component that stands above the noise.
func lightRidge(d *data, unexplained float64) float64 {
	order := float64(max(3, d.set.Blocks[0].X.Order()))
	return min(1e-3*unexplained, 0.1*math.Pow(unexplained*d.noiseShare, 1-1/order))
}

// noiseShare is roughly the share of the error that one more component removes by fitting noise.
func noiseShare(set *tensor.Set) float64 {
	lengths := 0
	for _, n := range set.Axes.Shape() {
		lengths += n
	}
	return float64(lengths) / float64(set.Len()-set.Missing())
}

// each runs n fits, side by side unless the data is large enough for each to use all the cores.
func (f fitter) each(n int, fit func(f fitter, i int) (*Fit, error)) ([]*Fit, error) {
	fits, errs := make([]*Fit, n), make([]error, n)
	if n == 1 || f.data.cells() > cachedCells {
		for i := range fits {
			fits[i], errs[i] = fit(f, i)
		}
		return fits, cmp.Or(errs...)
	}
	f.workers.Each(n, true, func(_, i int) {
		solo := f.workers.Solo()
		fits[i], errs[i] = fit(fitter{f.data, solo, contract.NewRunner(f.data.kernel, solo)}, i)
	})
	return fits, cmp.Or(f.workers.Err(), cmp.Or(errs...))
}

func (f fitter) search(job Job) (*Fit, error) {
	began, space := time.Now(), f
	c, err := f.coreFor(job)
	madeEarlier := 0.0
	if c != nil {
		space, madeEarlier = c.fitter(f), max(0, c.seconds-time.Since(began).Seconds())
	}
	var best, fit *Fit
	if err == nil {
		best, err = space.explore(job)
	}
	if err == nil && c != nil { // every sweep here saves one of the tensor
		optima := best.Optima
		if best, err = space.settle(job, best, false, searchSweeps); err == nil {
			best.Optima = optima
		}
	}
	if err != nil {
		return nil, err
	}
	explored := time.Now()
	if c == nil {
		fit, err = f.finish(job, best)
	} else {
		fit, err = f.finishLarge(job, c.expand(best))
	}
	if err != nil {
		return nil, err
	}
	// What the tensor gave the best start beyond the core, it would give the others too, more or less.
	for _, o := range best.Optima {
		if c != nil {
			o.R2X += best.Unexplained - fit.Unexplained
		}
		fit.Optima = append(fit.Optima, o)
	}
	fit.Seconds = Seconds{explored.Sub(began).Seconds() + madeEarlier, time.Since(explored).Seconds()}
	return fit, nil
}

// explore returns the best fit that it can find, to a loose tolerance.
func (f fitter) explore(job Job) (*Fit, error) {
	pilot, err := f.plain(job.stage(nil, job.Options.Ridge, searchTolerance, pilotSweeps))
	if err != nil {
		return nil, err
	}
	ends, err := f.restarts(job, pilot, max(job.Options.Ridge, lightRidge(f.data, pilot.Unexplained)))
	if err != nil {
		return nil, err
	}
	chosen := append(distinct(ends), pilot) // the ridge can lead every start away from the plain fit's optimum
	released, err := f.each(len(chosen), func(f fitter, i int) (*Fit, error) { return f.release(job, chosen[i]) })
	if err != nil {
		return nil, err
	}
	best := *released[Best(released)]
	best.Optima = optima(&best, ends, chosen, released)
	return &best, nil
}

// optima says where each start would have ended. One that ties with a finalist shares its fate. The last finalist is
// the pilot, which is listed as a start of its own only if no other led to the best fit.
func optima(best *Fit, ends, finalists, released []*Fit) (all []Optimum) {
	pilot := len(finalists) - 1
	for _, end := range ends {
		tied := top.K(1, pilot, func(i int) float64 {
			if math.Abs(end.Loss-finalists[i].Loss) > sameOptimum*max(end.Loss, exactEnough) {
				return math.NaN()
			}
			return Pair(&finalists[i].Model, &end.Model).Match
		})
		if len(tied) > 0 {
			end = released[tied[0]]
		}
		all = append(all, best.Compare(end))
	}
	if !slices.ContainsFunc(all, func(o Optimum) bool { return o.Tied }) {
		all = append(all, best.Compare(released[pilot]))
	}
	return all
}

// Compare says how another fit of the same data and rank stands to f.
func (f *Fit) Compare(other *Fit) Optimum {
	o := Optimum{R2X: 1 - other.Unexplained, Matches: Pair(&f.Model, &other.Model).Matches}
	if f.Ridge == other.Ridge {
		o.Tied = math.Abs(other.Error-f.Error) <= 1e-4*f.Error+1e-12
	}
	if f.Remedy != nil && other.Remedy != nil { // one optimum may get different ridges from different starts
		o.Tied = o.Tied || slices.Min(o.Matches) > sameComponents
	}
	return o
}

// exactEnough is the loss below which fits differ only by where they were stopped.
const exactEnough = 1e-9

// restarts adds starts, in rounds, until the lowest loss has been reached three times. The first goes on from the pilot.
func (f fitter) restarts(job Job, pilot *Fit, ridge float64) (ends []*Fit, err error) {
	least := min(MostStarts, max(startsPerRound, job.Rank*job.Rank/3))
	for len(ends) < MostStarts {
		first := len(ends)
		round, err := f.each(startsPerRound, func(f fitter, i int) (*Fit, error) {
			start := job.stage(nil, ridge, searchTolerance, searchSweeps)
			if start.Options.Start = first + i; first+i == 0 {
				start.Options.From = &pilot.Model
			}
			return f.fit(start)
		})
		if err != nil {
			return nil, err
		}
		ends = append(ends, round...)
		best := slices.SortedFunc(slices.Values(ends), byLoss)
		if len(ends) >= least && best[2].Loss-best[0].Loss <= sameOptimum*max(best[0].Loss, exactEnough) {
			break
		}
	}
	return ends, nil
}

func byLoss(a, b *Fit) int { return cmp.Compare(a.Loss, b.Loss) }

// distinct returns the best few ends that have different components, and are close enough to the best to overtake it.
func distinct(ends []*Fit) (chosen []*Fit) {
	const inReach = 1.02
	ends = slices.SortedStableFunc(slices.Values(ends), byLoss)
	for _, end := range ends {
		same := func(other *Fit) bool { return Pair(&other.Model, &end.Model).Match > sameComponents }
		if len(chosen) == 0 || len(chosen) < finalists && end.Loss < inReach*ends[0].Loss && !slices.ContainsFunc(chosen, same) {
			chosen = append(chosen, end)
		}
	}
	return chosen
}

// release continues a fit under the job's own ridge, and mends it if it turns degenerate.
func (f fitter) release(job Job, from *Fit) (*Fit, error) {
	free := job.stage(from, job.Options.Ridge, releaseTolerance, job.Options.MaxSweeps)
	free.Options.hasty = true
	fit, err := f.fit(free)
	if err != nil || !job.Options.AutoRidge || !fit.Cancellation().Degenerate() {
		return fit, err
	}
	return f.mend(job, fit, from)
}

const releaseTolerance = 1e-7
