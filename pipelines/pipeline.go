// Package pipelines reads a pipeline file and runs it: ingest, reshape, decompose, export.
package pipelines

import (
	_ "embed"
	"slices"

	"github.com/tpipe-dev/tpipe/decompose/validate"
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
	// How they become a tensor. The settings apply in the order in which they are listed here. `wide` works file by
	// file. Rows with no value are set aside before `split`; after that, a label that is empty or does not match its
	// pattern is an error, unless `where` drops the row.
	Reshape reshape.Options `json:"reshape"`
	// The fit. Without this section, the result is `tensor.npy` with its labels.
	Decompose *Decompose `json:"decompose,omitempty"`
	// What is written, and where.
	Export export.Options `json:"export"`
	// Conditions on the result. If one is not met, the results are still written, and the exit code is 4.
	Require export.Require `json:"require,omitzero"`

	places setting.Places
}

// Decompose is a study's options, with the folders of the earlier model that it may need.
type Decompose struct {
	validate.Options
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
	}
	return &filled
}

// check refuses settings that contradict each other, before any data is read.
func (p *Pipeline) check() error {
	if err := setting.Check("", p); err != nil {
		return err
	}
	d := p.Decompose
	switch n := len(p.Reshape.Axes); {
	case n != 0 && n != 3 && n != 4:
		return problem.BadSetting("reshape.axes", "it names %d, and a tensor needs three or four axes", n).
			WithHint("list them as in [patient, cell, marker]")
	case dirPattern(p.Export.Dir).misspelt() != "":
		return problem.BadSetting("export.dir", "%s stands for nothing", dirPattern(p.Export.Dir).misspelt()).
			WithHint("use {date} and {time}")
	case d == nil && p.Require != export.Require{}:
		return problem.BadSetting("require", "it judges a fit, and there is no decompose section")
	case d == nil && slices.ContainsFunc(p.Export.Arrays, func(name string) bool { return name != "tensor" }):
		return problem.BadSetting("export.arrays", "all but tensor need a fit, and there is no decompose section")
	case d == nil:
		return nil
	case (d.Method == validate.Project) != (d.Model != ""):
		return problem.BadSetting("decompose.model", "method: project needs it, and no other takes it").
			WithHint("to start a fit from a model, use follow")
	case d.Method == validate.Project && d.Follow != "":
		return problem.BadSetting("decompose.follow", "method: project fits nothing, so it cannot follow")
	case d.Method == validate.CP && d.Rank == 0 && d.Follow == "":
		return problem.BadSetting("decompose.rank", "it is missing").WithHint("give the number of components, or auto")
	case p.Require.Match != nil && d.Follow == "":
		return problem.BadSetting("require.match", "it compares with the model of decompose.follow, which is not set")
	}
	return d.Check()
}
