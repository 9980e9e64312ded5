package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/top"
	"github.com/tpipe-dev/tpipe/reshape"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// view lays out the slices of one axis of one block as matrices. Its rows are the longest other axis, and its columns the rest.
type view struct {
	diagnose.Block
	block, own, mode int // own is the axis's position in the block
	modes            []int
	model            *decompose.Model
	inputUnits       func(v float64, index []int) float64
	others           []int   // the block's other axes, the longest first
	kept             [][]int // their labels that are shown
	rows, columns    []int   // offsets in the block
	thinned          bool
	worst            []int // the slices with the largest residuals that it shows a value of
}

func (r *report) newViews() (views []*view) {
	const most = 16
	set, samples := r.Data.Set(), r.sampleMode()
	for block, b := range r.Data.Blocks() {
		inputUnits := b.InputUnits()
		for own, mode := range set.Blocks[block].Modes {
			v := &view{Block: b, block: block, own: own, mode: mode, modes: set.Blocks[block].Modes, inputUnits: inputUnits}
			v.model = r.Model.Of(set, block)
			v.layOut()
			v.worst = slices.DeleteFunc(slices.Clone(r.rankings[mode].worst), v.isEmpty)
			if len(v.worst) > 0 && len(views) < most {
				views = append(views, v)
			}
		}
	}
	first := func(v *view) int { return min(1, (v.mode-samples)*(v.mode-samples)) }
	slices.SortStableFunc(views, func(a, b *view) int { return first(a) - first(b) })
	return views
}

// layOut keeps every label of the other axes, or evenly spaced ones if a slice is too large to draw.
func (v *view) layOut() {
	shape, mostCells := v.Tensor.Shape(), 12_000
	if shape.Cells()/shape[v.own] > mostCells { // it cannot be whole anyway
		mostCells = 4000
	}
	v.others = slices.Delete(top.Count(len(shape)), v.own, v.own+1)
	slices.SortStableFunc(v.others, func(a, b int) int { return shape[b] - shape[a] })
	slices.Reverse(v.others[1:]) // the columns then lie in a few wide bands
	counts := make(tensor.Shape, len(v.others))
	for i, axis := range v.others {
		counts[i] = min(shape[axis], figure.MostCells)
	}
	for counts.Cells() > mostCells || counts[1:].Cells() > figure.MostCells {
		from := 0
		if counts.Cells() <= mostCells {
			from = 1
		}
		counts[from+slices.Index(counts[from:], slices.Max(counts[from:]))]--
	}
	v.columns = []int{0}
	for i, axis := range v.others {
		v.kept, v.thinned = append(v.kept, figure.Spread(counts[i], shape[axis])), v.thinned || counts[i] < shape[axis]
		var offsets []int
		for _, before := range v.columns {
			for _, label := range v.kept[i] {
				offsets = append(offsets, before+label*v.stride(axis))
			}
		}
		if i == 0 {
			v.rows = offsets
		} else {
			v.columns = offsets
		}
	}
}

func (v *view) stride(axis int) int { return v.Tensor.Shape()[axis+1:].Cells() }

func (v *view) size() int { return len(v.rows) * len(v.columns) }

// offset returns where a slice's nth cell lies in the block.
func (v *view) offset(slice, n int) int {
	return slice*v.stride(v.own) + v.rows[n/len(v.columns)] + v.columns[n%len(v.columns)]
}

func (v *view) isEmpty(slice int) bool {
	for n := range v.size() {
		if !v.Tensor.IsMissing(v.offset(slice, n)) {
			return false
		}
	}
	return true
}

// peak returns the offset of the largest value that the view shows of a slice.
func (v *view) peak(slice int) int {
	peak, largest, first := -1, -1.0, slice*v.stride(v.own)
	for _, row := range v.rows {
		for _, column := range v.columns {
			if size := math.Abs(v.Tensor.Cell(first + row + column)); size > largest {
				peak, largest = first+row+column, size
			}
		}
	}
	return peak
}

// pair is a cell beside the model's, as they were fitted and in the input's units. A missing cell has neither.
type pair struct{ value, model, inputValue, inputModel float64 }

// pair takes the model's value if it is known, and else NaN. index is room.
func (v *view) pair(offset int, model float64, index []int) pair {
	value := v.Tensor.Cell(offset)
	if math.IsNaN(value) {
		return pair{value, value, value, value}
	}
	if v.Tensor.Shape().Index(index, offset); math.IsNaN(model) {
		model = v.model.At(index)
	}
	return pair{value, model, v.inputUnits(value, index), v.inputUnits(model, index)}
}

// preprocessed reports whether the fitted values may be in other units than the input's.
func (v *view) preprocessed() bool {
	return v.Recipe != nil && slices.ContainsFunc(v.Recipe.Steps, func(a reshape.Applied) bool {
		return !overwrites(a) && a.Step.Drop == nil && a.Step.Mask == nil
	})
}

func overwrites(a reshape.Applied) bool { return a.Step.Clip != nil || a.Step.Set != nil }

func (v *view) axisName() string { return v.Tensor.Axes()[v.own].Name }

// suffix tells a coupled block's figures from the main one's, in titles and in file names.
func (v *view) suffix() (title, file string) {
	if v.block == 0 {
		return "", ""
	}
	return " in " + v.Name, fmt.Sprint("-block", v.block+1)
}

