package main

import (
	"context"
	"time"

	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// lettingGo is how long the workers of an interrupted study may keep its folder. They learn of the end with their next heartbeat.
const lettingGo = 4 * time.Second

func isBusy(err error) bool { return problem.KindOf(err) == problem.Busy }

// patiently tries again, for a time, as long as the error is one that passes.
func patiently(ctx context.Context, most time.Duration, passes func(error) bool, try func() error) error {
	for deadline := time.Now().Add(most); ; {
		err := try()
		if err == nil || !passes(err) || time.Now().After(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}
