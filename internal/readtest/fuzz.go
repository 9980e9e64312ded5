package readtest

import (
	"os"
	"testing"

	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/testkit"
)

// Seed is a file, and the settings under which it is read.
type Seed struct{ Name, Set, Contents string }

// Fuzz reads changed files under their seeds' settings, and fails on a panic or on an error that does not blame the input.
// wrap, if it is not nil, makes a file of the bytes.
func Fuzz(f *testing.F, wrap func(*testing.T, string) string, seeds ...Seed) {
	var settings []Sections
	dir := f.TempDir()
	for i, s := range seeds {
		f.Add(uint8(i), []byte(s.Contents))
		settings = append(settings, Parse(f, dir, s.Set+";ingest.path="+s.Name))
	}
	f.Fuzz(func(t *testing.T, kind uint8, contents []byte) {
		s := settings[int(kind)%len(seeds)]
		if wrap != nil {
			contents = []byte(wrap(t, string(contents)))
		}
		testkit.Check(t, os.WriteFile(s.Ingest.Path[0], contents, 0o666))
		source, err := ingest.Open(s.Ingest)
		if err == nil {
			source.Threads = 1
			err = s.Build(t, source).Err
		}
		if err != nil && problem.KindOf(err) == problem.System {
			t.Fatal(err)
		}
	})
}

// NewSeed returns a seed.
func NewSeed(name, set, contents string) Seed { return Seed{name, set, contents} }
