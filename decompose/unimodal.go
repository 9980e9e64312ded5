package decompose

import (
	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/solve"
)

// unimodalMode solves a factor whose columns have one peak each. That ties the rows together, so it keeps the
// equations of all of them, and then renews one column at a time (HALS) by a weighted unimodal regression.
type unimodalMode struct {
	regression *solve.Unimodal
	grams      []kernel.Matrix // by class of rows
	rhs        kernel.Matrix
	weights    []float64
}

func newUnimodalMode(s *jointMode) *unimodalMode {
	rank, n := s.als.rank, s.als.data.shape[s.mode]
	u := &unimodalMode{regression: solve.NewUnimodal(n), rhs: kernel.NewMatrix(rank, n), weights: make([]float64, n)}
	for range s.classes {
		u.grams = append(u.grams, kernel.NewMatrix(rank, rank))
	}
	return u
}

// keep stores the equations of one class of rows.
func (u *unimodalMode) keep(class int, rows []int, gram, rhs kernel.Matrix) {
	u.grams[class].CopyFrom(gram)
	for r := range rhs.Rows {
		for j, row := range rows {
			u.rhs.Set(r, row, rhs.At(r, j))
		}
	}
}

func (u *unimodalMode) solve(f kernel.Matrix, classes []rowClass) {
	const passes = 3
	for range passes {
		for r := range f.Rows {
			u.renew(f, r, classes)
		}
	}
}

func (u *unimodalMode) renew(f kernel.Matrix, r int, classes []rowClass) {
	largest := 0.0
	for _, gram := range u.grams {
		largest = max(largest, gram.At(r, r))
	}
	column := f.Row(r)
	if !(largest > 0) {
		clear(column)
		return
	}
	for class, c := range classes {
		gram := u.grams[class].Row(r)
		weight := max(gram[r], 1e-12*largest) // a row that the data says nothing about goes with its neighbors
		for _, row := range c.rows {
			gradient := u.rhs.At(r, row)
			for s, v := range gram {
				gradient -= v * f.Data[s*f.Stride+row]
			}
			column[row], u.weights[row] = column[row]+gradient/weight, weight/largest
		}
	}
	u.regression.Project(column, u.weights)
}

// constrain moves a vector of a mode to the nearest one that its constraints allow.
func (a *als) constrain(mode int, v []float64) {
	if joint := a.joint[mode]; joint != nil && joint.unimodal != nil {
		joint.unimodal.regression.Project(v, nil)
	} else if a.nonnegative[mode] {
		clip(v)
	}
}
