package pipelines

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/tpipe-dev/tpipe/export"
	"github.com/tpipe-dev/tpipe/export/folder"
	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/setting"
)

// Roots are the folders that a run may read and write, for a program that runs other people's pipelines. None means anywhere.
type Roots []string

// ErrOutside is in the chain of every error about a path that lies outside the roots.
var ErrOutside = errors.New("the path is outside the roots")

type outsideError struct{ fault *problem.Error }

func (e outsideError) Error() string   { return e.fault.Error() }
func (e outsideError) Unwrap() []error { return []error{e.fault, ErrOutside} }

// NewRoots resolves some folders, which must exist.
func NewRoots(dirs ...string) (roots Roots, _ error) {
	for _, dir := range dirs {
		resolved, err := resolve(dir)
		if info, err2 := os.Stat(resolved); err != nil || err2 != nil || !info.IsDir() {
			return nil, problem.BadSetting("--root", "there is no folder at %s", dir)
		}
		roots = append(roots, resolved)
	}
	return roots, nil
}

// resolve returns where a path leads, with every link followed. Its end need not exist, and may be a link to what does not.
func resolve(path string) (string, error) {
	const mostLinks = 40
	path, err := filepath.Abs(path)
	rest := ""
	for links := 0; err == nil; {
		if resolved, err := filepath.EvalSymlinks(path); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
			return filepath.Join(resolved, rest), err
		}
		parent, name := filepath.Split(strings.TrimRight(path, string(filepath.Separator)))
		target, notLink := os.Readlink(path)
		switch {
		case name == "" || name == ".." || links == mostLinks:
			err = fmt.Errorf("%s leads nowhere", path)
		case notLink != nil:
			path, rest = strings.TrimRight(parent, string(filepath.Separator)), filepath.Join(name, rest)
			path = cmp.Or(path, parent)
		case filepath.IsAbs(target):
			path, links = target, links+1
		default:
			path, links = parent+target, links+1 // not cleaned, since a .. in it applies after the links before it
		}
	}
	return "", err
}

func (roots Roots) hold(path string) bool {
	resolved, err := resolve(path)
	return err == nil && slices.ContainsFunc(roots, func(root string) bool {
		inside, err := filepath.Rel(root, resolved)
		return err == nil && filepath.IsLocal(inside)
	})
}

// allow refuses a path that leads outside the roots. It says the same whether or not anything is there.
func (roots Roots) allow(key, path string) error {
	if len(roots) == 0 || roots.hold(path) {
		return nil
	}
	return outsideError{problem.BadSetting(key, "%s is outside the folders that this worker may use, or is a link that leads there", path).
		WithHint("move it under %s, or start the workers with another --root", strings.Join(roots, " or "))}
}

// allowResult is allow for a result folder, and for the files in it that a run opens by their path.
func (roots Roots) allowResult(key, dir string) error {
	if err := roots.allow(key, dir); err != nil || len(roots) == 0 {
		return err
	}
	blocks, _ := fs.Glob(os.DirFS(dir), export.BlockModels)
	for _, name := range append(blocks, folder.Marker, "run.json", "model.json", "model.npz") {
		if err := roots.allow(key, filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return filepath.WalkDir(filepath.Join(dir, folder.Private), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type()&fs.ModeSymlink != 0 { // tpipe makes none, and what lies behind one may be more links
			return outsideError{problem.BadSetting(key, "%s is a link, which a worker does not follow there", path).WithHint("remove it")}
		}
		return nil
	})
}

// Load is File.Load for a file that must lie within the roots.
func (roots Roots) Load(f File) (*Pipeline, error) {
	if err := roots.allow("", setting.Absolute(f.WorkDir, f.Path)); err != nil {
		return nil, err
	}
	return f.Load()
}

var isKey = regexp.MustCompile(`^[0-9a-f]+$`).MatchString

// Allow refuses a prepared study that lies outside the roots. Call it before Ref.Finished.
func (roots Roots) Allow(ref Ref) error {
	if !isKey(ref.Key) || ref.Dir != filepath.Clean(ref.Dir) {
		return outsideError{problem.BadSetting("", "that is not a study which tpipe prepared")}
	}
	return roots.allowResult("export.dir", ref.Dir)
}

// Open is Ref.Open for a study that must lie within the roots, as must the model that it follows.
func (roots Roots) Open(ref Ref) (*Prepared, error) {
	if err := roots.Allow(ref); err != nil {
		return nil, err
	}
	var s struct{ From string }
	if text, err := os.ReadFile(ref.path(snapshotFile)); err == nil && json.Unmarshal(text, &s) == nil && s.From != "" {
		if err := roots.allowResult("decompose.follow", s.From); err != nil {
			return nil, err
		}
	}
	return ref.Open()
}

// confine refuses a run that would read or write outside its roots, before it has opened anything.
func (r *run) confine() error {
	roots, p := r.Roots, r.pipeline
	if len(roots) == 0 {
		return nil
	}
	err := cmp.Or(roots.allowPaths("", reflect.ValueOf(p), setting.Field{}), roots.allowResult("export.dir", r.dir))
	if d := p.Decompose; d != nil && err == nil {
		err = roots.allowModels(d, dirPattern(p.Export.Dir))
	}
	if err != nil {
		return err
	}
	// Any other fault in the inputs is reported when they are opened.
	for _, b := range p.blocks() {
		_, _ = ingest.OpenExcept(b.Ingest, func(f ingest.File) bool {
			// The message names the first link that leads out, and not what lies behind it.
			for path := f.Path; !roots.hold(path) && path != filepath.Dir(path); path = filepath.Dir(path) {
				err = roots.allow(b.prefix+"ingest.path", path)
			}
			return err != nil
		})
	}
	return err
}

func (roots Roots) allowModels(d *Decompose, results dirPattern) (err error) {
	dirs := []string{d.Follow}
	if d.Follow == Previous {
		dirs = results.all()
	}
	for _, dir := range slices.DeleteFunc(dirs, func(dir string) bool { return dir == "" }) {
		err = cmp.Or(err, roots.allowResult("decompose.follow", dir))
	}
	if d.Model != "" {
		err = cmp.Or(err, roots.allowResult("decompose.model", d.Model))
	}
	return err
}

// allowPaths checks every setting that is declared as a path, so that a new one is confined without a change here.
func (roots Roots) allowPaths(key string, v reflect.Value, rules setting.Field) (err error) {
	switch v.Kind() {
	case reflect.Pointer:
		return roots.allowPaths(key, v.Elem(), rules)
	case reflect.Struct:
		for _, f := range setting.Fields(v.Type()) {
			err = cmp.Or(err, roots.allowPaths(strings.TrimPrefix(key+"."+f.Key, "."), v.FieldByIndex(f.Index), f))
		}
	case reflect.Slice, reflect.Map:
		for _, item := range v.Seq2() {
			err = cmp.Or(err, roots.allowPaths(key, item, rules))
		}
	case reflect.String:
		if path := v.String(); rules.Has(setting.Path) && path != "" && path != rules.Tag.Get("keyword") {
			return roots.allow(key, path)
		}
	}
	return err
}

// Reach is the files that a run would use.
type Reach struct {
	Dir    string // the result folder
	Inputs int    // how many files it reads
}

// Reach finds a run's files and its earlier model, and reads no data.
func (p *Pipeline) Reach(opts RunOptions) (_ Reach, err error) {
	r, err := p.begin(opts, nil)
	if err != nil {
		return Reach{}, err
	}
	defer r.end(&err)
	return Reach{r.dir, len(r.inputs.paths)}, nil
}
