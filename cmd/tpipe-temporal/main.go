// Command tpipe-temporal runs tpipe's studies and schedules on a Temporal cluster whose workers share a folder.
package main

import (
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/urfave/cli/v2"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"

	"github.com/tpipe-dev/tpipe/cmd/internal/console"
	"github.com/tpipe-dev/tpipe/ingest/problem"
)

func main() {
	out := console.New()
	app := &cli.App{
		Name:  "tpipe-temporal",
		Usage: "run tpipe pipelines on a Temporal cluster",
		Description: `The server is found through Temporal's usual settings: TEMPORAL_ADDRESS, TEMPORAL_NAMESPACE,
TEMPORAL_API_KEY, TEMPORAL_TLS_…, or a profile of its configuration file. The client and every
worker must see the pipeline, its data and its results under the same paths. Exit codes are tpipe's.`,
		Commands: []*cli.Command{workerCommand(out), runCommand(out), scheduleCommand(out)},
	}
	os.Exit(console.Main(app, out, 5*time.Second))
}

func queueFlag() cli.Flag {
	return &cli.StringFlag{
		Name:    "task-queue",
		Value:   "tpipe",
		EnvVars: []string{"TEMPORAL_TASK_QUEUE"},
		Usage:   "the `QUEUE` that joins clients and workers",
	}
}

// connected runs an action with a client.
func connected(c *cli.Context, out *console.Console, level slog.Level, action func(client.Client) error) error {
	opts, err := envconfig.LoadDefaultClientOptions()
	if err != nil { // its text may quote the file, secrets and all
		return problem.BadSetting("", "Temporal's settings cannot be read").
			WithHint("check the TEMPORAL_… variables, the profile and its TLS files; `temporal config get` shows the cause")
	}
	opts.Logger = log.NewStructuredLogger(out.Logger(level))
	server, err := client.DialContext(c.Context, opts)
	if err != nil {
		return fmt.Errorf("cannot reach Temporal: %w\n  hint: check TEMPORAL_ADDRESS, or start a server with temporal server start-dev",
			err)
	}
	defer server.Close()
	return action(server)
}
