package pipelines

import (
	"cmp"
	"maps"

	"github.com/tpipe-dev/tpipe/export"
	"github.com/tpipe-dev/tpipe/export/folder"
)

// identity names what a run depends on.
type identity struct {
	Inputs folder.Hashes
	Result string // changes whenever the run must be repeated
	Tasks  string // changes whenever a fit must be
}

func (j *job) identify() (identity, error) {
	hashes, err := j.inputs.hashes()
	if err != nil {
		return identity{}, err
	}
	id, model := identity{Inputs: maps.Clone(hashes)}, folder.Hashes(nil)
	if j.earlier != nil {
		model = j.earlier.Files
		if !j.own {
			maps.Copy(id.Inputs, model)
		}
	}
	id.Result = fingerprint(Version(), j.kernel, j.Pipeline, id.Inputs)
	id.Tasks = fingerprint(Version(), j.kernel, j.Ingest, j.Reshape, j.Decompose, hashes, model)
	return id, nil
}

// current returns the outcome of the result in the folder, if a run would only repeat it.
func (j *job) current(f *folder.Folder) (*Outcome, error) {
	run, err := export.ReadRun(j.dir)
	if err != nil || j.Force {
		return nil, nil //nolint:nilerr // there is no result to keep
	}
	id, err := j.identify()
	if err != nil || id.Result != run.Key || !f.Intact(run.Files) {
		return nil, err
	}
	d, err := export.ReadDiagnostics(j.dir)
	// Its run may have been killed before it could forget its tasks.
	return &Outcome{Diagnostics: d, Dir: j.dir, Skipped: true}, cmp.Or(err, f.Tasks(run.Tasks).Forget())
}
