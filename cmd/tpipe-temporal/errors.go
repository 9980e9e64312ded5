package main

import (
	"errors"

	"go.temporal.io/sdk/temporal"

	"github.com/tpipe-dev/tpipe/cmd/internal/console"
	"github.com/tpipe-dev/tpipe/ingest/problem"
)

const faultType, unmetType = "tpipe.fault", "tpipe.unmet"

// toTemporal carries an error's kind across the server, and stops retries that cannot help.
// A busy folder is worth waiting for once the study has begun.
func toTemporal(err error, begun bool) error {
	fault, ok := errors.AsType[*problem.Error](err)
	if !ok {
		return err
	}
	retry := fault.Kind == problem.System || fault.Kind == problem.Busy && begun
	return temporal.NewApplicationErrorWithOptions(fault.Error(), faultType,
		temporal.ApplicationErrorOptions{NonRetryable: !retry, Details: []any{fault}})
}

// fromTemporal returns tpipe's own error or, if a requirement was not met, the result.
func fromTemporal(err error, result *Result) error {
	if temporal.IsCanceledError(err) {
		return console.Interrupted()
	}
	failure, ok := errors.AsType[*temporal.ApplicationError](err)
	var fault problem.Error
	switch {
	case !ok:
		return err
	case failure.Type() == unmetType:
		return failure.Details(result)
	case failure.Type() == faultType && failure.Details(&fault) == nil:
		return &fault
	}
	return errors.New(failure.Message())
}
