package spectral

import (
	"iter"

	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/pool"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// panel is a copy of part of an unfolding that fits the cache, with the short side along its rows.
// Each cell is then multiplied by a whole row of others, so the copy pays.
type panel struct {
	kernel.Matrix
	u             *Unfolding
	columns, rows []int // offsets in the tensor
}

const panelCells = 1 << 15

// newPanel returns a panel for part of the short side.
func (u *Unfolding) newPanel(from, width int) *panel {
	depth := min(u.long.length, max(panelCells/width, 96))
	p := &panel{Matrix: kernel.NewMatrix(depth, width), u: u, columns: make([]int, width), rows: make([]int, depth)}
	u.short.offsets(p.columns, from)
	return p
}

// pack copies so much of the long side.
func (p *panel) pack(from, depth int) kernel.Matrix {
	m, rows, cells := p.Slice(0, depth), p.rows[:depth], &p.u.cells
	p.u.long.offsets(rows, from)
	if first := p.columns[0]; p.columns[m.Cols-1] == first+m.Cols-1 {
		for k, offset := range rows {
			p.u.kernel.Widen(m.Row(k), cells, first+offset)
		}
	} else if cells.Narrow != nil {
		transpose(m, cells.Narrow, rows, p.columns)
	} else {
		transpose(m, cells.Wide, rows, p.columns)
	}
	return m
}

// transpose fills a cache line of the panel at a time, which reads eight streams of the tensor at once.
func transpose[T tensor.Cell](m kernel.Matrix, cells []T, rows, columns []int) {
	const line = 8
	j := 0
	for ; j+line <= m.Cols; j += line {
		c := [line]int(columns[j:])
		for k, offset := range rows {
			dst, src := (*[line]float64)(m.Data[k*m.Stride+j:]), cells[offset:]
			dst[0], dst[1], dst[2], dst[3] = float64(src[c[0]]), float64(src[c[1]]), float64(src[c[2]]), float64(src[c[3]])
			dst[4], dst[5], dst[6], dst[7] = float64(src[c[4]]), float64(src[c[5]]), float64(src[c[6]]), float64(src[c[7]])
		}
	}
	for ; j < m.Cols; j++ {
		for k, offset := range rows {
			m.Set(k, j, float64(cells[columns[j]+offset]))
		}
	}
}

// shares returns into how many ranges the long side is cut, if each needs so many cells of its own.
// It does not depend on the team, so neither do the sums.
func (u *Unfolding) shares(cells int) int {
	const most, leastCells, budget = 16, 1 << 17, 1 << 22
	return max(1, min(most, u.cells.Len()/leastCells, u.long.length, budget/max(cells, 1)))
}

// walk yields the start and depth of each panel in one share of the long side.
func (u *Unfolding) walk(workers *pool.Pool, depth, shares, share int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		from, to := pool.Part(u.long.length, shares, share)
		for ; from < to && workers.Err() == nil; from += depth {
			if !yield(from, min(depth, to-from)) {
				return
			}
		}
	}
}
