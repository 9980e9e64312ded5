package durable

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"testing"

	"github.com/tpipe-dev/tpipe/internal/testkit"
)

func TestAFileIsReplacedWholeOrNotAtAll(t *testing.T) {
	dir, failure := testkit.Files{"a": "old"}.In(t, t.TempDir()), errors.New("the disk is full")
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, c := range []struct {
		ctx        context.Context
		fail, want error
		contents   string
	}{{t.Context(), failure, failure, "old"}, {cancelled, nil, context.Canceled, "old"}, {t.Context(), nil, nil, "new"}} {
		err := Replace(c.ctx, filepath.Join(dir, "a"), func(w io.Writer) error {
			_, err := io.WriteString(w, "new")
			return errors.Join(err, c.fail)
		})
		if left := testkit.Read(t, dir); !errors.Is(err, c.want) || len(left) != 1 || left["a"] != c.contents {
			t.Errorf("want %v and %q; got %v and %v", c.want, c.contents, err, left)
		}
	}
}
