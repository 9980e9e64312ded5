package folder

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// journal is a commit as a list of renames. Once it is on disk, any later run can finish it.
type journal struct {
	Out []string `json:"out"` // old files to move away, the marker first
	In  []string `json:"in"`  // staged files to move in, the marker last
}

type move struct{ from, to string }

func (j journal) moves() (moves []move) {
	for _, name := range j.Out {
		moves = append(moves, move{name, path.Join(oldDir, name)})
	}
	for _, name := range j.In {
		moves = append(moves, move{path.Join(stageDir, name), name})
	}
	return moves
}

// Commit replaces the earlier result with the staged one or, if it fails, leaves the earlier one.
//
// listed are the files that the earlier result names as its own, for a folder that was copied without its records.
// inputs are files that must stay as they are.
func (s *Stage) Commit(listed Hashes, inputs []string) error {
	f := s.folder
	j, err := s.prepare(listed, inputs)
	if err != nil {
		return cannotWrite(f.Dir, err)
	}
	if done, err := f.apply(j); err != nil {
		return cannotWrite(f.Dir, errors.Join(err, f.undo(j.moves()[:done])))
	}
	return cannotWrite(f.Dir, f.finish(j))
}

func (s *Stage) prepare(listed Hashes, inputs []string) (journal, error) {
	f, owned := s.folder, Hashes{}
	maps.Copy(owned, listed)
	_ = f.readJSON(ledgerFile, &owned) // without it, fewer files count as ours
	j, err := f.plan(s.ledger, owned, inputs)
	if err != nil {
		return j, err
	}
	const draft = "journal"
	if err := s.Write(context.Background(), JSON(ledgerFile, maps.Clone(s.ledger)), JSON(draft, j)); err != nil {
		return j, err
	}
	var staged []string
	for _, name := range j.In {
		staged = append(staged, path.Join(stageDir, name))
	}
	f.syncDirs(staged...)
	if err := f.root.Rename(path.Join(stageDir, draft), journalFile); err != nil {
		return j, err
	}
	f.syncDirs(journalFile, Private)
	return j, nil
}

func (f *Folder) plan(staged, owned Hashes, inputs []string) (j journal, err error) {
	var data, leaving identities
	for _, input := range inputs {
		data.add(os.Stat(input))
	}
	for _, name := range slices.Sorted(maps.Keys(owned)) {
		info, err := f.root.Lstat(name)
		if err != nil || !info.Mode().IsRegular() || data.hold(info) || name == ledgerFile {
			continue
		}
		// A stale file that someone has changed is theirs now.
		if _, replaced := staged[name]; replaced || owned[name] == "" || f.Intact(Hashes{name: owned[name]}) {
			j.Out, leaving = append(j.Out, name), append(leaving, info)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(staged)) {
		switch info, err := f.root.Lstat(name); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return j, err
		case data.hold(info):
			return j, f.inTheWay(name, "this run reads it")
		case !leaving.hold(info):
			return j, f.inTheWay(name, "tpipe did not write it")
		}
		j.In = append(j.In, name)
	}
	j.In = append(j.In, ledgerFile)
	if f.has(ledgerFile) {
		j.Out = append(j.Out, ledgerFile)
	}
	if i := slices.Index(j.Out, Marker); i >= 0 {
		j.Out[0], j.Out[i] = j.Out[i], j.Out[0]
	}
	if i, last := slices.Index(j.In, Marker), len(j.In)-1; i >= 0 {
		j.In[last], j.In[i] = j.In[i], j.In[last]
	}
	return j, nil
}

// identities are files under any of their names.
type identities []fs.FileInfo

func (ids *identities) add(info fs.FileInfo, err error) {
	if err == nil {
		*ids = append(*ids, info)
	}
}

func (ids identities) hold(info fs.FileInfo) bool {
	return slices.ContainsFunc(ids, func(other fs.FileInfo) bool { return os.SameFile(info, other) })
}

func (f *Folder) inTheWay(name, why string) error {
	return problem.BadSetting("export.dir", "a result would overwrite %s, and %s", problem.Path(filepath.Join(f.Dir, name)), why).
		WithHint("move that file, or choose another folder")
}

// apply makes the moves that have not been made, and returns how many have.
func (f *Folder) apply(j journal) (done int, err error) {
	moves := j.moves()
	for i, m := range moves {
		if i == len(moves)-1 {
			f.syncDirs(j.In...) // everything else is in place before the marker is
		}
		switch arriving := i >= len(j.Out); {
		case !f.has(m.from):
		case !f.has(m.to):
			err = f.rename(m.from, m.to)
		case arriving:
			err = f.inTheWay(m.to, "tpipe did not write it")
		}
		if err != nil {
			return i, err
		}
		if i == 0 || i == len(moves)-1 {
			f.syncDirs(Marker)
		}
	}
	return len(moves), nil
}

func (f *Folder) rename(from, to string) error {
	if err := f.root.MkdirAll(path.Dir(to), 0o777); err != nil {
		return err
	}
	return f.root.Rename(from, to)
}

func (f *Folder) undo(made []move) error {
	for _, m := range slices.Backward(made) {
		if err := f.root.Rename(m.to, m.from); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return f.finish(journal{})
}

// finish retires the journal before the files that show how far it got.
func (f *Folder) finish(j journal) error {
	if err := f.root.Remove(journalFile); err == nil {
		f.syncDirs(journalFile)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, name := range j.Out {
		if dir := path.Dir(name); dir != "." {
			if info, err := f.root.Lstat(dir); err == nil && info.IsDir() {
				_ = f.root.Remove(dir) // only an empty one goes
			}
		}
	}
	return errors.Join(f.root.RemoveAll(oldDir), f.root.RemoveAll(stageDir))
}

func (f *Folder) recover() error {
	var j journal
	if err := f.readJSON(journalFile, &j); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, err := f.apply(j); err != nil {
		return err
	}
	return f.finish(j)
}

// Owns reports whether a file lies in a result folder as one of its results.
func Owns(dir, file string) bool {
	name, err := filepath.Rel(dir, file)
	if err != nil || !filepath.IsLocal(name) {
		return false
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return false
	}
	defer root.Close() //nolint:errcheck // it was only read
	f, owned, pending := &Folder{root: root}, Hashes{}, journal{}
	_, _ = f.readJSON(ledgerFile, &owned), f.readJSON(journalFile, &pending)
	name = filepath.ToSlash(name)
	_, listed := owned[name]
	return listed || slices.Contains(pending.In, name) || slices.Contains(pending.Out, name)
}
