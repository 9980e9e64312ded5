package watchtrial

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"

	"github.com/tpipe-dev/tpipe/decompose/watch"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Watch runs a watch with the default settings along the first axis, on one thread.
func Watch(x *tensor.Dense) *watch.Result {
	r, err := watch.Run(context.Background(), x, watch.Options{Settings: watch.DefaultSettings(x.Axes()[0].Name), Threads: 1})
	if err != nil {
		panic(err)
	}
	return r
}

// Plant is a slowdown of one benchmark in the newest runs.
type Plant struct {
	Size    float64 // 0.1 is 10% slower; for a drift, in each run
	Runs    int
	OneHost bool
	Drift   bool
}

// Rates are means over the histories of a trial.
type Rates struct {
	Alarms  float64 // histories with a regression
	Found   float64 // histories with a regression that names the planted benchmark
	Exact   float64 // histories where that is the only regression, and has the right kind and hosts
	Any     float64 // histories with any change
	Changes float64 // changes that began in the newest ten runs, other than series that came or went
}

func (p Plant) apply(h History, random *rand.Rand) (labels []string) {
	benchmark, host, factor := random.IntN(h.Benchmarks), All, During(h.Nights-p.Runs, h.Nights, 1+p.Size)
	labels = []string{"", fmt.Sprint("b", benchmark), ""}
	if p.OneHost || h.Hosts == 1 {
		host = random.IntN(h.Hosts)
		labels[2] = fmt.Sprint("h", host)
	}
	if p.Drift {
		factor = Drifting(h.Nights-p.Runs, p.Size)
	}
	h.Scale(benchmark, host, factor)
	return labels
}

// trial plants the change in each of n histories.
func (p Plant) trial(n int, history func(i int) History) (mean Rates) {
	var lock sync.Mutex
	var workers sync.WaitGroup
	count := func(rate *float64, happened bool) {
		if happened {
			*rate++
		}
	}
	for worker := range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := worker; i < n; i += runtime.GOMAXPROCS(0) {
				h := history(i)
				labels := p.apply(h, rand.New(rand.NewPCG(uint64(i), 2)))
				r := Watch(h.Tensor())
				found := slices.IndexFunc(r.Changes, func(c watch.Change) bool { return c.Regression && c.Labels[1] == labels[1] })
				lock.Lock()
				count(&mean.Alarms, r.Regressions() > 0)
				count(&mean.Found, found >= 0)
				count(&mean.Exact, found >= 0 && r.Regressions() == 1 && slices.Equal(r.Changes[0].Labels, labels) &&
					p.Drift == (r.Changes[0].Kind == watch.Drift))
				count(&mean.Any, len(r.Changes) > 0)
				for _, c := range r.Changes {
					count(&mean.Changes, c.Start >= h.Nights-10 && c.Kind != watch.New && c.Kind != watch.Gone)
				}
				lock.Unlock()
			}
		})
	}
	workers.Wait()
	total := float64(n)
	return Rates{mean.Alarms / total, mean.Found / total, mean.Exact / total, mean.Any / total, mean.Changes / total}
}

// Simulated tries the plant on n histories from a seed on. Every other one has sensitive hosts.
func (p Plant) Simulated(s Simulation, seed uint64, n int) Rates {
	return p.trial(n, func(i int) History {
		s := s
		s.Sensitive = i%2 == 1
		return s.Draw(seed + uint64(i))
	})
}

// Real tries the plant on a real history of runs × benchmarks, several times at every sixth run from the 46th. It takes the last 60
// runs, and the benchmarks that have a value in the newest and in 22 of the last 45.
func (p Plant) Real(x *tensor.Dense, times int) Rates {
	var windows []History
	for end := 46; end <= x.Shape()[0]; end += 6 {
		var kept []int
		for b := range x.Shape()[1] {
			measured := 0
			for run := end - 45; run < end; run++ {
				if x.At(run, b) > 0 {
					measured++
				}
			}
			if measured >= 22 && !math.IsNaN(x.At(end-1, b)) {
				kept = append(kept, b)
			}
		}
		h := History{Nights: min(end, 60), Benchmarks: len(kept), Hosts: 1}
		for run := end - h.Nights; run < end; run++ {
			for _, b := range kept {
				h.Cells = append(h.Cells, x.At(run, b))
			}
		}
		if len(kept) > 0 {
			windows = append(windows, h)
		}
	}
	return p.trial(times*len(windows), func(i int) History {
		h := windows[i%len(windows)]
		h.Cells = slices.Clone(h.Cells)
		return h
	})
}
