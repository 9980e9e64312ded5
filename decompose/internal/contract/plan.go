package contract

import (
	"math"
	"math/bits"

	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// plan is a dimension tree. When no partial product at hand serves a mode, a pass
// contracts spans[mode], which are adjacent modes, into the buffer slots[mode].
type plan struct {
	spans  [MaxOrder]Modes
	slots  [MaxOrder]int
	passes [MaxOrder]float64 // how often that happens in a sweep, line search included
	paired int               // a mode that is contracted alone in every sweep, or −1
}

// rejections is a typical number of rejected look-aheads per sweep. Each wastes a pass, unless a mode is paired.
const rejections = 0.2

// halves is the classic tree: the modes before the split share one pass, and the rest another.
func halves(order, split int) plan {
	p := plan{paired: -1}
	for mode := range order {
		p.spans[mode] = span(split, order)
		if mode >= split {
			p.spans[mode], p.slots[mode] = span(0, split), 1
		}
	}
	p.passes[0], p.passes[split] = 1, 1
	switch split {
	case 1:
		p.paired = 0
	case order - 1:
		p.paired = split
	default:
		p.passes[0] += rejections
	}
	return p
}

// rolling is the multi-sweep tree of Ma and Solomonik: a pass contracts the mode that was solved last, and
// serves all the others. Two sweeps take three passes, after which the line search begins the cycle again.
func rolling(order int) plan {
	p := plan{paired: -1}
	for mode := range order {
		p.spans[mode] = 1 << ((mode + order - 1) % order)
	}
	p.passes[0], p.passes[order-1], p.passes[order-2] = 0.5+rejections, 0.5, 0.5
	return p
}

// choosePlan returns the quickest tree, preferring those that need little memory beside the tensor.
func choosePlan(k kernel.Kernel, shape tensor.Shape, rank int) plan {
	plans := []plan{rolling(len(shape))}
	for split := 1; split < len(shape); split++ {
		plans = append(plans, halves(len(shape), split))
	}
	var best plan
	least := math.Inf(1)
	for _, p := range plans {
		const alwaysAffordable = 1 << 22
		excess := max(1, float64(p.workspace(shape, rank))/float64(max(shape.Cells()/4, alwaysAffordable)))
		if cost := p.cycles(k, shape, rank) * excess * excess; cost < least {
			best, least = p, cost
		}
	}
	return best
}

// view returns the shape that a pass over these adjacent modes sees.
func (s Modes) view(shape tensor.Shape) View {
	first, end := bits.TrailingZeros8(uint8(s)), bits.Len8(uint8(s))
	return View{shape[:first].Cells(), shape[first:end].Cells(), shape[end:].Cells()}
}

// single reports whether there is just one mode, whose factor can then be used as it is.
func (s Modes) single() bool { return s&(s-1) == 0 }

// widths returns the columns of each buffer: two for partial products, a spare, and a Khatri-Rao product.
func (p plan) widths(shape tensor.Shape) (slots [2]int, spare, weights int) {
	for mode := range shape {
		v := p.spans[mode].view(shape)
		slots[p.slots[mode]] = max(slots[p.slots[mode]], v.Outer*v.Inner)
		if !p.spans[mode].single() {
			weights = max(weights, v.Depth)
		}
	}
	if p.paired >= 0 {
		spare = shape.Cells() / shape[p.paired]
	}
	return slots, spare, weights
}

func (p plan) workspace(shape tensor.Shape, rank int) int {
	slots, spare, weights := p.widths(shape)
	return rank * (slots[0] + slots[1] + spare + weights)
}

// cycles estimates the time of a sweep on one core. It only has to rank the plans.
func (p plan) cycles(k kernel.Kernel, shape tensor.Shape, rank int) float64 {
	_, spare, _ := p.widths(shape)
	streaming := streamingCost(shape.Cells() + p.workspace(shape, rank))
	total := 1.5 * streaming(rank*spare) // every other sweep blends two products into a third
	for mode := range shape {
		s := p.spans[mode]
		v := s.view(shape)
		result := streaming(rank * v.Outer * v.Inner)
		pass := max(v.arithmetic(k, rank), streaming(v.cells())) + 2*result
		if !s.single() {
			pass += 3 * streaming(rank*v.Depth)
		}
		const call = 100
		total += p.passes[mode]*pass + result + float64(call*rank*(len(shape)-1-bits.OnesCount8(uint8(s))))
	}
	return total
}

// arithmetic estimates the cycles of a pass over cells that are in the cache.
func (v View) arithmetic(k kernel.Kernel, rank int) float64 {
	const perCycle, summing, storing, call = 2, 5, 4, 150
	if v.Inner == 1 {
		return 1.15 * float64(v.Outer*rank*(ceilDiv(v.Depth, k.Lanes())+summing)) / perCycle
	}
	return float64(v.Outer) * (call + float64(max(rank, 4)*ceilDiv(v.Inner, k.Lanes())*(v.Depth+storing))/perCycle)
}

// streamingCost returns an estimate of the cycles that it takes to read some cells. Unless they are few,
// that depends on the cache that holds all the cells which a sweep goes through.
func streamingCost(all int) func(cells int) float64 {
	const few, lastLevel = 1 << 16, 1 << 21
	rate := min(max(0.4*float64(all)/lastLevel, 0.4), 1.2)
	return func(cells int) float64 {
		if cells < few {
			return 0.2 * float64(cells)
		}
		return rate * float64(cells)
	}
}
