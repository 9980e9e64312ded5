package decompose

import (
	"math"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
)

// score is what is known of a model's error without looking at its residuals. Its parts are sums over the terms,
// relative to the weighted sum of squares.
type score struct {
	relativeSSE float64
	penalty     float64 // the ridge's
	straying    float64 // how far the model strays from the mean in the gaps, times the prior's strength
}

// loss is the share of the data that is unexplained, raised by the ridge and by guesses that stray from the mean.
func (s score) loss() float64 { return (s.relativeSSE + s.penalty) * math.Exp(min(s.straying, 700)) }

// evaluate scores a model. After a sweep or an extrapolation, each term has an MTTKRP that serves.
func (a *als) evaluate(it iterate) (total score) {
	for _, t := range a.terms {
		v := it.views[t.index]
		if t.stamp != v.operands.Stamp(contract.Except(len(v.operands), t.latest)) {
			t.contract(v, 0)
		}
		s := t.score(it)
		total.relativeSSE += t.block.share * s.relativeSSE
		total.penalty += t.block.share * s.penalty
		total.straying += t.block.share * s.straying
	}
	return total
}

// score uses the latest MTTKRP, and ‖X − M‖² = ‖X‖² − 2⟨X,M⟩ + ‖M‖².
func (t *term) score(it iterate) score {
	k, v, own := t.als.kernel, it.views[t.index], t.latest
	t.hadamardGrams(it, own)
	inner := k.Dot(t.mttkrp[own].Data, v.operands[own].Data)
	sse := t.sumSquares + t.block.imputed - 2*inner + k.Dot(t.system.Gram.Data, v.grams[own].Data)
	s := score{penalty: t.penalty(v)}
	if m := t.missing; m != nil {
		imputedSS := m.imputedSS(v, own)
		sse += t.missingCount*m.mean*m.mean - imputedSS
		s.straying = m.prior * imputedSS / t.sumSquares
	}
	if t.heldOut != nil {
		sse -= t.heldOut.sse(v.factors)
	}
	// The terms cancel. An error below their rounding is noise, and must not pass for a perfect fit.
	rounding := 0.0
	for r, others := range t.system.Diag {
		rounding += 0x1p-53 * others * v.grams[own].At(r, r)
	}
	s.relativeSSE = max(sse, rounding) / t.sumSquares
	return s
}

// penalty is ρ · Σᵢ‖Aᵢ‖² for the block at unit norm, with each component's norm spread evenly.
func (t *term) penalty(v view) (sum float64) {
	if t.als.opts.Ridge == 0 {
		return 0
	}
	for r := range t.als.rank {
		sum += t.evenShare(v.norm(r, allAxes))
	}
	return t.als.opts.Ridge * float64(len(v.grams)) * sum
}

// evenShare returns the squared length of each vector of a component, if all are as long.
func (t *term) evenShare(weight float64) float64 {
	return math.Pow(weight*weight/t.sumSquares, 1/float64(len(t.block.modes)))
}

// addRidge penalizes an axis's vectors as if the components' norms were spread evenly.
func (t *term) addRidge(v view, own int) {
	if t.als.opts.Ridge == 0 {
		return
	}
	for r, columnNorm := range t.als.columnNorms {
		length := max(columnNorm*math.Sqrt(v.grams[own].At(r, r)), 1e-100)
		t.system.Diag[r] += t.als.opts.Ridge * t.sumSquares * t.evenShare(length*v.norm(r, own)) / (length * length)
		t.system.Gram.Set(r, r, t.system.Diag[r])
	}
}
