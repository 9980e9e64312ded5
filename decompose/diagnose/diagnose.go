// Package diagnose judges what an analysis found. Each check returns a Finding, and All puts those together with the
// pipeline's requirements into one verdict. Nothing after this package judges anything.
package diagnose

import (
	"cmp"
	"context"
	"fmt"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/associate"
	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/frame"
	"github.com/tpipe-dev/tpipe/reshape"
)

// Result is what an analysis found: CP, Power, Projection, Watched, or Unfitted. Each knows the checks that apply to it.
type Result interface {
	examine(ctx context.Context, data *Data, threads int) (*Model, []Finding, error)
}

// Finding is what one check has to say. Any part may be empty.
type Finding struct {
	Record   func(*Diagnostics) // fills in its part of diagnostics.json
	Keep     func(*Findings)    // hands on what the report needs beyond its section
	Tables   []Table
	Section  figure.Section
	Warnings []problem.Warning
	Notes    []string // advice for whoever runs the pipeline

	Level      problem.Severity // the best verdict that it allows, apart from its warnings
	Claims     []string         // sentences of the verdict
	Evidence   []string         // sentences that back it
	Components int              // the number of components that the verdict judges one by one
	Doubts     []Doubt
	Untested   []string // sentences on a measure that was needed and could not be taken; the verdict is then not sound
}

// Doubt is a reason not to read a component.
type Doubt struct {
	Component int    // from 0
	Reason    string // a clause that begins with "it"
}

// Table is a file of the result folder.
type Table struct {
	Name string // without an extension
	Axis string // if it is one of a set with a table for each axis, in the folder Name
	frame.Table
}

func (f *Finding) warn(code problem.Code, format string, args ...any) {
	f.Warnings = append(f.Warnings, problem.Warn(code, format, args...))
}

func (f *Finding) claim(format string, args ...any) {
	f.Claims = append(f.Claims, fmt.Sprintf(format, args...))
}

func (f *Finding) cite(format string, args ...any) {
	f.Evidence = append(f.Evidence, fmt.Sprintf(format, args...))
}

func (f *Finding) note(format string, args ...any) {
	f.Notes = append(f.Notes, fmt.Sprintf(format, args...))
}

func (f *Finding) doubt(reason string, components ...int) {
	for _, c := range components {
		f.Doubts = append(f.Doubts, Doubt{c, reason})
	}
}

func (f *Finding) untested(format string, args ...any) {
	f.Untested = append(f.Untested, fmt.Sprintf(format, args...))
}

// Model is the model of a result, with what a later run needs in order to follow it or to project onto it.
type Model struct {
	decompose.Labelled
	Method     Method
	Tensors    []ModelTensor            // the main one, and then any coupled ones
	Limits     []*Limit                 // by mode; nil where there were too few slices
	Predictors [][]*associate.Predictor // by mode; nil if no annotation was predicted
	Intervals  []*validate.Interval     // by mode, after a bootstrap; they are not read back
}

// ModelTensor is what a model records of one of the tensors that it was fitted to.
type ModelTensor struct {
	Name   string
	Recipe *reshape.Recipe // never nil
}

func newModel(method Method, data *Data, fitted *decompose.Model, nonnegative []int) *Model {
	m := &Model{Method: method, Labelled: decompose.Labelled{Model: fitted, Axes: data.Set().Axes, Nonnegative: nonnegative}}
	for _, b := range data.Blocks() {
		m.Tensors = append(m.Tensors, ModelTensor{b.Name, cmp.Or(b.Recipe, &reshape.Recipe{})})
	}
	return m
}

// Findings is everything that a run has to say.
type Findings struct {
	*Diagnostics
	Data     *Data
	Model    *Model // nil if the analysis has none
	Tables   []Table
	Sections []figure.Section
	Evidence []string

	Slices       [][]Slice     // by mode
	Orders       []Order       // by mode
	Portraits    []Portrait    // by component
	RankChoice   string        // a sentence on how the number of components came about
	Projected    string        // under project, the axis of the new slices
	Associations []Association // the strongest first
	Predicted    []Predicted
}

// All runs the checks that apply to a result, on at most threads cores (0 is all), and gives the verdict.
func All(ctx context.Context, data *Data, result Result, require Require, threads int) (*Findings, error) {
	model, findings, err := result.examine(ctx, data, threads)
	if err != nil {
		return nil, err
	}
	all := &Findings{Diagnostics: Describe(data), Data: data, Model: model}
	for _, f := range findings {
		if f.Record != nil {
			f.Record(all.Diagnostics)
		}
		if f.Keep != nil {
			f.Keep(all)
		}
		if len(f.Section.Figures)+len(f.Section.Tables) > 0 {
			all.Sections = append(all.Sections, f.Section)
		}
		all.Tables = append(all.Tables, f.Tables...)
		all.Warnings = append(all.Warnings, f.Warnings...)
		all.Notes = append(all.Notes, f.Notes...)
		all.Evidence = append(all.Evidence, f.Evidence...)
	}
	all.Require = require.judge(all.Diagnostics)
	all.Verdict = decide(all.Diagnostics, findings)
	return all, nil
}
