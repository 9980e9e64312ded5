package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/tpipe-dev/tpipe/decompose/associate"
	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/internal/top"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// annotation is one of an axis's, for drawing. It is read when it is first needed.
type annotation struct {
	tensor.Annotation
	position int
	rows     []int // the labels that figures draw on
	sampled  bool  // they are not all that have loadings
	variable *associate.Variable
}

func (r *report) newAnnotations() [][]*annotation {
	const mostRows = 20_000
	all := make([][]*annotation, len(r.Model.Axes))
	for mode, axis := range r.Model.Axes {
		factor := r.Model.Factors[mode]
		rows := slices.DeleteFunc(figure.Spread(mostRows, len(axis.Labels)), func(i int) bool { return math.IsNaN(factor.At(i, 0)) })
		for i, a := range axis.Annotations {
			all[mode] = append(all[mode], &annotation{Annotation: a, position: i, rows: rows, sampled: len(axis.Labels) > mostRows})
		}
	}
	return all
}

func (r *report) annotation(mode int, name string) *annotation {
	return r.groups[mode][slices.IndexFunc(r.groups[mode], func(a *annotation) bool { return a.Name == name })]
}

// against draws a component's loadings by group, or against a number. The note says how to read them.
func (a *annotation) against(labels []string, factor *mat.Dense, c int) (chart figure.Chart, note string) {
	mostDots := min(450, max(150, 4000/factor.RawMatrix().Cols)) // each component has such figures
	if a.variable == nil {
		a.variable = associate.Read(a.Annotation, a.rows)
	}
	v, dots := a.variable, figure.Spread(mostDots, len(a.variable.Rows))
	if len(v.Rows) > mostDots {
		note = fmt.Sprintf(" Only %d of the labels have a dot.", mostDots)
	}
	if a.sampled {
		note += fmt.Sprintf(" The figure draws on %s labels.", figure.Count(len(a.rows)))
	}
	if v.Kind != associate.Groups {
		f := figure.Curves{XTitle: a.Name, YTitle: "loading", Series: []figure.Series{{Look: figure.Dots}}}
		if v.Kind == associate.Dates {
			f.XScale = figure.Time
		}
		for _, i := range dots {
			row := v.Rows[i]
			p := figure.Point{X: v.Values[i], Y: factor.At(row, c), Label: labels[row] + ", " + a.Name + " " + a.Values[row]}
			f.Series[0].Points = append(f.Series[0].Points, p)
		}
		return f, note
	}
	names, groups := groupsOf(v)
	values, marks := make([][]float64, len(names)), make([]figure.Mark, len(names))
	for i, row := range v.Rows {
		values[groups[i]] = append(values[groups[i]], factor.At(row, c))
	}
	for _, i := range dots {
		marks[groups[i]].Samples = append(marks[groups[i]].Samples, figure.Sample{Label: labels[v.Rows[i]], Value: factor.At(v.Rows[i], c)})
	}
	f := figure.Marks{Title: "loading", LabelTitle: a.Name, Lanes: []figure.Lane{{Key: figure.Key{Color: figure.Ink}, Look: figure.Dots}}}
	for g, own := range values {
		slices.Sort(own)
		marks[g].Value = (own[(len(own)-1)/2] + own[len(own)/2]) / 2
		marks[g].Thick = [2]float64{stat.Quantile(0.25, stat.Empirical, own, nil), stat.Quantile(0.75, stat.Empirical, own, nil)}
		marks[g].Note, f.Labels = loadingText(marks[g].Value, len(labels)), append(f.Labels, fmt.Sprintf("%s (%d)", names[g], len(own)))
	}
	f.Lanes[0].Marks = marks
	return f, " The large dot and the number are a group's median, and the line is its middle half." + note
}

// groupsOf returns a few groups, and the group of each of a variable's rows. Numbers fall into ranges of like size, and
// the smallest of many groups into one.
func groupsOf(v *associate.Variable) (names []string, groups []int) {
	if v.Kind != associate.Groups {
		return ranges(v)
	}
	sizes, place := make([]float64, len(v.Levels)), make([]int, len(v.Levels))
	for _, level := range v.Values {
		sizes[int(level)]++
	}
	kept := top.Count(len(v.Levels))
	if len(kept) > figure.Colors {
		kept = slices.Sorted(slices.Values(top.K(figure.Colors-1, len(sizes), func(level int) float64 { return sizes[level] })))
	}
	for level := range place {
		if place[level] = slices.Index(kept, level); place[level] >= 0 {
			names = append(names, v.Levels[level])
		} else {
			place[level] = len(kept)
		}
	}
	if len(kept) < len(v.Levels) {
		names = append(names, fmt.Sprintf("%d others", len(v.Levels)-len(kept)))
	}
	for _, level := range v.Values {
		groups = append(groups, place[int(level)])
	}
	return names, groups
}

func ranges(v *associate.Variable) (names []string, groups []int) {
	const parts = 5
	spell := func(i int) string {
		if v.Kind == associate.Dates {
			return time.Unix(int64(v.Values[i]), 0).UTC().Format(time.DateOnly)
		}
		return figure.Number(v.Values[i])
	}
	order, groups, first := top.Count(len(v.Values)), make([]int, len(v.Values)), 0
	few := len(slices.Compact(slices.Sorted(slices.Values(v.Values)))) <= parts+3
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(v.Values[a], v.Values[b]) })
	for at, i := range order {
		groups[i] = len(names)
		if next := at + 1; next == len(order) || v.Values[order[next]] != v.Values[i] && (few || next*parts >= (len(names)+1)*len(order)) {
			names, first = append(names, strings.Join(slices.Compact([]string{spell(order[first]), spell(i)}), " to ")), next
		}
	}
	return names, groups
}
