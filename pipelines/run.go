package pipelines

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/export"
	"github.com/tpipe-dev/tpipe/export/folder"
)

// Outcome is a result that is in its folder. Its Unmet method says whether it meets the pipeline's require.
type Outcome struct {
	*export.Diagnostics
	Dir     string  `json:"dir"`
	Skipped bool    `json:"skipped"` // the folder already held it
	Seconds float64 `json:"seconds"`
}

// Run runs the pipeline, unless its result is already there. It resumes from any tasks that are stored.
func (p *Pipeline) Run(ctx context.Context, opts RunOptions) (outcome *Outcome, err error) {
	return p.withData(ctx, opts, folder.Hold, func(j *job, f *folder.Folder) (*Outcome, error) {
		store, err := j.store(f)
		if err != nil {
			return nil, err
		}
		began := time.Now()
		if err := j.fit(ctx, store, j.rounds...); err != nil {
			return nil, err
		}
		j.seconds.Iterate = time.Since(began).Seconds()
		id, err := j.identify()
		if err != nil {
			return nil, err
		}
		return j.export(ctx, f, id, store)
	})
}

// withData locks the result folder and loads the data for work, unless the result is current.
func (p *Pipeline) withData(
	ctx context.Context,
	opts RunOptions,
	lock func(string) (*folder.Folder, error),
	work func(*job, *folder.Folder) (*Outcome, error),
) (outcome *Outcome, err error) {
	var f *folder.Folder
	defer func() {
		if f != nil {
			err = cmp.Or(err, f.Close())
		}
		err = p.places.Locate(err)
	}()
	j, err := p.newJob(opts)
	if err != nil {
		return nil, err
	}
	// A run that fails on its data leaves no new folder behind.
	if exists(filepath.Join(j.dir, folder.Private)) || exists(filepath.Join(j.dir, folder.Marker)) {
		if f, err = lock(j.dir); err != nil {
			return nil, err
		}
	}
	if err := j.open(); err != nil {
		return nil, err
	}
	go j.inputs.hashes() //nolint:errcheck // whoever needs them gets the error too
	if f != nil {
		if outcome, err := j.current(f); outcome != nil || err != nil {
			return outcome, err
		}
	}
	if err = j.load(ctx); err == nil && f == nil {
		f, err = lock(j.dir)
	}
	if err != nil {
		return nil, err
	}
	return work(j, f)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// store returns where the tasks go. A lone fit is exported at once, so it need not be written twice.
func (j *job) store(f *folder.Folder) (validate.Store, error) {
	if j.Force {
		if err := f.ForgetTasks(); err != nil {
			return nil, err
		}
	}
	if len(j.tasks()) <= 1 && !f.HasTasks() {
		return &validate.Memory{}, nil
	}
	id, err := j.identify()
	return f.Tasks(id.Tasks), err
}
