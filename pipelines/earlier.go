package pipelines

import (
	"errors"
	"os"

	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/export"
	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// findEarlier reads the model to follow or to project onto, if there is one.
func (j *job) findEarlier() (err error) {
	setting := "decompose.follow"
	j.from = j.Decompose.Follow
	switch {
	case j.Decompose.Model != "":
		setting, j.from = "decompose.model", j.Decompose.Model
	case j.from == Previous:
		j.from, j.own = dirPattern(j.Export.Dir).latest(), true
	}
	if j.from == "" {
		return nil
	}
	if j.own = j.own || sameFile(j.from, j.dir); j.own && j.Decompose.Model != "" {
		return problem.BadSetting("export.dir", "it is the folder of decompose.model, which the scores would replace").
			WithHint("choose another")
	}
	j.earlier, err = export.ReadModel(j.from)
	if fault, ok := errors.AsType[*problem.Error](err); ok {
		fault.Setting = setting
		if j.own {
			fault.Hint = "restore the folder or, to start afresh, run once with --set decompose.follow= --set require.match="
		}
	} else if err == nil && j.earlier.Method == validate.Project {
		return problem.BadSetting(setting, "that folder holds scores from method: project, not a fitted model").
			WithHint("name the folder that they were scored against")
	}
	return err
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	second, err2 := os.Stat(b)
	return err == nil && err2 == nil && os.SameFile(first, second)
}

func (j *job) earlierModel() *validate.Earlier {
	if j.earlier == nil {
		return nil
	}
	return &j.earlier.Earlier
}
