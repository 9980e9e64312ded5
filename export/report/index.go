package report

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/klauspost/compress/zlib"

	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/export/report/internal/chart"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/top"
)

// searchIndex is what the page's script knows. Each part is compressed, and in base 64. report.js describes them.
type searchIndex struct {
	Labels   string // an indexed, as JSON
	Loadings string // numbers
	Cells    string // numbers
	Coverage string // a sentence, if some labels are left out
}

func (s searchIndex) size() int { return len(s.Labels) + len(s.Loadings) + len(s.Cells) }

type indexed struct {
	Components []string      `json:"components"`
	Shades     []string      `json:"shades"`
	Axes       []indexedAxis `json:"axes"`
	Views      []indexedView `json:"views"`
}

type indexedAxis struct {
	Name   string         `json:"name"`
	Total  int            `json:"total"`
	Labels []string       `json:"labels"`
	Rows   []int          `json:"rows,omitempty"` // of the labels, if they are not all
	Facts  []fact         `json:"facts"`
	Start  int            `json:"start"`         // in the loadings. Each label has its own, and then its R2X, residual, limit and cells
	Why    map[int]string `json:"why,omitempty"` // by row, for the outliers
}

// fact is an annotation or a prediction, with a value for each label.
type fact struct {
	Name   string   `json:"name"`
	Values []string `json:"values"`
}

// indexedView says where the cells of a view's slices lie. A cell is at its slice's start plus its row's and its column's offsets.
type indexedView struct {
	Axis    int         `json:"axis"`
	Figure  string      `json:"figure"`
	Suffix  string      `json:"suffix"`
	Value   string      `json:"value"`
	Stride  int         `json:"stride"`           // between the starts, if every slice is there
	Starts  map[int]int `json:"starts,omitempty"` // by row, otherwise
	Rows    []int       `json:"rows"`
	Columns []int       `json:"columns"`
	Planes  []int       `json:"planes"` // where the values and the model's begin; after preprocessing also the fitted values and residuals
}

// searchIndex holds every label and every cell if there is room, and else those that are most likely to be asked for.
func (r *report) searchIndex() (index searchIndex, err error) {
	const room, mostLabels, mostLoadings, mostFacts = 3_300_000, 50_000, 600_000, 24
	all := indexed{Components: []string{}, Views: []indexedView{}}
	if r.Model != nil {
		all.Components = r.columnNames()
	}
	for _, shade := range chart.Shades() {
		red, green, blue, _ := shade.RGBA()
		all.Shades = append(all.Shades, fmt.Sprintf("#%02x%02x%02x", red>>8, green>>8, blue>>8))
	}
	var cells numbers
	all.Views = append(all.Views, r.indexCells(&cells)...)
	index.Cells = cells.pack()
	for labels, facts := min(mostLabels, mostLoadings/(len(all.Components)+4)), mostFacts; ; {
		var loadings numbers
		all.Axes, index.Coverage = nil, ""
		for mode, axis := range r.Data.Set().Axes {
			own := r.indexAxis(mode, labels, facts, &loadings)
			if all.Axes = append(all.Axes, own); own.Rows != nil {
				index.Coverage += fmt.Sprintf("To keep the page small, the search knows only %s of the %s labels of %s. ",
					figure.Count(len(own.Labels)), figure.Count(own.Total), problem.Clip(axis.Name))
			}
		}
		text, err := json.Marshal(all)
		if index.Labels, index.Loadings = compress(text), loadings.pack(); err != nil || index.size() <= room || labels < 100 {
			return index, err
		}
		if facts > 2 {
			facts /= 4
		} else {
			labels /= 2
		}
	}
}

func (r *report) indexAxis(mode, most, facts int, loadings *numbers) indexedAxis {
	const longest, mostText = 200, 120_000
	axis, rows := r.Data.Set().Axes[mode], r.notable(mode, most)
	own := indexedAxis{Name: axis.Name, Total: len(axis.Labels), Facts: []fact{}, Start: loadings.len(), Why: map[int]string{}}
	each := func(text func(row int) string) []string {
		values := make([]string, len(rows))
		for i, row := range rows {
			values[i] = clip(text(row), longest)
		}
		return values
	}
	if own.Labels = each(func(row int) string { return axis.Labels[row] }); len(rows) < own.Total {
		own.Rows = rows
	}
	facts = min(facts, max(2, mostText/(len(rows)+1)))
	for _, a := range axis.Annotations[:min(len(axis.Annotations), (facts+1)/2)] {
		own.Facts = append(own.Facts, fact{a.Name, each(func(row int) string { return a.Values[row] })})
	}
	for _, p := range r.Predicted {
		if p.Mode == mode && len(own.Facts) < facts && p.Trusted() {
			own.Facts = append(own.Facts, fact{"predicted " + p.Annotation, each(p.Spell)})
		}
	}
	for i := 0; r.Model != nil && i < len(rows); i++ {
		s := r.Slices[mode][rows[i]]
		for _, v := range r.Model.Factors[mode].RawRowView(rows[i]) {
			loadings.add(v, 4)
		}
		for _, v := range []float64{s.R2X, s.Residual, s.Limit, float64(s.Observed)} {
			loadings.add(v, 4)
		}
		if s.Outlier() {
			own.Why[rows[i]] = diagnose.Outlier{Reason: s.Reason}.Why()
		}
	}
	return own
}

