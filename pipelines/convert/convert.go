// Package convert turns an array of any order into a long table, or back, without changing a value.
package convert

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tpipe-dev/tpipe/export/table"
	"github.com/tpipe-dev/tpipe/ingest/account"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/durable"
	"github.com/tpipe-dev/tpipe/internal/frame"
	"github.com/tpipe-dev/tpipe/internal/label"
	"github.com/tpipe-dev/tpipe/internal/npy"
	"github.com/tpipe-dev/tpipe/reshape"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Job is one conversion.
type Job struct {
	In, Out string   // the extensions decide the formats
	Axes    []string // by default an archive's own, or all of a table's columns but the value
	Value   string   // the column of values, or the array of an archive; by default "value", or a table's last column
	Force   bool     // replace Out if it exists
}

// Result says what was converted.
type Result struct {
	Axes     tensor.Axes
	Input    *account.Input
	Warnings []problem.Warning
	Notes    []string // what the output's format could not keep
}

// array is a grid with the types in which its file stored it.
type array struct {
	*reshape.Grid
	name   string
	typ    npy.Type
	labels []npy.Type // by mode; empty for text
}

var writers = map[string]func(array, io.Writer) error{
	".npy": array.writeNPY, ".npz": array.writeNPZ, ".csv": array.writeCSV, ".parquet": array.writeParquet,
	".arrow": array.writeArrow, ".feather": array.writeArrow,
}

// Run converts the file.
func (j Job) Run(ctx context.Context) (*Result, error) {
	format := strings.ToLower(filepath.Ext(j.Out))
	in, _ := os.Stat(j.In)
	switch out, err := os.Stat(j.Out); {
	case writers[format] == nil:
		return nil, problem.BadSetting("", "%s has no extension that can be written", j.Out).
			WithHint("use .csv, .parquet, .arrow, .feather, .npy or .npz")
	case os.SameFile(in, out):
		return nil, problem.BadSetting("", "%s would replace its own input", j.Out)
	case err == nil && !j.Force:
		return nil, problem.BadSetting("", "%s exists", j.Out).WithHint("choose another name, or add --force to replace it")
	}
	a, warnings, err := j.read(ctx)
	if fault, ok := errors.AsType[*problem.Error](err); ok {
		inTermsOfFlags(fault)
	}
	if err != nil {
		return nil, err
	}
	if !a.typ.Holds(a.Cells) { // whole numbers with gaps, for instance
		a.typ = npy.Float64
	}
	if a.Axes.Mode(a.name) >= 0 && !strings.HasPrefix(format, ".np") {
		return nil, problem.BadSetting("--value", "%q is also an axis", a.name)
	}
	result := &Result{Axes: a.Axes, Input: a.Input, Warnings: warnings, Notes: a.losses(format)}
	return result, durable.Replace(ctx, j.Out, func(w io.Writer) error { return writers[format](a, w) })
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
	case "ingest.sheet", "ingest.after", "ingest.header_rows", "ingest.format":
		fault.Hint = "a pipeline with no decompose section can set " + fault.Setting + ", and writes the tensor as an array"
	}
	fault.Setting = flag
}

// losses says what a format cannot keep of the array.
func (a array) losses(format string) (notes []string) {
	numbered := slices.EqualFunc(a.Axes, tensor.Numbered(a.Axes.Shape()...), func(p, q tensor.Axis) bool {
		return slices.Equal(p.Labels, q.Labels)
	})
	if format == ".npy" && !numbered {
		notes = append(notes, "An .npy has no labels. To keep them, write an .npz.")
	}
	unsorted := slices.ContainsFunc(a.Axes, func(axis tensor.Axis) bool {
		return !slices.IsSorted(label.Of(axis.Labels).Sort(axis.Labels))
	})
	if format == ".csv" && (unsorted || a.typ != npy.Float64) {
		notes = append(notes, "A CSV file has no types, and its labels are sorted when it is read. "+
			"To get this very array back, write .parquet or .arrow.")
	}
	return notes
}

func (a array) writeNPY(w io.Writer) error {
	return npy.Write(w, a.typ, a.Axes.Shape(), npy.From(a.Cells))
}

func (a array) writeNPZ(w io.Writer) error {
	out, key := npy.NewArchiveWriter(w), a.name
	if npy.DescribesAxes(key) || strings.ContainsAny(key, `/\`) {
		key = defaultName
	}
	out.Array(key, a.typ, a.Axes.Shape(), npy.From(a.Cells))
	for mode, axis := range a.Axes {
		out.Axis(npy.Axis{Name: axis.Name, Labels: axis.Labels, Type: a.labels[mode]})
	}
	return out.Close()
}

func (a array) writeCSV(w io.Writer) error {
	t := frame.Table{Rows: len(a.Cells)}
	for mode, stride := range npy.Strides(a.Axes.Shape()) {
		labels := a.Axes[mode].Labels
		text := func(row int) string { return labels[row/stride%len(labels)] }
		t.Columns = append(t.Columns, frame.Column{Name: a.Axes[mode].Name, Text: text})
	}
	t.Columns = append(t.Columns, frame.Column{Name: cmp.Or(a.name, defaultName), Number: func(row int) float64 { return a.Cells[row] }})
	return table.Write(w, t, table.CSV)
}
