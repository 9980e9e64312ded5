// Package durable writes files so that a crash or an interrupt never leaves half of one in place.
package durable

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
)

// Fill writes a new file's contents, syncs it to disk and closes it. The end of ctx fails a long write.
func Fill(ctx context.Context, file *os.File, write func(io.Writer) error) error {
	out := bufio.NewWriterSize(io.MultiWriter(interruptible{ctx}, file), 64<<10)
	err := write(out)
	if err == nil {
		err = out.Flush()
	}
	if err == nil {
		err = file.Sync()
	}
	return cmp.Or(context.Cause(ctx), errors.Join(err, file.Close()))
}

type interruptible struct{ ctx context.Context }

func (i interruptible) Write(p []byte) (int, error) { return len(p), i.ctx.Err() }

// Replace writes a file whole or not at all.
func Replace(ctx context.Context, path string, write func(io.Writer) error) error {
	return viaDraft(path, func(draft *os.File) error { return Fill(ctx, draft, write) })
}

// ReplaceUnsynced is Replace without the wait for the disk. A power cut may tear the file, so give it a checksum.
func ReplaceUnsynced(path string, contents []byte) error {
	return viaDraft(path, func(draft *os.File) error {
		_, err := draft.Write(contents)
		return errors.Join(err, draft.Close())
	})
}

// viaDraft does not use the library's WriteFile, whose new files only their owner can read.
func viaDraft(path string, fill func(*os.File) error) error {
	name := filepath.Join(filepath.Dir(path), ".tpipe-"+rand.Text())
	draft, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return &os.PathError{Op: "create", Path: path, Err: errors.Unwrap(err)}
	}
	if err = fill(draft); err == nil {
		err = atomic.ReplaceFile(name, path)
	}
	if err != nil {
		_ = os.Remove(name) // the first error says more
	}
	return err
}
