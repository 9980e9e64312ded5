package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/export"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

func exactly(sweeps int) decompose.Options {
	opts := decompose.DefaultOptions()
	opts.MaxSweeps, opts.Tolerance = sweeps, 0
	return opts
}

func fit(x *tensor.Dense, rank int, opts decompose.Options) *decompose.Fit {
	return must(decompose.CP(context.Background(), x, rank, opts))
}

func perSweep(x *tensor.Dense, rank int, opts decompose.Options) float64 {
	return best(func() float64 { return fit(x, rank, opts).Seconds.Iterate / float64(opts.MaxSweeps) })
}

func (b *bench) sweeps() {
	b.compareSweeps(at(5, 438, 6, 11), at(12, 36, 8, 23, 6), at(4, 64, 12, 10, 60), at(10, 145, 145, 200),
		at(10, 400, 400, 400), at(32, 400, 400, 400), at(16, 80, 80, 80, 80))
}

func (b *bench) oddSweeps() {
	b.compareSweeps(at(6, 8, 20000, 9), at(3, 2000, 2000, 3), at(7, 101, 53, 37), at(2, 13, 4, 12, 8), at(9, 7, 311, 5, 43),
		at(20, 5000, 31, 17), at(13, 3, 701, 997), at(25, 211, 199, 223), at(7, 350, 290, 410), at(27, 260, 310, 280),
		at(14, 71, 58, 90, 66))
}

func (b *bench) compareSweeps(jobs ...job) {
	header("Shape", "tpipe, ms", "BLAS baseline, ms", "Ratio", "TensorLy, ms", "Ratio")
	var overBaseline, overTensorLy []float64
	for _, j := range jobs {
		x, path := b.plant(j, nil)
		count := j.sweeps(1, 24)
		own := perSweep(x, j.rank, exactly(count))
		baseline := b.peer("baseline_sweep", path, j.rank, count)
		tensorly := b.peer("tensorly_sweep", path, j.rank, j.sweeps(15, 3), "parafac")
		overBaseline = append(overBaseline, baseline/own)
		overTensorLy = append(overTensorLy, tensorly/own)
		row(j.String(), ms(own), ms(baseline), ratio(baseline/own), ms(tensorly), ratio(tensorly/own))
	}
	row("Geometric mean", "", "", ratio(stat.GeometricMean(overBaseline, nil)), "", ratio(stat.GeometricMean(overTensorLy, nil)))
}

func (b *bench) starts() {
	header("SVD start", "tpipe, ms", "BLAS baseline, ms", "Ratio")
	for _, j := range []job{
		at(10, 145, 145, 200), at(8, 250, 310, 280), at(32, 400, 400, 400), at(16, 80, 80, 80, 80), at(3, 2000, 2000, 3),
	} {
		x, path := b.plant(j, nil)
		versus(j.String(), best(func() float64 { return fit(x, j.rank, exactly(1)).Seconds.Start }), b.peer("baseline_start", path, j.rank))
	}
}

func (b *bench) power() {
	header("Power sweep", "tpipe, ms", "Baseline's rank-1 sweep, ms", "Ratio")
	for _, j := range []job{at(1, 438, 6, 11), at(1, 145, 145, 200), at(1, 400, 400, 400), at(1, 80, 80, 80, 80)} {
		x, path := b.plant(j, nil)
		count := j.sweeps(1, 24)
		own := best(func() float64 {
			return must(decompose.Power(context.Background(), x, exactly(count))).Seconds.Iterate / float64(count)
		})
		versus(j.String(), own, b.peer("baseline_sweep", path, 1, count))
	}
}

func (b *bench) missing() {
	header("Sweep with missing cells", "tpipe, ms", "TensorLy with a mask, ms", "Ratio")
	for _, j := range []job{at(5, 438, 6, 11), at(12, 36, 8, 23, 6), at(10, 145, 145, 200)} {
		for _, gaps := range []struct {
			name  string
			share float64
			unit  int
		}{{"15%", 0.15, 1}, {"80%", 0.8, 1}, {"15% of fibers", 0.15, j.shape[len(j.shape)-1]}} {
			random, hidden := rand.New(rand.NewPCG(2, 2)), false
			x, path := b.plant(j, func(offset int) bool {
				if offset%gaps.unit == 0 {
					hidden = random.Float64() < gaps.share
				}
				return hidden
			})
			versus(fmt.Sprintf("%s, %s", j, gaps.name), perSweep(x, j.rank, exactly(j.sweeps(5, 60))),
				b.peer("tensorly_sweep", path, j.rank, j.sweeps(30, 3), "parafac"))
		}
	}
}

