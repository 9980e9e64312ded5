package main

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tpipe-dev/tpipe/cmd/internal/console"
	"github.com/tpipe-dev/tpipe/internal/limit"
	"github.com/tpipe-dev/tpipe/pipelines"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

func convertCommand(out *console.Console) *cli.Command {
	return &cli.Command{
		Name:      "convert",
		Usage:     "turn an array (.npy, .npz) into a long table (.csv, .parquet), or back",
		ArgsUsage: "IN OUT",
		Description: `No value changes, and an array may have any order. An .npz carries the axes' names and labels.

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
			job := pipelines.Conversion{In: c.Args().Get(0), Out: c.Args().Get(1), Value: c.String("value"), Force: c.Bool("force")}
			for name := range strings.FieldsFuncSeq(c.String("axes"), func(r rune) bool { return r == ',' }) {
				job.Axes = append(job.Axes, strings.TrimSpace(name))
			}
			axes, err := job.Run(c.Context)
			if err != nil {
				return err
			}
			var s console.Summary
			s.Line("wrote", "%s: %s", job.Out, limit.Lengths(axes.Names(), axes.Shape()))
			numbered := slices.EqualFunc(axes, tensor.Numbered(axes.Shape()...),
				func(a, b tensor.Axis) bool { return slices.Equal(a.Labels, b.Labels) })
			if strings.EqualFold(filepath.Ext(job.Out), ".npy") && !numbered {
				s.Line("note", "An .npy has no labels. To keep them, write an .npz.")
			}
			return out.Result(axes, s.String())
		},
	}
}
