package contract

import (
	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/pool"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Joint computes the rank-one MTTKRPs of all modes in one pass. It reads the tensor as a
// matrix, and multiplies that from the right and from the left at once.
type Joint struct {
	finisher
	cells tensor.Storage
	split int
	grid  grid
	task  pool.Task

	left, right []float64     // outer products of the vectors before and after the split
	rows        partial       // X · right
	columns     partial       // left · X
	shares      kernel.Matrix // of columns, from a fixed number of row ranges
}

// NewJoint plans for a tensor.
func NewJoint(k kernel.Kernel, workers *pool.Pool, x *tensor.Dense) *Joint {
	const longestRow = 1 << 13 // whole rows read fastest
	shape := x.Shape()
	j := &Joint{cells: x.Storage(), split: Split(shape)}
	rows, columns := shape[:j.split].Cells(), shape[j.split:].Cells()
	j.init(k, workers, shape, 1, 0)
	j.grid = rowGrid(View{rows, columns, 1}, longestRow, 4*longestRow)
	j.task = j.multiplyShare
	j.left, j.right = tensor.Alloc(rows), tensor.Alloc(columns)
	j.rows = partial{Matrix: kernel.NewMatrix(1, rows), modes: span(j.split, len(shape))}
	j.columns = partial{Matrix: kernel.NewMatrix(1, columns), modes: span(0, j.split)}
	j.shares = kernel.NewMatrix(min(Shares(rows, columns), j.grid.panels), columns)
	return j
}

// Shares returns how many row ranges of a matrix get column sums of their own. It depends on the shape alone.
func Shares(rows, columns int) int {
	return max(1, min(64, rows/64, rows*columns/sharedCells))
}

// Split returns the number of leading modes that index the rows when a tensor is read as a matrix whose row
// sums and column sums are both needed: rows should be long, and the sums few.
func Split(shape tensor.Shape) int {
	cost := func(split int) int {
		rows, columns := shape[:split].Cells(), shape[split:].Cells()
		return 4*rows + (1+Shares(rows, columns))*columns
	}
	best := 1
	for split := 2; split < len(shape); split++ {
		if cost(split) < cost(best) {
			best = split
		}
	}
	return best
}

// Images sets dst[mode] to the tensor contracted with the vectors of all the other modes.
func (j *Joint) Images(dst, vectors Factors) {
	j.weigh(j.left, vectors, j.columns.modes)
	j.weigh(j.right, vectors, j.rows.modes)
	j.pool.Each(j.shares.Rows, true, j.task)
	sum := j.columns.Row(0)
	copy(sum, j.shares.Row(0))
	for i := 1; i < j.shares.Rows; i++ {
		j.kernel.AddScaled(sum, 1, j.shares.Row(i))
	}
	for mode := range vectors {
		p := &j.rows
		if mode >= j.split {
			p = &j.columns
		}
		j.finish(dst[mode].Matrix, p, vectors, mode)
	}
}

// weigh fills dst with the outer product of the modes' vectors.
func (j *Joint) weigh(dst []float64, vectors Factors, modes Modes) {
	product := vectors.outer(j.kernel, dst, sized(&j.scratch[0].half, scratchFor(j.shape, modes)), modes, 0)
	if modes.single() {
		copy(dst, product)
	}
}

func (j *Joint) multiplyShare(_, share int) {
	from, to := pool.Part(j.grid.panels, j.shares.Rows, share)
	rowSums, columnSums := j.rows.Row(0), j.shares.Row(share)
	clear(rowSums[from*j.grid.width : min(to*j.grid.width, len(rowSums))])
	clear(columnSums)
	for b, next := range j.grid.walk(&j.cells, from, to) {
		rows, columns := rowSums[b.column:][:b.Rows], columnSums[b.k:][:b.Cols]
		j.kernel.Both(rows, columns, j.left[b.column:][:b.Rows], j.right[b.k:][:b.Cols], b.Cells, next)
	}
}
