package associate

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// penalties are those that a regression chooses from, as multiples of its number of samples.
var penalties = floats.LogSpan(make([]float64, 11), 1e-4, 10)

// moments are the sums over some samples that a ridge regression needs: Σ (x, 1)·yᵀ, and Σ ‖y‖². With y = (x, 1)
// they are those of the loadings themselves.
type moments struct {
	cross   [][]float64 // by output
	squares float64
}

func newMoments(outputs, rank int) *moments { return &moments{cross: matrix(outputs, rank+1)} }

func matrix(rows, columns int) [][]float64 {
	cells, m := make([]float64, rows*columns), make([][]float64, rows)
	for i := range m {
		m[i] = cells[i*columns:][:columns:columns]
	}
	return m
}

func (m *moments) clear() {
	for _, row := range m.cross {
		clear(row)
	}
	m.squares = 0
}

// add counts a sample in. x ends in 1. With several outputs, the value is the one that is 1 while the others are 0.
func (m *moments) add(x []float64, value float64) {
	row := m.cross[0]
	if len(m.cross) > 1 {
		row, value = m.cross[int(value)], 1
	}
	for j, v := range x {
		row[j] += value * v
	}
	m.squares += value * value
}

func (m *moments) subtract(whole, part *moments) {
	for k, row := range m.cross {
		floats.SubTo(row, whole.cross[k], part.cross[k])
	}
	m.squares = whole.squares - part.squares
}

// design is the loadings of a training set, standardized and turned to their principal axes, on which a ridge
// regression of anything is a division.
type design struct {
	n             float64
	center, scale []float64   // scale multiplies; it is 0 for a component that is constant
	axes          [][]float64 // as rows, with the scale in them
	values        []float64   // the sum of squares along each
	gains         [][]float64 // by penalty and axis: the fall in the residual, per squared cross product
	freedom       []float64   // by penalty: what is left to the residual
}

// newDesign takes Σ (x, 1)(x, 1)ᵀ over the training set, and over all the samples.
func newDesign(gram, whole [][]float64) *design {
	rank := len(gram) - 1
	d := &design{n: gram[rank][rank], center: make([]float64, rank), scale: make([]float64, rank), axes: matrix(rank, rank)}
	floats.ScaleTo(d.center, 1/d.n, gram[rank][:rank])
	scatter := func(i, j int) float64 { return gram[i][j] - d.n*d.center[i]*d.center[j] }
	standard := mat.NewSymDense(rank, nil)
	for i := range rank {
		if scatter(i, i) > 1e-10*whole[i][i] {
			d.scale[i] = math.Sqrt(d.n / scatter(i, i))
		}
		for j := range i + 1 {
			standard.SetSym(j, i, scatter(i, j)*d.scale[i]*d.scale[j])
		}
	}
	var eigen mat.EigenSym
	if d.values = make([]float64, rank); eigen.Factorize(standard, true) {
		for e, value := range eigen.RawValues() {
			d.values[e] = max(value, 0)
			floats.Mul(mat.Col(d.axes[e], e, eigen.RawQ()), d.scale)
		}
	}
	d.gains = matrix(len(penalties), rank)
	for p, share := range penalties {
		penalty, freedom := share*d.n, d.n-1
		for e, value := range d.values {
			d.gains[p][e], freedom = (value+2*penalty)/((value+penalty)*(value+penalty)), freedom-value/(value+penalty)
		}
		d.freedom = append(d.freedom, freedom)
	}
	return d
}

// ridge is the room that regressions work in.
type ridge struct {
	coefficients [][]float64 // by output, with the intercept last
	turned       [][]float64
	energy       []float64
}

func newRidge(outputs, rank int) *ridge {
	return &ridge{matrix(outputs, rank+1), matrix(outputs, rank), make([]float64, rank)}
}

// fit sets the coefficients, under the penalty with the least generalized cross-validation error, and returns that penalty.
func (r *ridge) fit(d *design, m *moments) (penalty float64) {
	rank, spread := len(d.center), m.squares
	clear(r.energy)
	for k, cross := range m.cross {
		spread -= cross[rank] * cross[rank] / d.n
		centered := floats.AddScaledTo(r.coefficients[k][:rank], cross[:rank], -cross[rank], d.center)
		for e, axis := range d.axes {
			r.turned[k][e] = floats.Dot(axis, centered)
			r.energy[e] += r.turned[k][e] * r.turned[k][e]
		}
	}
	least := math.Inf(1)
	for p := len(penalties) - 1; p >= 0; p-- { // a fit that leaves no freedom says nothing of its error
		e := (spread - floats.Dot(d.gains[p], r.energy)) / (d.freedom[p] * d.freedom[p])
		if e < least && (d.freedom[p] >= 2 || penalty == 0) {
			least, penalty = e, penalties[p]*d.n
		}
	}
	for k, row := range r.coefficients {
		clear(row)
		for e, axis := range d.axes {
			floats.AddScaled(row[:rank], r.turned[k][e]/(d.values[e]+penalty), axis)
		}
		row[rank] = m.cross[k][rank]/d.n - floats.Dot(row[:rank], d.center)
	}
	return penalty
}
