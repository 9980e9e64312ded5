package decompose

import (
	"fmt"
	"math"
	"testing"

	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// These are for profiling. cmd/bench compares tpipe with other programs.

var benchmarks = []struct {
	shape tensor.Shape
	rank  int
}{
	{tensor.Shape{438, 6, 11}, 5}, {tensor.Shape{36, 8, 23, 6}, 12}, {tensor.Shape{64, 12, 10, 60}, 4},
	{tensor.Shape{145, 145, 200}, 10}, {tensor.Shape{400, 400, 400}, 10}, {tensor.Shape{400, 400, 400}, 32},
	{tensor.Shape{80, 80, 80, 80}, 16}, {tensor.Shape{256, 256, 256}, 7}, {tensor.Shape{8, 20000, 9}, 6}, {tensor.Shape{2000, 2000, 3}, 3},
}

func benchmarkFits(b *testing.B, missing float64, fit func(x *tensor.Dense, rank int, opts Options) *Fit) {
	for _, c := range benchmarks {
		b.Run(fmt.Sprint(c.shape, c.rank), func(b *testing.B) {
			rng := seeded(1)
			cells := tensor.Alloc(c.shape.Cells())
			randomModel(c.shape, c.rank, rng.Float64).Reconstruct(cells, 0)
			for i := range cells {
				cells[i] += rng.Float64() - 0.5
				if missing > 0 && rng.Float64() < missing {
					cells[i] = math.NaN()
				}
			}
			x, err := tensor.New(tensor.Numbered(c.shape...), cells)
			if err != nil {
				b.Fatal(err)
			}
			var seconds Seconds
			sweeps := min(400, max(24, 1<<28/x.Len()))
			for b.Loop() {
				s := fit(x, c.rank, exactly(sweeps)).Seconds
				seconds = Seconds{seconds.Start + s.Start, seconds.Iterate + s.Iterate}
			}
			b.ReportMetric(1e3*seconds.Start/float64(b.N), "ms/start")
			b.ReportMetric(1e3*seconds.Iterate/float64(b.N*sweeps), "ms/sweep")
		})
	}
}

func BenchmarkCP(b *testing.B) {
	benchmarkFits(b, 0, func(x *tensor.Dense, rank int, opts Options) *Fit { return mustCP(b, x, rank, opts) })
}

func BenchmarkMissing(b *testing.B) {
	benchmarkFits(b, 0.15, func(x *tensor.Dense, rank int, opts Options) *Fit { return mustCP(b, x, rank, opts) })
}

func BenchmarkPower(b *testing.B) {
	benchmarkFits(b, 0, func(x *tensor.Dense, _ int, opts Options) *Fit { return mustPower(b, x, opts) })
}
