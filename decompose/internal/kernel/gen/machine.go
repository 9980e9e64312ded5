package main

import "fmt"

type (
	reg   int    // one of 14 integer registers; 0 points to the kernel's argument
	vec   int    // a vector register
	field string // a field of that argument, as go_asm.h names it
	label string
)

const (
	cellBytes = 8
	lineBytes = 64
)

// addr is base + scale·index + offset, in bytes. A scale of 0 leaves the index out.
type addr struct {
	base, index   reg
	scale, offset int
}

func at(base reg, offset int) addr { return addr{base: base, offset: offset} }

// extent says how much of a vector a load or store covers.
type extent bool

const (
	whole extent = false
	tail  extent = true // the lanes that setTail chose; a load zeroes the others
)

// precision is the size in bytes of a cell of the matrix b. Narrow cells are widened as they are loaded, which is
// exact, so both give the same sums.
type precision int

const (
	wide   precision = cellBytes
	narrow precision = cellBytes / 2
)

// name returns that of a kernel's variant.
func (p precision) name(kernel string) string {
	if p == narrow {
		return kernel + "Narrow"
	}
	return kernel
}

// vectorBytes returns how far a vector reaches along a row of b.
func (p precision) vectorBytes(m machine) int { return m.target().lanes * int(p) }

func (p precision) load(m machine, dst vec, src addr, e extent) {
	if p == narrow {
		m.widen(dst, src, e)
	} else {
		m.load(dst, src, e)
	}
}

// target is what a kernel must know of a processor.
type target struct {
	name    string
	lanes   int
	vectors int
}

func (t target) vectorBytes() int { return t.lanes * cellBytes }

// machine is the steps that kernels are written in. The destination comes first.
type machine interface {
	target() target
	begin(name string)
	ret()

	get(dst reg, f field)
	set(dst reg, n int)
	move(dst, src reg)
	add(dst, src reg)
	halve(dst reg)
	addConst(dst reg, n int)
	mulField(dst reg, f field)
	load32(dst reg, src addr)
	load64(dst reg, src addr)

	newLabel(name string) label
	mark(l label)
	jump(l label)
	jumpIfBelow(r reg, n int, l label)
	repeat(count reg, l label) // decrements count, and jumps unless it reaches zero

	setTail(lanes, scratch reg) // may take the last vector register
	prefetch(a addr)
	zero(v vec)
	load(dst vec, src addr, e extent)
	widen(dst vec, src addr, e extent) // loads float32 cells
	store(dst addr, src vec, e extent)
	broadcast(dst vec, src addr)
	addFrom(dst vec, src addr, scratch vec)
	fma(sum, a, b vec)
	// storeSums writes the sum of each vector's lanes to consecutive cells, or adds it to them.
	// It takes one vector or four, which it spoils, and adds lanes in the same order for both.
	storeSums(dst addr, vs []vec, scratch vec, accumulate bool)
}

// labels makes names that are unique within a file.
type labels struct{ count int }

func (l *labels) newLabel(name string) label {
	l.count++
	return label(fmt.Sprintf("%s%d", name, l.count))
}

// while runs body for as long as r ≥ step, taking step from r each time.
func while(m machine, r reg, step int, body func()) {
	top, done := m.newLabel("while"), m.newLabel("done")
	m.mark(top)
	m.jumpIfBelow(r, step, done)
	body()
	m.addConst(r, -step)
	m.jump(top)
	m.mark(done)
}

// times runs body count times, which must be at least once.
func times(m machine, count reg, body func()) {
	top := m.newLabel("loop")
	m.mark(top)
	body()
	m.repeat(count, top)
}

// ifAny runs then if r is positive, and otherwise, if it is given, if not.
func ifAny(m machine, r reg, then, otherwise func()) {
	skip := m.newLabel("else")
	m.jumpIfBelow(r, 1, skip)
	then()
	if otherwise != nil {
		done := m.newLabel("done")
		m.jump(done)
		m.mark(skip)
		otherwise()
		skip = done
	}
	m.mark(skip)
}

// specialize emits a function with a copy of body for each value of f from 1 to most.
func specialize(m machine, name string, f field, most int, body func(n int)) {
	const size reg = 1
	m.begin(name + m.target().name)
	m.get(size, f)
	for n := most; n >= 1; n-- {
		smaller := m.newLabel("smaller")
		m.jumpIfBelow(size, n, smaller)
		body(n)
		m.ret()
		m.mark(smaller)
	}
	m.ret()
}
