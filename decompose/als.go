package decompose

import (
	"math"
	"slices"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/pool"
	"github.com/tpipe-dev/tpipe/decompose/internal/solve"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// iterate is a model during the fit, with the Gram matrix of each factor.
type iterate struct {
	contract.Factors
	grams []kernel.Matrix
}

// als is the state of one CP fit.
type als struct {
	data   *data
	kernel kernel.Kernel
	shape  tensor.Shape
	pool   *pool.Pool
	tree   *contract.Tree
	opts   Options
	rank   int
	random random

	current     iterate
	score       score     // of current
	columnNorms []float64 // taken out of the factor that was solved last; the next solve absorbs them
	vanished    bool      // a component shrank to nothing, and was given a new direction
	versions    uint64

	mttkrp  []kernel.Matrix
	system  *solve.System
	effort  solve.Effort
	missing *missingCells // nil for a complete tensor
}

// sweepEffort is a few passes: they cost little beside the MTTKRP, but the other factors are about to change.
var sweepEffort = solve.Effort{Passes: 10, Tolerance: 1e-3}

func newALS(d *data, workers *pool.Pool, passer contract.Passer, job Job) *als {
	a := &als{
		data: d, kernel: d.kernel, shape: d.x.Shape(), pool: workers, tree: contract.NewTree(d.kernel, workers, passer, d.x, job.Rank),
		opts: job.Options, rank: job.Rank, random: newRandom(d.kernel, job.Options),
		system: solve.New(d.kernel, job.Rank), effort: sweepEffort,
	}
	a.current = a.newIterate()
	for _, n := range d.x.Shape() {
		a.mttkrp = append(a.mttkrp, kernel.NewMatrix(a.rank, n))
	}
	if d.gaps != nil {
		a.missing = newMissingCells(a)
	}
	return a
}

func (a *als) newIterate() iterate {
	it := iterate{Factors: contract.NewFactors(a.shape, a.rank)}
	for range it.Factors {
		it.grams = append(it.grams, kernel.NewMatrix(a.rank, a.rank))
	}
	return it
}

// changed renews a factor's version and Gram matrix. Call it after every change to the factor.
func (a *als) changed(it iterate, mode int) {
	a.versions++
	f := &it.Factors[mode]
	f.Version = a.versions
	a.kernel.MulT(it.grams[mode], f.Matrix, f.Matrix)
}

func (a *als) last() int { return len(a.shape) - 1 }

func (a *als) nonnegative(mode int) bool { return slices.Contains(a.opts.Nonnegative, mode) }

// sweep solves each mode in turn, given the others.
func (a *als) sweep(n int) {
	if a.missing != nil {
		a.missing.beginSweep(n)
	}
	for mode := range a.current.Factors {
		a.solve(mode)
		a.normalizeColumns(mode)
	}
	a.score = a.scoreOf(a.current, a.last())
}

// solve replaces a factor with the least-squares one.
func (a *als) solve(mode int) {
	f := a.current.Factors[mode].Matrix
	a.tree.MTTKRP(a.mttkrp[mode], a.current.Factors, mode)
	a.hadamardGrams(a.current, mode)
	a.addRidge(mode)
	if a.nonnegative(mode) {
		for r, length := range a.columnNorms {
			a.kernel.Scale(f.Row(r), length, f.Row(r))
		}
	}
	if a.missing != nil {
		a.missing.solve(mode)
	} else {
		a.solveSystem(a.system, mode, f, a.mttkrp[mode])
	}
}

func (a *als) solveSystem(s *solve.System, mode int, x, b kernel.Matrix) {
	if a.nonnegative(mode) {
		s.Nonnegative(x, b, a.effort)
	} else {
		s.Solve(x, b)
	}
}

// hadamardGrams sets up a mode's normal matrix: the product, cell by cell, of the other modes' Gram matrices.
func (a *als) hadamardGrams(it iterate, mode int) {
	normal, order := a.system.Gram, len(it.grams)
	for r := range a.rank {
		row, first := normal.Row(r), it.grams[(mode+1)%order].Row(r)
		for i := 2; i < order; i, first = i+1, row {
			gram := it.grams[(mode+i)%order].Row(r)[:len(row)]
			for s, v := range first[:len(row)] {
				row[s] = v * gram[s]
			}
		}
		a.system.Diag[r] = row[r]
	}
}

// norm returns the product of the lengths of a component's vectors, but for one mode's.
func (it iterate) norm(r, except int) float64 {
	squared := 1.0
	for mode := range it.grams {
		if mode != except {
			squared *= it.grams[mode].At(r, r)
		}
	}
	return math.Sqrt(squared)
}

// weight returns the norm of a component.
func (it iterate) weight(r int) float64 { return it.norm(r, -1) }

// A component has vanished when its weight is below the first share of the tensor's norm. It then
// lies dormant at the second, pointing in a new direction, until a solve finds a use for it.
const vanishing, dormant = 1e-11, 1e-20

// normalizeColumns follows a solve: it moves the scale out of every factor but the last, and reseeds a component that vanished.
func (a *als) normalizeColumns(mode int) {
	norm, f := math.Sqrt(a.data.summary.SumSquares), a.current.Factors[mode]
	for r := range a.rank {
		row := f.Row(r)
		length, others := math.Sqrt(a.kernel.Dot(row, row)), a.current.norm(r, mode)
		if !(length*others > vanishing*norm) {
			a.vanished, length = true, dormant*norm/others
			a.random.unit(row, a.nonnegative(mode))
			a.kernel.Scale(row, length, row)
		}
		a.columnNorms[r] = 1
		if mode != a.last() {
			a.columnNorms[r] = length
			a.kernel.Scale(row, 1/length, row)
		}
	}
	a.changed(a.current, mode)
}

// singular reports whether a component is dormant, or some mode's system has no unique solution.
func (a *als) singular() bool {
	for mode := range a.current.Factors {
		a.hadamardGrams(a.current, mode)
		if a.system.Singular() {
			return true
		}
	}
	for r := range a.rank {
		if a.current.weight(r) < vanishing*math.Sqrt(a.data.summary.SumSquares) {
			return true
		}
	}
	return false
}
