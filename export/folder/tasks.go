package folder

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/durable"
)

// Tasks is a validate.Store on disk, which any number of processes may fill at once.
// A file is not synced, but starts with its checksum: one that a power cut tore counts as absent.
type Tasks struct {
	folder   *Folder
	key, dir string
}

// TasksDir returns where, in a result folder, the files of the study with a key are.
func TasksDir(dir, key string) string { return filepath.Join(dir, tasksDir, key) }

// Tasks returns the store of the study with a key.
func (f *Folder) Tasks(key string) *Tasks { return &Tasks{f, key, TasksDir(f.Dir, key)} }

// Forget removes this study's tasks, unless shards may be using the folder.
func (s *Tasks) Forget() error {
	if !s.folder.lock.Locked() || !s.folder.HasTasks() {
		return nil
	}
	err := s.folder.root.RemoveAll(path.Join(tasksDir, path.Clean("/"+s.key)))
	_ = s.folder.root.Remove(tasksDir) // only if it is empty
	return cannotWrite(s.folder.Dir, err)
}

// HasTasks reports whether any study has files in the folder.
func (f *Folder) HasTasks() bool { return f.has(tasksDir) }

// Keep stores other files of the study, each whole and in turn. The caller holds the folder alone.
func (s *Tasks) Keep(ctx context.Context, files ...File) error {
	err := os.MkdirAll(s.dir, 0o777)
	for _, file := range files {
		if err == nil {
			err = durable.Replace(ctx, filepath.Join(s.dir, file.Name), file.Write)
		}
	}
	return cannotWrite(s.folder.Dir, err)
}

// ForgetTasks removes the stored tasks of every study.
func (f *Folder) ForgetTasks() error { return cannotWrite(f.Dir, f.root.RemoveAll(tasksDir)) }

// Has implements validate.Store.
func (s *Tasks) Has(t validate.Task) bool {
	_, err := s.read(t)
	return err == nil
}

// Get implements validate.Store.
func (s *Tasks) Get(t validate.Task) (*validate.Outcome, error) {
	body, err := s.read(t)
	if err != nil {
		return nil, err
	}
	var o validate.Outcome
	return &o, gob.NewDecoder(bytes.NewReader(body)).Decode(&o)
}

func (s *Tasks) read(t validate.Task) ([]byte, error) {
	file := filepath.Join(s.dir, t.String())
	contents, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	if len(contents) < sha256.Size || sha256.Sum256(contents[sha256.Size:]) != [sha256.Size]byte(contents) {
		return nil, fmt.Errorf("%s is damaged; run again to redo it", problem.Path(file))
	}
	return contents[sha256.Size:], nil
}

// Put implements validate.Store.
func (s *Tasks) Put(t validate.Task, o *validate.Outcome) error {
	var body bytes.Buffer
	if err := gob.NewEncoder(&body).Encode(o); err != nil {
		return err
	}
	sum := sha256.Sum256(body.Bytes())
	err := os.MkdirAll(s.dir, 0o777)
	if err == nil {
		err = durable.ReplaceUnsynced(filepath.Join(s.dir, t.String()), append(sum[:], body.Bytes()...))
	}
	return cannotWrite(s.folder.Dir, err)
}
