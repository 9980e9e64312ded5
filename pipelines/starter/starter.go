// Package starter guesses a first pipeline from data files. It never averages rows on a guess: where rows share a cell,
// the pipeline that it writes asks what they are.
package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tpipe-dev/tpipe/export/folder"
	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/pipelines"
	"github.com/tpipe-dev/tpipe/reshape"
)

// Request names the data, and what is already known of it.
type Request struct {
	Paths     []string // as a pipeline in the current folder would have them
	Axes      []string // may be nil
	Value     string   // the column of values, or the array of an archive; may be empty
	Overrides []string // settings of the form a.b=value, which the pipeline gets whatever is guessed
}

// Pipeline is a guess that has been tried on the data.
type Pipeline struct {
	Text    []byte
	Files   []string          // that hold the data
	Survey  *pipelines.Survey // nil if Fault is set
	Notices []string          // guesses that change the values, and columns that are left out
	Fault   error             // why it does not run yet
}

const fileName = "pipeline.yaml"

// Guess writes a pipeline for the data.
func (r Request) Guess(ctx context.Context) (*Pipeline, error) {
	source, drafts, err := r.drafts(ctx)
	if fault, ok := errors.AsType[*problem.Error](err); ok && strings.HasPrefix(fault.Setting, "ingest.") {
		if fault.Setting == "ingest.path" {
			fault.Setting, fault.Hint = "", strings.TrimPrefix(fault.Hint, "a path in a pipeline file is relative to that file")
		} else {
			fault.Hint += fmt.Sprintf(". Here, a setting is given as --set %s=VALUE", fault.Setting)
		}
	}
	if err != nil {
		return nil, err
	}
	var best *Pipeline
	for i := 0; i < len(drafts) && (best == nil || best.Fault != nil); i++ {
		if p := r.try(ctx, drafts[i]); best == nil || p.Fault == nil {
			best = p
		}
	}
	for _, f := range source.Files {
		best.Files = append(best.Files, f.Path)
	}
	return best, context.Cause(ctx)
}

// drafts returns readings of the data, the likeliest first.
func (r Request) drafts(ctx context.Context) (*ingest.Source, []draft, error) {
	given, err := r.givenOptions()
	if err != nil {
		return nil, nil, err
	}
	source, err := open(given)
	if err != nil {
		return nil, nil, err
	}
	if source.IsArray() {
		d, err := r.draftArray(ctx, source)
		return source, []draft{d}, err
	}
	source.Format = cmp.Or(source.Format, source.Recognize(source.Files[0]))
	s, err := readSample(ctx, source)
	if err != nil {
		return nil, nil, err
	}
	if source.Format != "" && r.Value == "" {
		d, err := r.draftWatch(s)
		return source, []draft{d}, err
	}
	drafts, err := r.draftTable(s)
	return source, drafts, err
}

// givenOptions returns the ingest section that the request's own settings make.
func (r Request) givenOptions() (ingest.Options, error) {
	overrides := slices.DeleteFunc(slices.Clone(r.Overrides), func(override string) bool { return !strings.HasPrefix(override, "ingest") })
	p, err := pipelines.File{Path: fileName, Overrides: overrides}.Parse([]byte("ingest: {path: " + list(r.Paths) + "}"))
	if err != nil {
		return ingest.Options{}, err
	}
	p.Ingest.Path = r.Paths
	return p.Ingest, nil
}

// open finds the files, apart from those of earlier results.
func open(opts ingest.Options) (*ingest.Source, error) {
	return ingest.OpenExcept(opts, func(f ingest.File) bool {
		dir := filepath.Dir(f.Path)
		return folder.Owns(dir, f.Path) || folder.Owns(filepath.Dir(dir), f.Path)
	})
}

// try reads the data as a run would, and mends what the first rows could not show.
func (r Request) try(ctx context.Context, d draft) *Pipeline {
	for {
		p := &Pipeline{Notices: d.notices()}
		if p.Text, p.Fault = (pipelines.File{Path: fileName, Overrides: r.Overrides}).Rewrite(d.render()); p.Fault != nil {
			return p
		}
		parsed, err := pipelines.File{Path: fileName}.Parse(p.Text)
		if p.Fault = err; err == nil {
			p.Survey, p.Fault = parsed.Check(ctx, pipelines.RunOptions{})
		}
		fault, ok := errors.AsType[*problem.Error](p.Fault)
		switch {
		case ok && fault.Setting == reshape.DuplicatesSetting && !d.Shared:
			d.Shared = true
		case ok && fault.Setting == reshape.AnnotateSetting && d.Annotate != nil:
			for _, notes := range d.Annotate {
				d.Unused = append(d.Unused, notes[1:]...)
			}
			d.Annotate = nil
		case ok && fault.Setting == reshape.DuplicatesSetting:
			fault.Hint = d.askAboutReplicates()
			return p
		default:
			return p
		}
	}
}

func (r Request) draftArray(ctx context.Context, source *ingest.Source) (draft, error) {
	source.Array = cmp.Or(r.Value, source.Array)
	arrays, err := source.Arrays(ctx)
	if err != nil {
		return draft{}, err
	}
	d, first := draft{Options: source.Options, IsArray: true}, arrays[0]
	for _, field := range first.Fields {
		d.Axes = append(d.Axes, field.Name)
	}
	if len(arrays) > 1 && len(d.Axes) == 0 {
		d.Axes = []string{"file"}
	}
	for mode, axis := range first.Axes {
		d.Axes = append(d.Axes, cmp.Or(axis.Name, fmt.Sprint("mode_", mode)))
	}
	if len(d.Axes) != 3 && len(d.Axes) != 4 {
		return d, problem.BadData("the array has shape %v, and a tensor needs three or four axes", first.Shape).At(first.String()).
			WithHint("stack several with a {name} in the path, or make a table with tpipe convert")
	}
	if r.Axes != nil {
		d.Axes = r.Axes
	}
	return d, nil
}
