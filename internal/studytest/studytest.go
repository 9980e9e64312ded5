// Package studytest fits and judges data for tests. It is apart from testkit, which packages below diagnose import.
package studytest

import (
	"testing"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/internal/testkit"
)

// Judge fits some data and runs the checks. earlier is a model to follow, or nil.
func Judge(t testing.TB, data *diagnose.Data, opts validate.Options, earlier *decompose.Labelled) *diagnose.Findings {
	t.Helper()
	r, err := validate.Fit(t.Context(), data, opts, earlier, 0)
	testkit.Check(t, err)
	var result diagnose.Result = diagnose.CP{Result: r}
	if opts.Solver != nil {
		result = diagnose.Power{Result: r}
	}
	found, err := diagnose.All(t.Context(), data, result, diagnose.Require{}, 0)
	testkit.Check(t, err)
	return found
}
