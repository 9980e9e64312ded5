package contract

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/pool"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// trial is a random tensor with random factors.
type trial struct {
	random  *rand.Rand
	x       *tensor.Dense
	factors Factors
	version uint64
}

func newTrial(t *testing.T, seed int, shape tensor.Shape, rank int) *trial {
	c := &trial{random: rand.New(rand.NewPCG(uint64(seed), 1)), factors: NewFactors(shape, rank)}
	cells := tensor.Storage{Wide: tensor.Alloc(shape.Cells())}
	for i := range cells.Wide {
		cells.Wide[i] = float64(float32(c.random.NormFloat64()))
	}
	if wide := cells.Wide; seed%3 == 2 {
		cells = tensor.Storage{Narrow: tensor.AllocOf[float32](len(wide))}
		for i, v := range wide {
			cells.Narrow[i] = float32(v)
		}
	}
	var err error
	if c.x, err = tensor.FromStorage(tensor.Numbered(shape...), cells); err != nil {
		t.Fatal(err)
	}
	for mode := range shape {
		c.renew(mode)
	}
	return c
}

func (c *trial) renew(mode int) {
	f := &c.factors[mode]
	for r := range f.Rows {
		for i := range f.Cols {
			f.Set(r, i, c.random.NormFloat64())
		}
	}
	c.version++
	f.Version = c.version
}

// expect compares a result with the MTTKRP by its definition.
func expect(t *testing.T, got kernel.Matrix, x *tensor.Dense, f Factors, mode int) {
	t.Helper()
	want, index := kernel.NewMatrix(got.Rows, got.Cols), make([]int, x.Order())
	for offset := range x.Len() {
		for r := range got.Rows {
			term := x.Cell(offset)
			for other, i := range index {
				if other != mode {
					term *= f[other].At(r, i)
				}
			}
			want.Row(r)[index[mode]] += term
		}
		x.Shape().Next(index)
	}
	for r := range got.Rows {
		if !slices.EqualFunc(got.Row(r), want.Row(r), func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }) {
			t.Errorf("shape %v, rank %d: mode %d, component %d is wrong", x.Shape(), got.Rows, mode, r)
			return
		}
	}
}

var shapes = []tensor.Shape{
	{7, 5, 3}, {1, 9, 4}, {30, 1, 17}, {13, 11, 1}, {900, 3, 2}, {2, 3, 700}, {50, 60, 40},
	{6, 5, 4, 3}, {2, 40, 3, 21}, {1, 2, 1, 33}, {19, 17, 18, 16},
}

func TestTreesGiveTheMTTKRP(t *testing.T) {
	workers := pool.New(t.Context(), 0)
	defer workers.Close()
	for _, k := range kernel.Available() {
		for seed, shape := range shapes {
			rank := []int{1, 3, 7, 14}[seed%4]
			c := newTrial(t, seed, shape, rank)
			tree := NewTree(k, workers, NewRunner(k, workers), c.x, rank)
			for step := range 2 * len(shape) { // a sweep, and then modes at random, which must not get a stale product
				mode := step
				if step >= len(shape) {
					mode = c.random.IntN(len(shape))
				}
				got := kernel.NewMatrix(rank, shape[mode])
				tree.MTTKRP(got, c.factors, mode)
				expect(t, got, c.x, c.factors, mode)
				c.renew(mode)
			}
		}
	}
}

func TestExtrapolationGivesTheMTTKRPOfTheFactorsAhead(t *testing.T) {
	k, workers := kernel.Available()[0], pool.New(t.Context(), 1)
	const rank, step = 3, 2.5
	for seed, shape := range shapes {
		c := newTrial(t, seed, shape, rank)
		tree, old, ahead := NewTree(k, workers, NewRunner(k, workers), c.x, rank), NewFactors(shape, rank), NewFactors(shape, rank)
		for range 2 {
			old.CopyFrom(c.factors)
			for mode, n := range shape {
				tree.MTTKRP(kernel.NewMatrix(rank, n), c.factors, mode)
				c.renew(mode)
			}
		}
		for mode := range shape {
			Blend(k, ahead[mode].Data, old[mode].Data, c.factors[mode].Data, step)
			ahead[mode].Version = 1000 + uint64(mode)
		}
		mode := tree.Extrapolate(old.Stamp(span(0, len(shape))), c.factors, ahead, step)
		got := kernel.NewMatrix(rank, shape[mode])
		tree.MTTKRP(got, ahead, mode)
		expect(t, got, c.x, ahead, mode)
	}
}

func TestBatchedFitsGetTheirOwnProducts(t *testing.T) {
	k, workers, shape := kernel.Available()[0], pool.New(t.Context(), 1), tensor.Shape{21, 34, 13}
	x, batcher := newTrial(t, 0, shape, 1).x, NewBatcher(NewRunner(k, workers), 4, 2)
	var fits sync.WaitGroup
	for rank := 1; rank <= 4; rank++ {
		c := newTrial(t, rank, shape, rank)
		fits.Go(func() {
			batcher.Enter()
			defer batcher.Leave()
			tree := NewTree(k, workers.Solo(), batcher, x, rank)
			for step := range 2 * rank { // they leave at different times
				got := kernel.NewMatrix(rank, shape[step%3])
				tree.MTTKRP(got, c.factors, step%3)
				expect(t, got, x, c.factors, step%3)
				c.renew(step % 3)
			}
		})
	}
	fits.Wait()
}

func TestOnePassGivesAllRankOneImages(t *testing.T) {
	workers := pool.New(t.Context(), 0)
	defer workers.Close()
	for seed, shape := range shapes {
		c, images := newTrial(t, seed, shape, 1), NewFactors(shape, 1)
		NewJoint(kernel.Available()[0], workers, c.x).Images(images, c.factors)
		for mode := range shape {
			expect(t, images[mode].Matrix, c.x, c.factors, mode)
		}
	}
}
