// Package testkit has what the tests of several packages need: files, planted data, and outside tools.
package testkit

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Check ends a test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Repository returns a path in the checkout.
func Repository(parts ...string) string {
	return filepath.Join(append([]string{top()}, parts...)...)
}

var top = sync.OnceValue(func() string {
	dir, _ := os.Getwd() // a test starts in its package's folder
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
})

// Shared returns a path in the folder of real data beside the checkout, or skips the test.
func Shared(t testing.TB, name string) string {
	t.Helper()
	path := Repository("..", "shared", "data", name)
	if _, err := os.Stat(path); err != nil {
		t.Skip("the real data is not here")
	}
	return path
}

// Tool returns the path of a program, or skips the test.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Skip(name, "is not installed")
	}
	return path
}

var hasPeers = sync.OnceValue(func() bool {
	return exec.Command("python", "-c", "import duckdb, pandas, polars, pyarrow, sklearn, tensorly").Run() == nil
})

// Python runs python in a folder and returns its output, or skips the test if it lacks the peers.
func Python(t testing.TB, dir string, args ...string) string {
	t.Helper()
	if !hasPeers() {
		t.Skip("there is no python with DuckDB, pandas, polars, pyarrow, scikit-learn and TensorLy")
	}
	var out, log bytes.Buffer
	command := exec.Command("python", append([]string{"-B"}, args...)...)
	command.Dir, command.Stdout, command.Stderr = dir, &out, &log
	if err := command.Run(); err != nil {
		t.Fatalf("python: %v\n%s", err, &log)
	}
	return out.String()
}

// Files are the contents of files, by their names with forward slashes.
type Files map[string]string

// In writes the files into a folder, and returns it.
func (files Files) In(t testing.TB, dir string) string {
	t.Helper()
	for name, contents := range files {
		Check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		Check(t, os.WriteFile(filepath.Join(dir, name), []byte(contents), 0o666))
	}
	return dir
}

// Read returns all the files under a folder.
func Read(t testing.TB, dir string) Files {
	t.Helper()
	files := Files{}
	Check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var contents []byte
			contents, err = os.ReadFile(filepath.Join(dir, name))
			files[name] = string(contents)
		}
		return err
	}))
	return files
}

// Results returns the files of a result folder that equal runs must give equally.
func Results(t testing.TB, dir string) Files {
	t.Helper()
	files := Read(t, dir)
	maps.DeleteFunc(files, func(name, _ string) bool {
		return name == "run.json" || name == "metrics.prom" || strings.HasPrefix(name, ".tpipe/")
	})
	return files
}

// Differences names the files that are not the same in both sets, or returns "".
func (files Files) Differences(others Files) string {
	var names []string
	for _, name := range slices.Concat(slices.Collect(maps.Keys(files)), slices.Collect(maps.Keys(others))) {
		own, here := files[name]
		if other, there := others[name]; here != there || own != other {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ", ")
}
