package pipelines

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/export"
	"github.com/tpipe-dev/tpipe/export/folder"
	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// earlier is the model that a pipeline follows or projects onto. The zero value is none.
type earlier struct {
	model    *diagnose.Model
	dir      string
	files    folder.Hashes
	own      bool // it is a result of this pipeline
	warnings []problem.Warning
}

const afreshHint = "restore the folder or, to start afresh, run once with --set decompose.follow= --set require.match="

// findEarlier reads the model that the pipeline names. results is the folder that this run will write.
func (p *Pipeline) findEarlier(results string) (e earlier, err error) {
	d := cmp.Or(p.Decompose, &Decompose{})
	key, dir := "decompose.follow", d.Follow
	switch {
	case d.Model != "":
		key, dir = "decompose.model", d.Model
	case dir == Previous:
		if dir = dirPattern(p.Export.Dir).latest(); dir == "" {
			e.warnings = append(e.warnings, problem.Warn(problem.NoPrevious,
				"There is no previous result to follow, so this fit starts afresh. The next run will follow it."))
		}
	}
	if dir == "" {
		return e, nil
	}
	own := d.Follow == Previous || sameFile(dir, results)
	if own && d.Model != "" {
		return e, problem.BadSetting("export.dir", "it is the folder of decompose.model, which the scores would replace").
			WithHint("choose another")
	}
	if e, err = readEarlier(dir); err == nil {
		err = p.checkBlockNames(e.model)
	}
	if fault, ok := errors.AsType[*problem.Error](err); ok {
		fault.Setting = key
		if own {
			fault.Hint = afreshHint
		}
	}
	e.own = own
	return e, err
}

func readEarlier(dir string) (earlier, error) {
	saved, err := export.ReadModel(dir)
	if err != nil {
		return earlier{}, err
	}
	if !saved.Model.Method.Fits() {
		return earlier{}, problem.BadSetting("", "that folder holds scores from method: project, not a fitted model").
			WithHint("name the folder that they were scored against")
	}
	return earlier{model: saved.Model, dir: dir, files: saved.Files}, nil
}

func (p *Pipeline) checkBlockNames(model *diagnose.Model) error {
	var own, modelled []string
	for _, b := range p.blocks() {
		own = append(own, b.name)
	}
	for _, t := range model.Tensors {
		modelled = append(modelled, t.Name)
	}
	if slices.Equal(own, modelled) {
		return nil
	}
	return problem.BadSetting("", "the model has the blocks %s, and this pipeline %s", problem.List(modelled), problem.List(own)).
		WithHint("give couple the same blocks as the pipeline that fitted the model")
}
