package export

import (
	"fmt"
	"io"
	"math"

	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/export/folder"
	"github.com/tpipe-dev/tpipe/export/table"
	"github.com/tpipe-dev/tpipe/internal/frame"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

func tableFile(stem string, format table.Format, t frame.Table) folder.File {
	return folder.File{Name: stem + "." + string(format), Write: func(w io.Writer) error { return table.Write(w, t, format) }}
}

func (r *Result) tables(format table.Format) []folder.File {
	s, axes := r.Study, r.Tensor.Axes()
	files := []folder.File{tableFile("trace", format, traceTable(s)), tableFile("slices", format, sliceTable(s, axes))}
	for mode, stem := range fileStems(axes) {
		factor := labelTable(axes[mode])
		for c := range s.Rank {
			factor.Columns = append(factor.Columns, frame.Column{
				Name: fmt.Sprintf("component_%d", c+1), Number: func(row int) float64 { return s.Fit.Factors[mode].At(row, c) },
			})
		}
		files = append(files, tableFile("factors/"+stem, format, factor))
		if s.Intervals != nil && s.Intervals[mode] != nil {
			files = append(files, tableFile("intervals/"+stem, format, intervalTable(s.Intervals[mode], axes[mode], s.Rank)))
		}
	}
	if s.Ranks != nil {
		files = append(files, tableFile("ranks", format, rankTable(s)))
	}
	return files
}

func (r *Result) labelTables(format table.Format) (files []folder.File) {
	for mode, stem := range fileStems(r.Tensor.Axes()) {
		files = append(files, tableFile("labels/"+stem, format, labelTable(r.Tensor.Axes()[mode])))
	}
	return files
}

func labelTable(axis tensor.Axis) frame.Table {
	t := frame.Table{Rows: len(axis.Labels)}
	for _, a := range append([]tensor.Annotation{{Name: axis.Name, Values: axis.Labels}}, axis.Annotations...) {
		t.Columns = append(t.Columns, frame.Column{Name: a.Name, Text: func(row int) string { return a.Values[row] }})
	}
	return t
}

func traceTable(s *validate.Result) frame.Table {
	trace := s.Fit.Trace
	sweep := frame.Column{Name: "sweep", Count: func(row int) int { return trace[row].Number }}
	if s.Method == validate.Power {
		return frame.Table{Rows: len(trace), Columns: []frame.Column{
			sweep,
			{Name: "lambda", Number: func(row int) float64 { return trace[row].Lambda }},
			{Name: "residual", Number: func(row int) float64 { return trace[row].Residual }},
		}}
	}
	return frame.Table{Rows: len(trace), Columns: []frame.Column{
		sweep,
		{Name: "r2x", Number: func(row int) float64 { return trace[row].R2X }},
		{Name: "step", Number: func(row int) float64 {
			if trace[row].Step == 0 {
				return math.NaN()
			}
			return trace[row].Step
		}},
		{Name: "accepted", Flag: func(row int) (bool, bool) { return trace[row].Accepted, trace[row].Step != 0 }},
	}}
}

func sliceTable(s *validate.Result, axes tensor.Axes) frame.Table {
	locate := func(row int) (mode, i int) {
		for ; row >= len(s.Slices[mode]); mode++ {
			row -= len(s.Slices[mode])
		}
		return mode, row
	}
	slice := func(row int) *validate.Slice {
		mode, i := locate(row)
		return &s.Slices[mode][i]
	}
	t := frame.Table{Columns: []frame.Column{
		{Name: "axis", Text: func(row int) string { mode, _ := locate(row); return axes[mode].Name }},
		{Name: "label", Text: func(row int) string { mode, i := locate(row); return axes[mode].Labels[i] }},
		{Name: "observed", Count: func(row int) int { return slice(row).Observed }},
		{Name: "r2x", Number: func(row int) float64 { return slice(row).R2X }},
		{Name: "leverage", Number: func(row int) float64 { return slice(row).Leverage }},
		{Name: "outlier", Flag: func(row int) (bool, bool) { return slice(row).Outlier(), true }},
	}}
	for _, axis := range axes {
		t.Rows += len(axis.Labels)
	}
	return t
}

func intervalTable(in *validate.Interval, axis tensor.Axis, rank int) frame.Table {
	return frame.Table{Rows: len(axis.Labels) * rank, Columns: []frame.Column{
		{Name: "label", Text: func(row int) string { return axis.Labels[row/rank] }},
		{Name: "component", Count: func(row int) int { return row%rank + 1 }},
		{Name: "low", Number: func(row int) float64 { return in.Low.At(row/rank, row%rank) }},
		{Name: "high", Number: func(row int) float64 { return in.High.At(row/rank, row%rank) }},
	}}
}

func rankTable(s *validate.Result) frame.Table {
	ranks := s.Ranks
	t := frame.Table{Rows: len(ranks), Columns: []frame.Column{
		{Name: "rank", Count: func(row int) int { return ranks[row].Rank }},
		{Name: "r2x", Number: func(row int) float64 { return ranks[row].R2X }},
		{Name: "q2x", Number: func(row int) float64 { return ranks[row].Q2X }},
		{Name: "q2x_se", Number: func(row int) float64 { return ranks[row].Q2XError }},
		{Name: "core_consistency", Number: func(row int) float64 { return ranks[row].CoreConsistency }},
		{Name: "degenerate", Flag: func(row int) (bool, bool) { return ranks[row].Degenerate, true }},
	}}
	if s.Halved != "" {
		t.Columns = append(t.Columns, frame.Column{Name: "stability", Number: func(row int) float64 { return ranks[row].Stability }})
	}
	return t
}
