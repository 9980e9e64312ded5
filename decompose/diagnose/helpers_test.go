package diagnose_test

import (
	"slices"
	"testing"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/decompose/project"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/studytest"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

var check = testkit.Check

func options(rank validate.Count, changes ...func(*validate.Options)) validate.Options {
	opts := validate.DefaultOptions()
	opts.Rank = rank
	for _, change := range changes {
		change(&opts)
	}
	return opts
}

func plain(o *validate.Options) { o.Starts, o.Ridge = 1, 0 }
func power(o *validate.Options) { o.Solver = decompose.PowerIteration{} }

func ranks(list ...int) func(*validate.Options) { return func(o *validate.Options) { o.Ranks = list } }

func fit(t *testing.T, x *tensor.Dense, rank validate.Count, changes ...func(*validate.Options)) *diagnose.Findings {
	t.Helper()
	return studytest.Judge(t, &diagnose.Data{Tensor: x}, options(rank, changes...), nil)
}

// screen projects the slices of the first axis, and requires that none is an outlier.
func screen(t *testing.T, x *tensor.Dense, onto *diagnose.Model) *diagnose.Findings {
	t.Helper()
	projector, err := project.New(x, &onto.Labelled, "mode_0")
	check(t, err)
	scored, err := projector.Score(t.Context(), 1)
	check(t, err)
	result := diagnose.Projection{Projection: scored, Onto: onto}
	found, err := diagnose.All(t.Context(), &diagnose.Data{Tensor: x}, result, diagnose.Require{Outliers: new(0)}, 1)
	check(t, err)
	return found
}

func warns(found *diagnose.Findings, code problem.Code) bool {
	return slices.ContainsFunc(found.Warnings, func(w problem.Warning) bool { return w.Code == code })
}

// changed returns a tensor with a function applied to each cell.
func changed(t *testing.T, x *tensor.Dense, change func(v float64, index []int) float64) *tensor.Dense {
	return testkit.Build(t, x.Shape(), func(index []int) float64 { return change(x.At(index...), index) })
}

func simulation(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("it is a long simulation")
	}
}
