package diagnose

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/top"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Outlier is a slice that is past a limit.
type Outlier struct {
	Axis   string         `json:"axis"`
	Label  string         `json:"label"`
	Reason Reason         `json:"reason"`
	Behind []Contribution `json:"behind,omitempty"` // for each other axis, the label with most of the slice's residual
	Cells  []Cell         `json:"cells,omitempty"`  // those with the largest residuals

	mode, slice int
	excess      float64
}

// Reason is the limit that an outlier is past.
type Reason string

// The reasons.
const (
	HighResidual Reason = "residual"
	LowResidual  Reason = "low_residual" // as of a slice that is all zero
	FarScores    Reason = "scores"
)

// Contribution is a label's share of a slice's squared residual.
type Contribution struct {
	Axis  string       `json:"axis"`
	Label string       `json:"label"`
	Share tensor.Float `json:"share"`
}

// Cell is a value beside the model's, both in the input's units.
type Cell struct {
	Block     string       `json:"block,omitempty"` // in a coupled fit
	Labels    []string     `json:"labels"`
	Value     tensor.Float `json:"value"`
	Model     tensor.Float `json:"model"`
	Direction string       `json:"direction"` // of the value from the model: higher or lower
	Share     tensor.Float `json:"share"`
}

// TopContributor returns the first label behind a residual that is too high, or nil.
func (o Outlier) TopContributor() *Contribution {
	if o.Reason != HighResidual || len(o.Behind) == 0 {
		return nil
	}
	return &o.Behind[0]
}

// Why says what sets the slice apart, as a clause.
func (o Outlier) Why() string {
	switch most := o.TopContributor(); {
	case o.Reason == FarScores:
		return "the loadings lie far from those of the other slices"
	case o.Reason == LowResidual:
		return "the values have almost none of the noise that the other slices have"
	case most == nil || len(o.Cells) == 0:
		return "the model misses by far more than elsewhere"
	default:
		worst := o.Cells[0]
		return fmt.Sprintf("the model misses by far more than elsewhere, with %.0f%% of that in %s %s; the worst cell is %.4g where "+
			"%.4g was expected", 100*most.Share, most.Axis, problem.Quote(most.Label), worst.Value, worst.Model)
	}
}

// Each explanation reads a slice, so data with a great many outliers gets them for the worst.
const explained, cellsNamed = 200, 5

// outliers returns the flagged slices, the worst first.
func (j *judgedSlices) outliers() (outliers []Outlier) {
	for mode, axis := range j.set.Axes {
		for i, slice := range j.slices[mode] {
			if slice.Outlier() {
				o := Outlier{Axis: axis.Name, Label: axis.Labels[i], Reason: slice.Reason, mode: mode, slice: i, excess: slice.excess}
				outliers = append(outliers, o)
			}
		}
	}
	slices.SortStableFunc(outliers, func(a, b Outlier) int { return cmp.Compare(b.excess, a.excess) })
	var inverses []inverseFunc
	for i := 0; len(outliers) > 0 && i < len(j.set.Blocks); i++ {
		inverses = append(inverses, j.data.Blocks()[i].InputUnits())
	}
	for i := range outliers[:min(len(outliers), explained)] {
		j.explain(&outliers[i], inverses)
	}
	return outliers
}

// explain finds the cells and the labels that hold most of an outlier's residual.
func (j *judgedSlices) explain(o *Outlier, inverses []inverseFunc) {
	axes := j.set.Axes
	byLabel := make([][]float64, len(axes))
	for block, b := range j.set.Blocks {
		if own := slices.Index(b.Modes, o.mode); own >= 0 {
			o.Cells = append(o.Cells, j.explainIn(block, own, o, inverses[block], byLabel)...)
		}
	}
	slices.SortStableFunc(o.Cells, func(a, b Cell) int { return cmp.Compare(b.Share, a.Share) })
	o.Cells = o.Cells[:min(len(o.Cells), cellsNamed)]
	for mode, shares := range byLabel {
		if len(shares) > 1 && len(o.Cells) > 0 {
			most := floats.MaxIdx(shares)
			o.Behind = append(o.Behind, Contribution{axes[mode].Name, axes[mode].Labels[most], tensor.Float(shares[most])})
		}
	}
	// The label that stands out most from an even share comes first.
	lift := func(c Contribution) float64 { return float64(c.Share) - 1/float64(len(axes[axes.Mode(c.Axis)].Labels)) }
	slices.SortStableFunc(o.Behind, func(a, b Contribution) int { return cmp.Compare(lift(b), lift(a)) })
}

// explainIn returns the outlier's worst cells in one block, and adds the shares of all its cells to their labels'.
func (j *judgedSlices) explainIn(block, own int, o *Outlier, inverse inverseFunc, byLabel [][]float64) (cells []Cell) {
	b, total := j.set.Blocks[block], j.residuals.Slices[o.mode][o.slice].SSE
	x := b.X.Take(own, []int{o.slice})
	model, shares, index := make([]float64, x.Len()), make([]float64, x.Len()), make([]int, x.Order())
	j.model.Of(j.set, block).TakeRows(own, []int{o.slice}).Reconstruct(model, 0)
	for axis, mode := range b.Modes {
		if byLabel[mode] == nil {
			byLabel[mode] = make([]float64, x.Shape()[axis])
		}
	}
	for offset := range model {
		residual := b.Scale * (x.Cell(offset) - model[offset]) / j.residuals.Unit
		if shares[offset] = residual * residual / total; shares[offset] > 0 && !math.IsInf(shares[offset], 0) {
			for axis, i := range index {
				byLabel[b.Modes[axis]][i] += shares[offset]
			}
		} else {
			shares[offset] = math.NaN()
		}
		x.Shape().Next(index)
	}
	for _, offset := range top.K(cellsNamed, len(shares), func(offset int) float64 { return shares[offset] }) {
		x.Shape().Index(index, offset)
		index[own] = o.slice
		c := Cell{Labels: x.Axes().LabelsAt(offset), Direction: "higher", Share: tensor.Float(shares[offset])}
		c.Value, c.Model = tensor.Float(inverse(x.Cell(offset), index)), tensor.Float(inverse(model[offset], index))
		if c.Value < c.Model {
			c.Direction = "lower"
		}
		if j.set.Coupled() {
			c.Block = b.Name
		}
		cells = append(cells, c)
	}
	return cells
}
