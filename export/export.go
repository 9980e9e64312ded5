// Package export turns a model into the files of a result folder, and reads a model back from one.
package export

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/export/folder"
	"github.com/tpipe-dev/tpipe/export/report"
	"github.com/tpipe-dev/tpipe/export/table"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/setting"
	"github.com/tpipe-dev/tpipe/reshape"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Format is the version of the result folder that this release writes, and the newest that it reads.
const Format = 1

// Options say which results are written, and where. Start from DefaultOptions.
type Options struct {
	// The result folder. `{date}` and `{time}` stand for the run's start in local time, as `2024-03-31` and `02-15-00`.
	Dir string `json:"dir,omitempty" jsonschema:"default=results" form:"path"`
	// The format of the tables.
	Format table.Format `json:"format,omitempty" jsonschema:"enum=csv,enum=parquet,default=csv"`
	// Arrays to write, each as `NAME.npy`. `tensor` is what was fitted. `imputed` is in the input's units: the raw
	// value where there is one, and elsewhere the model's with the preprocessing undone.
	Arrays []string `json:"arrays,omitempty" jsonschema:"enum=tensor,enum=reconstruction,enum=residuals,enum=imputed"`
	// Whether to draw `report.html` and `plots/`.
	Report bool `json:"report" jsonschema:"default=true"`
}

// DefaultOptions returns those of a pipeline that makes no choice.
func DefaultOptions() Options { return setting.Default[Options]() }

// Result is what a run found.
type Result struct {
	Tensor   *tensor.Dense
	Recipe   *reshape.Recipe  // of the preprocessing; may be nil
	Raw      *reshape.Grid    // the values before it; needed only for the imputed array
	Study    *validate.Result // nil if nothing was fitted
	Warnings []problem.Warning
	Require  Require
	Settings string // as the report shows them
}

// files returns the files of a result, apart from the run's own record.
func (r *Result) files(d *Diagnostics, opts Options) ([]folder.File, error) {
	files := []folder.File{folder.JSON(folder.Marker, d)}
	if r.Study == nil {
		return slices.Concat(files, r.arrays([]string{"tensor"}), r.labelTables(opts.Format)), nil
	}
	model, err := r.modelFiles()
	if err != nil {
		return nil, err
	}
	files = slices.Concat(files, r.arrays(opts.Arrays), r.tables(opts.Format), model)
	if !opts.Report {
		return files, nil
	}
	page, plots, err := report.Draw(report.Input{
		Tensor: r.Tensor, Study: r.Study, Stems: fileStems(r.Tensor.Axes()),
		Warnings: d.Warnings, Notes: d.Notes, Unmet: d.Unmet(), Settings: r.Settings,
	})
	for _, plot := range plots {
		files = append(files, folder.Bytes("plots/"+plot.Name+".svg", plot.SVG))
	}
	return append(files, folder.Bytes("report.html", page)), err
}

// fileStems returns a name for each axis's files that is safe and distinct on every system.
func fileStems(axes tensor.Axes) (stems []string) {
	const longest = 50 // runes, of up to four bytes each
	for mode, axis := range axes {
		runes := []rune(axis.Name)
		stem := strings.Trim(strings.Map(func(r rune) rune {
			if !unicode.IsPrint(r) || strings.ContainsRune(`/\:*?"<>|`, r) {
				return '_'
			}
			return r
		}, string(runes[:min(len(runes), longest)])), ". ")
		for stem == "" || isDevice(stem) || slices.ContainsFunc(stems, func(other string) bool { return strings.EqualFold(other, stem) }) {
			stem = fmt.Sprintf("axis%d_%s", mode, stem)
		}
		stems = append(stems, stem)
	}
	return stems
}

// isDevice reports whether Windows reserves a name, whatever its extension.
func isDevice(stem string) bool {
	name, _, _ := strings.Cut(strings.ToLower(stem), ".")
	numbered := len(name) == 4 && unicode.IsDigit(rune(name[3])) && (name[:3] == "com" || name[:3] == "lpt")
	return numbered || slices.Contains([]string{"con", "prn", "aux", "nul"}, name)
}

// measured returns nil for a measure that was not taken.
func measured(v float64) *tensor.Float {
	if math.IsNaN(v) {
		return nil
	}
	return new(tensor.Float(v))
}
