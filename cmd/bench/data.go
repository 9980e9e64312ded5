package main

import (
	"bufio"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/internal/npy"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/pipelines"
	"github.com/tpipe-dev/tpipe/reshape"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// job is a shape and a rank.
type job struct {
	shape tensor.Shape
	rank  int
}

func at(rank int, shape ...int) job { return job{shape, rank} }

func (j job) lengths() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(j.shape), "[]"), " ", "×")
}

func (j job) String() string { return fmt.Sprintf("%s, rank %d", j.lengths(), j.rank) }

// sweeps returns how many take a peer that spends so many nanoseconds on a cell about a third of a second.
func (j job) sweeps(nanoseconds float64, fewest int) int {
	return min(max(int(3e8/nanoseconds/float64(j.shape.Cells())), fewest), 300)
}

// source gives positive factors in noise, which ALS needs many sweeps for. hidden picks the missing cells.
func (j job) source(hidden func(offset int) bool) npy.Source {
	random, m := rand.New(rand.NewPCG(1, 1)), &decompose.Model{}
	for range j.rank {
		m.Weights = append(m.Weights, 1)
	}
	for _, n := range j.shape {
		f := mat.NewDense(n, j.rank, nil)
		f.Apply(func(_, _ int, _ float64) float64 { return random.Float64() }, f)
		m.Factors = append(m.Factors, f)
	}
	return func(dst []float64, offset int) {
		m.Reconstruct(dst, offset)
		for i := range dst {
			dst[i] += 0.1 * random.Float64()
			if hidden != nil && hidden(offset+i) {
				dst[i] = math.NaN()
			}
		}
	}
}

// correlated gives factors whose columns have about the given cosine, in Gaussian noise. The cells are about 1 in size.
func (j job) correlated(cosine, noise float64) npy.Source {
	random := testkit.Random(j.shape.Cells())
	m := testkit.Plant(random, j.shape, j.rank, cosine)
	return func(dst []float64, offset int) {
		m.Reconstruct(dst, offset)
		for i := range dst {
			dst[i] += noise * random.NormFloat64()
		}
	}
}

func (b *bench) plant(j job, hidden func(offset int) bool) (x *tensor.Dense, path string) {
	cells := tensor.Alloc(j.shape.Cells())
	j.source(hidden)(cells, 0)
	x = must(tensor.New(tensor.Numbered(j.shape...), cells))
	return x, b.save(x.Shape(), x.Read)
}

func (b *bench) save(shape tensor.Shape, source npy.Source) (path string) {
	return b.saveAs(npy.Float64, shape, source)
}

func (b *bench) saveAs(t npy.Type, shape tensor.Shape, source npy.Source) (path string) {
	path = filepath.Join(b.scratch, "x.npy")
	file := must(os.Create(path))
	out := bufio.NewWriter(file)
	check(npy.Write(out, t, shape, source))
	check(out.Flush())
	check(file.Sync()) // so that writing it back does not slow a measurement
	check(file.Close())
	return path
}

func load(in ingest.Options, opts reshape.Options) *tensor.Dense {
	g, _, err := reshape.Build(context.Background(), must(ingest.Open(in)), opts, reshape.Side{})
	check(err)
	return must(g.Tensor())
}

// real returns the tensor of a pipeline in the shared folder, after preprocessing.
func (b *bench) real(name string) (x *tensor.Dense, path string) {
	x = must(must(pipelines.Load(filepath.Join(b.shared, "data", name))).Check(context.Background(), pipelines.RunOptions{})).Data
	return x, b.save(x.Shape(), x.Read)
}
