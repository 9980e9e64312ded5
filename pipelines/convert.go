package pipelines

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tpipe-dev/tpipe/export/table"
	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/durable"
	"github.com/tpipe-dev/tpipe/internal/frame"
	"github.com/tpipe-dev/tpipe/internal/label"
	"github.com/tpipe-dev/tpipe/internal/npy"
	"github.com/tpipe-dev/tpipe/reshape"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Conversion turns an array of any order into a long table, or back, without changing a value.
type Conversion struct {
	In, Out string   // the extensions decide the formats
	Axes    []string // by default an archive's own, or all of a table's columns but the value
	Value   string   // the column of values, or the array of an archive; by default "value", or a table's last column
	Force   bool     // replace Out if it exists
}

// Run converts the file, and returns its axes.
func (c Conversion) Run(ctx context.Context) (tensor.Axes, error) {
	format := strings.ToLower(strings.TrimPrefix(filepath.Ext(c.Out), "."))
	switch {
	case !slices.Contains([]string{"csv", "parquet", "npy", "npz"}, format):
		return nil, problem.BadSetting("", "%s has no extension that can be written", c.Out).WithHint("use .csv, .parquet, .npy or .npz")
	case sameFile(c.In, c.Out):
		return nil, problem.BadSetting("", "%s would replace its own input", c.Out)
	case exists(c.Out) && !c.Force:
		return nil, problem.BadSetting("", "%s exists", c.Out).WithHint("choose another name, or add --force to replace it")
	}
	g, err := c.read(ctx)
	if fault, ok := errors.AsType[*problem.Error](err); ok {
		inTermsOfFlags(fault)
	}
	if err != nil {
		return nil, err
	}
	return g.Axes, durable.Replace(ctx, c.Out, func(w io.Writer) error { return c.write(w, g, format) })
}

// inTermsOfFlags rewords an error that speaks of a pipeline's settings.
func inTermsOfFlags(fault *problem.Error) {
	flag := ""
	switch fault.Setting {
	case "ingest.path":
		fault.Hint = ""
	case reshape.DuplicatesSetting:
		fault.Hint = "add the column that tells them apart to --axes; a pipeline with no decompose section can combine replicates"
	case "reshape.axes":
		flag = "--axes"
	case "reshape.value", "ingest.array":
		flag = "--value"
	}
	fault.Setting = flag
}

func (c *Conversion) read(ctx context.Context) (*reshape.Grid, error) {
	source, err := ingest.Open(ingest.Options{Path: []string{c.In}})
	if err != nil {
		return nil, err
	}
	source.Exact = true
	opts := reshape.Options{Axes: c.Axes}
	if source.IsArray() {
		err = c.chooseArray(ctx, source)
	} else {
		opts, err = c.chooseColumns(ctx, source)
	}
	if err != nil {
		return nil, err
	}
	g, _, err := reshape.Build(ctx, source, opts, reshape.Side{KeepEmpty: true})
	return g, err
}

func (c *Conversion) chooseArray(ctx context.Context, source *ingest.Source) error {
	arrays, err := source.Arrays(ctx)
	if err != nil && c.Value != "" { // there may be several to choose from
		source.Array = c.Value
		arrays, err = source.Arrays(ctx)
	}
	if err == nil {
		c.Value = cmp.Or(c.Value, strings.TrimPrefix(arrays[0].Key, "arr_0"), "value")
	}
	return err
}

func (c *Conversion) chooseColumns(ctx context.Context, source *ingest.Source) (reshape.Options, error) {
	if c.Value == "" || len(c.Axes) == 0 {
		head, err := source.ReadTable(ctx, nil, 1)
		if err != nil {
			return reshape.Options{}, err
		}
		among := func(names ...string) func(string) bool {
			return func(name string) bool {
				return slices.ContainsFunc(names, func(other string) bool { return label.Fold(other) == label.Fold(name) })
			}
		}
		rest := slices.DeleteFunc(slices.DeleteFunc(head.Names, ingest.IsPositional), among(c.Axes...))
		if len(rest) == 0 {
			return reshape.Options{}, problem.BadData("there are no values: it needs a header, rows, and a column besides the axes").
				At(head.File)
		}
		if c.Value == "" && !slices.ContainsFunc(rest, among("value")) {
			c.Value = rest[len(rest)-1]
		}
		c.Value = cmp.Or(c.Value, "value")
		if len(c.Axes) == 0 {
			for _, field := range source.Files[0].Fields {
				c.Axes = append(c.Axes, field.Name)
			}
			c.Axes = append(c.Axes, slices.DeleteFunc(rest, among(append(c.Axes, c.Value)...))...)
		}
	}
	return reshape.Options{Axes: c.Axes, Value: c.Value}, nil
}

func (c Conversion) write(w io.Writer, g *reshape.Grid, format string) error {
	shape := g.Axes.Shape()
	switch format {
	case "npy":
		return npy.WriteFloats(w, shape, npy.From(g.Cells))
	case "npz":
		out, key := npy.NewArchiveWriter(w), c.Value
		if npy.DescribesAxes(key) || strings.ContainsAny(key, `/\`) {
			key = "value"
		}
		out.Floats(key, shape, npy.From(g.Cells))
		for _, axis := range g.Axes {
			out.Axis(npy.Axis{Name: axis.Name, Labels: axis.Labels})
		}
		return out.Close()
	}
	if g.Axes.Mode(c.Value) >= 0 {
		return problem.BadSetting("--value", "%q is also an axis", c.Value)
	}
	t := frame.Table{Rows: len(g.Cells)}
	for mode, stride := range npy.Strides(shape) {
		labels := g.Axes[mode].Labels
		t.Columns = append(t.Columns,
			frame.Column{Name: g.Axes[mode].Name, Text: func(row int) string { return labels[row/stride%len(labels)] }})
	}
	t.Columns = append(t.Columns, frame.Column{Name: c.Value, Number: func(row int) float64 { return g.Cells[row] }})
	return table.Write(w, t, table.Format(format))
}