func (b *bench) nonnegative() {
	header("Non-negative sweep", "tpipe, ms", "TensorLy's HALS, ms", "Ratio")
	for _, j := range []job{at(5, 438, 6, 11), at(12, 36, 8, 23, 6), at(10, 145, 145, 200)} {
		x, path := b.plant(j, nil)
		opts := exactly(j.sweeps(1, 24))
		opts.Nonnegative = []int{0, 1, 2, 3}[:len(j.shape)]
		versus(j.String(), perSweep(x, j.rank, opts), b.peer("tensorly_sweep", path, j.rank, 20, "non_negative_parafac_hals"))
	}
}

func (b *bench) many() {
	header("20 starts of 20 sweeps", "Together, ms", "One after another, ms", "Ratio")
	j := at(3, 400, 400, 400)
	x, _ := b.plant(j, nil)
	jobs := make([]decompose.Job, 20)
	for start := range jobs {
		jobs[start] = decompose.Job{Rank: j.rank, Options: exactly(20)}
		jobs[start].Options.Start = start
	}
	versus(j.String(), timed(func() {
		check(decompose.ALS{}.FitMany(context.Background(), x, jobs, 0, func(int, *decompose.Fit) error { return nil }))
	})(), timed(func() {
		for _, one := range jobs {
			fit(x, one.Rank, one.Options)
		}
	})())
}

func (b *bench) coupled() {
	if !b.hasShared() {
		return
	}
	header("Coupled sweep", "tpipe, with the study's gaps, ms", "TensorLy, without gaps, ms", "Ratio")
	const sweeps = 500
	command := func() *exec.Cmd {
		return b.tpipe(filepath.Join(b.shared, "studies", "alter", "coupled.yaml"), "decompose.tolerance=0",
			fmt.Sprint("decompose.max_sweeps=", sweeps))
	}
	versus("181×22×39 and 181×25, rank 6", best(func() float64 {
		check(command().Run())
		return must(export.ReadRun(b.results())).Seconds.Iterate / sweeps
	}), b.peer("tensorly_coupled", "181,22,39", 25, 6))
}

// anderson compares the time to the error at which Bro's search stops. A fit that never gets there counts as 0x.
func (b *bench) anderson() {
	if !b.hasShared() {
		return
	}
	header("Data", "Rank 2", "Rank 3", "Rank 4", "Rank 5", "Rank 6")
	var all []float64
	for _, name := range []string{
		"zohar/array.yaml", "il2/array.yaml", "coh/signaling.yaml", "coh/receptors.yaml", "jones_ra/long.yaml",
		"kaplonek_mgh/wide.yaml", "dbbench/timings.yaml",
	} {
		x, _ := b.real(name)
		cells := []string{name}
		for rank := 2; rank <= 6; rank++ {
			all = append(all, andersonGain(x, rank))
			cells = append(cells, ratio(all[len(all)-1]))
		}
		row(cells...)
	}
	slices.Sort(all)
	row("Median of all", ratio(all[len(all)/2]), "", "", "", "")
}

func andersonGain(x *tensor.Dense, rank int) float64 {
	bro, opts := fit(x, rank, decompose.DefaultOptions()), exactly(2500)
	opts.LineSearch = decompose.Anderson
	const rounding = 1e-7 // of the error; Bro's search stops about this far from its limit
	reached := slices.IndexFunc(fit(x, rank, opts).Trace, func(s decompose.Sweep) bool { return 1-s.R2X <= (1-bro.R2X())*(1+rounding) })
	if reached < 0 {
		return 0
	}
	opts.MaxSweeps = reached + 1
	return perSweep(x, rank, exactly(bro.Sweeps)) * float64(bro.Sweeps) / (perSweep(x, rank, opts) * float64(opts.MaxSweeps))
}
