package kernel

import "unsafe"

// GatherWidth divides the width of every table that Gather reads.
const GatherWidth = 8

// Fiber picks some rows of one table and one row of another. The assembly knows its layout.
type Fiber struct {
	members *uint32
	count   uint32
	Row     uint32
}

// NewFiber pairs a row of the outer table with one or more of the inner, and keeps the slice.
func NewFiber(row int, members []uint32) Fiber {
	return Fiber{&members[0], uint32(len(members)), uint32(row)}
}

// Members returns the rows of the inner table.
func (f Fiber) Members() []uint32 { return unsafe.Slice(f.members, f.count) }

// gathering is the assembly's argument: a few vectors of a Gather.
type gathering struct {
	dst, scale, outer, inner *float64
	fibers                   *Fiber
	count, vectors, stride   int
}

// Gather adds scale ∘ Σ_fibers (outer[fiber.Row] ∘ Σ_members inner[member]) to dst, where ∘ multiplies
// cell by cell. The tables are as wide as dst and must have every row that the fibers name.
func (k Kernel) Gather(dst, scale []float64, outer, inner Matrix, fibers []Fiber) {
	width := len(dst)
	if width%GatherWidth != 0 || len(scale) != width || outer.Stride != width || inner.Stride != width {
		panic("kernel: widths do not match")
	}
	g := gathering{fibers: &fibers[0], count: len(fibers), stride: width * cellBytes}
	lanes := k.Lanes()
	for c := 0; c < width; c += g.vectors * lanes {
		g.dst = &dst[c]
		g.scale = &scale[c]
		g.outer = &outer.Data[c]
		g.inner = &inner.Data[c]
		g.vectors = min((width-c)/lanes, limits[k].gatherVectors)
		k.gather(&g)
	}
}
