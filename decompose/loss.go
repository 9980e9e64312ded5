package decompose

import "math"

// score is what is known of a model's error without looking at its residuals.
type score struct {
	loss        float64
	relativeSSE float64 // SSE / SS
	penalty     float64 // the ridge's, as a share of SS
	imputedSS   float64 // Σ (M − μ)² over the missing cells
}

// scoreOf scores a model whose MTTKRP in a mode is at hand, from ‖X − M‖² = ‖X‖² − 2⟨X,M⟩ + ‖M‖².
func (a *als) scoreOf(it iterate, mode int) score {
	a.hadamardGrams(it, mode)
	inner := a.kernel.Dot(a.mttkrp[mode].Data, it.Factors[mode].Data)
	sse := a.data.summary.SumSquares - 2*inner + a.kernel.Dot(a.system.Gram.Data, it.grams[mode].Data)
	s := score{penalty: a.penalty(it)}
	if a.missing != nil {
		s.imputedSS = a.missing.imputedSS(it, mode)
		sse += float64(a.data.summary.Missing)*a.data.summary.Mean*a.data.summary.Mean - s.imputedSS
	}
	// The terms cancel. An error below their rounding is noise, and must not pass for a perfect fit.
	rounding := 0.0
	for r, others := range a.system.Diag {
		rounding += 0x1p-53 * others * it.grams[mode].At(r, r)
	}
	sse = max(sse, rounding)
	s.loss = a.loss(sse, s.penalty, s.imputedSS)
	s.relativeSSE = sse / a.data.summary.SumSquares
	return s
}

// loss is the share of the tensor that is unexplained, raised by the ridge and by guesses that stray from the mean.
func (a *als) loss(sse, penalty, imputedSS float64) float64 {
	loss := sse/a.data.summary.SumSquares + penalty
	if a.missing != nil {
		loss *= math.Exp(min(a.missing.prior*imputedSS/a.data.summary.SumSquares, 700))
	}
	return loss
}

// penalty is ρ · Σᵢ‖Aᵢ‖² for the tensor at unit norm, with each component's norm spread evenly.
func (a *als) penalty(it iterate) (sum float64) {
	if a.opts.Ridge == 0 {
		return 0
	}
	for r := range a.rank {
		sum += a.evenShare(it.weight(r))
	}
	return a.opts.Ridge * float64(len(a.shape)) * sum
}

// evenShare returns the squared length of each vector of a component, if all are as long.
func (a *als) evenShare(weight float64) float64 {
	return math.Pow(weight*weight/a.data.summary.SumSquares, 1/float64(len(a.shape)))
}

// addRidge penalizes the mode's vectors as if the components' norms were spread evenly.
func (a *als) addRidge(mode int) {
	if a.opts.Ridge == 0 {
		return
	}
	for r, columnNorm := range a.columnNorms {
		length := columnNorm * math.Sqrt(a.current.grams[mode].At(r, r))
		a.system.Diag[r] += a.opts.Ridge * a.data.summary.SumSquares * a.evenShare(length*a.current.norm(r, mode)) / (length * length)
		a.system.Gram.Set(r, r, a.system.Diag[r])
	}
}
