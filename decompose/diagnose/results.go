package diagnose

import (
	"cmp"
	"context"
	"math"

	"golang.org/x/sync/errgroup"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/associate"
	"github.com/tpipe-dev/tpipe/decompose/project"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/internal/top"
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

var _ Result = Unfitted{}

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
		convergence, degeneracy, ridge, reproducibility, surplus, shape, connection, extrapolation, negativeData, blocks, starts,
		stability, prediction, followed, ranks, untried, oneComponent, intervals)
}

// Power is a study by power iteration.
type Power struct{ *validate.Result }

func (r Power) examine(ctx context.Context, data *Data, threads int) (*Model, []Finding, error) {
	return examineStudy(ctx, data, r.Result, threads, MethodPower, fixedPoint, shape, spike, followed)
}

// study is what the checks of a fitted model see.
type study struct {
	*validate.Result
	set         *tensor.Set
	consistency map[int]float64 // the core consistency, by rank
	rankOne     float64         // the R2X of one component, on data that is not centered; otherwise NaN
	split       *split
}

// all returns the numbers of the components, from 0.
func (s *study) all() []int { return top.Count(s.Rank) }

func examineStudy(ctx context.Context, data *Data, r *validate.Result, threads int, method Method,
	checks ...func(*study) Finding) (_ *Model, _ []Finding, err error) {
	s := &study{Result: r, set: data.Set(), split: findSplit(data.Set(), &r.Fit.Model)}
	if err := cmp.Or(s.measureConsistency(ctx, threads), s.measureRankOne(ctx, threads)); err != nil {
		return nil, nil, err
	}
	model := newModel(method, data, &r.Fit.Model, r.Nonnegative)
	model.Intervals = r.Intervals
	findings := []Finding{factors(model, r.R2X, r.Fit.Shares(), s.consistency[r.Rank]), {Components: r.Rank}}
	for _, check := range checks {
		findings = append(findings, check(s))
	}
	var (
		group             errgroup.Group
		related, compared Finding
	)
	group.SetLimit(cmp.Or(threads, 2))
	group.Go(func() (err error) { // these leave cores idle, and so does the refit below
		if compared, err = unfolded(ctx, s, 1); err == nil {
			opts := associate.Options{GroupBy: r.GroupBy, Seed: r.Seed, Threads: threads}
			related, err = relate(ctx, model, judgeComponents(findings), opts)
		}
		return err
	})
	judged := judgeAmongPeers(data, &r.Fit.Model, r.Fit.Residuals)
	group.Go(func() (err error) {
		model.Limits, err = judged.limitsForNewSlices(ctx, r, threads)
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, nil, err
	}
	return model, append(findings, related, portraits(model), compared, judged.finding(), gaps(data), imputation(data, model),
		amounts(data, model)), nil
}

// Projection is new slices that were scored against a model.
type Projection struct {
	*project.Projection
	Onto    *Model
	GroupBy string // as in validate.Checks
	Seed    uint64
}

func (r Projection) examine(ctx context.Context, data *Data, threads int) (*Model, []Finding, error) {
	judged, err := judgeAgainst(ctx, r.Onto, data, r.Projection, threads)
	if err != nil {
		return nil, nil, err
	}
	model := newModel(MethodProject, data, r.Model, nil)
	model.Limits = make([]*Limit, len(model.Axes))
	related, err := relateNew(ctx, model, r.Onto, r.Mode, associate.Options{GroupBy: r.GroupBy, Seed: r.Seed, Threads: threads})
	return model, []Finding{
		factors(model, r.R2X(), r.Onto.Shares(), math.NaN()), // a few new slices say nothing about the components
		{Tables: []Table{sweepTable(nil)}},                   // every model's folder has a trace, so that scripts find one
		blockFits(data.Set(), r.Model, r.Residuals),
		comparison(&Comparison{Labels: append([]decompose.Change{}, data.Changes...)}),
		related,
		portraits(model),
		{Keep: func(all *Findings) { all.Projected = model.Axes[r.Mode].Name }},
		judged.screening(),
		emptiestSlice(data.Set(), r.Mode),
		judged.finding(),
		gaps(data),
		imputation(data, model),
		amounts(data, model),
	}, err
}
