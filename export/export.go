// Package export writes findings as the files of a result folder, and reads a model back from one. It judges nothing.
package export

import (
	"io"
	"slices"

	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/export/folder"
	"github.com/tpipe-dev/tpipe/export/report"
	"github.com/tpipe-dev/tpipe/export/table"
	"github.com/tpipe-dev/tpipe/internal/setting"
)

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

// files returns the files of a result, apart from the run's own record. settings are shown in the report.
func files(found *diagnose.Findings, opts Options, settings string) ([]folder.File, error) {
	axes, dirs := found.Data.Set().Axes, blockDirs(found.Data.Blocks())
	stems := fileStems(axes.Names())
	stem := func(axis string) string { return stems[axes.Mode(axis)] }
	files := []folder.File{folder.JSON(folder.Marker, found.Diagnostics)}
	for _, t := range found.Tables {
		if t.Axis != "" {
			t.Name += "/" + stem(t.Axis)
		}
		write := func(w io.Writer) error { return table.Write(w, t.Table, opts.Format) }
		files = append(files, folder.File{Name: t.Name + "." + string(opts.Format), Write: write})
	}
	files = append(files, arrayFiles(found, opts.Arrays, dirs)...)
	files = append(files, summaryFile(found))
	if found.Model != nil {
		model, err := modelFiles(found.Model, found.Format, dirs)
		if err != nil {
			return nil, err
		}
		files = append(files, model...)
	}
	if !opts.Report {
		return files, nil
	}
	var drawn []folder.File
	for _, f := range report.Files(report.Input{Findings: found, Stem: stem, Settings: settings}) {
		drawn = append(drawn, folder.File{Name: f.Name, Write: func(w io.Writer) error {
			contents, err := f.Contents()
			if err == nil {
				_, err = w.Write(contents)
			}
			return err
		}})
	}
	return slices.Concat(drawn[:1], files, drawn[1:]), nil // the page takes longest
}
