package main

// The heights and widths chosen here must match the table in ../kernel.go.

// Registers that mul and dot share. The rows of a are reached three to a pointer.
const (
	left       reg = iota + 1 // columns of dst still to do
	count                     // depth still to do
	b                         // walks down the depth
	ahead                     // mirrors b in the next block, to prefetch it
	aheadStart                // where that walk begins
	aStride
	bStride
	ownRegs // the first that a kernel may use as it likes
)

// rowsOfA points registers, from first on, at every third row of a.
type rowsOfA struct {
	first  reg
	height int
}

func (a rowsOfA) reset(m machine) {
	m.get(a.first, "tile_a")
	for p := a.first + 1; p < a.end(); p++ {
		m.move(p, p-1)
		for range 3 {
			m.add(p, aStride)
		}
	}
}

func (a rowsOfA) end() reg { return a.first + reg((a.height+2)/3) }

func (a rowsOfA) row(r int) addr { return addr{base: a.first + reg(r/3), index: aStride, scale: r % 3} }

// sums is a grid of accumulators in the first vector registers.
type sums struct{ height, width int }

func (s sums) at(r, c int) vec { return vec(r*s.width + c) }

// spare returns the i-th register after the grid.
func (s sums) spare(i int) vec { return vec(s.height*s.width + i) }

func (s sums) clear(m machine) {
	for v := range s.spare(0) {
		m.zero(v)
	}
}

func beginTile(m machine) {
	m.get(left, "tile_width")
	m.get(aheadStart, "tile_ahead")
	m.get(aStride, "tile_aStride")
	m.get(bStride, "tile_bStride")
}

// eachRowOfDst calls body with b pointing at each row of dst in turn, column bytes along it.
func eachRowOfDst(m machine, height int, column reg, body func(r int)) {
	m.get(b, "tile_dst")
	m.add(b, column)
	m.get(count, "tile_dstStride")
	for r := range height {
		body(r)
		m.add(b, count)
	}
}

// mul emits dst (+)= a·b. Vectors run along the rows of b, and cells of a are broadcast.
func mul(m machine, p precision) {
	t := m.target()
	specialize(m, p.name("mul"), "tile_height", t.vectors*3/8, func(height int) {
		beginTile(m)
		m.get(mulAStep, "tile_aStep")
		m.set(mulColumn, 0)
		width := min(4, (t.vectors-1)/(height+1))
		while(m, left, width*t.lanes, func() { mulStrip(m, p, sums{height, width}, whole) })
		while(m, left, t.lanes, func() { mulStrip(m, p, sums{height, 1}, whole) })
		ifAny(m, left, func() {
			m.setTail(left, count)
			mulStrip(m, p, sums{height, 1}, tail)
		}, nil)
	})
}

const (
	mulColumn = ownRegs + iota // bytes done along a row
	mulAStep
	mulRows
)

// mulStrip computes as many columns as the accumulators hold, through the whole depth.
func mulStrip(m machine, p precision, s sums, e extent) {
	size := m.target().vectorBytes()
	eachSum := func(do func(vec, addr)) {
		eachRowOfDst(m, s.height, mulColumn, func(r int) {
			for c := range s.width {
				do(s.at(r, c), at(b, c*size))
			}
		})
	}
	m.get(count, "tile_accumulate")
	ifAny(m, count, func() { eachSum(func(v vec, a addr) { m.load(v, a, e) }) }, func() { s.clear(m) })

	a := rowsOfA{mulRows, s.height}
	a.reset(m)
	m.get(b, "tile_b")
	m.move(count, mulColumn)
	if p == narrow {
		m.halve(count)
	}
	m.add(b, count)
	m.move(ahead, aheadStart)
	m.get(count, "tile_depth")
	times(m, count, func() { mulStep(m, p, s, a, e) })

	eachSum(func(v vec, a addr) { m.store(a, v, e) })
	m.addConst(mulColumn, s.width*size)
	m.get(count, "tile_aheadStep")
	for range s.width {
		m.add(aheadStart, count)
	}
}

func mulStep(m machine, p precision, s sums, a rowsOfA, e extent) {
	size := p.vectorBytes(m)
	for c := range s.width {
		p.load(m, s.spare(c), at(b, c*size), e)
	}
	for offset := 0; offset < s.width*size; offset += lineBytes {
		m.prefetch(at(ahead, offset))
	}
	for r := range s.height {
		m.broadcast(s.spare(s.width), a.row(r))
		for c := range s.width {
			m.fma(s.at(r, c), s.spare(s.width), s.spare(c))
		}
	}
	m.add(b, bStride)
	m.add(ahead, bStride)
	for row := a.first; row < a.end(); row++ {
		m.add(row, mulAStep)
	}
}

// dot emits dst (+)= a·bᵀ. Vectors run along the rows of both, and are summed at the end.
func dot(m machine, p precision) {
	specialize(m, p.name("dot"), "tile_height", (m.target().vectors-1)/5, func(height int) {
		beginDot(m)
		for _, width := range []int{4, 1} {
			while(m, left, width, func() { dotStrip(m, p, sums{height, width}) })
		}
	})
}

