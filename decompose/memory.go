package decompose

import (
	"slices"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
	"github.com/tpipe-dev/tpipe/decompose/internal/pool"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Memory estimates the bytes that FitMany takes for some jobs, beyond the data itself. The jobs are taken to be alike.
func Memory(x tensor.Data, jobs []Job, threads int) int64 {
	set, job := x.Set(), slices.MaxFunc(jobs, func(a, b Job) int { return a.Rank - b.Rank })
	fits, _ := concurrency(set, jobs, pool.Size(threads))
	shared, each := 0, fitCells(set, job)
	for _, b := range set.Blocks {
		shared += preparedBytes(b.X)
	}
	switch rank := max(job.Rank, job.Options.CoreRank); {
	case job.Options.Search && HasCore(set, rank):
		shape := set.Blocks[0].X.Shape()
		longest := truncationOrder(shape)[0]
		each = max(each, set.Len()/shape[longest]*coreShape(shape, rank+2, 2*rank+4)[longest]) + 6*factorCells(set, rank)
	case job.Options.Search:
		if set.Len() <= cachedCells {
			each *= (pool.Size(threads) + fits - 1) / fits
		}
		each += startsPerRound * 3 * factorCells(set, rank) // the models of its starts
		fallthrough
	case job.Options.From == nil:
		shared += 8 * startCells(set.Blocks[0].X.Shape())
	}
	return int64(shared + 8*fits*each)
}

// factorCells returns the size of a model.
func factorCells(set *tensor.Set, rank int) (cells int) {
	for _, n := range set.Axes.Shape() {
		cells += rank * n
	}
	return cells
}

// workspace returns the cells of the partial products that a fit keeps.
func workspace(set *tensor.Set, rank int) (cells int) {
	for _, b := range set.Blocks {
		shape := b.X.Shape()
		if len(shape) == 2 {
			shape = append(tensor.Shape{1}, shape...)
		}
		cells += contract.Workspace(anyKernel(), shape, rank)
	}
	return cells
}

// fitCells returns what one fit takes: its partial products, its copies of the model, and its sums over the gaps.
func fitCells(set *tensor.Set, job Job) int {
	o, rank, copies := job.Options, job.Rank, 9
	if o.LineSearch == Anderson || o.Search && !HasCore(set, max(rank, o.CoreRank)) {
		copies += 3*andersonMemory + 1
	}
	if set.Missing() > 0 {
		copies += rank + 4
		if o.From == nil && (!o.Search || !HasCore(set, max(rank, o.CoreRank))) {
			copies += 2 * (rank + 2)
		}
	}
	return workspace(set, rank) + copies*factorCells(set, rank) + 8*factorCells(set, 1)
}

// startCells returns what the SVD start takes: the Gram matrices, and the shares that one is summed from.
func startCells(shape tensor.Shape) (cells int) {
	largest := 0
	for _, n := range shape {
		if short := min(n, shape.Cells()/n); short*short <= max(shape.Cells()/8, 1<<22) {
			cells, largest = cells+short*short, max(largest, short*short)
		}
	}
	return cells + min(16*largest, max(largest, 1<<22))
}

// preparedBytes returns what a tensor's fits share: the index of its gaps, and a copy if it has empty slices.
func preparedBytes(x *tensor.Dense) (bytes int) {
	missing, shape := x.Summary().Missing, x.Shape()
	if missing == 0 {
		return 0
	}
	listed := min(missing, x.Len()-missing)
	for _, counts := range x.Observed() {
		if slices.Contains(counts, 0) {
			bytes = x.Storage().Bytes()
		}
	}
	lengths := slices.Sorted(slices.Values(shape))
	for i, n := range lengths {
		fibers := x.Len() / n
		bytes += 4*fibers + 150*n
		if i >= len(lengths)-2 { // the cells are listed along two of the modes, most often the longest
			bytes += 4*listed + 12*fibers + 16*len(shape)*min(listed, fibers)
		}
	}
	return bytes
}
