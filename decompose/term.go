package decompose

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/solve"
)

// term is one block's part of the loss. It gives the normal equations of each of the block's axes.
type term struct {
	als   *als
	index int // among the terms
	block *block
	tree  *contract.Tree

	sumSquares, missingCount float64       // of the block, with its slices counted as often as the fit does
	counted                  int           // the axis whose slices have counts, or noAxis
	counts                   []float64     // of its slices
	missing                  *missingCells // nil for a complete block
	heldOut                  *heldOutCells // nil unless a sample is hidden

	mttkrp   []kernel.Matrix // by axis
	adjusted []kernel.Matrix // by axis: room for a right-hand side that is not the MTTKRP itself
	latest   int             // the axis whose MTTKRP was taken last
	stamp    contract.Stamp  // of the factors behind that

	// The normal equations of the axis being solved. With gaps, each slice's differ from them.
	system *solve.System
	rhs    kernel.Matrix
}

// view is a model as one term sees it, with an entry for each of the block's axes. Where nothing sets them apart, its
// matrices are the iterate's own.
type view struct {
	factors  contract.Factors // the rows that the block has, with its weights
	operands contract.Factors // what the tensor is contracted with: those, times their counts or mapped into the core
	grams    []kernel.Matrix
}

func newTerm(a *als, passer contract.Passer, index int) *term {
	b := a.data.blocks[index]
	t := &term{als: a, index: index, block: b, tree: contract.NewTree(a.kernel, a.pool, passer, b.x, a.rank), counted: noAxis}
	t.sumSquares, t.missingCount = b.summary.SumSquares, float64(b.summary.Missing)
	t.system, t.adjusted = solve.New(a.kernel, a.rank), make([]kernel.Matrix, b.x.Order())
	for _, n := range b.x.Shape() {
		t.mttkrp = append(t.mttkrp, kernel.NewMatrix(a.rank, n))
	}
	if a.opts.Counts != nil {
		t.count(a.opts.Counts)
	}
	if b.gaps != nil {
		t.missing = newMissingCells(t)
	}
	if a.opts.HeldOut != nil {
		t.heldOut = newHeldOutCells(a.data, a.opts.HeldOut)
	}
	return t
}

// weight is that of the block's squared error in the loss.
func (t *term) weight() float64 { return t.block.share / t.sumSquares }

func (t *term) newView(all contract.Factors) (v view) {
	b, rank := t.block, t.als.rank
	for own, mode := range b.modes {
		factor := all[mode]
		if b.rows[own] != nil || own == 0 && b.weightMode != noAxis {
			factor.Matrix = kernel.NewMatrix(rank, b.x.Shape()[own])
		}
		operand := factor
		if own == t.counted || b.bases[own].Data != nil {
			operand.Matrix = kernel.NewMatrix(rank, b.x.Shape()[own])
		}
		v.factors, v.operands = append(v.factors, factor), append(v.operands, operand)
		v.grams = append(v.grams, kernel.NewMatrix(rank, rank))
	}
	return v
}

// renew brings the view of one axis up to date.
func (t *term) renew(it iterate, own int) {
	k, b, v := t.als.kernel, t.block, it.views[t.index]
	source, factor, operand := it.Factors[b.modes[own]], v.factors[own].Matrix, v.operands[own].Matrix
	v.factors[own].Version, v.operands[own].Version = t.als.versions, t.als.versions
	weighted := own == 0 && b.weightMode != noAxis
	for r := 0; r < factor.Rows && (weighted || b.rows[own] != nil); r++ {
		row, all := factor.Row(r), source.Row(r)
		copy(row, all)
		for i, from := range b.rows[own] {
			row[i] = all[from]
		}
		if weighted {
			k.Scale(row, it.Factors[b.weightMode].At(r, 0), row)
		}
	}
	if own == t.counted {
		for r := range factor.Rows {
			floats.MulTo(operand.Row(r), factor.Row(r), t.counts)
		}
		k.MulT(v.grams[own], operand, factor)
		return
	}
	if b.bases[own].Data != nil {
		k.MulT(operand, factor, b.bases[own])
	}
	k.MulT(v.grams[own], factor, factor)
}

// allAxes leaves no axis out of normWithout.
const allAxes = contract.MaxOrder

// norm returns the product of the lengths of a component's vectors, but for one axis's.
func (v view) norm(r, except int) float64 {
	squared := 1.0
	for own := range v.grams {
		if own != except {
			squared *= v.grams[own].At(r, r)
		}
	}
	return math.Sqrt(squared)
}

// normWithout returns the size that a component would have, relative to the block's, with a unit vector in one mode.
func (t *term) normWithout(it iterate, r, own int) float64 {
	v, b := it.views[t.index], t.block
	if b.weightMode == noAxis || own > 0 {
		return v.norm(r, own) / math.Sqrt(t.sumSquares)
	}
	lacking := it.Factors[b.weightMode].Row(r) // the view has the weight and the first axis in one
	if own == noAxis {
		lacking = it.Factors[b.modes[0]].Row(r)
	}
	return v.norm(r, 0) * math.Sqrt(t.als.kernel.Dot(lacking, lacking)/t.sumSquares)
}

// contract takes the MTTKRP of an axis.
func (t *term) contract(v view, own int) {
	t.tree.MTTKRP(t.mttkrp[own], v.operands, own)
	t.latest, t.stamp = own, v.operands.Stamp(contract.Except(len(v.operands), own))
}

// normalEquations sets the system and the right-hand sides of an axis, for the current model.
func (t *term) normalEquations(own int) {
	v := t.als.current.views[t.index]
	t.contract(v, own)
	t.hadamardGrams(t.als.current, own)
	t.addRidge(v, own)
	t.rhs = t.mttkrp[own]
	if basis := t.block.bases[own]; basis.Data != nil {
		t.rhs = t.room(own, basis.Cols)
		t.als.kernel.Mul(t.rhs, t.mttkrp[own], basis)
	}
	if t.heldOut != nil {
		t.rhs = t.room(own, t.rhs.Cols)
		t.rhs.CopyFrom(t.mttkrp[own])
		t.heldOut.impute(t.rhs, v.factors, own, t.als.columnNorms)
	}
	if t.missing != nil {
		t.missing.adjust(v, own)
	}
}

// room returns the matrix for an axis's adjusted right-hand sides. It is allocated during the first sweep.
func (t *term) room(own, length int) kernel.Matrix {
	if t.adjusted[own].Data == nil {
		t.adjusted[own] = kernel.NewMatrix(t.als.rank, length)
	}
	return t.adjusted[own]
}

// byPattern reports whether the slices have systems of their own in this sweep, one for each pattern of gaps.
func (t *term) byPattern() bool {
	return t.missing != nil && !t.missing.filling && t.missing.weight != 1
}

// hadamardGrams sets the system's matrix to the product, cell by cell, of the other axes' Gram matrices.
func (t *term) hadamardGrams(it iterate, own int) {
	grams := it.views[t.index].grams
	for r := range t.als.rank {
		row, first := t.system.Gram.Row(r), grams[(own+1)%len(grams)].Row(r)
		for i := 2; i < len(grams); i, first = i+1, row {
			gram := grams[(own+i)%len(grams)].Row(r)[:len(row)]
			for s, v := range first[:len(row)] {
				row[s] = v * gram[s]
			}
		}
		t.system.Diag[r] = row[r]
	}
}
