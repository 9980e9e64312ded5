// Package folder guards a result folder: it locks it, replaces its files all or nothing, and keeps a study's
// finished tasks. It deletes or overwrites only what it wrote.
package folder

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// Marker is the file that is there exactly when the result is whole.
const Marker = "diagnostics.json"

// Private is the subfolder for everything that is not a result.
const Private = ".tpipe"

const (
	lockFile    = Private + "/lock"
	ledgerFile  = Private + "/files.json"
	journalFile = Private + "/journal.json"
	stageDir    = Private + "/stage"
	oldDir      = Private + "/old"
	tasksDir    = Private + "/tasks"
)

// Hashes gives the SHA-256 of files, by path.
type Hashes map[string]string

// Folder is a result folder that this process has locked. The lock dies with the process.
type Folder struct {
	Dir  string
	root *os.Root
	lock *flock.Flock
}

// Hold creates a folder if need be, locks it against every other run, and finishes a commit that was cut short.
func Hold(dir string) (*Folder, error) {
	f, err := open(dir, (*flock.Flock).TryLock)
	if err != nil {
		return nil, err
	}
	if err := f.recover(); err != nil {
		return nil, errors.Join(cannotWrite(dir, err), f.Close())
	}
	return f, nil
}

// Share locks a folder against exports, but not against others that only store tasks.
func Share(dir string) (*Folder, error) { return open(dir, (*flock.Flock).TryRLock) }

func open(dir string, try func(*flock.Flock) (bool, error)) (*Folder, error) {
	if err := os.MkdirAll(filepath.Join(dir, Private), 0o777); err != nil {
		return nil, cannotWrite(dir, err)
	}
	// NFS grants an exclusive lock only on a file that is open for writing.
	f := &Folder{Dir: dir, lock: flock.New(filepath.Join(dir, lockFile), flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))}
	locked, err := try(f.lock)
	if err != nil {
		return nil, cannotWrite(dir, err)
	}
	if !locked {
		return nil, Busy(dir).WithHint("wait for it to end, or set another export.dir")
	}
	if f.root, err = os.OpenRoot(dir); err != nil {
		return nil, errors.Join(cannotWrite(dir, err), f.lock.Close())
	}
	return f, nil
}

// Close releases the lock.
func (f *Folder) Close() error { return errors.Join(f.root.Close(), f.lock.Close()) }

func cannotWrite(dir string, err error) error {
	if _, explained := errors.AsType[*problem.Error](err); explained || err == nil {
		return err
	}
	return fmt.Errorf("%s: cannot write the results: %w\n  hint: check the folder's permissions and free space; "+
		"any earlier results are unchanged", problem.Path(dir), err)
}

// Hash returns the SHA-256 of a file that was just opened, and closes it.
func Hash(file *os.File, err error) (string, error) {
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	_, err = io.CopyBuffer(sum, struct{ io.Reader }{file}, make([]byte, 256<<10))
	return hex.EncodeToString(sum.Sum(nil)), errors.Join(err, file.Close())
}

// Intact reports whether all the files are in the folder, with these contents.
func (f *Folder) Intact(files Hashes) bool {
	for name, want := range files {
		if got, err := Hash(f.root.Open(name)); err != nil || got != want {
			return false
		}
	}
	return len(files) > 0
}

func (f *Folder) has(name string) bool {
	_, err := f.root.Lstat(name)
	return !errors.Is(err, fs.ErrNotExist)
}

func (f *Folder) readJSON(name string, value any) error {
	text, err := f.root.ReadFile(name)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, value)
}

// Busy returns the error for a folder that another run holds.
func Busy(dir string) *problem.Error {
	return &problem.Error{Kind: problem.Busy, Where: problem.Path(dir), Message: "another run holds this folder"}
}
