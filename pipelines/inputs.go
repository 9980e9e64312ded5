package pipelines

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tpipe-dev/tpipe/export/folder"
	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// inputs are the files that a pipeline reads, apart from an earlier model.
type inputs struct {
	sources []*ingest.Source // by block
	paths   []string
	before  []fs.FileInfo
}

func (p *Pipeline) findInputs(threads int) (*inputs, error) {
	in, isResult := &inputs{}, dirPattern(p.Export.Dir).isResult()
	for _, b := range p.blocks() {
		source, err := ingest.OpenExcept(b.Ingest, func(f ingest.File) bool {
			return isResult(f) || f.Path == p.file || b.Reshape.Reads(f.Path)
		})
		if err == nil {
			source.Threads, in.sources = threads, append(in.sources, source)
			err = in.addBlock(b.Block, source)
		}
		if err != nil {
			return nil, b.own(err)
		}
	}
	return in, nil
}

func (in *inputs) addBlock(b Block, source *ingest.Source) (err error) {
	for _, f := range source.Files {
		err = cmp.Or(err, in.add("ingest.path", f.Path))
	}
	err = cmp.Or(err, in.add("ingest.missing_mask", b.Ingest.MissingMask))
	for i, join := range b.Reshape.Join {
		err = cmp.Or(err, in.add(fmt.Sprintf("reshape.join.%d.path", i), join.Path))
	}
	for _, axis := range slices.Sorted(maps.Keys(b.Reshape.Labels)) {
		err = cmp.Or(err, in.add("reshape.labels."+axis, b.Reshape.Labels[axis].File))
	}
	return err
}

func (in *inputs) add(setting, path string) error {
	if path == "" {
		return nil
	}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return problem.BadSetting(setting, "no file is at %s", problem.Path(path)).
			WithHint("a path in a pipeline file is relative to that file")
	}
	in.paths = append(in.paths, path)
	in.before = append(in.before, info)
	return err
}

func (in *inputs) hash() (folder.Hashes, error) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	sums, hashes := make([]string, len(in.paths)), folder.Hashes{}
	for i, path := range in.paths {
		group.Go(func() (err error) {
			sums[i], err = folder.Hash(os.Open(path))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i, path := range in.paths {
		hashes[path] = sums[i]
	}
	return hashes, in.unchanged()
}

// unchanged makes sure that what was hashed is what was read.
func (in *inputs) unchanged() error {
	for i, path := range in.paths {
		if now, err := os.Stat(path); err != nil || now.Size() != in.before[i].Size() || !now.ModTime().Equal(in.before[i].ModTime()) {
			return problem.BadData("it changed while it was being read").At(problem.Path(path)).WithHint("run again once it is complete")
		}
	}
	return nil
}
