package console

import (
	"runtime"

	"github.com/urfave/cli/v2"

	"github.com/tpipe-dev/tpipe/pipelines"
)

// Switch returns a flag that takes no value.
func Switch(name, usage string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, DisableDefaultText: true}
}

// OutputFlags returns --json and --quiet.
func (c *Console) OutputFlags() []cli.Flag {
	return []cli.Flag{
		&cli.BoolFlag{
			Name:               "json",
			Destination:        &c.JSON,
			DisableDefaultText: true,
			Usage:              "print the result as JSON, and log as JSON lines on standard error",
		},
		&cli.BoolFlag{
			Name:               "quiet",
			Aliases:            []string{"q"},
			Destination:        &c.Quiet,
			DisableDefaultText: true,
			Usage:              "print only errors and unmet requirements",
		},
	}
}

// SetFlag returns --set, which Load reads.
func SetFlag() cli.Flag {
	return &cli.StringSliceFlag{
		Name:      "set",
		KeepSpace: true,
		Usage:     "override a setting, as `a.b=VALUE` in YAML, with paths relative to the current folder; no VALUE removes it",
	}
}

// ForceFlag returns --force, for a command that runs a pipeline.
func ForceFlag() cli.Flag {
	return Switch("force", "run even if nothing has changed, and ignore stored fits")
}

// ThreadsFlag returns --threads, which limits the whole process.
func ThreadsFlag() cli.Flag {
	const most = 1024
	return &cli.IntFlag{
		Name:        "threads",
		DefaultText: "all",
		Usage:       "use at most `N` cores; the result is the same",
		Action: func(c *cli.Context, n int) error {
			if n < 0 || n > most {
				return Usage(c, "--threads must be from 1 to %d, or 0 for all", most)
			}
			if n > 0 && n < runtime.GOMAXPROCS(0) {
				runtime.GOMAXPROCS(n)
			}
			return nil
		},
	}
}

// Load reads the pipeline that a command names.
func Load(c *cli.Context) (*pipelines.Pipeline, error) {
	if c.NArg() != 1 {
		return nil, Usage(c, "%s takes one pipeline file, and got %d", c.Command.HelpName, c.NArg())
	}
	return pipelines.Load(c.Args().First(), c.StringSlice("set")...)
}
