package main

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/urfave/cli/v2"

	"github.com/tpipe-dev/tpipe/cmd/internal/console"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/limit"
	"github.com/tpipe-dev/tpipe/pipelines"
)

func runCommand(out *console.Console) *cli.Command {
	return &cli.Command{
		Name:      "run",
		Usage:     "run a pipeline and write its results",
		ArgsUsage: "PIPELINE",
		Description: `A run whose data, settings and results are unchanged is skipped. An interrupted study resumes.

Examples:

  tpipe run pipeline.yaml
  tpipe run pipeline.yaml --set decompose.rank=auto --set export.dir=ranks
  tpipe run pipeline.yaml --shard 3/16`,
		Flags: runFlags(out),
		Action: func(c *cli.Context) error {
			p, err := console.Load(c)
			if err != nil {
				return err
			}
			return runPipeline(c, out, p)
		},
	}
}

func runFlags(out *console.Console) []cli.Flag {
	shard := &cli.StringFlag{Name: "shard", Usage: "do share `I/N` of a study's fits and store them; a plain run afterwards exports"}
	return slices.Concat([]cli.Flag{console.SetFlag(), console.ThreadsFlag(), console.ForceFlag(), shard}, out.OutputFlags())
}

func runPipeline(c *cli.Context, out *console.Console, p *pipelines.Pipeline) error {
	opts := pipelines.RunOptions{Threads: c.Int("threads"), Force: c.Bool("force"), Progress: out.Progress, Reserve: limit.Reserve}
	if c.IsSet("shard") {
		return runShard(c, out, p, opts)
	}
	outcome, err := p.Run(c.Context, opts)
	if err != nil {
		return err
	}
	return out.Outcome(outcome)
}

func runShard(c *cli.Context, out *console.Console, p *pipelines.Pipeline, opts pipelines.RunOptions) error {
	before, after, _ := strings.Cut(c.String("shard"), "/")
	index, err := strconv.Atoi(before)
	count, err2 := strconv.Atoi(after)
	if err != nil || err2 != nil {
		return console.Usage(c, "--shard takes two numbers, as in 3/16, not %q", c.String("shard"))
	}
	o, err := p.RunShard(c.Context, opts, pipelines.Shard{Index: index, Count: count})
	if err != nil {
		return err
	}
	var s console.Summary
	if o.Skipped {
		s.Line("results", "%s is up to date, so the shard was skipped", problem.Path(o.Dir))
	} else {
		s.Line("shard", "%d/%d stored %d of the study's %d fits in %s", index, count, o.Stored, o.Fits, problem.Path(o.Dir))
		s.Line("next", "when all shards have ended, run the pipeline without --shard")
	}
	if o.Waiting > 0 {
		s.Line("note", "%d checks start from fits of other shards. Run the shards once more, or leave them to the last run.", o.Waiting)
	}
	return out.Result(o, s.String())
}

func checkCommand(out *console.Console) *cli.Command {
	return &cli.Command{
		Name:        "check",
		Usage:       "read a pipeline's data and show its tensor; fit and write nothing",
		ArgsUsage:   "PIPELINE",
		Description: "Example:\n\n  tpipe check pipeline.yaml --set reshape.duplicates=mean",
		Flags:       slices.Concat([]cli.Flag{console.SetFlag(), console.ThreadsFlag()}, out.OutputFlags()),
		Action: func(c *cli.Context) error {
			p, err := console.Load(c)
			if err != nil {
				return err
			}
			survey, err := p.Check(c.Context, pipelines.RunOptions{Threads: c.Int("threads"), Progress: out.Progress})
			if err != nil {
				return err
			}
			var s console.Summary
			s.Line("input", "%s", survey.Input)
			s.LeftOut(survey.Input)
			s.Tensor(survey.Tensor)
			for _, b := range survey.Blocks {
				s.Line("block", "%s, %s; %s missing", b.Name, limit.Lengths(b.Axes, b.Shape), english.Plural(b.Missing, "cell", ""))
			}
			for _, axis := range survey.Axes {
				s.Line("axis", "%s: %s", axis.Name, problem.List(axis.Labels))
			}
			s.Line("fits", "%d", survey.Fits)
			s.Line("memory", "about %s, of %s available", limit.Size(float64(survey.Memory)), limit.Size(float64(limit.Memory())))
			out.Warn(survey.Warnings...)
			return out.Result(survey, s.String())
		},
	}
}
