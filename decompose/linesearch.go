package decompose

import (
	"math"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
	"github.com/tpipe-dev/tpipe/internal/setting"
)

// lineSearch looks for a better model beyond the one that a sweep reached.
type lineSearch interface {
	before(sweep int)
	// try returns the length of the step that it tried, or 0, and whether it took it.
	try(sweep int) (step float64, accepted bool)
}

func (a *als) newLineSearch() lineSearch {
	switch setting.Filled(a.opts.Settings).LineSearch {
	case Bro:
		return &bro{als: a, old: contract.NewFactors(a.shape, a.rank), candidate: a.newIterate(), root: 2}
	case Anderson:
		return newAnderson(a)
	}
	return noSearch{}
}

type noSearch struct{}

func (noSearch) before(int)              {}
func (noSearch) try(int) (float64, bool) { return 0, false }

// bro extends every other sweep's move N^(1/root) times, N being its number.
type bro struct {
	als              *als
	old              contract.Factors
	candidate        iterate
	root, rejections int
}

func (b *bro) before(sweep int) {
	if sweep%2 == 0 {
		b.old.CopyFrom(b.als.current.Factors)
	}
}

func (b *bro) try(sweep int) (step float64, accepted bool) {
	if sweep%2 != 0 {
		return 0, false
	}
	step = math.Pow(float64(sweep), 1/float64(b.root))
	for mode, f := range b.candidate.Factors {
		contract.Blend(b.als.kernel, f.Data, b.old[mode].Data, b.als.current.Factors[mode].Data, step)
	}
	b.als.propose(b.candidate)
	mode := 0
	if !b.als.nonnegative(b.als.tree.Paired()) { // clipping is not linear
		mode = b.als.tree.Extrapolate(b.old, b.als.current.Factors, b.candidate.Factors, step)
	}
	if accepted = b.als.adoptIfBetter(&b.candidate, mode); accepted {
		b.rejections = 0
	} else if b.rejections++; b.rejections == 4 {
		b.root, b.rejections = b.root+1, 0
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
	a.current, *candidate, a.score = *candidate, a.current, score
	return true
}

func (a *als) evaluate(it iterate, mode int) score {
	a.tree.MTTKRP(a.mttkrp[mode], it.Factors, mode)
	return a.scoreOf(it, mode)
}
