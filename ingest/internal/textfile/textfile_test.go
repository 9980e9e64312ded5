package textfile_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tpipe-dev/tpipe/ingest/internal/batch"
	"github.com/tpipe-dev/tpipe/ingest/internal/textfile"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/limit"
	"github.com/tpipe-dev/tpipe/internal/readtest"
	"github.com/tpipe-dev/tpipe/internal/testkit"
)

func saved(t *testing.T, name, contents string) batch.File {
	return batch.File{Path: filepath.Join(testkit.Files{name: contents}.In(t, t.TempDir()), name)}
}

// numbered spells each line after its number.
func numbered(ctx context.Context, f batch.File, encoding string) (string, error) {
	var lines strings.Builder
	err := textfile.EachLine(ctx, f, encoding, func(text []byte, line int64, _ float64) error {
		fmt.Fprintf(&lines, "%d:%s ", line, text)
		return nil
	})
	return lines.String(), err
}

func TestEveryFormGivesTheSameLines(t *testing.T) {
	for _, c := range []struct{ name, encoding, contents string }{
		{"unix", "", "é\n\nb\n"}, {"windows", "", "\ufeffé\r\n\r\nb\r\n\x1a"}, {"mac", "", "é\r\rb"}, {"joined", "", "é\n\n\ufeffb"},
		{"marked", "", "\xff\xfe\xe9\x00\n\x00\n\x00b\x00"}, {"named", "Latin-1", "\xe9\n\nb"}, {"packed.gz", "", readtest.Gzip("é\n\nb")},
	} {
		if got, err := numbered(t.Context(), saved(t, c.name, c.contents), c.encoding); err != nil || got != "1:é 3:b " {
			t.Errorf("%s gives %q, %v", c.name, got, err)
		}
	}
}

func TestLinesStayWholeAcrossChunks(t *testing.T) {
	var text, want strings.Builder
	for line := 1; text.Len() < 4*textfile.ChunkBytes; line++ {
		word := strings.Repeat("x", 1+line%97)
		if line == 500 {
			word = strings.Repeat("y", 2*textfile.ChunkBytes)
		}
		text.WriteString(word + "\r\n")
		fmt.Fprintf(&want, "%d:%s ", line, word)
	}
	if got, err := numbered(t.Context(), saved(t, "d", text.String()), ""); err != nil || got != want.String() {
		t.Errorf("the lines differ, and the error is %v", err)
	}
}

func TestBadFilesAreBlamed(t *testing.T) {
	packed := readtest.Gzip("a\nb\n")
	for want, f := range map[string]batch.File{
		"cut short":            saved(t, "d.gz", packed[:len(packed)-4]),
		"another format":       saved(t, "d.zst", "a\nb\nc\nd\n"),
		"d:2: the row is past": saved(t, "d", "a\n"+strings.Repeat("x", limit.LineBytes+1)),
	} {
		if _, err := numbered(t.Context(), f, ""); problem.KindOf(err) != problem.Data || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if _, err := textfile.Decoder("morse"); problem.KindOf(err) != problem.Pipeline {
		t.Errorf("an unknown encoding gives %v", err)
	}
}

func TestReadingCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := textfile.Document(ctx, saved(t, "d", "a\n"), ""); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
