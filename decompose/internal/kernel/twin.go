package kernel

import (
	"unsafe"

	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// The plain-Go twins of the assembly.

// cells returns n cells from so many bytes after p.
func cells[T tensor.Cell](p *T, bytes, n int) []T { return unsafe.Slice(step(p, bytes), n) }

func (t *tile) runGo(form Form) {
	switch {
	case t.narrow && form == bothWays:
		bothGo[float32](t)
	case t.narrow:
		productGo[float32](t, form)
	case form == bothWays:
		bothGo[float64](t)
	default:
		productGo[float64](t, form)
	}
}

// productGo keeps four sums in registers at a time. Both forms are one loop, with the steps through b swapped.
func productGo[T tensor.Cell](t *tile, form Form) {
	along, down := int(unsafe.Sizeof(T(0))), t.bStride
	if form == ABt {
		along, down = down, along
	}
	for r := range t.height {
		dst, a := cells(t.dst, r*t.dstStride, t.width), step(t.a, r*t.aStride)
		for j := 0; j < t.width; j += 4 {
			n := min(4, t.width-j)
			var sums [4]float64
			if t.accumulate != 0 {
				copy(sums[:], dst[j:])
			}
			// Past the last column, that column is read again and the sums are dropped.
			addFour(t, &sums, a, step((*T)(t.b), j*along), min(1, n-1)*along, min(2, n-1)*along, (n-1)*along, down)
			copy(dst[j:], sums[:n])
		}
	}
}

func bothGo[T tensor.Cell](t *tile) {
	rows := cells(t.dst, 0, t.width)
	right := cells(t.a, 0, t.depth)
	columns := cells(t.columns, 0, t.depth)
	for i, weight := range cells(t.left, 0, t.width) {
		sum := 0.0
		for j, v := range cells((*T)(t.b), i*t.bStride, t.depth) {
			v := float64(v)
			sum += v * right[j]
			columns[j] += weight * v
		}
		rows[i] += sum
	}
}

func addFour[T tensor.Cell](t *tile, sums *[4]float64, a *float64, b *T, second, third, fourth, down int) {
	s0, s1, s2, s3 := sums[0], sums[1], sums[2], sums[3]
	for k := range t.depth {
		v, row := *step(a, k*t.aStep), step(b, k*down)
		s0 += v * float64(*row)
		s1 += v * float64(*step(row, second))
		s2 += v * float64(*step(row, third))
		s3 += v * float64(*step(row, fourth))
	}
	*sums = [4]float64{s0, s1, s2, s3}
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
