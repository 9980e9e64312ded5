package solve

// lanes holds one number of each of four systems.
type lanes struct{ a, b, c, d float64 }

func (x lanes) mul(y *lanes) lanes { return lanes{x.a * y.a, x.b * y.b, x.c * y.c, x.d * y.d} }

func (x lanes) mulSub(y, z *lanes) lanes {
	return lanes{x.a - y.a*z.a, x.b - y.b*z.b, x.c - y.c*z.c, x.d - y.d*z.d}
}

// Four solves four regular systems that have one right-hand side each. A lone small system keeps the processor
// waiting for each division in turn; four side by side take hardly longer.
type Four struct {
	rows   [][]lanes // the lower triangle, then the right-hand side
	scaled []lanes
}

// NewFour returns room for systems of n unknowns.
func NewFour(n int) *Four {
	f, cells := &Four{scaled: make([]lanes, n+1)}, make([]lanes, (n+1)*(n+2)/2)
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
