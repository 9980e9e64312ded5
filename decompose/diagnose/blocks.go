package diagnose

import (
	"math"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/frame"
	"github.com/tpipe-dev/tpipe/internal/limit"
	"github.com/tpipe-dev/tpipe/internal/top"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// BlockSummary describes a coupled model's fit to one of its tensors.
type BlockSummary struct {
	Name       string         `json:"name"`
	Axes       []string       `json:"axes"`
	Shape      tensor.Shape   `json:"shape"` // of the labels that it has values for
	Missing    int            `json:"missing"`
	SumSquares tensor.Float   `json:"sum_of_squares"` // before it was scaled
	R2X        tensor.Float   `json:"r2x"`
	Weights    []tensor.Float `json:"weights,omitempty"` // in its own units
	Shares     []tensor.Float `json:"shares,omitempty"`  // of its model's sum of squares
}

// DescribeBlocks describes the blocks of a coupled set, before any fit.
func DescribeBlocks(set *tensor.Set) (summaries []BlockSummary) {
	for i := 0; set.Coupled() && i < len(set.Blocks); i++ {
		x := set.Blocks[i].X
		s := BlockSummary{Name: set.Blocks[i].Name, Axes: x.Axes().Names(), SumSquares: tensor.Float(x.Summary().SumSquares)}
		for _, counts := range x.Observed() {
			s.Shape = append(s.Shape, len(slices.DeleteFunc(counts, func(count int) bool { return count == 0 })))
		}
		s.Missing, s.R2X = s.Shape.Cells()-(x.Len()-x.Summary().Missing), tensor.Float(math.NaN())
		summaries = append(summaries, s)
	}
	return summaries
}

// blockFits says how well a coupled model fits each block, and which components lie in which.
func blockFits(set *tensor.Set, m *decompose.Model, residuals decompose.Residuals) (f Finding) {
	summaries := DescribeBlocks(set)
	if summaries == nil {
		return f
	}
	f.Record = func(d *Diagnostics) { d.Fit.Blocks = summaries }
	shares := figure.Heat{RowTitle: "block", ColumnTitle: "component", ValueTitle: "share of the block", Shares: true}
	shares.Panels = []figure.Panel{{Values: figure.NewCells(len(summaries), m.Rank())}}
	t := figure.Table{Title: "The fit to each block", Head: []string{"Block", "Labels with values", "R2X"}}
	var explained []string
	for i := range summaries {
		s, own := &summaries[i], onObserved(m.Of(set, i), set.Blocks[i].X)
		s.R2X, s.Weights = tensor.Float(residuals.ByBlock[i].R2X()), tensor.Floats[tensor.Float](own.Weights)
		s.Shares = tensor.Floats[tensor.Float](own.Shares())
		copy(shares.Panels[0].Values.Values[i*m.Rank():], tensor.Floats[float64](s.Shares))
		shares.Rows = append(shares.Rows, s.Name)
		t.Rows = append(t.Rows, []string{s.Name, limit.Lengths(s.Axes, s.Shape), figure.Percent(float64(s.R2X))})
		if !math.IsNaN(float64(s.R2X)) {
			explained = append(explained, figure.Percent(float64(s.R2X))+" of "+s.Name)
		}
	}
	for c := range m.Rank() {
		shares.Columns = append(shares.Columns, strconv.Itoa(c+1))
	}
	f.claim("By block, it explains %s.", english.WordSeries(explained, "and"))
	f.Section = figure.Section{Title: "Blocks", Tables: []figure.Table{t}, Lead: "The blocks are fitted together. An axis that they " +
		"share has one set of loadings, and each block has its own weight for each component."}
	f.Section.Add("blocks", "Each component's share of each block", "A row adds up to 1.", shares)
	f.Tables = []Table{{Name: "blocks", Table: blockTable(summaries, m.Rank())}}
	return f
}

// onObserved returns a block's model without the labels that the block has no value for.
func onObserved(m *decompose.Model, x *tensor.Dense) *decompose.Model {
	for mode, counts := range x.Observed() {
		rows := top.Count(len(counts))
		for i, count := range counts {
			if count == 0 {
				rows[i] = -1
			}
		}
		m = m.TakeRows(mode, rows)
	}
	return m
}

func blockTable(summaries []BlockSummary, rank int) frame.Table {
	return frame.Table{Rows: len(summaries) * rank, Columns: []frame.Column{
		{Name: "block", Text: func(row int) string { return summaries[row/rank].Name }},
		{Name: "component", Count: func(row int) int { return row%rank + 1 }},
		{Name: "weight", Number: func(row int) float64 { return float64(summaries[row/rank].Weights[row%rank]) }},
		{Name: "share", Number: func(row int) float64 { return float64(summaries[row/rank].Shares[row%rank]) }},
	}}
}

// blocks adds, for a fit, the components that only matrices carry. A matrix does not pin a component down: any mix of
// two such fits as well, and a lone one can take on any part of the other components' loadings.
func blocks(s *study) Finding {
	const negligible = 0.01 // of the component's squared size, and of a tensor's sum of squares
	f := blockFits(s.set, &s.Fit.Model, s.Fit.Residuals)
	var loose []int
	for c := 0; s.set.Coupled() && s.Rank > 1 && c < s.Rank; c++ {
		pinned := false
		for i, b := range s.set.Blocks {
			own, whole := b.Scale*s.Fit.Blocks[i].Weights[c], s.Fit.Weights[c]
			carried := own*own > negligible*s.Fit.ByBlock[i].SS || own*own > 10*negligible*whole*whole
			pinned = pinned || carried && !isMatrix(b.X)
		}
		if !pinned {
			loose = append(loose, c)
		}
	}
	if loose != nil {
		f.doubt("it lies only in matrices, which do not pin it down", loose...)
		f.warn(problem.MatrixOnly, "%s: only matrices carry this, and other loadings would fit them as well. Lower the rank, or the "+
			"weight of the matrices under couple.", named(loose))
	}
	return f
}
