package main

import (
	"cmp"
	"log/slog"
	"path/filepath"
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
It reads and writes only under its --root folders, whatever a pipeline or a link says.

Example:

  TEMPORAL_ADDRESS=temporal:7233 tpipe-temporal worker --threads 8 --root /data`,
		Flags: append([]cli.Flag{
			&cli.StringSliceFlag{Name: "root", DefaultText: "the current one", Usage: "a `FOLDER` for pipelines to use; may be repeated"},
			queueFlag(), console.ThreadsFlag(),
		}, out.OutputFlags()...),
		Action: func(c *cli.Context) error {
			level := slog.LevelInfo
			if out.Quiet {
				level = slog.LevelError
			}
			kernel, err := decompose.Kernel()
			if err != nil {
				return err
			}
			roots, err := rootsOf(c)
			if err != nil {
				return err
			}
			a := &activities{roots: roots, threads: cmp.Or(c.Int("threads"), runtime.GOMAXPROCS(0)), memory: limit.Memory()}
			a.free = semaphore.NewWeighted(a.memory)
			return connected(c, out, level, func(server client.Client) error {
				out.Logger(level).Info("starting", "version", pipelines.Version(), "kernel", kernel, "threads", a.threads,
					"memory", limit.Size(float64(a.memory)), "roots", roots)
				stop := make(chan any)
				go func() { <-c.Done(); close(stop) }()
				return newWorker(server, c.String("task-queue"), a).Run(stop)
			})
		},
	}
}

func rootsOf(c *cli.Context) (pipelines.Roots, error) {
	if c.IsSet("root") {
		return pipelines.NewRoots(c.StringSlice("root")...)
	}
	roots, err := pipelines.NewRoots(".")
	if err == nil && filepath.Dir(roots[0]) == roots[0] { // where services and containers start unless they are told otherwise
		return nil, console.Usage(c, "the worker was started in %s, which would open every file to it; give --root FOLDER", roots[0])
	}
	return roots, err
}

func newWorker(server client.Client, queue string, a *activities) worker.Worker {
	w := worker.New(server, queue, worker.Options{
		MaxConcurrentActivityExecutionSize: a.threads,
		MaxHeartbeatThrottleInterval:       heartbeatEvery,  // a cancellation arrives with a heartbeat's answer
		WorkerStopTimeout:                  4 * time.Second, // for its activities to be handed back
		DeadlockDetectionTimeout:           9 * time.Second, // the workflow shares its cores with fits
	})
	w.RegisterWorkflowWithOptions(study, workflow.RegisterOptions{Name: workflowName})
	w.RegisterActivity(a)
	return w
}
