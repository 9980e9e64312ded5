package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/tpipe-dev/tpipe/ingest/account"

	"github.com/urfave/cli/v2"

	"github.com/tpipe-dev/tpipe/cmd/internal/console"
	"github.com/tpipe-dev/tpipe/export/folder"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/durable"
	"github.com/tpipe-dev/tpipe/pipelines/examples"
	"github.com/tpipe-dev/tpipe/pipelines/starter"
)

const pipelineFile, exampleData = "pipeline.yaml", "profiles.csv"

func initCommand(out *console.Console) *cli.Command {
	return &cli.Command{
		Name:      "init",
		Usage:     "write a pipeline.yaml that runs, guessed from a data file",
		ArgsUsage: "[DATA...]",
		Description: `With no DATA, it writes an example and its data.

Examples:

  tpipe init
  tpipe init data.csv
  tpipe init 'plates/Donor_{donor}.csv'
  tpipe init long.csv --axes patient,cell,marker --value intensity
  tpipe init book.xlsx --set ingest.sheet=Results
  tpipe init 'bench/{night}.txt'`,
		Flags: append(guessFlags(), console.SetFlag(), console.Switch("force", "replace pipeline.yaml if it exists")),
		Action: func(c *cli.Context) (err error) {
			if _, err := os.Lstat(pipelineFile); err == nil && !c.Bool("force") {
				return problem.BadSetting("", "%s exists", pipelineFile).WithHint("move it, or add --force to replace it")
			}
			var s console.Summary
			switch {
			case c.Args().Present():
				err = initFromData(c, out, &s)
			case c.IsSet("axes") || c.IsSet("value") || c.IsSet("set"):
				err = console.Usage(c, "--axes, --value and --set describe a data file, and none is named")
			default:
				err = initExample(c.Context, &s)
			}
			if err != nil {
				return err
			}
			s.Line("next", "tpipe check %s, then tpipe run %[1]s", pipelineFile)
			return out.Result(nil, s.String())
		},
	}
}

// guessFlags are those that init and fit share.
func guessFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "axes", Usage: "the axes' `NAMES`, with commas between", DefaultText: "guessed"},
		&cli.StringFlag{Name: "value", Usage: "the `COLUMN` of values, or the array of an .npz", DefaultText: "guessed"},
	}
}

func guessRequest(c *cli.Context) starter.Request {
	return starter.Request{
		Paths: c.Args().Slice(), Axes: names(c.String("axes")), Value: c.String("value"), Overrides: c.StringSlice("set"),
	}
}

func save(ctx context.Context, name string, contents []byte) error {
	return durable.Replace(ctx, name, folder.Bytes(name, contents).Write)
}

func initFromData(c *cli.Context, out *console.Console, s *console.Summary) error {
	guess, err := guessRequest(c).Guess(c.Context)
	if err == nil {
		err = save(c.Context, pipelineFile, guess.Text)
	}
	if err != nil {
		return err
	}
	if guess.Fault != nil {
		notes := strings.Join(append(guess.Notices, ""), "\n")
		return fmt.Errorf("%s was written, but does not run yet. Edit it, or run init again with --force.\n%s%w",
			pipelineFile, notes, guess.Fault)
	}
	s.Line("wrote", "%s, whose comments say what was guessed", pipelineFile)
	for _, l := range guess.Survey.Input.LeftOut {
		if l.Reason != account.UnusedColumn { // the notices name all of those
			s.Line("left out", "%s", l)
		}
	}
	s.Tensor(guess.Survey.Tensor)
	for _, notice := range guess.Notices {
		s.Line("note", "%s", notice)
	}
	out.Warn(guess.Survey.Warnings...)
	return nil
}

func initExample(ctx context.Context, s *console.Summary) error {
	for _, name := range []string{exampleData, pipelineFile} {
		contents, err := examples.Compressors.ReadFile("compressors/" + name)
		if err != nil {
			return err
		}
		if present, err := os.ReadFile(name); name == exampleData && !os.IsNotExist(err) && !bytes.Equal(present, contents) {
			return problem.BadSetting("", "%s exists, and the example would replace it", name).
				WithHint("to use that file, run tpipe init %s", name)
		}
		if err := save(ctx, name, contents); err != nil {
			return err
		}
	}
	s.Line("wrote", "%s and %s, a profile of six compressors", pipelineFile, exampleData)
	return nil
}
