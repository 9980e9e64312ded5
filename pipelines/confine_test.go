//go:build unix

package pipelines_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/pipelines"
)

func TestRootsConfineEveryPath(t *testing.T) {
	top := t.TempDir()
	root, outside := filepath.Join(top, "root"), filepath.Join(top, "root2")
	array := testkit.NPY(t, testkit.Noisy(t, 1, 2, 0.05, 12, 3, 2))
	files := testkit.Files{"x.npy": array, "data/a.npy": array, "names.txt": "a\nb\n"}
	files["p.yaml"] = "ingest: {path: x.npy}\ndecompose: {rank: 1}"
	run := func(roots pipelines.Roots, dir, file string, overrides ...string) error {
		p, err := roots.Load(pipelines.File{Path: file, WorkDir: dir, Overrides: overrides})
		if err == nil {
			_, err = p.Run(t.Context(), pipelines.RunOptions{Roots: roots})
		}
		return err
	}
	for _, dir := range []string{root, outside} {
		files.In(t, dir)
		testkit.Check(t, run(nil, dir, "p.yaml", "export.dir=model"))
	}
	for link, target := range map[string]string{
		"away": outside, "away.npy": "../root2/x.npy", "dangling": "../root2/new", "loop": "loop", "near": "data",
		"deep/d": outside + "/data", "dated/2020-01-01": outside + "/model", "half/model.npz": outside + "/model/model.npz",
		"rigged/.tpipe": outside, "around": "away/../root2/new", "../alias": root, "mixed/b.npy": outside + "/x.npy",
	} {
		link = filepath.Join(root, link)
		testkit.Check(t, errors.Join(os.MkdirAll(filepath.Dir(link), 0o777), os.Symlink(target, link)))
	}
	roots, err := pipelines.NewRoots(filepath.Join(top, "alias"))
	testkit.Check(t, err)
	before := testkit.Read(t, outside)

	for _, file := range []string{"../root2/p.yaml", "away/p.yaml", "/no/such/p.yaml"} {
		if err := run(roots, root, file); !errors.Is(err, pipelines.ErrOutside) {
			t.Errorf("%s: %v", file, err)
		}
	}
	for _, overrides := range []string{
		"ingest.path=../root2/x.npy", "ingest.path=../root2/absent.npy", "ingest.path=away.npy", "ingest.path=../*/x.npy",
		"ingest.path=mixed/*.npy", "ingest.path=deep/{d}/a.npy", "ingest.path=[data/*.npy,mixed/*.npy]", "ingest.missing_mask=away.npy",
		"ingest.path=mixed", "reshape.labels.mode_2=away/names.txt", "reshape.join=[{path: away/names.txt, by: a}]",
		"export.dir=../root2/new", "export.dir=away/new/{date}", "export.dir=dangling", "export.dir=around", "export.dir=loop",
		"export.dir=rigged", "decompose.follow=away/model", "decompose.follow=half", "decompose.follow=previous;export.dir=dated/{date}",
		"decompose={method: project, axis: mode_0, model: away/model}",
	} {
		if err := run(roots, root, "p.yaml", strings.Split(overrides, ";")...); !errors.Is(err, pipelines.ErrOutside) {
			t.Errorf("%s: %v", overrides, err)
		}
	}
	if changed := before.Differences(testkit.Read(t, outside)); changed != "" {
		t.Errorf("outside the root, the runs changed %s", changed)
	}
	for _, overrides := range []string{
		"ingest.path=near/*.npy", "reshape.labels.mode_2=names.txt", "decompose.follow=model",
		"decompose.follow=previous;export.dir=new/{date}",
	} {
		if err := run(roots, filepath.Join(top, "alias"), "p.yaml", strings.Split(overrides, ";")...); err != nil {
			t.Errorf("%s: %v", overrides, err)
		}
	}
}
