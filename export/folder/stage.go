package folder

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path"

	"golang.org/x/sync/errgroup"

	"github.com/tpipe-dev/tpipe/internal/durable"
)

// File is a result that is still to be written.
type File struct {
	Name  string // with forward slashes
	Write func(io.Writer) error
	// Volatile marks a file that differs between equal runs. The folder's own records leave out its hash,
	// so that they do not differ too.
	Volatile bool
}

// Bytes returns a file with known contents.
func Bytes(name string, contents []byte) File {
	return File{Name: name, Write: func(w io.Writer) error {
		_, err := w.Write(contents)
		return err
	}}
}

// JSON returns a file with a value as indented JSON.
func JSON(name string, value any) File {
	return File{Name: name, Write: func(w io.Writer) error {
		out := json.NewEncoder(w)
		out.SetIndent("", "  ")
		out.SetEscapeHTML(false)
		return out.Encode(value)
	}}
}

// Stage collects the files of a new result, out of sight.
type Stage struct {
	Hashes Hashes // of the files so far

	folder *Folder
	ledger Hashes
}

// Stage begins a new result. Commit or Discard ends it.
func (f *Folder) Stage() *Stage { return &Stage{Hashes: Hashes{}, folder: f, ledger: Hashes{}} }

// Write adds files, and syncs them to disk.
func (s *Stage) Write(ctx context.Context, files ...File) error {
	const concurrency = 32 // most of the time goes to waiting for the disk
	group, inner := errgroup.WithContext(ctx)
	group.SetLimit(concurrency)
	hashes := make([]string, len(files))
	for i, file := range files {
		group.Go(func() error {
			sum := sha256.New()
			err := s.folder.write(inner, path.Join(stageDir, file.Name), file.Write, sum)
			hashes[i] = hex.EncodeToString(sum.Sum(nil))
			return err
		})
	}
	if err := group.Wait(); ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		return cannotWrite(s.folder.Dir, err)
	}
	for i, file := range files {
		s.Hashes[file.Name], s.ledger[file.Name] = hashes[i], hashes[i]
		if file.Volatile {
			s.ledger[file.Name] = ""
		}
	}
	return nil
}

// Discard removes what was staged, unless a commit that could not be undone still needs it.
func (s *Stage) Discard() error {
	if s.folder.has(journalFile) {
		return nil
	}
	return s.folder.root.RemoveAll(stageDir)
}

// write makes a file and syncs it. tee gets the same bytes.
func (f *Folder) write(ctx context.Context, name string, write func(io.Writer) error, tee io.Writer) error {
	if err := f.root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	file, err := f.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
	if err != nil {
		return err
	}
	return durable.Fill(ctx, file, func(w io.Writer) error { return write(io.MultiWriter(w, tee)) })
}

// syncDirs makes the entries of the files' folders last. Windows and some network folders cannot sync a folder.
func (f *Folder) syncDirs(files ...string) {
	var group errgroup.Group
	seen := map[string]bool{}
	for _, name := range files {
		if dir := path.Dir(name); !seen[dir] {
			seen[dir] = true
			group.Go(func() error {
				file, err := f.root.Open(dir)
				if err != nil {
					return err
				}
				return errors.Join(file.Sync(), file.Close())
			})
		}
	}
	_ = group.Wait()
}
