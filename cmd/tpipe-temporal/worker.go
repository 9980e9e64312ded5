package main

import (
	"cmp"
	"log/slog"
	"runtime"
	"time"

	"github.com/urfave/cli/v2"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"golang.org/x/sync/semaphore"

	"github.com/tpipe-dev/tpipe/cmd/internal/console"
	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/internal/limit"
	"github.com/tpipe-dev/tpipe/pipelines"
)

func workerCommand(out *console.Console) *cli.Command {
	return &cli.Command{
		Name:  "worker",
		Usage: "run fits until stopped",
		Description: `It runs a batch on each core, or fewer if memory is short. GOMEMLIMIT lowers the memory that it counts on.

Example:

  TEMPORAL_ADDRESS=temporal:7233 tpipe-temporal worker --threads 8`,
		Flags: append([]cli.Flag{queueFlag(), console.ThreadsFlag()}, out.OutputFlags()...),
		Action: func(c *cli.Context) error {
			level := slog.LevelInfo
			if out.Quiet {
				level = slog.LevelError
			}
			kernel, err := decompose.Kernel()
			if err != nil {
				return err
			}
			a := &activities{threads: cmp.Or(c.Int("threads"), runtime.GOMAXPROCS(0)), memory: limit.Memory()}
			a.free = semaphore.NewWeighted(a.memory)
			return connected(c, out, level, func(server client.Client) error {
				out.Logger(level).
					Info("starting", "version", pipelines.Version(), "kernel", kernel, "threads", a.threads, "memory", limit.Size(float64(a.memory)))
				stop := make(chan any)
				go func() { <-c.Done(); close(stop) }()
				return newWorker(server, c.String("task-queue"), a).Run(stop)
			})
		},
	}
}

func newWorker(server client.Client, queue string, a *activities) worker.Worker {
	w := worker.New(server, queue, worker.Options{
		MaxConcurrentActivityExecutionSize: a.threads,
		MaxHeartbeatThrottleInterval:       2 * heartbeatEvery, // a cancellation arrives with a heartbeat's answer
		DeadlockDetectionTimeout:           9 * time.Second,    // the workflow shares its cores with fits
	})
	w.RegisterWorkflowWithOptions(study, workflow.RegisterOptions{Name: workflowName})
	w.RegisterActivity(a)
	return w
}
