package kernel

import "unsafe"

// The plain-Go twins of the assembly.

// cells returns n cells from so many bytes after p.
func cells(p *float64, bytes, n int) []float64 { return unsafe.Slice(step(p, bytes), n) }

func (t *tile) runGo(form Form) {
	for r := range t.height {
		dst := cells(t.dst, r*t.dstStride, t.width)
		if t.accumulate == 0 {
			clear(dst)
		}
		if form == ABt {
			t.dotRow(dst, cells(t.a, r*t.aStride, t.depth))
		} else {
			t.mulRow(dst, step(t.a, r*t.aStride))
		}
	}
}

func (t *tile) mulRow(dst []float64, a *float64) {
	for k := range t.depth {
		s := *step(a, k*t.aStep)
		for j, v := range cells(t.b, k*t.bStride, len(dst)) {
			dst[j] += s * v
		}
	}
}

func (t *tile) dotRow(dst, a []float64) {
	for j := range dst {
		b := cells(t.b, j*t.bStride, len(a))
		var even, odd float64
		for k := 1; k < len(a); k += 2 {
			even += a[k-1] * b[k-1]
			odd += a[k] * b[k]
		}
		if last := len(a) - 1; last%2 == 0 {
			even += a[last] * b[last]
		}
		dst[j] += even + odd
	}
}

func (g *gathering) runGo() {
	for c := 0; c < g.vectors; c += GatherWidth {
		row := func(table *float64, i uint32) *[GatherWidth]float64 {
			return (*[GatherWidth]float64)(cells(table, int(i)*g.stride+c*cellBytes, GatherWidth))
		}
		var total [GatherWidth]float64
		for _, fiber := range unsafe.Slice(g.fibers, g.count) {
			var part [GatherWidth]float64
			for _, member := range fiber.Members() {
				for j, v := range row(g.inner, member) {
					part[j] += v
				}
			}
			for j, v := range row(g.outer, fiber.Row) {
				total[j] += part[j] * v
			}
		}
		for j, v := range row(g.scale, 0) {
			row(g.dst, 0)[j] += total[j] * v
		}
	}
}
