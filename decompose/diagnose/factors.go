package diagnose

import (
	"fmt"

	"github.com/dustin/go-humanize/english"

	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/internal/frame"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// factors describes a model. It comes first, since the other checks add to its part of the diagnostics.
func factors(m *Model, r2x float64, shares []float64, consistency float64) Finding {
	rank := m.Rank()
	f := Finding{Record: func(d *Diagnostics) {
		d.Fit = &FitSummary{Method: m.Method, Rank: rank, R2X: tensor.Float(r2x), CoreConsistency: tensor.Float(consistency)}
		d.Fit.Weights, d.Fit.Shares = tensor.Floats[tensor.Float](m.Weights), tensor.Floats[tensor.Float](shares)
	}}
	f.claim("A model of %s explains %s of the sum of squares (R2X).", english.Plural(rank, "component", ""), figure.Percent(r2x))
	for mode, axis := range m.Axes {
		t := componentTable(axis, rank, m.Factors[mode].At)
		f.Tables = append(f.Tables, Table{"factors", axis.Name, t})
	}
	return f
}

// componentTable has a row for each label of an axis, and a column for each component.
func componentTable(axis tensor.Axis, rank int, cell func(row, component int) float64) frame.Table {
	t := labelTable(axis)
	for c := range rank {
		number := func(row int) float64 { return cell(row, c) }
		t.Columns = append(t.Columns, frame.Column{Name: fmt.Sprintf("component_%d", c+1), Number: number})
	}
	return t
}

func labelTable(axis tensor.Axis) frame.Table {
	t := frame.Table{Rows: len(axis.Labels)}
	for _, a := range append([]tensor.Annotation{{Name: axis.Name, Values: axis.Labels}}, axis.Annotations...) {
		t.Columns = append(t.Columns, frame.Column{Name: a.Name, Text: func(row int) string { return a.Values[row] }})
	}
	return t
}

func intervals(s *study) (f Finding) {
	for mode, in := range s.Intervals {
		if axis := s.set.Axes[mode]; in != nil {
			f.Tables = append(f.Tables, Table{"intervals", axis.Name, intervalTable(in, axis, s.Rank)})
		}
	}
	return f
}

func intervalTable(in *validate.Interval, axis tensor.Axis, rank int) frame.Table {
	return frame.Table{Rows: len(axis.Labels) * rank, Columns: []frame.Column{
		{Name: "label", Text: func(row int) string { return axis.Labels[row/rank] }},
		{Name: "component", Count: func(row int) int { return row%rank + 1 }},
		{Name: "low", Number: func(row int) float64 { return in.Low.At(row/rank, row%rank) }},
		{Name: "high", Number: func(row int) float64 { return in.High.At(row/rank, row%rank) }},
	}}
}
