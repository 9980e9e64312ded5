package pipelines

import (
	"crypto/rand"
	"io"
	"os"
	"runtime/debug"
	"strings"
	"sync"
)

// release is set by the linker in a release build.
var release string

// Version returns the release, or else the module's version, which names the commit.
func Version() string {
	const module = "github.com/tpipe-dev/tpipe"
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module {
				return m.Version
			}
		}
	}
	return release
}

// build changes whenever the code does. A version names the code only if it is that of a release or of a clean commit.
// Otherwise the start of the executable stands in, for that is where the linker puts the build ID.
var build = sync.OnceValue(func() string {
	version := Version()
	if strings.HasPrefix(version, "v") && !strings.HasSuffix(version, "+dirty") {
		return version
	}
	head := make([]byte, 64<<10)
	path, _ := os.Executable()
	file, err := os.Open(path)
	if err != nil {
		return rand.Text() // then nothing counts as current
	}
	defer file.Close() //nolint:errcheck // it was only read
	n, _ := io.ReadFull(file, head)
	return fingerprint(version, head[:n])
})
