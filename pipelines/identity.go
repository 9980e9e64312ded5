package pipelines

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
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

func (r *run) identify() (identity, error) {
	hashes, err := r.inputs.hash()
	if err != nil {
		return identity{}, err
	}
	id, p := identity{Inputs: maps.Clone(hashes)}, r.pipeline
	if !r.earlier.own {
		maps.Copy(id.Inputs, r.earlier.files)
	}
	id.Result = fingerprint(build(), r.kernel, p, p.saved, id.Inputs)
	id.Tasks = fingerprint(build(), r.kernel, p.Ingest, p.Reshape, p.Couple, p.Decompose, hashes, r.earlier.files)
	return id, nil
}

// current returns the outcome of the result in the folder, if a run would only repeat it.
func (r *run) current() (*Outcome, error) {
	if r.locked == nil || r.Force {
		return nil, nil
	}
	last, err := export.ReadRun(r.dir)
	if err != nil {
		return nil, nil //nolint:nilerr // there is no result to keep
	}
	id, err := r.identity()
	if err != nil || id.Result != last.Key || !r.locked.Intact(last.Files) {
		return nil, err
	}
	d, err := export.ReadDiagnostics(r.dir)
	// Its run may have been killed before it could forget its tasks.
	return &Outcome{Diagnostics: d, Dir: r.dir, Skipped: true}, cmp.Or(err, r.locked.Tasks(last.Tasks).Forget())
}

// fingerprint names some values by their JSON.
func fingerprint(values ...any) string {
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode(values) // they are plain data, and a hash takes everything
	return fmt.Sprintf("%x", sum.Sum(nil)[:16])
}
