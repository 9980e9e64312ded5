package pipelines

import (
	"cmp"
	"context"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// study is what the analyses that fit a model have in common.
type study struct {
	ownSteps
	settings *Decompose
	earlier  *diagnose.Model // to follow, or nil
}

func (s study) checkShared() error {
	switch d := s.settings; {
	case d.Model != "":
		return problem.BadSetting("decompose.model", "it is for method: project").WithHint("to start a fit from a model, use follow")
	case d.Axis != "":
		return problem.BadSetting("decompose.axis", "it is for method: project")
	}
	return s.settings.Check()
}

// planWith plans a study, whose result wrap hands to the checks of its method.
func (s study) planWith(data *diagnose.Data, opts validate.Options, wrap func(*validate.Result) diagnose.Result) (*plan, error) {
	var earlier *decompose.Labelled
	if s.earlier != nil {
		earlier = &s.earlier.Labelled
	}
	planned, err := validate.New(data, opts, earlier)
	if err != nil {
		return nil, err
	}
	conclude := func(_ context.Context, store validate.Store, _ int) (diagnose.Result, decompose.Seconds, error) {
		result, err := planned.Combine(store)
		if err != nil {
			return nil, decompose.Seconds{}, err
		}
		return wrap(result), result.Fit.Seconds, nil
	}
	return &plan{study: planned, rounds: planned.Rounds(), conclude: conclude}, nil
}

// cpStudy fits by alternating least squares.
type cpStudy struct{ study }

func (s cpStudy) check(*Pipeline) error {
	if s.settings.Rank == 0 && s.settings.Follow == "" {
		return problem.BadSetting("decompose.rank", "it is missing").WithHint("give the number of components, or auto")
	}
	return s.checkShared()
}

func (s cpStudy) plan(data *diagnose.Data) (*plan, error) {
	return s.planWith(data, s.settings.Options, func(r *validate.Result) diagnose.Result { return diagnose.CP{Result: r} })
}

// powerStudy fits one component by power iteration.
type powerStudy struct{ study }

func (s powerStudy) check(p *Pipeline) error {
	if p.Require.Reproducibility != nil {
		return problem.BadSetting("require.reproducibility", "it is for method: cp").WithHint("power reports detected in its place")
	}
	return cmp.Or(s.settings.refuseCPSettings(1), s.checkShared())
}

func (s powerStudy) plan(data *diagnose.Data) (*plan, error) {
	opts := s.settings.Options
	opts.Solver, opts.Rank = decompose.PowerIteration{}, 1
	return s.planWith(data, opts, func(r *validate.Result) diagnose.Result { return diagnose.Power{Result: r} })
}

// refuseCPSettings refuses the settings that only a CP fit takes. The method's own rank may be spelled out.
func (d *Decompose) refuseCPSettings(rank validate.Count) error {
	for _, s := range []struct {
		key   string
		given bool
	}{
		{"rank", d.Rank != 0 && d.Rank != rank},
		{"ranks", len(d.Ranks) > 0},
		{"starts", d.Starts > 1},
		{"nonnegative", d.Nonnegative.All || len(d.Nonnegative.Axes) > 0},
		{"unimodal", len(d.Unimodal) > 0},
		{"ridge", d.Ridge > 0},
		{"validate", d.Validate != nil && (d.Validate.GroupBy == "" || *d.Validate != validate.Checks{GroupBy: d.Validate.GroupBy})},
	} {
		if s.given {
			return problem.BadSetting("decompose."+s.key, "it is for method: cp, not %s", d.Method).
				WithHint("remove it, or change the method")
		}
	}
	return nil
}
