package diagnose

import (
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/project"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/frame"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// judgedSlices is every slice of a tensor, measured against a model and tested where there are limits.
type judgedSlices struct {
	x         *tensor.Dense
	model     *decompose.Model
	residuals decompose.Residuals
	slices    [][]Slice // by mode
	limits    []*Limit  // by mode; nil where none was set
	scored    []int     // the modes whose slices got loadings in this run
	flagged   []Outlier
}

// judgeAmongPeers tests each slice of a fit against the others of its axis.
func judgeAmongPeers(x *tensor.Dense, m *decompose.Model, residuals decompose.Residuals) *judgedSlices {
	j := &judgedSlices{x: x, model: m, residuals: residuals}
	for mode := range x.Axes() {
		judged, limit := j.amongPeers(mode)
		j.slices, j.limits, j.scored = append(j.slices, judged), append(j.limits, limit), append(j.scored, mode)
	}
	j.flagged = j.outliers()
	return j
}

// judgeAgainst tests projected slices against those that a model was fitted to.
func judgeAgainst(earlier *Model, x *tensor.Dense, p *project.Projection) *judgedSlices {
	j := &judgedSlices{x: x, model: p.Model, residuals: p.Residuals, limits: make([]*Limit, x.Order()), scored: []int{p.Mode}}
	for mode := range x.Axes() {
		if mode == p.Mode {
			j.slices = append(j.slices, j.against(earlier, mode))
			continue
		}
		leverage, _ := leverageIn(earlier.Factors[mode])
		measured, _ := j.measure(mode, leverage)
		j.slices = append(j.slices, measured)
	}
	j.flagged = j.outliers()
	return j
}

func (j *judgedSlices) tested() bool {
	return slices.ContainsFunc(slices.Concat(j.slices...), func(s Slice) bool { return !math.IsNaN(s.Limit) })
}

// screening is the point of a projection: whether the new slices are like the old.
func (j *judgedSlices) screening() (f Finding) {
	switch {
	case !j.tested():
		f.untested("The slices were scored against a fixed model, but could not be tested.")
		f.warn(problem.NoLimits, "The slices could not be tested for outliers: that takes a model of %d or more, and more cells in "+
			"each than components. Fit the model on more.", fewestPeers)
	case len(j.flagged) > 0:
		f.claim("Against the fixed model, %s out.", english.Plural(len(j.flagged), "slice stands", "slices stand"))
	default:
		f.claim("Every slice looks like those that the fixed model was fitted to.")
	}
	return f
}

// finding reports the slices that are empty or outlying.
func (j *judgedSlices) finding() Finding {
	f := Finding{Tables: []Table{{Name: "slices", Table: j.table()}}, Section: j.section()}
	f.Record = func(d *Diagnostics) { d.Outliers, d.tested = append(d.Outliers, j.flagged...), j.tested() }
	for _, mode := range j.scored {
		axis := j.x.Axes()[mode]
		var empty []string
		for i, slice := range j.slices[mode] {
			if slice.Observed == 0 {
				empty = append(empty, axis.Labels[i])
			}
		}
		if len(empty) > 0 {
			f.warn(problem.EmptySlice, "Axis %q has no value for %s, whose factor rows are missing. Drop them with reshape.where.",
				axis.Name, problem.List(empty))
		}
		j.warnOfOutliers(&f, mode)
	}
	return f
}

func (j *judgedSlices) warnOfOutliers(f *Finding, mode int) {
	var labels []string
	cause := ""
	for _, o := range j.flagged {
		if o.mode != mode {
			continue
		}
		labels = append(labels, o.Label)
		if most := o.TopContributor(); most != nil && len(labels) == 1 {
			cause = fmt.Sprintf(" %s %s holds %.0f%% of the residual of %s.", most.Axis, problem.Quote(most.Label), 100*most.Share,
				problem.Quote(o.Label))
		}
	}
	if len(labels) > 0 {
		f.warn(problem.Outlier, "Unlike the other slices of %q: %s.%s Check the cells that the report and diagnostics.json name.",
			j.x.Axes()[mode].Name, problem.List(labels), cause)
	}
}

func (j *judgedSlices) table() frame.Table {
	axes := j.x.Axes()
	locate := func(row int) (mode, i int) {
		for ; row >= len(j.slices[mode]); mode++ {
			row -= len(j.slices[mode])
		}
		return mode, row
	}
	slice := func(row int) *Slice {
		mode, i := locate(row)
		return &j.slices[mode][i]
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
