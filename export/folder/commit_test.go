package folder

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/testkit"
)

var (
	check = testkit.Check
	older = testkit.Files{Marker: "old", "factors/a.csv": "old", "stale/b.csv": "old", "z.npz": "old"}
	newer = testkit.Files{Marker: "new", "factors/a.csv": "new", "plots/c.svg": "new", "z.npz": "new"}
	mine  = testkit.Files{"factors/mine.txt": "mine"}
)

func staged(t *testing.T, dir string, files testkit.Files) (*Folder, *Stage) {
	f, err := Hold(dir)
	check(t, err)
	stage := f.Stage()
	for name, contents := range files {
		check(t, stage.Write(t.Context(), Bytes(name, []byte(contents))))
	}
	return f, stage
}

func withOlder(t *testing.T) (dir string) {
	dir = mine.In(t, t.TempDir())
	f, stage := staged(t, dir, older)
	check(t, stage.Commit(nil, nil))
	check(t, f.Close())
	return dir
}

func holds(t *testing.T, dir string, result testkit.Files) bool {
	want := maps.Clone(result)
	maps.Copy(want, mine)
	return want.Differences(testkit.Results(t, dir)) == ""
}

func TestACutAtAnyStepLosesNothing(t *testing.T) {
	for cut, last := 0, 1; cut <= last; cut++ {
		dir := withOlder(t)
		f, stage := staged(t, dir, newer)
		j, err := stage.prepare(nil, nil)
		check(t, err)
		last = len(j.moves())
		for _, m := range j.moves()[:cut] {
			check(t, f.rename(m.from, m.to))
		}
		if f.has(Marker) != (cut == 0 || cut == last) || f.has(Marker) && !holds(t, dir, older) && !holds(t, dir, newer) {
			t.Errorf("after %d of %d moves the folder has %v", cut, last, testkit.Results(t, dir))
		}
		check(t, f.Close())
		f, err = Hold(dir)
		check(t, err)
		check(t, f.Close())
		if left := testkit.Read(t, filepath.Join(dir, Private)).Differences(nil); !holds(t, dir, newer) || left != "files.json, lock" {
			t.Errorf("the run after a cut at %d leaves %v and %s", cut, testkit.Results(t, dir), left)
		}
	}
}

func TestACutBeforeTheJournalKeepsTheOldResult(t *testing.T) {
	dir := withOlder(t)
	f, _ := staged(t, dir, newer)
	check(t, f.Close())
	f, err := Hold(dir)
	check(t, err)
	if !holds(t, dir, older) || f.has(stageDir) {
		t.Errorf("the folder has %v", testkit.Read(t, dir))
	}
	check(t, f.Close())
}

func TestAFailedMoveIsUndone(t *testing.T) {
	dir := withOlder(t)
	f, stage := staged(t, dir, newer)
	j, err := stage.prepare(nil, nil)
	check(t, err)
	testkit.Files{"plots": "a file where a folder must go"}.In(t, dir)
	done, err := f.apply(j)
	if err == nil {
		t.Fatal("the commit went through")
	}
	check(t, f.undo(j.moves()[:done]))
	check(t, os.Remove(filepath.Join(dir, "plots")))
	if !holds(t, dir, older) || f.has(journalFile) {
		t.Errorf("the folder has %v", testkit.Read(t, dir))
	}
	check(t, f.Close())
}

func TestRecordsCannotReachOutside(t *testing.T) {
	around := testkit.Files{"precious": "mine"}.In(t, t.TempDir())
	f, stage := staged(t, filepath.Join(around, "results"), newer)
	check(t, stage.Commit(Hashes{"../precious": ""}, nil))
	check(t, f.Close())
	if testkit.Read(t, around)["precious"] != "mine" {
		t.Error("a file outside the folder was touched")
	}
}

func TestShardsShareTheLockAndAnExportDoesNot(t *testing.T) {
	dir := t.TempDir()
	first, err := Share(dir)
	check(t, err)
	second, err := Share(dir)
	check(t, err)
	check(t, first.Close())
	if _, err := Hold(dir); problem.KindOf(err) != problem.Busy || !strings.Contains(err.Error(), "another run") {
		t.Errorf("holding a shared folder gives %v", err)
	}
	check(t, second.Close())
}
