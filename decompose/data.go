package decompose

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
	"github.com/tpipe-dev/tpipe/decompose/internal/gaps"
	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/pool"
	"github.com/tpipe-dev/tpipe/decompose/internal/spectral"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// data is a set of tensors made ready for fitting, which all its fits share.
type data struct {
	kernel kernel.Kernel
	set    *tensor.Set
	blocks []*block     // those of the set that have something to fit
	modes  []mode       // in the order in which a sweep solves them
	shape  tensor.Shape // the length of each of those

	noiseShare float64 // of the set or, in a core, of the tensor that it stands for
	cores      struct {
		sync.Mutex
		made map[string]*core
	}
}

// mode is one factor of the fit.
type mode struct {
	axis int   // in the set, or noAxis for a mode of length 1 that only holds a block's weights
	kept []int // the slices of that axis that some block has a value for
	uses []use
}

const noAxis = -1

// use is a mode's place in a block. own is its position among the block's axes, or noAxis for block.weightMode.
type use struct{ block, own int }

// block is one tensor of the set.
type block struct {
	index   int           // in the set
	x       *tensor.Dense // rescaled if its units are extreme, without its empty slices, and of order three or more
	unit    float64       // of x's values
	summary tensor.Summary
	gaps    *gaps.Index // nil if no cell is missing
	imputed float64     // in a core: the sum of squares that was put into the gaps before projecting
	share   float64     // of the set's weighted sum of squares

	modes      []int           // the mode of each of x's axes
	rows       [][]int         // by axis: the mode's row for each slice of x; nil if x has them all
	bases      []kernel.Matrix // by axis: if x is a core, maps a factor that stays at full length into it
	weightMode int             // holds the block's weights if all its axes are shared; else noAxis
	scaleMode  int             // the mode, of this block alone, whose vectors hold the components' sizes

	unfoldings [contract.MaxOrder]struct {
		sync.Mutex
		kept *spectral.Unfolding
	}
}

func prepare(workers *pool.Pool, x tensor.Data, jobs ...Job) (*data, error) {
	k, err := selectKernel()
	if err == nil {
		err = check(x.Set(), jobs)
	}
	if err != nil {
		return nil, err
	}
	return newData(k, workers, x.Set()), workers.Err()
}

func newData(k kernel.Kernel, workers *pool.Pool, set *tensor.Set) *data {
	d := &data{kernel: k, set: set, noiseShare: noiseShare(set)}
	observed := make([][][]int, len(set.Blocks))
	kept := make([][]int, len(set.Axes))
	for i, b := range set.Blocks {
		if s := b.X.Summary(); s.Missing == b.X.Len() || s.MaxAbs == 0 && set.Coupled() {
			continue
		}
		for own, counts := range b.X.Observed() {
			observed[i] = append(observed[i], nonzero(counts))
			kept[b.Modes[own]] = union(kept[b.Modes[own]], observed[i][own])
		}
	}
	for i := range set.Blocks {
		if observed[i] != nil {
			d.addBlock(workers, i, observed[i], kept)
		}
	}
	total := 0.0
	for i, b := range d.blocks {
		d.placeWeights(i)
		b.share = set.Blocks[b.index].Scale * b.unit * math.Sqrt(b.summary.SumSquares)
		total = math.Hypot(total, b.share)
	}
	for _, b := range d.blocks {
		b.share = math.Pow(cmp.Or(b.share, 1)/cmp.Or(total, 1), 2)
	}
	return d
}

func nonzero(counts []int) []int {
	positions := make([]int, 0, len(counts))
	for i, count := range counts {
		if count > 0 {
			positions = append(positions, i)
		}
	}
	return positions
}

// union merges two ascending lists.
func union(a, b []int) []int {
	if a == nil {
		return b
	}
	both := slices.Concat(a, b)
	slices.Sort(both)
	return slices.Compact(both)
}

// addBlock adds a block of the set. observed lists its slices with values, and kept those of the whole set.
func (d *data) addBlock(workers *pool.Pool, index int, observed, kept [][]int) {
	given := d.set.Blocks[index]
	b := &block{index: index, weightMode: noAxis}
	b.x, b.unit = given.X.Rescaled()
	for own, slices := range observed {
		if len(slices) < b.x.Shape()[own] {
			b.x = b.x.Take(own, slices)
		}
	}
	if b.x.Order() == 2 { // the kernels take three modes or four
		b.x, b.modes, b.rows = b.x.WithLeadingAxis(), []int{d.addMode(noAxis, []int{0})}, [][]int{nil}
	}
	for own, axis := range given.Modes {
		at := slices.IndexFunc(d.modes, func(m mode) bool { return m.axis == axis })
		if at < 0 {
			at = d.addMode(axis, kept[axis])
		}
		b.modes, b.rows = append(b.modes, at), append(b.rows, positionsIn(kept[axis], observed[own]))
	}
	for own, at := range b.modes {
		d.modes[at].uses = append(d.modes[at].uses, use{len(d.blocks), own})
	}
	if b.summary = b.x.Summary(); b.summary.Missing > 0 {
		b.gaps = gaps.NewIndex(workers, b.x)
	}
	b.bases = make([]kernel.Matrix, len(b.modes))
	d.blocks = append(d.blocks, b)
}

func (d *data) addMode(axis int, kept []int) int {
	d.modes, d.shape = append(d.modes, mode{axis: axis, kept: kept}), append(d.shape, len(kept))
	return len(d.modes) - 1
}

// positionsIn returns where each member of a subset lies in an ascending list, or nil if it is the whole list.
func positionsIn(all, subset []int) (positions []int) {
	if len(subset) == len(all) {
		return nil
	}
	for _, v := range subset {
		at, _ := slices.BinarySearch(all, v)
		positions = append(positions, at)
	}
	return positions
}

// placeWeights finds the mode that holds a block's weights, and adds one if the block has no axis to itself.
func (d *data) placeWeights(block int) {
	b := d.blocks[block]
	for _, at := range slices.Backward(b.modes) {
		if !d.shared(at) {
			b.scaleMode = at
			return
		}
	}
	b.weightMode = d.addMode(noAxis, []int{0})
	b.scaleMode, d.modes[b.weightMode].uses = b.weightMode, []use{{block, noAxis}}
}

func (d *data) shared(mode int) bool { return len(d.modes[mode].uses) > 1 }

func (d *data) coupled() bool { return len(d.blocks) > 1 }

func (d *data) cells() (cells int) {
	for _, b := range d.blocks {
		cells += b.x.Len()
	}
	return cells
}

// constrained says which modes may not be negative, given the axes that may not. A mode that only holds weights
// must not undo the constraint on its block's axes.
func (d *data) constrained(axes []int) []bool {
	is := make([]bool, len(d.modes))
	for at, m := range d.modes {
		is[at] = slices.Contains(axes, m.axis)
		if m.axis == noAxis {
			own := d.set.Blocks[d.blocks[m.uses[0].block].index].Modes
			is[at] = slices.ContainsFunc(own, func(axis int) bool { return slices.Contains(axes, axis) })
		}
	}
	return is
}

// leading returns the largest squared singular values of an unfolding, and their vectors as rows.
func (b *block) leading(k kernel.Kernel, workers *pool.Pool, own, count int) ([]float64, kernel.Matrix) {
	u := &b.unfoldings[own]
	u.Lock()
	defer u.Unlock()
	if u.kept == nil {
		u.kept = spectral.Unfold(k, workers, b.x, own)
	}
	return u.kept.Leading(workers, count)
}
