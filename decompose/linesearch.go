package decompose

import (
	"math"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
)

// search looks for a better model beyond the one that a sweep reached.
type search interface {
	before(sweep int)
	// try returns the length of the step that it tried, or 0, and whether it took it.
	try(sweep int) (step float64, accepted bool)
}

func (a *als) newSearch() search {
	switch a.opts.LineSearch {
	case Bro:
		return &bro{als: a, old: contract.NewFactors(a.x.Shape(), a.rank), ahead: a.newIterate(), quotient: 2}
	case Anderson:
		return newAnderson(a)
	}
	return noSearch{}
}

type noSearch struct{}

func (noSearch) before(int)              {}
func (noSearch) try(int) (float64, bool) { return 0, false }

// bro extends every other sweep's move N^(1/quotient) times, N being its number.
type bro struct {
	*als
	old                  contract.Factors
	ahead                iterate
	quotient, rejections int
}

func (b *bro) before(sweep int) {
	if sweep%2 == 0 {
		b.old.CopyFrom(b.now.Factors)
	}
}

func (b *bro) try(sweep int) (step float64, accepted bool) {
	if sweep%2 != 0 {
		return 0, false
	}
	step = math.Pow(float64(sweep), 1/float64(b.quotient))
	for mode, f := range b.ahead.Factors {
		contract.Blend(b.kernel, f.Data, b.old[mode].Data, b.now.Factors[mode].Data, step)
	}
	b.propose(b.ahead)
	mode := 0
	if !b.nonnegative(b.tree.Paired()) { // clipping is not linear
		mode = b.tree.Extrapolate(b.old, b.now.Factors, b.ahead.Factors, step)
	}
	if accepted = b.adoptIfBetter(&b.ahead, mode); accepted {
		b.rejections = 0
	} else if b.rejections++; b.rejections == 4 {
		b.quotient, b.rejections = b.quotient+1, 0
	}
	return step, accepted
}

// propose makes a candidate of new factors.
func (a *als) propose(candidate iterate) {
	for mode, f := range candidate.Factors {
		if a.nonnegative(mode) {
			clip(f.Data)
		}
		a.changed(candidate, mode)
	}
}

// adoptIfBetter swaps the candidate for the current model if its loss, found through a mode's MTTKRP, is lower.
func (a *als) adoptIfBetter(candidate *iterate, mode int) bool {
	for r := range a.rank {
		if !(candidate.weight(r) > 0) {
			return false // clipped away, or overflown
		}
	}
	score := a.evaluate(*candidate, mode)
	if !(score.loss < a.score.loss) {
		return false
	}
	a.now, *candidate, a.score = *candidate, a.now, score
	return true
}

func (a *als) evaluate(it iterate, mode int) score {
	a.tree.MTTKRP(a.mttkrp[mode], it.Factors, mode)
	return a.scoreOf(it, mode)
}
