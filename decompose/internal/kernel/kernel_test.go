package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// padded returns a random matrix with NaN on every side, so that a stray read or write shows.
func padded(rng *rand.Rand, rows, cols int) (m Matrix, backing []float64) {
	stride := cols + 1 + rng.IntN(9)
	backing = slices.Repeat([]float64{math.NaN()}, (rows+2)*stride+16)
	m = Matrix{backing[stride+rng.IntN(8):], rows, cols, stride}
	for i := range rows {
		for j := range cols {
			m.Set(i, j, rng.NormFloat64())
		}
	}
	return m, backing
}

func dense(m Matrix) *mat.Dense {
	d := mat.NewDense(m.Rows, m.Cols, nil)
	for i := range m.Rows {
		d.SetRow(i, m.Row(i))
	}
	return d
}

func randomProduct(rng *rand.Rand, form Form, height, width, depth int) (p Product, backing []float64, want *mat.Dense) {
	p = Product{Form: form, Accumulate: rng.IntN(2) == 0}
	p.Dst, backing = padded(rng, height, width)
	p.A, _ = padded(rng, height, depth)
	p.B, _ = padded(rng, depth, width)
	var a, b mat.Matrix = dense(p.A), dense(p.B)
	switch form {
	case AtB:
		p.A, _ = padded(rng, depth, height)
		a = dense(p.A).T()
	case ABt:
		p.B, _ = padded(rng, width, depth)
		b = dense(p.B).T()
	}
	want = new(mat.Dense)
	want.Mul(a, b)
	if p.Accumulate {
		want.Add(want, dense(p.Dst))
	}
	if rng.IntN(2) == 0 {
		p.Next, p.Part, p.Parts = unsafe.Pointer(&p.B.Data[len(p.B.Data)-1]), 2, 3
	}
	return p, backing, want
}

func eachKernel(t *testing.T, test func(*testing.T, Kernel, *rand.Rand)) {
	for _, k := range Available() {
		t.Run(k.String(), func(t *testing.T) { test(t, k, rand.New(rand.NewPCG(1, 2))) })
	}
}

func checkProduct(t *testing.T, k Kernel, rng *rand.Rand, form Form, height, width, depth int) {
	p, backing, want := randomProduct(rng, form, height, width, depth)
	twin := p
	twin.Dst.Data = slices.Clone(p.Dst.Data)
	k.Do(&p)
	Go.Do(&twin)
	name := fmt.Sprintf("form %d, %d×%d×%d", form, height, width, depth)
	if got := dense(p.Dst); !mat.EqualApprox(got, want, 1e-12) || !mat.EqualApprox(got, dense(twin.Dst), 1e-12) {
		t.Fatalf("%s: differs from gonum or from the twin", name)
	}
	if n := len(slices.DeleteFunc(backing, math.IsNaN)); n != height*width {
		t.Fatalf("%s: %d cells hold numbers", name, n)
	}
}

func TestProductsAtEveryHeightAndTail(t *testing.T) {
	eachKernel(t, func(t *testing.T, k Kernel, rng *rand.Rand) {
		for height := 1; height <= 26; height++ {
			for n := 1; n <= 73; n++ {
				for _, form := range []Form{AB, AtB, ABt} {
					checkProduct(t, k, rng, form, height, n, 1+rng.IntN(9))
					checkProduct(t, k, rng, form, height, 1+rng.IntN(9), n)
				}
			}
		}
	})
}

func TestBothAtEveryHeightAndTail(t *testing.T) {
	eachKernel(t, func(t *testing.T, k Kernel, rng *rand.Rand) {
		for size := range 10 * 34 {
			height, width := 1+size/34, 1+size%34
			b, _ := padded(rng, height, width)
			byRow, rowBacking := padded(rng, 2, height) // the sums, then the weights
			byColumn, columnBacking := padded(rng, 2, width)
			wantRows, wantColumns := dense(byRow.Slice(0, 1)), dense(byColumn.Slice(0, 1))
			var rows, columns mat.Dense
			rows.Mul(dense(byColumn.Slice(1, 2)), dense(b).T())
			columns.Mul(dense(byRow.Slice(1, 2)), dense(b))
			wantRows.Add(wantRows, &rows)
			wantColumns.Add(wantColumns, &columns)
			k.Both(byRow.Row(0), byColumn.Row(0), byRow.Row(1), byColumn.Row(1), Cells{Matrix: b}, nil)
			if !mat.EqualApprox(dense(byRow.Slice(0, 1)), wantRows, 1e-12) ||
				!mat.EqualApprox(dense(byColumn.Slice(0, 1)), wantColumns, 1e-12) ||
				len(slices.DeleteFunc(slices.Concat(rowBacking, columnBacking), math.IsNaN)) != 2*(height+width) {
				t.Fatalf("%d×%d: differs from gonum, or wrote outside", height, width)
			}
		}
	})
}

