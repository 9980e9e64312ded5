package diagnose

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"
	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/project"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/frame"
	"github.com/tpipe-dev/tpipe/internal/top"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Slice judges one slice of the data.
type Slice struct {
	Observed int
	R2X      float64
	Leverage float64
	Residual float64 // the root mean square
	Limit    float64 // on Residual; NaN if the slice was not tested
	Reason   Reason  // why it is an outlier, if it is one

	scatter float64 // Residual, per degree of freedom
	excess  float64 // of that over its limit
}

// Outlier reports whether the slice is past a limit.
func (s Slice) Outlier() bool { return s.Reason != "" }

// judgedSlices is every slice of the data, measured against a model and tested where there are limits.
type judgedSlices struct {
	data      *Data
	set       *tensor.Set
	model     *decompose.Model
	residuals decompose.Residuals
	slices    [][]Slice   // by mode
	loadings  []*loadings // by mode, for a fit
	limits    []*Limit    // by mode, for a fit; nil where there are too few slices
	scored    []int       // the modes whose slices got loadings in this run
	flagged   []Outlier
	untested  string // why the test that the run rests on could not be made
}

// measureSlices also returns the residual below which a fit counts as exact.
func measureSlices(residuals decompose.Residuals, mode, rank int) (measured []Slice, floor float64) {
	measured = make([]Slice, len(residuals.Slices[mode]))
	for i, m := range residuals.Slices[mode] {
		measured[i] = Slice{Observed: m.Observed, R2X: m.R2X(), Limit: math.NaN(), scatter: math.NaN()}
		measured[i].Residual = math.Sqrt(m.SSE/float64(m.Observed)) * residuals.Unit
		if m.Observed > rank {
			measured[i].scatter = math.Sqrt(m.SSE/float64(m.Observed-rank)) * residuals.Unit
		}
	}
	return measured, exact * math.Sqrt(residuals.SS/float64(residuals.Observed)) * residuals.Unit
}

// measure adds a mode's slices, with their leverage among the rows of a factor.
func (j *judgedSlices) measure(mode int, among *mat.Dense) (measured []Slice, floor float64) {
	measured, floor = measureSlices(j.residuals, mode, j.model.Rank())
	leverage := leverageIn(among)
	for i := range measured {
		measured[i].Leverage = leverage(j.model.Factors[mode].RawRowView(i))
	}
	j.slices = append(j.slices, measured)
	return measured, floor
}

// judgeAmongPeers tests each slice of a fit against the others of its axis. A clean axis raises an alarm at most once
// in 200 fits, however long it is, and then only for a residual that matters.
func judgeAmongPeers(data *Data, m *decompose.Model, residuals decompose.Residuals) *judgedSlices {
	j := &judgedSlices{data: data, set: data.Set(), model: m, residuals: residuals, scored: top.Count(len(m.Factors))}
	noise := make([]float64, m.Rank())
	for c, weight := range m.Weights {
		noise[c] = math.Sqrt(residuals.SSE/float64(residuals.Observed)) * residuals.Unit / weight
	}
	for mode, factor := range m.Factors {
		measured, floor := j.measure(mode, factor)
		test := residualTest{limit: newLimit(measured, m.Rank(), floor), rank: m.Rank(), floor: floor, bounds: map[int][2]float64{}}
		test.tail, test.above, test.below = 0.005/float64(len(measured)), 2, 10
		j.limits, j.loadings = append(j.limits, test.limit), append(j.loadings, newLoadings(factor))
		for _, i := range j.loadings[mode].farOut(noise) {
			measured[i].Reason = FarScores
		}
		for i := range measured {
			test.judge(&measured[i])
		}
	}
	if !slices.ContainsFunc(j.limits, func(l *Limit) bool { return l != nil }) {
		j.untested = "there were too few slices to test any for outliers"
	}
	j.flagged = j.outliers()
	return j
}

