package ingest

import (
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tpipe-dev/tpipe/internal/pattern"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
)

func find(paths []string, unwanted func(File) bool) ([]File, error) {
	if len(paths) == 0 {
		return nil, problem.BadSetting("ingest.path", "no file is named")
	}
	var files []File
	seen := map[string]bool{}
	for _, path := range paths {
		path = filepath.Clean(path)
		root := filepath.VolumeName(path)
		if filepath.IsAbs(path) {
			root += string(filepath.Separator)
		}
		found, err := expand(File{Path: filepath.Clean(root)}, strings.Split(path[len(root):], string(filepath.Separator)))
		if err != nil {
			return nil, err
		}
		if found = slices.DeleteFunc(found, func(f File) bool { return f.Matched && unwanted(f) }); len(found) == 0 {
			return nil, problem.BadSetting("ingest.path", "no data file is at %s", problem.Path(path)).
				WithHint("a path in a pipeline file is relative to that file")
		}
		slices.SortFunc(found, func(a, b File) int { return label.Compare(a.Path, b.Path) })
		for _, f := range found {
			if !seen[f.Path] {
				seen[f.Path], files = true, append(files, f)
			}
		}
	}
	return files, nil
}

// expand returns the files that the remaining parts of a path lead to.
func expand(f File, parts []string) (files []File, err error) {
	info, err := os.Stat(f.Path)
	switch {
	case os.IsPermission(err):
		return nil, err
	case err != nil || len(parts) > 0 && !info.IsDir():
		return nil, nil //nolint:nilerr // nothing is there
	case len(parts) == 0 && info.IsDir():
		return contents(f)
	case len(parts) == 0 && !info.Mode().IsRegular():
		return nil, problem.BadSetting("ingest.path", "%s is not a regular file", f).WithHint("save the data to a file first")
	case len(parts) == 0:
		return []File{f}, nil
	}
	children, err := matches(f, parts[0])
	for _, child := range children {
		more, err := expand(child, parts[1:])
		if err != nil {
			return nil, err
		}
		files = append(files, more...)
	}
	return files, err
}

func matches(f File, part string) ([]File, error) {
	if _, err := os.Lstat(filepath.Join(f.Path, part)); err == nil || !strings.ContainsAny(part, "*?[{") {
		return []File{entryOf(f, part)}, nil
	}
	f.Matched = true
	if part == "**" {
		return below(f, fs.DirEntry.IsDir)
	}
	glob, err := pattern.Glob(part)
	if err != nil {
		return nil, problem.BadSetting("ingest.path", "%q is not a valid pattern", part)
	}
	entries, err := os.ReadDir(f.Path)
	var children []File
	for _, entry := range entries {
		values, ok := glob.Match(entry.Name())
		if !ok || hidden(entry.Name()) {
			continue
		}
		if rival := glob.Rival(entry.Name()); rival != nil {
			return nil, problem.BadSetting("ingest.path", "%s matches %s in two ways: as %s and as %s", entry.Name(), part,
				problem.List(values), problem.List(rival)).
				WithHint("take the whole name as one {field}, and divide it with a regular expression under reshape.split")
		}
		child := entryOf(f, entry.Name())
		for i, name := range glob.Names {
			child.Fields = append(child.Fields, Field{Name: name, Value: values[i]})
		}
		children = append(children, child)
	}
	return children, err
}

// hidden reports whether a name is one that editors and operating systems leave about.
func hidden(name string) bool { return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") }

func entryOf(f File, name string) File {
	f.Path = filepath.Join(f.Path, name)
	f.Fields = slices.Clone(f.Fields)
	key, value, found := strings.Cut(name, "=")
	if !found || !f.Matched {
		return f
	}
	if info, err := os.Stat(f.Path); err == nil && info.IsDir() {
		if plain, err := url.PathUnescape(value); err == nil {
			value = plain
		}
		f.Fields = append(f.Fields, Field{Name: key, Value: strings.TrimPrefix(value, "__HIVE_DEFAULT_PARTITION__")})
	}
	return f
}

// below returns f and the entries under it, at any depth, that keep accepts.
func below(f File, keep func(fs.DirEntry) bool) ([]File, error) {
	entries, err := os.ReadDir(f.Path)
	found := []File{f}
	for _, entry := range entries {
		switch name := entry.Name(); {
		case hidden(name) || name == "_temporary":
		case entry.IsDir():
			more, err := below(entryOf(f, name), keep)
			if err != nil {
				return nil, err
			}
			found = append(found, more...)
		case keep(entry):
			found = append(found, entryOf(f, name))
		}
	}
	return found, err
}

var (
	dataName = regexp.MustCompile(`(?i)\.(parquet|npy|npz|(csv|tsv)(\.gz|\.zst)?)$`)
	textName = regexp.MustCompile(`(?i)\.txt(\.gz|\.zst)?$`)
)

// contents returns a folder's data files. Plain .txt files count only where there are no others.
func contents(f File) (files []File, err error) {
	f.Matched = true
	for _, names := range []*regexp.Regexp{dataName, textName} {
		files, err = below(f, func(entry fs.DirEntry) bool { return names.MatchString(entry.Name()) })
		files = slices.DeleteFunc(files, func(f File) bool {
			info, err := os.Stat(f.Path)
			return err == nil && info.IsDir()
		})
		if err != nil || len(files) > 0 {
			break
		}
	}
	return files, err
}
