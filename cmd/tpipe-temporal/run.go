package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/urfave/cli/v2"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/tpipe-dev/tpipe/cmd/internal/console"
	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/export"
	"github.com/tpipe-dev/tpipe/export/folder"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/pipelines"
)

func runCommand(out *console.Console) *cli.Command {
	return &cli.Command{
		Name:      "run",
		Usage:     "run a pipeline on the workers, and wait for its results",
		ArgsUsage: "PIPELINE",
		Description: "An interrupt ends the study, and the next run resumes it.\n\n" +
			"Example:\n\n  tpipe-temporal run study.yaml --set decompose.starts=200",
		Flags: slices.Concat([]cli.Flag{console.SetFlag(), console.ForceFlag(), queueFlag()}, out.OutputFlags()),
		Action: func(c *cli.Context) error {
			p, request, err := newRequest(c)
			if err != nil {
				return err
			}
			request.Started, request.Force = time.Now(), c.Bool("force")
			return connected(c, out, slog.LevelError, func(server client.Client) error {
				return (&submission{server, out, c.String("task-queue")}).run(c.Context, p, request)
			})
		},
	}
}

// newRequest checks the pipeline here, where its errors are quickest to see.
func newRequest(c *cli.Context) (*pipelines.Pipeline, Request, error) {
	p, err := console.Load(c)
	if err != nil {
		return nil, Request{}, err
	}
	here, err := os.Getwd()
	return p, Request{File: pipelines.File{Path: c.Args().First(), Overrides: c.StringSlice("set"), WorkDir: here}}, err
}

// idFor is the same for all runs into one folder, so that Temporal admits one at a time.
func idFor(p *pipelines.Pipeline) string {
	sum := sha256.Sum256([]byte(p.Export.Dir))
	return fmt.Sprintf("tpipe-%x", sum[:6])
}

type submission struct {
	server client.Client
	out    *console.Console
	queue  string
}

func (s *submission) run(ctx context.Context, p *pipelines.Pipeline, request Request) error {
	// What cannot be found from here is a mistake. What only a worker cannot find may be a network folder that lags.
	reach, err := p.Reach(pipelines.RunOptions{Started: request.Started})
	if err != nil {
		return err
	}
	request.Inputs = reach.Inputs
	opts := client.StartWorkflowOptions{ID: idFor(p), TaskQueue: s.queue, WorkflowExecutionErrorWhenAlreadyStarted: true}
	// An interrupt must not cut this call, or the workflow might start with nobody to end it.
	run, err := s.server.ExecuteWorkflow(context.WithoutCancel(ctx), opts, workflowName, request)
	if _, busy := errors.AsType[*serviceerror.WorkflowExecutionAlreadyStarted](err); busy {
		return folder.Busy(p.Export.Dir).WithHint("wait for it, or end it with temporal workflow terminate --workflow-id %s", idFor(p))
	} else if err != nil {
		return err
	}
	result, err := s.await(ctx, run)
	if ctx.Err() != nil {
		return errors.Join(context.Cause(ctx), s.end(context.WithoutCancel(ctx), run, reach.Dir))
	} else if err != nil {
		return err
	}
	outcome := &pipelines.Outcome{Dir: result.Dir, Skipped: result.Skipped}
	if outcome.Diagnostics, err = readResult(ctx, result); err != nil {
		return fmt.Errorf("the results are in %s, but cannot be read from here: %w", result.Dir, err)
	}
	outcome.Seconds = time.Since(request.Started).Seconds()
	return s.out.Outcome(outcome)
}

// readResult waits for a network folder to show the new result, and not the one before it.
func readResult(ctx context.Context, result Result) (d *diagnose.Diagnostics, err error) {
	err = patiently(ctx, time.Minute, func(error) bool { return true }, func() error {
		run, err := export.ReadRun(result.Dir)
		if err == nil && run.Key != result.Key {
			err = errors.New("the folder shows another run's results")
		}
		if err == nil {
			d, err = export.ReadDiagnostics(result.Dir)
		}
		return err
	})
	return d, err
}

// await outlasts a restart of the server.
func (s *submission) await(ctx context.Context, run client.WorkflowRun) (result Result, err error) {
	watching, stop := context.WithCancel(ctx)
	ended := make(chan struct{})
	go func() { defer close(ended); s.watch(watching, run) }()
	defer func() { stop(); <-ended }()
	for err = run.Get(ctx, &result); ctx.Err() == nil && isOutage(err); err = run.Get(ctx, &result) {
		time.Sleep(time.Second)
	}
	err = fromTemporal(err, &result)
	return result, err
}

// end stops an interrupted study, and waits until its folder is free for the next run. It terminates the workflow, since only a
// worker can carry out a cancellation, and there may be none.
func (s *submission) end(ctx context.Context, run client.WorkflowRun, dir string) error {
	ctx, done := context.WithTimeout(ctx, lettingGo)
	defer done()
	if err := s.server.TerminateWorkflow(ctx, run.GetID(), run.GetRunID(), "interrupted"); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(dir, folder.Private)); err != nil {
		return nil // no worker has come as far as locking it
	}
	return patiently(ctx, lettingGo, isBusy, func() error {
		f, err := folder.Hold(dir)
		if err != nil {
			return err
		}
		return f.Close()
	})
}

func isOutage(err error) bool {
	switch err.(type) { //nolint:errorlint // the failure of a workflow may wrap one of these, and is no outage
	case *serviceerror.Unavailable, *serviceerror.DeadlineExceeded, *serviceerror.Canceled:
		return true
	}
	return err == context.DeadlineExceeded //nolint:errorlint // likewise
}

func (s *submission) watch(ctx context.Context, run client.WorkflowRun) {
	const patience = 3 // seconds, before saying that no worker is there
	for seconds, ticks := 1, time.Tick(time.Second); ; seconds++ {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		briefly, done := context.WithTimeout(ctx, time.Second)
		var event pipelines.Event
		if answer, err := s.server.QueryWorkflow(briefly, run.GetID(), run.GetRunID(), progressQuery); err == nil &&
			answer.Get(&event) == nil {
			s.out.Progress(event)
		}
		done()
		if seconds != patience {
			continue
		}
		if queue, err := s.server.DescribeTaskQueue(ctx, s.queue, enums.TASK_QUEUE_TYPE_WORKFLOW); err == nil &&
			len(queue.GetPollers()) == 0 {
			s.out.Warn(problem.Warn("no_worker",
				"No worker is on task queue %q, so the study waits. Start one with tpipe-temporal worker.", s.queue))
		}
	}
}
