package decompose

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/pool"
	"github.com/tpipe-dev/tpipe/decompose/internal/solve"
)

// als is the state of one CP fit. Its loss has a term for each block of the data.
type als struct {
	data        *data
	kernel      kernel.Kernel
	pool        *pool.Pool
	opts        Options
	rank        int
	random      random
	nonnegative []bool // by mode
	effort      solve.Effort

	terms []*term
	joint []*jointMode // by mode; nil for a mode that one term solves by itself

	current     iterate
	score       score     // of current
	columnNorms []float64 // taken out of the factor that was solved last; the next solve absorbs them
	vanished    bool      // a component shrank to nothing, and was given a new direction
	versions    uint64
}

// iterate is a model during the fit.
type iterate struct {
	contract.Factors
	views []view // by term
}

// sweepEffort is a few passes: they cost little beside the MTTKRP, but the other factors are about to change.
var sweepEffort = solve.Effort{Passes: 10, Tolerance: 1e-3}

func newALS(d *data, workers *pool.Pool, passer contract.Passer, job Job) *als {
	a := &als{
		data: d, kernel: d.kernel, pool: workers, opts: job.Options, rank: job.Rank, random: newRandom(d.kernel, job.Options),
		nonnegative: d.constrained(job.Options.Nonnegative), effort: sweepEffort, columnNorms: slices.Repeat([]float64{1}, job.Rank),
	}
	for i := range d.blocks {
		a.terms = append(a.terms, newTerm(a, passer, i))
	}
	a.joint = make([]*jointMode, len(d.modes))
	for mode, m := range d.modes {
		if d.shared(mode) || m.uses[0].own == noAxis || slices.Contains(job.Options.Unimodal, m.axis) {
			a.joint[mode] = newJointMode(a, mode)
		}
	}
	a.current = a.newIterate()
	return a
}

func (a *als) newIterate() iterate {
	it := iterate{Factors: contract.NewFactors(a.data.shape, a.rank)}
	for _, t := range a.terms {
		it.views = append(it.views, t.newView(it.Factors))
	}
	return it
}

// changed renews a factor's version, and what the terms derive from it. Call it after every change to the factor.
func (a *als) changed(it iterate, mode int) {
	a.versions++
	it.Factors[mode].Version = a.versions
	for _, u := range a.data.modes[mode].uses {
		a.terms[u.block].renew(it, max(u.own, 0)) // a block's weights scale its first axis
	}
}

// sweep solves each mode in turn, given the others.
func (a *als) sweep(n int) {
	for _, t := range a.terms {
		if t.missing != nil {
			t.missing.beginSweep(n)
		}
	}
	for mode := range a.current.Factors {
		a.solve(mode)
		a.normalizeColumns(mode)
	}
	a.score = a.evaluate(a.current)
}

// solve replaces a factor with the least-squares one.
func (a *als) solve(mode int) {
	if a.joint[mode] != nil {
		a.joint[mode].solve()
		return
	}
	u, f := a.data.modes[mode].uses[0], a.current.Factors[mode].Matrix
	t := a.terms[u.block]
	t.normalEquations(u.own)
	a.restoreScale(mode)
	if t.byPattern() {
		t.missing.solve(u.own)
	} else {
		a.solveSystem(t.system, mode, f, t.rhs)
	}
}

// restoreScale gives a constrained factor the scale that the last solve took out, since its own solve starts from it.
func (a *als) restoreScale(mode int) {
	for r := 0; a.nonnegative[mode] && r < a.rank; r++ {
		row := a.current.Factors[mode].Row(r)
		a.kernel.Scale(row, a.columnNorms[r], row)
	}
}

func (a *als) solveSystem(s *solve.System, mode int, x, b kernel.Matrix) {
	if a.nonnegative[mode] {
		s.Nonnegative(x, b, a.effort)
	} else {
		s.Solve(x, b)
	}
}

// A component has vanished when its weight is below the first share of the tensor's norm. It then
// lies dormant at the second, pointing in a new direction, until a solve finds a use for it.
const vanishing, dormant = 1e-11, 1e-20

// normalizeColumns follows a solve. It reseeds a component that vanished, and moves the scale out of every factor but
// the last. In a coupled fit the next mode may belong to another block, so the scale stays where it is.
func (a *als) normalizeColumns(mode int) {
	f, uses := a.current.Factors[mode], a.data.modes[mode].uses
	for r := range a.rank {
		row, others := f.Row(r), 0.0
		for _, u := range uses {
			others = max(others, a.terms[u.block].normWithout(a.current, r, u.own))
		}
		length := math.Sqrt(a.kernel.Dot(row, row))
		if !(length*others > vanishing) {
			a.vanished, length = true, dormant/others
			a.random.unit(row, a.nonnegative[mode])
			a.constrain(mode, row)
			a.kernel.Scale(row, length, row)
		}
		a.columnNorms[r] = 1
		if mode < len(a.current.Factors)-1 && !a.data.coupled() {
			a.columnNorms[r] = length
			a.kernel.Scale(row, 1/length, row)
		}
	}
	a.changed(a.current, mode)
}

// singular reports whether a component is dormant, or some mode's system has no unique solution. One block of several
// may well lack a component, or have fewer slices than there are components, so only the first test holds for those.
func (a *als) singular() bool {
	for t, own := a.terms[0], 0; !a.data.coupled() && own < len(t.block.modes); own++ {
		t.hadamardGrams(a.current, own)
		if t.system.Singular() {
			return true
		}
	}
	for r := range a.rank {
		if !slices.ContainsFunc(a.terms, func(t *term) bool { return t.normWithout(a.current, r, allAxes) >= vanishing }) {
			return true
		}
	}
	return false
}

// cancellation is Model.Cancellation for the current model.
func (a *als) cancellation() Cancellation {
	overlaps := mat.NewDense(a.rank, a.rank, nil)
	for i, t := range a.terms {
		t.hadamardGrams(a.current, 0)
		own := a.current.views[i].grams[0]
		overlaps.Apply(func(r, s int, v float64) float64 { return v + t.weight()*t.system.Gram.At(r, s)*own.At(r, s) }, overlaps)
	}
	return cancellation(overlaps)
}
