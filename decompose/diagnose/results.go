package diagnose

import (
	"context"
	"math"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/project"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Method names the analysis behind a result.
type Method string

// The methods.
const (
	MethodCP      Method = "cp"
	MethodPower   Method = "power"
	MethodProject Method = "project"
)

// Fits reports whether the method's result is a model that a later run can follow or project onto.
func (m Method) Fits() bool { return m != MethodProject }

// Unfitted is the result of a pipeline that only builds its tensor.
type Unfitted struct{}

func (Unfitted) examine(_ context.Context, data *Data, _ int) (*Model, []Finding, error) {
	f := Finding{Claims: []string{"The tensor was built, and nothing was fitted."}}
	for _, axis := range data.Tensor.Axes() {
		f.Tables = append(f.Tables, Table{"labels", axis.Name, labelTable(axis)})
	}
	return nil, []Finding{f}, nil
}

// CP is a study by alternating least squares.
type CP struct{ *validate.Result }

func (r CP) examine(ctx context.Context, data *Data, threads int) (*Model, []Finding, error) {
	return examineStudy(ctx, data, r.Result, threads, MethodCP,
		convergence, degeneracy, surplus, shape, starts, stability, prediction, followed, ranks, untried, intervals)
}

// Power is a study by power iteration.
type Power struct{ *validate.Result }

func (r Power) examine(ctx context.Context, data *Data, threads int) (*Model, []Finding, error) {
	return examineStudy(ctx, data, r.Result, threads, MethodPower, fixedPoint, shape, spike, followed)
}

// study is what the checks of a fitted model see.
type study struct {
	*validate.Result
	x           *tensor.Dense
	consistency map[int]float64 // the core consistency, by rank
}

func examineStudy(ctx context.Context, data *Data, r *validate.Result, threads int, method Method,
	checks ...func(*study) Finding) (_ *Model, _ []Finding, err error) {
	s := &study{Result: r, x: data.Tensor, consistency: map[int]float64{}}
	for _, score := range append([]*validate.RankScore{&r.RankScore}, r.Ranks...) {
		if _, known := s.consistency[score.Rank]; known {
			continue
		}
		if s.consistency[score.Rank], err = decompose.CoreConsistency(ctx, s.x, &score.Fit.Model, threads); err != nil {
			return nil, nil, err
		}
	}
	model := &Model{Method: method, Recipe: data.Recipe, Intervals: r.Intervals}
	model.Labelled = decompose.Labelled{Axes: s.x.Axes(), Model: &r.Fit.Model, Nonnegative: r.Nonnegative}
	findings := []Finding{factors(model, r.R2X, r.Fit.Shares(), s.consistency[r.Rank])}
	for _, check := range checks {
		findings = append(findings, check(s))
	}
	judged := judgeAmongPeers(s.x, &r.Fit.Model, r.Fit.Residuals)
	model.Limits = judged.limits
	return model, append(findings, judged.finding(), gaps(s.x)), nil
}

// Projection is new slices that were scored against a model.
type Projection struct {
	*project.Projection
	Onto *Model
}

func (r Projection) examine(_ context.Context, data *Data, _ int) (*Model, []Finding, error) {
	x := data.Tensor
	judged := judgeAgainst(r.Onto, x, r.Projection)
	model := &Model{Method: MethodProject, Recipe: data.Recipe, Limits: judged.limits}
	model.Labelled = decompose.Labelled{Axes: x.Axes(), Model: r.Model}
	return model, []Finding{
		factors(model, r.R2X(), r.Onto.Shares(), math.NaN()), // a few new slices say nothing about the components
		{Tables: []Table{sweepTable(nil)}},                   // every model's folder has a trace, so that scripts find one
		comparison(&Comparison{Labels: append([]decompose.Change{}, data.Changes...)}),
		judged.screening(),
		judged.finding(),
		gaps(x),
	}, nil
}