// judgeAgainst tests projected slices against those that a model was fitted to.
func judgeAgainst(ctx context.Context, earlier *Model, data *Data, p *project.Projection, threads int) (*judgedSlices, error) {
	const tail = 0.0005
	reference, limit := &earlier.Labelled, earlier.Limits[p.Mode]
	if limit != nil && limit.Screen != nil {
		reference = limit.Screen.inPlaceOf(earlier.Labelled)
		projector, err := project.New(data, reference, reference.Axes[p.Mode].Name)
		if err == nil {
			p, err = projector.Score(ctx, threads)
		}
		if err != nil {
			return nil, err
		}
	}
	j := &judgedSlices{data: data, set: data.Set(), model: p.Model, residuals: p.Residuals, scored: []int{p.Mode}}
	var thin []string
	for mode, factor := range reference.Factors {
		measured, floor := j.measure(mode, factor)
		if mode != p.Mode || limit == nil {
			continue
		}
		test := residualTest{limit, p.Rank(), floor, tail, 1.2, 3, map[int][2]float64{}}
		isFar := newLoadings(factor).hotelling(tail)
		for i := range measured {
			s := &measured[i]
			if s.Observed > p.Rank() && 2*s.Observed >= limit.usualCells() && isFar(p.Factors[mode].RawRowView(i)) {
				s.Reason = FarScores
			}
			// A few cells can show that a slice is bad, but not that it is good.
			if test.judge(s); !s.Outlier() && (math.IsNaN(s.Limit) || 2*s.Observed < limit.usualCells()) {
				s.Limit, thin = math.NaN(), append(thin, j.set.Axes[mode].Labels[i])
			}
		}
	}
	if limit == nil {
		j.untested = fmt.Sprintf("the new slices could not be tested, as that takes a model of %d slices or more", fewestPeers)
	} else if thin != nil {
		j.untested = fmt.Sprintf("%s %s could not be tested, as too many cells are missing", j.set.Axes[p.Mode].Name, problem.List(thin))
	}
	j.flagged = j.outliers()
	return j, nil
}

// screening is the point of a projection: whether the new slices are like the old.
func (j *judgedSlices) screening() (f Finding) {
	if len(j.flagged) > 0 {
		f.claim("Against the fixed model, %s out.", english.Plural(len(j.flagged), "slice stands", "slices stand"))
	}
	if j.untested != "" {
		f.untested("Not every slice could be tested against the fixed model.")
		f.warn(problem.NoLimits, "The run cannot pass as normal: %s. Check the new data, or fit the model on more.", j.untested)
	} else if len(j.flagged) == 0 {
		f.claim("Every slice looks like those that the fixed model was fitted to.")
	}
	return f
}

// finding reports the slices that are empty or outlying.
func (j *judgedSlices) finding() Finding {
	f := Finding{Tables: []Table{{Name: "slices", Table: j.table()}}, Section: j.section()}
	f.Record = func(d *Diagnostics) { d.Outliers, d.untested = append(d.Outliers, j.flagged...), j.untested }
	f.Keep = func(all *Findings) { all.Slices = j.slices }
	if j.untested != "" && len(j.scored) > 1 {
		f.cite("No axis has the %d labels that it takes to test for outliers.", fewestPeers)
	}
	for _, mode := range j.scored {
		axis := j.set.Axes[mode]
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
		for c := 0; j.loadings != nil && c < j.model.Rank(); c++ {
			if owner := j.loadings[mode].owner(c); owner >= 0 {
				f.cite("Component %d rests mostly on one label, %s %s.", c+1, axis.Name, problem.Quote(axis.Labels[owner]))
			}
		}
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
		if len(labels) == 1 {
			cause = fmt.Sprintf(" In %s, %s.", problem.Quote(o.Label), o.Why())
		}
	}
	if len(labels) > 0 {
		f.warn(problem.Outlier, "Unlike the other slices of %q: %s.%s Check the cells that the report and diagnostics.json name.",
			j.set.Axes[mode].Name, problem.List(labels), cause)
	}
}

func (j *judgedSlices) table() frame.Table {
	axes := j.set.Axes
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
