package validate

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// folds says in which fold each unit, a fiber or a cell, is hidden.
type folds struct {
	byUnit        []uint8
	length, inner int // of a fiber, and the step along it
}

const never = math.MaxUint8

func (f *folds) unit(offset int) int {
	if f.length == 1 {
		return offset
	}
	return offset/(f.length*f.inner)*f.inner + offset%f.inner
}

func (f *folds) of(offset int) int { return int(f.byUnit[f.unit(offset)]) }

// hide returns the standard set without the units of one fold. The units are dealt anew, in the way that random decides.
func (s *Study) hide(along, count, fold int, random *rand.Rand) *tensor.Set {
	set := s.standard()
	return set.Map(func(block int, x *tensor.Dense) *tensor.Dense {
		f := assignFolds(x, slices.Index(set.Blocks[block].Modes, along), count, random)
		return x.Hide(func(offset int) bool { return f.of(offset) == fold })
	})
}

// assignFolds shuffles the observed units of each slice of the longest axis, and deals them round-robin. The slices of
// that axis have the fewest cells, so it matters most that they lose no more than their share.
func assignFolds(x *tensor.Dense, along, count int, random *rand.Rand) *folds {
	shape, f := x.Shape(), &folds{length: 1, inner: 1}
	units := slices.Clone(shape)
	if along != none {
		_, f.inner = shape.Around(along)
		f.length, units[along] = shape[along], 1
	}
	f.byUnit = slices.Repeat([]uint8{never}, units.Cells())
	for offset := range x.Present(0, x.Len()) {
		f.byUnit[f.unit(offset)] = 0
	}
	longest := slices.Index(units, slices.Max(units))
	outer, inner := units.Around(longest)
	var own []int
	for slice, turn := 0, 0; slice < units[longest]; slice++ {
		own = own[:0]
		for i := range outer * inner {
			if unit := (i/inner*units[longest]+slice)*inner + i%inner; f.byUnit[unit] != never {
				own = append(own, unit)
			}
		}
		random.Shuffle(len(own), func(i, j int) { own[i], own[j] = own[j], own[i] })
		for _, unit := range own {
			f.byUnit[unit], turn = uint8(turn), (turn+1)%count
		}
	}
	f.spareLastUnits(x)
	return f
}

// spareLastUnits keeps one unit in every fit for each slice that a fold would empty.
func (f *folds) spareLastUnits(x *tensor.Dense) {
	type witness struct {
		unit        int
		seen, mixed bool
	}
	shape, index := x.Shape(), make([]int, x.Order())
	slices := make([][]witness, len(shape))
	for mode, n := range shape {
		slices[mode] = make([]witness, n)
	}
	for offset := range x.Len() {
		for mode, i := range index {
			switch w := &slices[mode][i]; {
			case w.mixed || x.IsMissing(offset):
			case w.seen:
				w.mixed = f.of(offset) != int(f.byUnit[w.unit])
			default:
				w.seen, w.unit = true, f.unit(offset)
			}
		}
		shape.Next(index)
	}
	for _, witnesses := range slices {
		for _, w := range witnesses {
			if w.seen && !w.mixed {
				f.byUnit[w.unit] = never
			}
		}
	}
}
