package kernel

import (
	"math"
	"unsafe"

	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

const cellBytes = 8

// Form says which operand of a product is transposed.
type Form uint8

// The forms.
const (
	AB  Form = iota // a·b
	AtB             // aᵀ·b
	ABt             // a·bᵀ
)

// Product is Dst = A·B in one of the forms. No dimension may be zero.
type Product struct {
	Form       Form
	Dst, A, B  Matrix
	Narrow     *float32 // if set, the first of B's cells, in place of its Data; see Cells
	Accumulate bool     // add to Dst

	// Next begins the block that will follow B, and is fetched from memory meanwhile. Products that
	// share B each fetch their own Part of so many Parts, so that memory is busy all the time.
	Next        unsafe.Pointer
	Part, Parts int
}

// Mul sets dst = a·b.
func (k Kernel) Mul(dst, a, b Matrix) { k.Do(&Product{Form: AB, Dst: dst, A: a, B: b}) }

// TMul sets dst = aᵀ·b.
func (k Kernel) TMul(dst, a, b Matrix) { k.Do(&Product{Form: AtB, Dst: dst, A: a, B: b}) }

// MulT sets dst = a·bᵀ.
func (k Kernel) MulT(dst, a, b Matrix) { k.Do(&Product{Form: ABt, Dst: dst, A: a, B: b}) }

// Dot returns the inner product of two vectors of one length.
func (k Kernel) Dot(a, b []float64) float64 {
	var sum [1]float64
	k.MulT(Vector(sum[:]), Vector(a), Vector(b))
	return sum[0]
}

// Scale sets dst = s·v. The two may be the same.
func (k Kernel) Scale(dst []float64, s float64, v []float64) {
	k.Mul(Vector(dst), Vector([]float64{s}), Vector(v))
}

// AddScaled sets dst += s·v.
func (k Kernel) AddScaled(dst []float64, s float64, v []float64) {
	k.Do(&Product{Dst: Vector(dst), A: Vector([]float64{s}), B: Vector(v), Accumulate: true})
}

// Normalize scales v to unit length, unless it is zero, and returns the length it had.
func (k Kernel) Normalize(v []float64) float64 {
	norm := math.Sqrt(k.Dot(v, v))
	if norm > 0 {
		k.Scale(v, 1/norm, v)
	}
	return norm
}

// tile is the assembly's argument: a few rows of a product. Strides are in bytes.
type tile struct {
	dst, a                             *float64
	b                                  unsafe.Pointer // to float64 cells, or to float32 ones if narrow
	left, columns                      *float64       // for Both
	height, width, depth               int
	dstStride, aStride, aStep, bStride int
	accumulate                         int
	ahead                              uintptr // only prefetched, so it may point anywhere
	aheadStep                          int     // how far ahead moves for each vector along b
	narrow                             bool
}

// Do computes the product, in tiles of nearly equal height.
func (k Kernel) Do(p *Product) {
	var t tile
	t.dst, t.a = p.Dst.first(), p.A.first()
	b, bBytes := locate(&p.B, p.Narrow)
	t.b, t.ahead, t.bStride, t.narrow = b, uintptr(b), p.B.Stride*bBytes, p.Narrow != nil
	p.measure(&t)
	rows, most := p.Dst.Rows, limits[k].mulHeight
	if p.Form == ABt {
		most = limits[k].dotHeight
	}
	tiles, share := 1, 0
	if rows > most {
		tiles = (rows + most - 1) / most
	}
	if p.Next != nil {
		parts := max(p.Parts, 1) * tiles
		share = p.B.Cols * bBytes / parts
		t.ahead = uintptr(p.Next) + uintptr(p.Part*tiles*share)
		t.aheadStep = (k.Lanes()*bBytes + parts - 1) / parts
	}
	for ; tiles > 1; tiles-- {
		t.height = (rows + tiles - 1) / tiles
		k.run(&t, p.Form)
		rows -= t.height
		t.dst = step(t.dst, t.height*t.dstStride)
		t.a = step(t.a, t.height*t.aStride)
		t.ahead += uintptr(share)
	}
	t.height = rows
	k.run(&t, p.Form)
}

// locate returns the address of b's first cell, and the size of its cells.
func locate(b *Matrix, narrow *float32) (first unsafe.Pointer, bytes int) {
	if narrow != nil {
		return unsafe.Pointer(narrow), cellBytes / 2
	}
	return unsafe.Pointer(b.first()), cellBytes
}

// measure checks the shapes, which the assembly trusts, and fills in the sizes that all tiles share.
func (p *Product) measure(t *tile) {
	t.dstStride = p.Dst.Stride * cellBytes
	t.aStride, t.aStep = p.A.Stride*cellBytes, cellBytes
	height, depth := p.A.Rows, p.A.Cols
	t.depth, t.width = p.B.Rows, p.B.Cols
	switch p.Form {
	case AtB:
		height, depth = depth, height
		t.aStride, t.aStep = t.aStep, t.aStride
	case ABt:
		t.depth, t.width = t.width, t.depth
	}
	if height != p.Dst.Rows || t.width != p.Dst.Cols || depth != t.depth || min(height, t.width, depth) < 1 {
		panic("kernel: shapes do not match")
	}
	if p.Accumulate {
		t.accumulate = 1
	}
}

func step[T tensor.Cell](p *T, bytes int) *T { return (*T)(unsafe.Add(unsafe.Pointer(p), bytes)) }
