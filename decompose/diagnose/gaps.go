package diagnose

import (
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat"

	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/internal/top"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// view counts missing cells over two axes.
type view struct {
	rows, columns int // modes
	row, column   []int
	cells         *figure.Cells
}

func newView(shape tensor.Shape, rows, columns int) *view {
	if shape[columns] > shape[rows] {
		rows, columns = columns, rows
	}
	v := &view{rows: rows, columns: columns, cells: figure.NewCells(min(shape[rows], 200), min(shape[columns], 60))}
	for i := range shape[rows] {
		v.row = append(v.row, i*v.cells.Rows/shape[rows])
	}
	for j := range shape[columns] {
		v.column = append(v.column, j*v.cells.Columns/shape[columns])
	}
	return v
}

// toShares divides each count by the cells behind it.
func (v *view) toShares(total int) {
	heights, widths := make([]int, v.cells.Rows), make([]int, v.cells.Columns)
	for _, i := range v.row {
		heights[i]++
	}
	for _, j := range v.column {
		widths[j]++
	}
	depth := total / len(v.row) / len(v.column)
	for at := range v.cells.Values {
		v.cells.Values[at] /= float64(heights[at/len(widths)] * widths[at%len(widths)] * depth)
	}
}

// gaps shows where the main tensor's cells are missing.
func gaps(data *Data) (f Finding) {
	if x := data.Tensor; x.Summary().Missing > 0 {
		f.cite("%s of the cells are missing.", figure.Percent(float64(x.Summary().Missing)/float64(x.Len())))
		f.Section = gapSection(x)
	}
	return f
}

func gapSection(x *tensor.Dense) figure.Section {
	const mostCounted = 2_000_000
	s := figure.Section{Part: figure.Checks, Title: "Missing cells"}
	s.Lead = fmt.Sprintf("%s of %s cells have no value. The figures show the axes on which the gaps cluster most.",
		figure.Count(x.Summary().Missing), figure.Count(x.Len()))
	var views []*view
	for a := range x.Order() {
		for b := range a {
			views = append(views, newView(x.Shape(), b, a))
		}
	}
	if x.Summary().Missing <= mostCounted {
		countGaps(x, views)
	} else {
		s.Lead += " Their shares are estimated from a random sample of the cells."
		sampleGaps(x, views)
	}
	contrast := make([]float64, len(views))
	for i, v := range views {
		contrast[i] = stat.PopVariance(v.cells.Values, nil)
	}
	for _, i := range top.K(2, len(views), func(i int) float64 { return contrast[i] }) {
		rows, columns := x.Axes()[views[i].rows], x.Axes()[views[i].columns]
		name, title := fmt.Sprintf("missing_%d_%d", views[i].rows, views[i].columns), "Missing cells by "+rows.Name+" and "+columns.Name
		s.Add(name, title, "", figure.Heat{
			Rows: rows.Labels, Columns: columns.Labels, RowTitle: rows.Name, ColumnTitle: columns.Name, ValueTitle: "share missing",
			Shares: true, Panels: []figure.Panel{{Values: views[i].cells}},
		})
	}
	return s
}

func countGaps(x *tensor.Dense, views []*view) {
	index, last, fiberEnd := make([]int, x.Order()), x.Order()-1, 0
	for offset := range x.Gaps(0, x.Len()) {
		if offset >= fiberEnd {
			x.Shape().Index(index, offset)
			fiberEnd = offset - index[last] + x.Shape()[last]
		}
		index[last] = offset - fiberEnd + x.Shape()[last]
		for _, v := range views {
			v.cells.Values[v.row[index[v.rows]]*v.cells.Columns+v.column[index[v.columns]]]++
		}
	}
	for _, v := range views {
		v.toShares(x.Len())
	}
}

// sampleGaps looks at a few cells behind each of a view's.
func sampleGaps(x *tensor.Dense, views []*view) {
	const total = 300_000
	random, shape, index := rand.New(rand.NewPCG(0, 0)), x.Shape(), make([]int, x.Order())
	within := func(bin, bins, mode int) {
		from, to := (bin*shape[mode]+bins-1)/bins, ((bin+1)*shape[mode]+bins-1)/bins
		index[mode] = from + random.IntN(to-from)
	}
	for _, v := range views {
		draws := total / len(v.cells.Values)
		for draw := range draws * len(v.cells.Values) {
			at := draw / draws
			for mode, n := range shape {
				index[mode] = random.IntN(n)
			}
			within(at/v.cells.Columns, v.cells.Rows, v.rows)
			within(at%v.cells.Columns, v.cells.Columns, v.columns)
			if x.IsMissing(shape.Offset(index...)) {
				v.cells.Values[at] += 1 / float64(draws)
			}
		}
	}
}
