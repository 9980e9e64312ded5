package validate

import "math"

// Holdout says what was hidden from the fits that measure Q2X.
type Holdout struct {
	Hidden string `json:"hidden"` // fibers or cells
	Along  string `json:"along,omitempty"`
	Folds  int    `json:"folds"`
	along  int
}

// String describes the holdout in words.
func (h *Holdout) String() string {
	if h.Along == "" {
		return "single cells"
	}
	return "fibers along " + h.Along
}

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

// assignFolds shuffles the observed units of each leading slice, and deals them round-robin.
func (s *Study) assignFolds() *folds {
	shape, f, leading := s.x.Shape(), &folds{length: 1, inner: 1}, 0
	if along := s.holdout.along; along != none {
		_, f.inner = shape.Around(along)
		f.length = shape[along]
		if along == 0 {
			leading = 1
		}
	}
	f.byUnit = make([]uint8, s.x.Len()/f.length)
	for offset := range s.x.Present(0, s.x.Len()) {
		f.byUnit[f.unit(offset)] = 1
	}
	random, size, turn := s.random(Fold, 0), len(f.byUnit)/shape[leading], 0
	var units []int
	for first := 0; first < len(f.byUnit); first += size {
		units = units[:0]
		for unit := first; unit < first+size; unit++ {
			if f.byUnit[unit] == 1 {
				units = append(units, unit)
			}
			f.byUnit[unit] = never
		}
		random.Shuffle(len(units), func(i, j int) { units[i], units[j] = units[j], units[i] })
		for _, unit := range units {
			f.byUnit[unit], turn = uint8(turn), (turn+1)%s.holdout.Folds
		}
	}
	s.spareLastUnits(f)
	return f
}

// spareLastUnits keeps one unit in every fit for each slice that a fold would empty.
func (s *Study) spareLastUnits(f *folds) {
	type witness struct {
		unit        int
		seen, mixed bool
	}
	shape, index := s.x.Shape(), make([]int, s.x.Order())
	slices := make([][]witness, len(shape))
	for mode, n := range shape {
		slices[mode] = make([]witness, n)
	}
	for offset := range s.x.Len() {
		for mode, i := range index {
			switch w := &slices[mode][i]; {
			case w.mixed || s.x.IsMissing(offset):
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