// heat draws a slice beside its model.
func (v *view) heat(slice int, valueName string) figure.Heat {
	axes, index := v.Tensor.Axes(), make([]int, v.Tensor.Order())
	f := figure.Heat{RowTitle: axes[v.others[0]].Name, ValueTitle: valueName, Pixels: true}
	if v.preprocessed() {
		f.ValueTitle = "value as fitted"
	}
	named := func(offset int, of []int) string {
		var labels []string
		v.Tensor.Shape().Index(index, offset)
		for _, axis := range of {
			labels = append(labels, axes[axis].Labels[index[axis]])
		}
		return strings.Join(labels, " · ")
	}
	for _, offset := range v.rows {
		f.Rows = append(f.Rows, named(offset, v.others[:1]))
	}
	for _, offset := range v.columns {
		f.Columns = append(f.Columns, named(offset, v.others[1:]))
	}
	for _, axis := range v.others[1:] {
		f.ColumnTitle = strings.TrimPrefix(f.ColumnTitle+" · "+axes[axis].Name, " · ")
	}
	for _, title := range []string{"measured", "model", "difference"} {
		f.Panels = append(f.Panels, figure.Panel{Title: title, Values: figure.NewCells(len(f.Rows), len(f.Columns)),
			Told: make([]float64, v.size())})
	}
	for n := range v.size() {
		p := v.pair(v.offset(slice, n), math.NaN(), index)
		told := [3]float64{p.inputValue, p.inputModel, p.inputValue - p.inputModel}
		for i, fitted := range [3]float64{p.value, p.model, p.value - p.model} {
			f.Panels[i].Values.Values[n], f.Panels[i].Told[n] = fitted, told[i]
		}
	}
	return f
}

func (v *view) figureName() string {
	_, file := v.suffix()
	return "slice" + file
}

// besideModel draws, for each axis, the slice that the model fits worst. The page's script fills in any other.
func (r *report) besideModel() []*section {
	s := &section{ID: "beside", Level: 3}
	s.Title = "A slice beside its model"
	s.Lead = "These are the slices that the model fits worst, one for each axis. Gray cells have no value."
	s.Hint = "To see any other slice, search for its label at the top of the page."
	for _, v := range r.views {
		in, _ := v.suffix()
		caption := ""
		if v.preprocessed() {
			caption = "The colors are the values as they were fitted. The numbers under the pointer are in the input's units. "
		}
		if v.Recipe != nil && slices.ContainsFunc(v.Recipe.Steps, overwrites) {
			caption += "Where the preparation replaced a value, the replacement counts as measured. "
		}
		if v.thinned {
			caption += "The slice is large, so only evenly spaced labels are shown."
		}
		s.Figures = append(s.Figures, figure.Figure{
			Name: v.figureName(), Axis: v.axisName(), Title: v.axisName() + " " + r.Model.Axes[v.mode].Labels[v.worst[0]] + in,
			Caption: caption, Set: "slice", Choice: v.axisName() + in, Chart: v.heat(v.worst[0], r.valueName(v.block)),
		})
	}
	along := &section{Level: 3}
	along.Title = "Measured and modelled curves"
	along.Lead = "Each curve runs through the largest value of its slice, in the input's units."
	for _, v := range r.views {
		if v.mode == r.views[0].mode {
			r.addFibers(along, v)
		}
	}
	return slices.DeleteFunc([]*section{s, along}, func(s *section) bool { return s.Figures == nil })
}

// addFibers draws a typical slice and the worst one along each of their ordered axes, such as a spectrum.
func (r *report) addFibers(s *section, v *view) {
	const fewest = 8
	judged, axes := r.Slices[v.mode], v.Tensor.Axes()
	ranked := slices.DeleteFunc(figure.Spread(1001, len(judged)), func(i int) bool { return judged[i].Observed == 0 })
	slices.SortStableFunc(ranked, func(a, b int) int { return cmp.Compare(judged[a].Residual, judged[b].Residual) })
	picks := []int{v.worst[0]}
	if len(ranked) > 2 && ranked[len(ranked)/2] != picks[0] && !v.isEmpty(ranked[len(ranked)/2]) {
		picks = append(picks, ranked[len(ranked)/2])
	}
	for _, axis := range v.others {
		order := r.Orders[v.modes[axis]]
		for pick := len(picks) - 1; len(order.X) >= fewest && pick >= 0; pick-- {
			peak, which := v.peak(picks[pick]), []string{"worst", "typical"}[pick]
			var where []string
			for other, text := range axes.LabelsAt(peak) {
				if other != axis {
					where = append(where, problem.Clip(axes[other].Name)+" "+problem.Clip(text))
				}
			}
			in, file := v.suffix()
			s.Figures = append(s.Figures, figure.Figure{
				Name: "measured-" + which + file, Axis: axes[axis].Name, Set: axes[axis].Name + file, Choice: which + " " + v.axisName(),
				Title: "Along " + axes[axis].Name + " at " + strings.Join(where, ", ") + in,
				Chart: v.fiber(peak, axis, order, r.valueName(v.block)),
			})
		}
	}
}

// fiber draws the cells along an axis that pass through one.
func (v *view) fiber(through, axis int, order diagnose.Order, valueName string) figure.Curves {
	index, stride := make([]int, v.Tensor.Order()), v.stride(axis)
	first := through - through/stride%len(order.X)*stride
	measured := figure.Series{Key: figure.Key{Name: "measured", Color: figure.Ink}, Look: figure.Dots}
	model := figure.Series{Key: figure.Key{Name: "model", Color: figure.Alarm}}
	for _, i := range figure.Thin(len(order.X), func(i int) float64 { return v.Tensor.Cell(first + i*stride) }) {
		p := v.pair(first+i*stride, math.NaN(), index)
		measured.Points = append(measured.Points, figure.Point{X: order.X[i], Y: p.inputValue})
		model.Points = append(model.Points, figure.Point{X: order.X[i], Y: p.inputModel})
	}
	series := []figure.Series{measured, model}
	return figure.Curves{XTitle: v.Tensor.Axes()[axis].Name, YTitle: valueName, XScale: order.Scale, Series: series}
}
