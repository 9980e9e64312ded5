// Package pipelines reads a pipeline file and runs it: ingest, reshape, decompose, export.
package pipelines

import (
	_ "embed"
	"slices"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/decompose/watch"
	"github.com/tpipe-dev/tpipe/export"
	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/setting"
	"github.com/tpipe-dev/tpipe/reshape"
)

//go:generate go run ./internal/gen

// Schema is the JSON Schema of a pipeline file.
//
//go:embed schema.json
var Schema string

// Pipeline is a pipeline file, with its defaults filled in and its paths made absolute.
type Pipeline struct {
	// The files that hold the measurements.
	Ingest ingest.Options `json:"ingest" jsonschema:"required"`
	// How the measurements become a tensor. The settings apply in the order in which they are listed here. A row with a
	// value must have a label on every axis, unless `where` drops it. [Reading](reading.md) has the rules.
	Reshape reshape.Options `json:"reshape"`
	// More tensors or matrices to fit together with the main one, each under a name of your choice. Each is called a
	// block. Axes of one name are one axis, matched by label, and a label that a block lacks is missing there.
	Couple map[string]Block `json:"couple,omitempty"`
	// The fit. Without this section or `watch`, the result is `tensor.npy` with its labels.
	Decompose *Decompose `json:"decompose,omitempty"`
	// In place of `decompose`: finds what changed along one axis, such as benchmarks that have become slower.
	// [Watching for changes](watch.md) explains it.
	Watch *watch.Settings `json:"watch,omitempty"`
	// What is written, and where.
	Export export.Options `json:"export"`
	// Conditions on the result. If one is not met, the results are still written, and the exit code is 4.
	Require diagnose.Require `json:"require,omitzero"`

	file   string // that it was read from, if any
	places setting.Places
	saved  []byte // its text, if it is one of its own result's files
}

// Decompose is the method, the options of its study, and the earlier model that it may need.
type Decompose struct {
	// `cp` fits a model of several components by alternating least squares. `power` finds one component in noise by
	// power iteration. `project` fits nothing: it scores new slices against a model that stays fixed.
	Method diagnose.Method `json:"method,omitempty" jsonschema:"enum=cp,enum=power,enum=project,default=cp"`
	validate.Options
	// For `project`: the axis whose slices are new.
	Axis string `json:"axis,omitempty"`
	// An earlier result folder. The fit starts from its model, matched by label, and keeps its components' numbers and
	// signs. `previous` is this pipeline's latest result, under any `{date}`; the first run starts afresh.
	Follow string `json:"follow,omitempty" form:"path" keyword:"previous"`
	// For `project`: the result folder whose factors and preprocessing stay fixed.
	Model string `json:"model,omitempty" form:"path"`
}

// Previous stands for the pipeline's latest result in Decompose.Follow.
const Previous = "previous"

// filled returns a copy with its default in each setting of the fit and the export that was left out.
func (p *Pipeline) filled() *Pipeline {
	filled := *p
	filled.Export = setting.Filled(p.Export)
	if p.Decompose != nil {
		filled.Decompose = new(setting.Filled(*p.Decompose))
	} else if p.Watch == nil {
		filled.Export.Arrays, filled.Export.Report = slices.Compact(append(slices.Clip(p.Export.Arrays), "tensor")), false
	}
	return &filled
}

// check refuses settings that contradict each other, before any data is read.
func (p *Pipeline) check() error {
	if err := setting.Check("", p); err != nil {
		return err
	}
	if wrong := dirPattern(p.Export.Dir).misspelt(); wrong != "" {
		return problem.BadSetting("export.dir", "%s stands for nothing", wrong).WithHint("use {date} and {time}")
	}
	if p.Require.Regressions != nil && p.Watch == nil {
		return problem.BadSetting("require.regressions", "it judges a watch, and there is no watch section")
	}
	if err := p.analysis(nil).check(p); err != nil {
		return err
	}
	if p.Require.Match != nil && (p.Decompose == nil || p.Decompose.Follow == "") {
		return problem.BadSetting("require.match", "it compares with the model of decompose.follow, which is not set")
	}
	return p.checkBlocks()
}

// checkOrder refuses a number of axes that the pipeline cannot work with.
func (p *Pipeline) checkOrder(axes int) *problem.Error {
	if p.Watch != nil {
		return watch.CheckOrder(axes)
	}
	return decompose.CheckOrder(axes, len(p.Couple) > 0)
}
