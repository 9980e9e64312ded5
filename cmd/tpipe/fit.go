package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tpipe-dev/tpipe/cmd/internal/console"
	"github.com/tpipe-dev/tpipe/export"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/pipelines"
	"github.com/tpipe-dev/tpipe/pipelines/starter"
)

func fitCommand(out *console.Console) *cli.Command {
	return &cli.Command{
		Name:      "fit",
		Usage:     "fit a data file, with no pipeline",
		ArgsUsage: "DATA",
		Description: `It guesses as init does, and saves the pipeline that it used as pipeline.yaml in the result folder.

Examples:

  tpipe fit x.npy --rank 3
  tpipe fit long.csv --axes patient,cell,marker --value intensity --dir fits/cells`,
		Flags: slices.Concat(guessFlags(), []cli.Flag{
			&cli.StringFlag{Name: "rank", Usage: "the number of components, `N`", DefaultText: "auto"},
			&cli.StringFlag{Name: "dir", Usage: "the result `FOLDER`", DefaultText: export.DefaultOptions().Dir},
		}, runFlags(out)),
		Action: func(c *cli.Context) error {
			if !c.Args().Present() {
				return console.Usage(c, "tpipe fit takes a data file")
			}
			p, err := guessToFit(c, out)
			if err != nil {
				return err
			}
			return runPipeline(c, out, p)
		},
	}
}

func guessToFit(c *cli.Context, out *console.Console) (*pipelines.Pipeline, error) {
	request := guessRequest(c)
	if c.IsSet("rank") {
		request.Overrides = append(request.Overrides, "decompose.rank="+c.String("rank"))
	}
	if c.IsSet("dir") {
		request.Overrides = append(request.Overrides, "export.dir="+starter.Quote(c.String("dir")))
	}
	guess, err := request.Guess(c.Context)
	if err != nil {
		return nil, err
	}
	if guess.Fault != nil {
		return nil, withoutPlace(guess.Fault)
	}
	p, err := pipelines.File{Path: pipelineFile}.IntoResult(guess.Text)
	if err != nil {
		return nil, err
	}
	chosen := slices.ContainsFunc(request.Overrides, func(override string) bool { return strings.HasPrefix(override, "export.dir=") })
	if !chosen && !c.Bool("force") && holdsOtherResult(p.Export.Dir, guess.Files) {
		return nil, problem.BadSetting("", "%s holds the result of other data, or of another pipeline", problem.Path(p.Export.Dir)).
			WithHint("choose another folder with --dir, or add --force to replace that result")
	}
	if len(guess.Notices) > 0 && !out.Quiet && !out.JSON {
		var s console.Summary
		for _, notice := range guess.Notices {
			s.Line("note", "%s", notice)
		}
		_, err = os.Stdout.WriteString(s.String())
	}
	return p, err
}

// withoutPlace takes from an error the line of a pipeline that the user has not seen, and says how to answer it.
func withoutPlace(err error) error {
	if fault, ok := errors.AsType[*problem.Error](err); ok && strings.HasPrefix(fault.Where, pipelineFile) {
		fault.Where = ""
	}
	return fmt.Errorf("%w\n  add a setting with --set KEY=VALUE, or run tpipe init to get a pipeline to edit", err)
}

// holdsOtherResult reports whether a folder has a result that fit did not make from one of some files.
func holdsOtherResult(dir string, files []string) bool {
	last, err := export.ReadRun(dir)
	return err == nil && (last.Pipeline != pipelines.SavedFile || !slices.ContainsFunc(files, func(path string) bool {
		path, _ = filepath.Abs(path)
		return last.Inputs[path] != ""
	}))
}
