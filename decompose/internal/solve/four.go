package solve

import "math"

// lanes holds one number of each of four systems.
type lanes struct{ a, b, c, d float64 }

func (x lanes) mul(y *lanes) lanes { return lanes{x.a * y.a, x.b * y.b, x.c * y.c, x.d * y.d} }

func (x lanes) add(y lanes) lanes { return lanes{x.a + y.a, x.b + y.b, x.c + y.c, x.d + y.d} }
func (x lanes) sub(y lanes) lanes { return lanes{x.a - y.a, x.b - y.b, x.c - y.c, x.d - y.d} }

// fusedAdd returns x + y·z, rounded as the kernels round it.
func (x lanes) fusedAdd(y, z *lanes) lanes {
	return lanes{math.FMA(y.a, z.a, x.a), math.FMA(y.b, z.b, x.b), math.FMA(y.c, z.c, x.c), math.FMA(y.d, z.d, x.d)}
}

func (x lanes) mulSub(y, z *lanes) lanes {
	return lanes{x.a - y.a*z.a, x.b - y.b*z.b, x.c - y.c*z.c, x.d - y.d*z.d}
}

// Four solves four regular systems that have one right-hand side each. A lone small system keeps the processor
// waiting for each division in turn; four side by side take hardly longer.
type Four struct {
	rows   [][]lanes // the lower triangle, then the right-hand side
	scaled []lanes
	x      []lanes
}

// NewFour returns room for systems of n unknowns.
func NewFour(n int) *Four {
	f, cells := &Four{scaled: make([]lanes, n+1), x: make([]lanes, n)}, make([]lanes, (n+1)*(n+2)/2)
	for i := range n + 1 {
		f.rows, cells = append(f.rows, cells[:i+1]), cells[i+1:]
	}
	return f
}

// SetRow sets row i of each system's lower triangle to that of base less scale times its own terms,
// and entry i of each right-hand side.
func (f *Four) SetRow(i int, base []float64, scale float64, a, b, c, d []float64, rhs *[4]float64) {
	row := f.rows[i]
	base = base[:len(row)]
	a = a[:len(row)]
	b = b[:len(row)]
	c = c[:len(row)]
	d = d[:len(row)]
	for j, v := range base {
		row[j] = lanes{v - scale*a[j], v - scale*b[j], v - scale*c[j], v - scale*d[j]}
	}
	f.rows[len(f.rows)-1][i] = lanes{rhs[0], rhs[1], rhs[2], rhs[3]}
}

// Solve factorizes each system as L·D·Lᵀ, and fails if any is singular. diag is as System's Diag.
func (f *Four) Solve(diag []float64) bool {
	for i, row := range f.rows {
		pivot := row[i]
		for j, above := range f.rows[:i] {
			v, scaled := row[j], f.scaled[:len(above)]
			for k := range len(above) - 1 {
				v = v.mulSub(&scaled[k], &above[k])
			}
			scaled[j], row[j] = v, v.mul(&above[j])
			pivot = pivot.mulSub(&scaled[j], &row[j])
		}
		if i == len(diag) {
			break
		}
		if least := negligible * diag[i]; !(pivot.a > least && pivot.b > least && pivot.c > least && pivot.d > least) {
			return false
		}
		row[i] = lanes{1 / pivot.a, 1 / pivot.b, 1 / pivot.c, 1 / pivot.d}
	}
	x := f.rows[len(diag)]
	for i := len(diag) - 1; i > 0; i-- {
		for k, row := 0, f.rows[i][:i]; k < len(row); k++ {
			x[k] = x[k].mulSub(&row[k], &x[i])
		}
	}
	return true
}

// Solution returns unknown i of each system.
func (f *Four) Solution(i int) (a, b, c, d float64) {
	x := &f.rows[len(f.rows)-1][i]
	return x.a, x.b, x.c, x.d
}

// SetSolution sets unknown i of each system, for Nonnegative to start from.
func (f *Four) SetSolution(i int, a, b, c, d float64) { f.x[i] = lanes{a, b, c, d} }

// Nonnegative is System.Nonnegative for each system. It fails, and changes nothing, if a diagonal is negligible.
func (f *Four) Nonnegative(diag []float64, effort Effort) bool {
	x, want := f.x, f.rows[len(diag)]
	for r, row := range f.rows[:len(diag)] {
		d, least := row[r], negligible*diag[r]
		if !(d.a > least && d.b > least && d.c > least && d.d > least) {
			return false
		}
		f.scaled[r] = lanes{1 / d.a, 1 / d.b, 1 / d.c, 1 / d.d}
	}
	var enough lanes
	for pass := range effort.Passes {
		var change lanes
		for r, old := range x {
			var fitted lanes
			for s := range r {
				fitted = fitted.fusedAdd(&f.rows[r][s], &x[s])
			}
			for s := r; s < len(x); s++ {
				fitted = fitted.fusedAdd(&f.rows[s][r], &x[s])
			}
			v := old.add(want[r].sub(fitted).mul(&f.scaled[r]))
			x[r] = lanes{Clip(v.a), Clip(v.b), Clip(v.c), Clip(v.d)}
			moved := x[r].sub(old)
			change = change.add(moved.mul(&moved).mul(&f.rows[r][r]))
		}
		if pass == 0 {
			enough = change.mul(&lanes{effort.Tolerance, effort.Tolerance, effort.Tolerance, effort.Tolerance})
		} else if f.freeze(change, enough) {
			break
		}
	}
	copy(want, x)
	return true
}

// freeze gives the systems that have changed little enough a step of zero from now on, and reports whether all have.
func (f *Four) freeze(change, enough lanes) bool {
	going := func(change, enough float64) float64 {
		if change <= enough {
			return 0
		}
		return 1
	}
	keep := lanes{going(change.a, enough.a), going(change.b, enough.b), going(change.c, enough.c), going(change.d, enough.d)}
	for r := range f.x {
		f.scaled[r] = f.scaled[r].mul(&keep)
	}
	return keep == lanes{}
}
