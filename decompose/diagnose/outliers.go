package diagnose

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/tpipe-dev/tpipe/internal/top"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Outlier is a slice that is past a limit.
type Outlier struct {
	Axis   string         `json:"axis"`
	Label  string         `json:"label"`
	Reason string         `json:"reason"`           // residual, or scores
	Behind []Contribution `json:"behind,omitempty"` // for each other axis, the label with most of the slice's residual
	Cells  []Cell         `json:"cells,omitempty"`  // those with the largest residuals

	mode, slice int
	excess      float64
}

// TopContributor returns the first label behind a residual that is past its limit, or nil.
func (o Outlier) TopContributor() *Contribution {
	if o.Reason != "residual" || len(o.Behind) == 0 {
		return nil
	}
	return &o.Behind[0]
}

// Contribution is a label's share of a slice's squared residual.
type Contribution struct {
	Axis  string       `json:"axis"`
	Label string       `json:"label"`
	Share tensor.Float `json:"share"`
}

// Cell is a value beside the model's, both after preprocessing.
type Cell struct {
	Labels []string     `json:"labels"`
	Value  tensor.Float `json:"value"`
	Model  tensor.Float `json:"model"`
	Share  tensor.Float `json:"share"`
}

// Each explanation reads a slice, so a tensor with a great many outliers gets them for the worst.
const explained, cellsNamed = 200, 5

// outliers returns the flagged slices, the worst first.
func (j *judgedSlices) outliers() (outliers []Outlier) {
	for mode, axis := range j.x.Axes() {
		for i, slice := range j.slices[mode] {
			o := Outlier{Axis: axis.Name, Label: axis.Labels[i], Reason: "scores", mode: mode, slice: i}
			if slice.OddResidual {
				o.Reason, o.excess = "residual", slice.Residual/slice.Limit
			}
			if slice.Outlier() {
				outliers = append(outliers, o)
			}
		}
	}
	slices.SortStableFunc(outliers, func(a, b Outlier) int { return cmp.Compare(b.excess, a.excess) })
	for i := range outliers[:min(len(outliers), explained)] {
		j.explain(&outliers[i])
	}
	return outliers
}

func (j *judgedSlices) explain(o *Outlier) {
	x := j.x.Take(o.mode, []int{o.slice})
	model, axes, total := make([]float64, x.Len()), x.Axes(), j.residuals.Slices[o.mode][o.slice].SSE
	j.model.TakeRows(o.mode, []int{o.slice}).Reconstruct(model, 0)
	share := func(offset int) float64 {
		residual := (x.Cell(offset) - model[offset]) / j.residuals.Unit
		return residual * residual / total
	}
	shares, index := make([][]float64, len(axes)), make([]int, len(axes))
	for mode, n := range x.Shape() {
		shares[mode] = make([]float64, n)
	}
	part := func(offset int) float64 {
		if v := share(offset); v > 0 && !math.IsInf(v, 0) {
			return v
		}
		return math.NaN()
	}
	for offset := range model {
		for mode, i := range index {
			if v := part(offset); v > 0 {
				shares[mode][i] += v
			}
		}
		x.Shape().Next(index)
	}
	largest := top.K(cellsNamed, len(model), part)
	for _, offset := range largest {
		value, modelled := tensor.Float(x.Cell(offset)), tensor.Float(model[offset])
		o.Cells = append(o.Cells, Cell{axes.LabelsAt(offset), value, modelled, tensor.Float(share(offset))})
	}
	for mode, axis := range axes {
		if most := floats.MaxIdx(shares[mode]); len(axis.Labels) > 1 && len(largest) > 0 {
			o.Behind = append(o.Behind, Contribution{axis.Name, axis.Labels[most], tensor.Float(shares[mode][most])})
		}
	}
	// The label that stands out most from an even share comes first.
	lift := func(b Contribution) float64 { return float64(b.Share) - 1/float64(len(axes[axes.Mode(b.Axis)].Labels)) }
	slices.SortStableFunc(o.Behind, func(a, b Contribution) int { return cmp.Compare(lift(b), lift(a)) })
}
