package pipelines

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tpipe-dev/tpipe/export"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/limit"
	"github.com/tpipe-dev/tpipe/internal/setting"
)

// File names a pipeline file as a command line does.
type File struct {
	Path      string
	Overrides []string // each of the form a.b=value
	WorkDir   string   // where Path and the overrides' paths start; by default the current folder
}

// Load reads a pipeline file. Each override has the form a.b=value, with paths relative to the current folder.
func Load(path string, overrides ...string) (*Pipeline, error) {
	return File{Path: path, Overrides: overrides}.Load()
}

// Load reads the file.
func (f File) Load() (*Pipeline, error) {
	const mostBytes = 16 << 20
	path := setting.Absolute(f.WorkDir, f.Path)
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir() {
		return nil, problem.BadSetting("", "there is no pipeline file at %s", path).WithHint("tpipe init DATA writes one")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(file, mostBytes+1))
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	if len(text) > mostBytes {
		return nil, problem.BadSetting("", "it is past the limit of %s for a pipeline file", limit.Size(mostBytes)).
			At(f.Path).
			WithHint("for a data file, run tpipe init %s", f.Path)
	}
	return f.Parse(text)
}

// Parse is Load for the text that the file would have.
func (f File) Parse(text []byte) (*Pipeline, error) {
	p, _, err := f.parse(text)
	if err == nil && p.file == filepath.Join(p.Export.Dir, SavedFile) {
		if last, err := export.ReadRun(p.Export.Dir); err == nil && last.Files[SavedFile] != "" {
			p.saved = text // or the next result would remove it
		}
	}
	return p, err
}

func (f File) parse(text []byte) (*Pipeline, *setting.Document, error) {
	workDir, err := filepath.Abs(f.WorkDir)
	if err != nil {
		return nil, nil, err
	}
	dir := filepath.Dir(setting.Absolute(workDir, f.Path))
	document, err := setting.Parse(text, f.Path, dir, workDir)
	for i := 0; i < len(f.Overrides) && err == nil; i++ {
		err = document.Set(f.Overrides[i])
	}
	if err != nil {
		return nil, nil, err
	}
	p := &Pipeline{file: setting.Absolute(workDir, f.Path)}
	if p.places, err = setting.Decode(document, p); err != nil {
		return nil, nil, err
	}
	p = p.filled()
	p.Export.Dir = setting.Absolute(dir, p.Export.Dir)
	if err := p.check(); err != nil {
		return nil, nil, p.places.Locate(err)
	}
	return p, document, nil
}
