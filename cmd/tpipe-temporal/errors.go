package main

import (
	"errors"

	"go.temporal.io/sdk/temporal"

	"github.com/tpipe-dev/tpipe/cmd/internal/console"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/pipelines"
)

const faultType, unmetType, handedBackType = "tpipe.fault", "tpipe.unmet", "tpipe.handed_back"

// errStopping ends the work of a worker that was asked to stop.
var errStopping = errors.New("the worker is stopping")

// passing marks a fault that may be gone at the next attempt, such as a file that a network folder does not show yet.
type passing struct{ error }

func (p passing) Unwrap() error { return p.error }

func mayPass(err error) error {
	if err == nil || errors.Is(err, pipelines.ErrOutside) {
		return err
	}
	return passing{err}
}

// toTemporal carries an error's kind across the server, and stops retries that cannot help.
// A busy folder is worth waiting for once the study has begun.
func toTemporal(err error, begun bool) error {
	if errors.Is(err, errStopping) {
		return temporal.NewApplicationErrorWithOptions(err.Error(), handedBackType,
			temporal.ApplicationErrorOptions{NonRetryable: true, Category: temporal.ApplicationErrorCategoryBenign})
	}
	fault, ok := errors.AsType[*problem.Error](err)
	if !ok {
		return err
	}
	_, retry := errors.AsType[passing](err)
	retry = retry || fault.Kind == problem.System || fault.Kind == problem.Busy && begun
	return temporal.NewApplicationErrorWithOptions(fault.Error(), faultType,
		temporal.ApplicationErrorOptions{NonRetryable: !retry, Details: []any{fault}})
}

func wasHandedBack(err error) bool {
	failure, ok := errors.AsType[*temporal.ApplicationError](err)
	return ok && failure.Type() == handedBackType
}

// fromTemporal returns tpipe's own error or, if a requirement was not met, the result.
func fromTemporal(err error, result *Result) error {
	if temporal.IsCanceledError(err) || temporal.IsTerminatedError(err) {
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