func beginDot(m machine) {
	beginTile(m)
	m.set(dotColumn, 0)
	m.get(dotAheadStep, "tile_aheadStep")
	m.move(dotStride3, bStride)
	m.add(dotStride3, bStride)
	m.add(dotStride3, bStride)
	m.get(dotStart, "tile_b")
}

const (
	dotColumn = ownRegs + iota // bytes done along a row of dst
	dotStart                   // the strip's first row of b
	dotStride3
	dotRows
	dotAheadStep = dotRows + 2
)

// dotStrip multiplies the rows of a by as many rows of b as the accumulators hold.
func dotStrip(m machine, p precision, s sums) {
	a := rowsOfA{dotRows, s.height}
	a.reset(m)
	alongRows(m, s, func(e extent) {
		if e == whole {
			dotStep(m, p, s, a)
		} else {
			dotTail(m, p, s, a)
		}
	})
}

// alongRows runs step for each vector along a strip's rows of b, stores the sums, and moves on to the next strip.
func alongRows(m machine, s sums, step func(extent)) {
	s.clear(m)
	m.move(b, dotStart)
	m.move(ahead, aheadStart)
	m.get(count, "tile_depth")
	while(m, count, m.target().lanes, func() { step(whole) })
	ifAny(m, count, func() {
		m.setTail(count, ahead)
		step(tail)
	}, nil)

	store := func(accumulate bool) func() {
		return func() {
			eachRowOfDst(m, s.height, dotColumn, func(r int) {
				row := make([]vec, s.width)
				for c := range row {
					row[c] = s.at(r, c)
				}
				m.storeSums(at(b, 0), row, s.spare(0), accumulate)
			})
		}
	}
	m.get(count, "tile_accumulate")
	ifAny(m, count, store(true), store(false))
	m.addConst(dotColumn, s.width*cellBytes)
	for range s.width {
		m.add(dotStart, bStride)
		m.add(aheadStart, bStride)
	}
}

func rowOfB(base reg, c int) addr {
	if c == 3 {
		return addr{base: base, index: dotStride3, scale: 1}
	}
	return addr{base: base, index: bStride, scale: c}
}

func dotStep(m machine, p precision, s sums, a rowsOfA) {
	for r := range s.height {
		m.load(s.spare(r), a.row(r), whole)
	}
	for c := range s.width {
		p.load(m, s.spare(s.height), rowOfB(b, c), whole)
		m.prefetch(rowOfB(ahead, c))
		for r := range s.height {
			m.fma(s.at(r, c), s.spare(r), s.spare(s.height))
		}
	}
	m.addConst(b, p.vectorBytes(m))
	m.add(ahead, dotAheadStep)
	for row := a.first; row < a.end(); row++ {
		m.addConst(row, m.target().vectorBytes())
	}
}

// dotTail holds one row of a at a time, which leaves a register for the tail's mask.
func dotTail(m machine, p precision, s sums, a rowsOfA) {
	for r := range s.height {
		m.load(s.spare(0), a.row(r), tail)
		for c := range s.width {
			p.load(m, s.spare(1), rowOfB(b, c), tail)
			m.fma(s.at(r, c), s.spare(0), s.spare(1))
		}
	}
}

// gather emits dst += scale ∘ Σ_fibers (outer[fiber.Row] ∘ Σ_members inner[member]).
func gather(m machine) {
	const (
		fiber reg = iota + 1
		fibers
		member
		members
		row
		inner
		outer
	)
	t := m.target()
	specialize(m, "gather", "gathering_vectors", t.vectors/2-1, func(width int) {
		const total, part = 0, 1
		s := sums{2, width}
		eachVector := func(do func(c int, a addr)) {
			for c := range width {
				do(c, at(row, c*t.vectorBytes()))
			}
		}
		seek := func(table reg, index addr) {
			m.load32(row, index)
			m.mulField(row, "gathering_stride")
			m.add(row, table)
		}
		s.clear(m)
		m.get(inner, "gathering_inner")
		m.get(outer, "gathering_outer")
		m.get(fiber, "gathering_fibers")
		m.get(fibers, "gathering_count")
		times(m, fibers, func() {
			m.load64(member, at(fiber, 0))
			m.load32(members, at(fiber, 8))
			times(m, members, func() {
				seek(inner, at(member, 0))
				eachVector(func(c int, a addr) { m.addFrom(s.at(part, c), a, s.spare(0)) })
				m.addConst(member, 4)
			})
			seek(outer, at(fiber, 12))
			eachVector(func(c int, a addr) {
				m.load(s.spare(0), a, whole)
				m.fma(s.at(total, c), s.at(part, c), s.spare(0))
				m.zero(s.at(part, c))
			})
			m.addConst(fiber, 16)
		})
		m.get(row, "gathering_scale")
		eachVector(func(c int, a addr) { m.load(s.at(part, c), a, whole) })
		m.get(row, "gathering_dst")
		eachVector(func(c int, a addr) {
			m.load(s.spare(0), a, whole)
			m.fma(s.spare(0), s.at(total, c), s.at(part, c))
			m.store(a, s.spare(0), whole)
		})
	})
}
