// Command tpipe builds a tensor from measurements, fits it, and writes factor tables, diagnostics and a report.
package main

import (
	"os"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tpipe-dev/tpipe/cmd/internal/console"
	"github.com/tpipe-dev/tpipe/pipelines"
)

func main() { os.Exit(run()) }

func run() int {
	out := console.New()
	app := &cli.App{
		Name:  "tpipe",
		Usage: "tensor decompositions of multiway measurements",
		Description: `From a data file to a report:

  tpipe init data.csv          # or no file, for an example
  tpipe check pipeline.yaml
  tpipe run pipeline.yaml

Exit codes: 0 done; 1 the system failed; 2 bad command or pipeline; 3 bad data;
4 a requirement is not met; 5 another run holds the result folder; 130 or 143 interrupted.`,
		Commands: []*cli.Command{
			runCommand(out),
			checkCommand(out),
			initCommand(out),
			fitCommand(out),
			convertCommand(out),
			schemaCommand(out),
			completionCommand(out),
		},
	}
	return console.Main(app, out, 700*time.Millisecond)
}

func schemaCommand(out *console.Console) *cli.Command {
	return &cli.Command{
		Name:        "schema",
		Usage:       "print the pipeline's JSON Schema, for editors",
		Description: "Example:\n\n  tpipe schema > tpipe.schema.json",
		Action:      func(*cli.Context) error { return out.Result(nil, pipelines.Schema) },
	}
}
