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
		return &bro{
			als: a, old: contract.NewFactors(a.data.shape, a.rank), oldStamps: make([]contract.Stamp, len(a.terms)),
			candidate: a.newIterate(), root: 2,
		}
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
	oldStamps        []contract.Stamp // of each term's operands
	candidate        iterate
	root, rejections int
}

func (b *bro) before(sweep int) {
	if sweep%2 == 0 {
		b.old.CopyFrom(b.als.current.Factors)
		for i, v := range b.als.current.views {
			b.oldStamps[i] = v.operands.Stamp(contract.Except(len(v.operands), len(v.operands)))
		}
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
	for i, t := range b.als.terms {
		// Clipping is not linear, and neither is a product with weights that move too.
		if own := t.tree.Paired(); own >= 0 && !b.als.nonnegative[t.block.modes[own]] && t.block.weightMode == noAxis {
			candidate := b.candidate.views[i]
			t.contract(candidate, t.tree.Extrapolate(b.oldStamps[i], b.als.current.views[i].operands, candidate.operands, step))
		}
	}
	if accepted = b.als.adoptIfBetter(&b.candidate); accepted {
		b.rejections = 0
	} else if b.rejections++; b.rejections == 4 {
		b.root, b.rejections = b.root+1, 0
	}
	return step, accepted
}

// propose makes a candidate of new factors.
func (a *als) propose(candidate iterate) {
	for mode, f := range candidate.Factors {
		for r := range f.Rows {
			a.constrain(mode, f.Row(r))
		}
		a.changed(candidate, mode)
	}
}

// adoptIfBetter swaps the candidate for the current model if its loss is lower.
func (a *als) adoptIfBetter(candidate *iterate) bool {
	for _, v := range candidate.views {
		for r := range a.rank {
			if !(v.norm(r, allAxes) > 0) {
				return false // clipped away, or overflown
			}
		}
	}
	score := a.evaluate(*candidate)
	if !(score.loss() < a.score.loss()) {
		return false
	}
	a.current, *candidate, a.score = *candidate, a.current, score
	return true
}
