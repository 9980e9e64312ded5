// Package watchtrial measures how often a watch finds a planted change, and how often it raises a false alarm.
// The tests run it briefly, and cmd/bench in full.
package watchtrial

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// History is a tensor of nights × benchmarks × hosts that can still be changed.
type History struct {
	Nights, Benchmarks, Hosts int
	Cells                     []float64
}

// Simulation describes a history. Each benchmark's noise follows a t distribution, with a log-normal scale (median 1.5%, σ 0.8).
type Simulation struct {
	Nights, Benchmarks, Hosts int
	// Sensitive hosts shift by 8% a night, times a sensitivity of 0.3 to 1.7 for each benchmark. Others shift by 2% for all alike.
	Sensitive bool
	Tails     float64 // the degrees of freedom; 0 is 5
	Memory    float64 // the correlation of all noise with that of the night before
}

// Draw simulates a history with no change.
func (s Simulation) Draw(seed uint64) History {
	random := rand.New(rand.NewPCG(seed, 1))
	own := distuv.StudentsT{Sigma: 1, Nu: 5, Src: random}
	if s.Tails > 0 {
		own.Nu = s.Tails
	}
	noise := func(draw func() float64) []float64 {
		values := []float64{draw()}
		for len(values) < s.Nights {
			values = append(values, s.Memory*values[len(values)-1]+math.Sqrt(1-s.Memory*s.Memory)*draw())
		}
		return values
	}
	h := History{s.Nights, s.Benchmarks, s.Hosts, make([]float64, s.Nights*s.Benchmarks*s.Hosts)}
	var shifts [][]float64
	for range s.Hosts {
		shifts = append(shifts, noise(random.NormFloat64))
	}
	for b := range s.Benchmarks {
		level, scale, sensitivity := 3+1.5*random.NormFloat64(), 0.015*math.Exp(0.8*random.NormFloat64()), 0.02
		if s.Sensitive {
			sensitivity = 0.08 * (0.3 + 1.4*random.Float64())
		}
		for host, shift := range shifts {
			speed := 0.1*float64(host%4) + 0.05*random.NormFloat64()
			for night, v := range noise(own.Rand) {
				*h.At(night, b, host) = math.Exp(level + speed + sensitivity*shift[night] + scale*v)
			}
		}
	}
	return h
}

// At returns a cell.
func (h History) At(night, benchmark, host int) *float64 {
	return &h.Cells[(night*h.Benchmarks+benchmark)*h.Hosts+host]
}

// All stands for every benchmark or every host.
const All = -1

// Scale multiplies cells by a factor that depends on the night.
func (h History) Scale(benchmark, host int, factor func(night int) float64) {
	for at := range h.Cells {
		if (benchmark == All || benchmark == at/h.Hosts%h.Benchmarks) && (host == All || host == at%h.Hosts) {
			h.Cells[at] *= factor(at / h.Hosts / h.Benchmarks)
		}
	}
}

// During returns a factor that applies from one night until before another.
func During(from, to int, factor float64) func(int) float64 {
	return func(night int) float64 {
		if night < from || night >= to {
			return 1
		}
		return factor
	}
}

// Drifting returns a factor that grows by a rate in each night from one on.
func Drifting(from int, rate float64) func(int) float64 {
	return func(night int) float64 { return math.Pow(1+rate, float64(max(0, night-from+1))) }
}

// Tensor returns a copy with the axes night, benchmark and host, and labels such as n7, b3 and h0.
func (h History) Tensor() *tensor.Dense {
	axes := tensor.Numbered(h.Nights, h.Benchmarks, h.Hosts)
	for mode, name := range []string{"night", "benchmark", "host"} {
		axes[mode].Name = name
		for i := range axes[mode].Labels {
			axes[mode].Labels[i] = fmt.Sprint(name[:1], i)
		}
	}
	x, err := tensor.New(axes, append([]float64(nil), h.Cells...))
	if err != nil {
		panic(err)
	}
	return x
}