// narrowed rounds a matrix to float32, and returns it in that precision too, with the NaN around it.
func narrowed(m Matrix) Cells {
	storage := tensor.Storage{Narrow: make([]float32, len(m.Data))}
	for i, v := range m.Data {
		storage.Narrow[i] = float32(v)
		m.Data[i] = float64(storage.Narrow[i])
	}
	return CellsAt(&storage, 0, m.Rows, m.Cols, m.Stride)
}

func TestNarrowCellsGiveTheSameBits(t *testing.T) {
	eachKernel(t, func(t *testing.T, k Kernel, rng *rand.Rand) {
		for size := range 14 * 70 {
			height, n := 1+size/70, 1+size%70
			for i, form := range []Form{AB, ABt, AB, ABt} {
				sizes := []int{n, 1 + rng.IntN(9)}
				p, _, _ := randomProduct(rng, form, height, sizes[i/2], sizes[1-i/2])
				b, twin := narrowed(p.B), p
				twin.Dst.Data, twin.B, twin.Narrow = slices.Clone(p.Dst.Data), b.Matrix, b.Narrow
				k.Do(&p)
				if k.Do(&twin); !mat.Equal(dense(p.Dst), dense(twin.Dst)) {
					t.Fatalf("form %d, %d×%v: the precisions differ", form, height, sizes)
				}
			}
			b, _ := padded(rng, height, n)
			left, right := dense(b).ColView(0), dense(b).RawRowView(0)
			var sums [2][]float64
			for i, cells := range []Cells{narrowed(b), {Matrix: b}} {
				sums[i] = make([]float64, height+n)
				k.Both(sums[i][:height], sums[i][height:], mat.Col(nil, 0, left), right, cells, nil)
			}
			if !slices.Equal(sums[0], sums[1]) {
				t.Fatalf("both ways, %d×%d: the precisions differ", height, n)
			}
		}
	})
}

func TestACellDoesNotDependOnItsNeighbors(t *testing.T) {
	eachKernel(t, func(t *testing.T, k Kernel, rng *rand.Rand) {
		a, _ := padded(rng, 17, 45)
		b, _ := padded(rng, 45, 45)
		ab, abt, one := NewMatrix(17, 45), NewMatrix(17, 45), NewMatrix(1, 1)
		k.Mul(ab, a, b)
		k.MulT(abt, a, b)
		for i := range 17 {
			for j := range 45 {
				k.Mul(one, a.Slice(i, i+1), b.Block(0, j, 45, 1))
				if one.Data[0] != ab.At(i, j) || k.Dot(a.Row(i), b.Row(j)) != abt.At(i, j) {
					t.Fatalf("cell %d,%d differs when computed alone", i, j)
				}
			}
		}
	})
}

func TestGatherAtEveryWidth(t *testing.T) {
	eachKernel(t, func(t *testing.T, k Kernel, rng *rand.Rand) {
		for width := GatherWidth; width <= 33*GatherWidth; width += GatherWidth {
			tables := View(make([]float64, 12*width), 12, width)
			for i := range tables.Data {
				tables.Data[i] = rng.NormFloat64()
			}
			dst := tables.Row(0)
			scale := tables.Row(1)
			outer := tables.Slice(2, 5)
			inner := tables.Slice(5, 12)
			fibers := []Fiber{NewFiber(2, []uint32{6}), NewFiber(0, []uint32{0, 3, 4}), NewFiber(1, []uint32{5, 1})}
			want := slices.Clone(tables.Data)
			for c := range width {
				for _, f := range fibers {
					for _, m := range f.Members() {
						want[c] += scale[c] * outer.At(int(f.Row), c) * inner.At(int(m), c)
					}
				}
			}
			k.Gather(dst, scale, outer, inner, fibers)
			if !mat.EqualApprox(dense(tables), mat.NewDense(12, width, want), 1e-12) {
				t.Fatalf("width %d is wrong", width)
			}
		}
	})
}

func TestSelect(t *testing.T) {
	for _, want := range Available() {
		t.Setenv("TPIPE_KERNEL", want.String())
		if got, err := Select(); got != want || err != nil {
			t.Errorf("asked for %v, got %v, %v", want, got, err)
		}
	}
	t.Setenv("TPIPE_KERNEL", "sse")
	if _, err := Select(); err == nil {
		t.Error("an unknown kernel was accepted")
	}
}

func BenchmarkProduct(b *testing.B) {
	for _, k := range Available() {
		for _, form := range []Form{AB, ABt} {
			b.Run(fmt.Sprintf("%v/form%d", k, form), func(b *testing.B) {
				p := Product{Form: form, Dst: NewMatrix(12, 48), A: NewMatrix(12, 64), B: NewMatrix(64, 48)}
				if form == ABt {
					p.Dst = NewMatrix(6, 8)
					p.A = NewMatrix(6, 384)
					p.B = NewMatrix(8, 384)
				}
				for b.Loop() {
					k.Do(&p)
				}
				flops := 2 * float64(p.Dst.Rows*p.Dst.Cols*p.A.Cols*b.N)
				b.ReportMetric(flops/b.Elapsed().Seconds()/1e9, "GFLOP/s")
			})
		}
	}
}