// indexCells stores each block whole while there is room, and of the others the slices that fit worst.
func (r *report) indexCells(cells *numbers) (views []indexedView) {
	const mostCells, sampledCells = 600_000, 48_000
	room, wholes := 650_000, map[int][]int{} // in numbers; the planes of the blocks that are stored whole
	for _, v := range r.views {
		suffix, _ := v.suffix()
		own := indexedView{Axis: v.mode, Figure: v.figureName() + "_" + r.Stem(v.axisName()), Suffix: suffix, Value: r.valueName(v.block)}
		x := v.Tensor
		if needed := (x.Len() - x.Summary().Missing) * v.planes(); wholes[v.block] == nil && x.Len() <= mostCells && needed <= room {
			model := make([]float64, x.Len())
			v.model.Reconstruct(model, 0)
			wholes[v.block], room = v.store(cells, x.Len(), func(n int) (int, float64) { return n, model[n] }), room-needed
		}
		if own.Planes = wholes[v.block]; own.Planes != nil {
			own.Stride, own.Rows, own.Columns = v.stride(v.own), v.rows, v.columns
		} else {
			kept := v.worst[:min(len(v.worst), max(1, sampledCells/len(r.views)/v.size()))]
			own.Planes = v.store(cells, len(kept)*v.size(), func(n int) (int, float64) {
				return v.offset(kept[n/v.size()], n%v.size()), math.NaN()
			})
			own.Starts, own.Columns = map[int]int{}, top.Count(len(v.columns))
			for i, slice := range kept {
				own.Starts[slice] = i * v.size()
			}
			for i := range v.rows {
				own.Rows = append(own.Rows, i*len(v.columns))
			}
		}
		views = append(views, own)
	}
	return views
}

func (v *view) planes() int {
	if v.preprocessed() {
		return 4
	}
	return 2
}

// store adds so many cells, whose offsets and perhaps modelled values a function gives. It returns where each plane begins.
func (v *view) store(cells *numbers, count int, cell func(n int) (offset int, model float64)) (planes []int) {
	first, index := cells.grow(count*v.planes()), make([]int, v.Tensor.Order())
	for plane := range v.planes() {
		planes = append(planes, first+plane*count)
	}
	for n := range count {
		offset, model := cell(n)
		p := v.pair(offset, model, index)
		cells.set(planes[0]+n, p.inputValue, 4)
		cells.set(planes[1]+n, p.inputModel, 4)
		if len(planes) > 2 { // these only pick a color
			cells.set(planes[2]+n, p.value, 3)
			cells.set(planes[3]+n, p.value-p.model, 2)
		}
	}
	return planes
}

// numbers holds decimals, each as a whole number of three bytes and a power of ten of two. Like bytes lie together, and
// so compress well.
type numbers [5][]byte

func (n *numbers) len() int { return len(n[0]) }

// grow returns the position of the first of so many new numbers.
func (n *numbers) grow(count int) int {
	for i := range n {
		n[i] = slices.Grow(n[i], count)[:len(n[i])+count]
	}
	return n.len() - count
}

func (n *numbers) add(v float64, digits int) { n.set(n.grow(1), v, digits) }

// set rounds as figure.Number does. The least exponent stands for a missing value.
func (n *numbers) set(at int, v float64, digits int) {
	whole, exponent, size := 0, math.MinInt16, math.Abs(v)
	if size < 1e-290 {
		exponent = 0
	} else if size <= math.MaxFloat64 {
		// The logarithm follows from the binary exponent, to within one.
		if exponent = (int(math.Float64bits(size)>>52) - 1023) * 1233 >> 12; size >= math.Pow10(exponent+1) {
			exponent++
		}
		if exponent += 1 - digits; exponent > 0 && size < 1e6 && digits > 3 {
			exponent = 0
		}
		whole = int(math.RoundToEven(v / math.Pow10(exponent)))
	}
	n[0][at], n[1][at], n[2][at], n[3][at], n[4][at] = byte(whole), byte(whole>>8), byte(whole>>16), byte(exponent), byte(exponent>>8)
}

func (n *numbers) pack() string { return compress(n[:]...) }

func compress(parts ...[]byte) string {
	var packed bytes.Buffer
	out, _ := zlib.NewWriterLevel(&packed, zlib.BestSpeed) // the level exists, and a buffer takes everything
	for _, part := range parts {
		_, _ = out.Write(part)
	}
	_ = out.Close()
	return base64.StdEncoding.EncodeToString(packed.Bytes())
}
