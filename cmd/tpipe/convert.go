package main

import (
	"strings"

	"github.com/tpipe-dev/tpipe/ingest/account"
	"github.com/tpipe-dev/tpipe/pipelines/convert"

	"github.com/urfave/cli/v2"

	"github.com/tpipe-dev/tpipe/cmd/internal/console"
	"github.com/tpipe-dev/tpipe/internal/limit"
)

func convertCommand(out *console.Console) *cli.Command {
	return &cli.Command{
		Name:      "convert",
		Usage:     "turn an array (.npy, .npz) into a long table (.csv, .parquet, .arrow), or back",
		ArgsUsage: "IN OUT",
		Description: `No value changes, and an array may have any order. An .npz carries the axes' names and labels.
Through .parquet and .arrow, an array also keeps its type, and the types and order of its labels.

Examples:

  tpipe convert x.npy x.parquet --axes sample,time,channel
  tpipe convert long.csv x.npz --axes patient,cell,marker --value intensity`,
		Flags: append([]cli.Flag{
			&cli.StringFlag{
				Name:        "axes",
				Usage:       "the axes' `NAMES`, with commas between",
				DefaultText: "an archive's own, or every other column",
			},
			&cli.StringFlag{
				Name:        "value",
				Usage:       "the `COLUMN` of values, or the array of an .npz",
				DefaultText: `"value", or the last column`,
			},
			console.Switch("force", "replace OUT if it exists"),
			console.ThreadsFlag(),
		}, out.OutputFlags()...),
		Action: func(c *cli.Context) error {
			if c.NArg() != 2 {
				return console.Usage(c, "tpipe convert takes two files, and got %d", c.NArg())
			}
			job := convert.Job{In: c.Args().Get(0), Out: c.Args().Get(1), Value: c.String("value"), Force: c.Bool("force")}
			job.Axes = names(c.String("axes"))
			result, err := job.Run(c.Context)
			if err != nil {
				return err
			}
			var s console.Summary
			s.Line("wrote", "%s: %s", job.Out, limit.Lengths(result.Axes.Names(), result.Axes.Shape()))
			for _, l := range result.Input.LeftOut {
				if l.Reason != account.Missing { // those are cells of the array too
					s.Line("left out", "%s", l)
				}
			}
			for _, note := range result.Notes {
				s.Line("note", "%s", note)
			}
			out.Warn(result.Warnings...)
			return out.Result(result.Axes, s.String())
		},
	}
}

// names divides a flag's value at its commas.
func names(list string) (names []string) {
	for name := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		names = append(names, strings.TrimSpace(name))
	}
	return names
}
