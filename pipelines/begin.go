package pipelines

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/export"
	"github.com/tpipe-dev/tpipe/export/folder"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/setting"
)

// RunOptions say how to run a pipeline. None changes its result.
type RunOptions struct {
	Threads  int               // 0 is all cores
	Force    bool              // run even if nothing has changed, and ignore stored tasks
	Started  time.Time         // fills {date} and {time}; the zero value is now
	Progress func(Event)       // if set, is called as the work goes on, perhaps concurrently
	Reserve  func(bytes int64) // if set, is told the memory that the run needs, before it fits
	Roots    Roots             // if set, the only folders that the run may read and write
}

// run is one run of a pipeline: its settings, and the files that it reads and writes. The stages pass on all else as values.
type run struct {
	RunOptions
	pipeline *Pipeline
	dir      string
	kernel   string
	began    time.Time
	inputs   *inputs
	earlier  earlier
	identity func() (identity, error)

	lock   func(dir string) (*folder.Folder, error) // nil if the run writes nothing
	locked *folder.Folder
}

// newRun checks the pipeline, and fills in the options. It touches no file.
func (p *Pipeline) newRun(opts RunOptions, lock func(string) (*folder.Folder, error)) (r *run, err error) {
	r = &run{RunOptions: opts, pipeline: p.filled(), began: time.Now(), lock: lock}
	r.Threads = cmp.Or(r.Threads, runtime.GOMAXPROCS(0))
	if r.Started.IsZero() {
		r.Started = r.began
	}
	if r.Progress == nil {
		r.Progress = func(Event) {}
	}
	r.dir = dirPattern(r.pipeline.Export.Dir).at(r.Started)
	r.kernel, err = decompose.Kernel()
	return r, cmp.Or(r.pipeline.check(), err)
}

// begin locks the result folder if there is one, and finds the inputs and the earlier model. The caller must call end.
func (p *Pipeline) begin(opts RunOptions, lock func(string) (*folder.Folder, error)) (*run, error) {
	r, err := p.newRun(opts, lock)
	if err == nil {
		err = r.confine()
	}
	// A folder is made only when there is something to put in it, so a run that fails on its data leaves none behind.
	if err == nil && lock != nil && (exists(filepath.Join(r.dir, folder.Private)) || exists(filepath.Join(r.dir, folder.Marker))) {
		_, err = r.folder()
	}
	if err == nil && lock != nil {
		err = r.checkOwner()
	}
	if err == nil {
		r.inputs, err = r.pipeline.findInputs(r.Threads)
	}
	if err == nil {
		r.earlier, err = r.pipeline.findEarlier(r.dir)
	}
	if err != nil {
		r.end(&err)
		return nil, err
	}
	r.identity = sync.OnceValues(r.identify)
	if lock != nil {
		go r.identity() //nolint:errcheck // hashing overlaps with reading, and whoever needs it gets the error too
	}
	return r, nil
}

// folder returns the result folder, locked.
func (r *run) folder() (_ *folder.Folder, err error) {
	if r.locked == nil {
		r.locked, err = r.lock(r.dir)
	}
	return r.locked, err
}

// end releases the folder, and gives an error about a setting its line.
func (r *run) end(err *error) {
	if r.locked != nil {
		*err = cmp.Or(*err, r.locked.Close())
	}
	*err = r.pipeline.places.Locate(*err)
}

// owner names the pipeline's file from the result folder, so that the two can be moved together.
func (r *run) owner() string {
	name, err := filepath.Rel(r.dir, r.pipeline.file)
	if err != nil {
		return r.pipeline.file
	}
	return filepath.ToSlash(name)
}

// checkOwner keeps a pipeline that leaves export.dir at its default from replacing another pipeline's result.
func (r *run) checkOwner() error {
	if r.Force || r.pipeline.file == "" || r.pipeline.places["export.dir"] != "" {
		return nil
	}
	last, err := export.ReadRun(r.dir)
	if err != nil || last.Pipeline == "" || last.Pipeline == r.owner() {
		return nil //nolint:nilerr // there is no result that names another owner
	}
	other := setting.Absolute(r.dir, filepath.FromSlash(last.Pipeline))
	if sameFile(other, r.pipeline.file) {
		return nil
	}
	return problem.BadSetting("export.dir", "%s holds the result of another pipeline, %s", problem.Path(r.dir), problem.Path(other)).
		WithHint("give this pipeline a folder of its own with export.dir, or add --force to replace that result")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	second, err2 := os.Stat(b)
	return err == nil && err2 == nil && os.SameFile(first, second)
}
