package export

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/export/folder"
)

const runFile = "run.json"

// Run is run.json, the record of how a result was made.
type Run struct {
	Format   int             `json:"format"`
	Version  string          `json:"version"`
	Pipeline string          `json:"pipeline,omitempty"` // its file, from the result folder
	Started  time.Time       `json:"started"`
	Key      string          `json:"key"`       // of all that decides the result
	Tasks    string          `json:"tasks_key"` // of all that decides its fits
	Settings json.RawMessage `json:"settings"`
	Shown    string          `json:"-"` // the settings as the report shows them
	Inputs   folder.Hashes   `json:"inputs"`
	Files    folder.Hashes   `json:"files"`
	Kernel   string          `json:"kernel"`
	Threads  int             `json:"threads"`
	Seconds  Seconds         `json:"seconds"`
}

// Seconds is the time that each stage took.
type Seconds struct {
	Ingest  float64 `json:"ingest"`
	Reshape float64 `json:"reshape"`
	Start   float64 `json:"start"`
	Iterate float64 `json:"iterate"`
	Checks  float64 `json:"checks"`
	Export  float64 `json:"export"`
	Total   float64 `json:"total"`
}

// ReadRun reads the record in a result folder.
func ReadRun(dir string) (*Run, error) {
	var run Run
	_, err := readVersioned(dir, runFile, &run)
	return &run, err
}

// ReadDiagnostics reads the diagnostics in a result folder.
func ReadDiagnostics(dir string) (*diagnose.Diagnostics, error) {
	var d diagnose.Diagnostics
	_, err := readVersioned(dir, folder.Marker, &d)
	return &d, err
}

// Write replaces the result in a folder, all or nothing. It fills in the run's files and last times.
// more are files of the result that are no findings.
func Write(ctx context.Context, to *folder.Folder, found *diagnose.Findings, opts Options, run *Run, more ...folder.File) (err error) {
	began, stage := time.Now(), to.Stage()
	defer func() { err = errors.Join(err, stage.Discard()) }()
	files, err := files(found, opts, run.Shown)
	if err == nil {
		err = stage.Write(ctx, append(files, more...)...)
	}
	if err != nil {
		return err
	}
	run.Format = found.Format
	run.Seconds.Export = time.Since(began).Seconds()
	run.Seconds.Total = time.Since(run.Started).Seconds()
	if found.Fit != nil || found.Watch != nil {
		if err := stage.Write(ctx, metricsFile(found.Diagnostics, run, opts.Dir)); err != nil {
			return err
		}
	}
	run.Files = maps.Clone(stage.Hashes)
	record := folder.JSON(runFile, run)
	record.Volatile = true
	if err := stage.Write(ctx, record); err != nil {
		return err
	}
	var listed folder.Hashes
	if earlier, err := ReadRun(to.Dir); err == nil && earlier.Files[folder.Marker] != "" {
		listed, earlier.Files[runFile] = earlier.Files, ""
	}
	return stage.Commit(listed, slices.Collect(maps.Keys(run.Inputs)))
}
