package ingest

import (
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
)

// File is one data file.
type File struct {
	Path    string
	Fields  []Field // from `{name}` in its path, and from `key=value` folders
	Matched bool    // by a pattern or a folder, rather than named
}

// Field is a column that has one value for a whole file.
type Field struct{ Name, Value string }

// String returns the path as a user would type it here.
func (f File) String() string { return problem.Path(f.Path) }

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

func (f File) isArray() bool { return extension(f.Path) == ".npy" || extension(f.Path) == ".npz" }

// Field returns the value of the field with a name, in any case.
func (f File) Field(name string) (string, bool) {
	for _, field := range slices.Backward(f.Fields) {
		if label.Fold(field.Name) == label.Fold(name) {
			return field.Value, true
		}
	}
	return "", false
}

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
		found, err := File{Path: filepath.Clean(root)}.expand(strings.Split(path[len(root):], string(filepath.Separator)))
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
func (f File) expand(parts []string) (files []File, err error) {
	info, err := os.Stat(f.Path)
	switch {
	case os.IsPermission(err):
		return nil, err
	case err != nil || len(parts) > 0 && !info.IsDir():
		return nil, nil //nolint:nilerr // nothing is there
	case len(parts) == 0 && info.IsDir():
		return f.contents()
	case len(parts) == 0 && !info.Mode().IsRegular():
		return nil, problem.BadSetting("ingest.path", "%s is not a regular file", f).WithHint("save the data to a file first")
	case len(parts) == 0:
		return []File{f}, nil
	}
	children, err := f.children(parts[0])
	for _, child := range children {
		more, err := child.expand(parts[1:])
		if err != nil {
			return nil, err
		}
		files = append(files, more...)
	}
	return files, err
}

func (f File) children(part string) ([]File, error) {
	if _, err := os.Lstat(filepath.Join(f.Path, part)); err == nil || !strings.ContainsAny(part, "*?[{") {
		return []File{f.child(part)}, nil
	}
	f.Matched = true
	if part == "**" {
		return f.below(fs.DirEntry.IsDir)
	}
	pattern, err := compileName(part)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(f.Path)
	var children []File
	for _, entry := range entries {
		fields, ok, err := pattern.match(entry.Name())
		if err != nil {
			return nil, err
		}
		if ok && !hidden(entry.Name()) {
			child := f.child(entry.Name())
			child.Fields = append(child.Fields, fields...)
			children = append(children, child)
		}
	}
	return children, err
}

// hidden reports whether a name is one that editors and operating systems leave about.
func hidden(name string) bool { return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") }

func (f File) child(name string) File {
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
		f.Fields = append(f.Fields, Field{key, strings.TrimPrefix(value, "__HIVE_DEFAULT_PARTITION__")})
	}
	return f
}

// below returns f and the entries under it, at any depth, that keep accepts.
func (f File) below(keep func(fs.DirEntry) bool) ([]File, error) {
	entries, err := os.ReadDir(f.Path)
	found := []File{f}
	for _, entry := range entries {
		switch name := entry.Name(); {
		case hidden(name) || name == "_temporary":
		case entry.IsDir():
			more, err := f.child(name).below(keep)
			if err != nil {
				return nil, err
			}
			found = append(found, more...)
		case keep(entry):
			found = append(found, f.child(name))
		}
	}
	return found, err
}

var (
	dataName = regexp.MustCompile(`(?i)\.(parquet|npy|npz|(csv|tsv)(\.gz|\.zst)?)$`)
	textName = regexp.MustCompile(`(?i)\.txt(\.gz|\.zst)?$`)
)

// contents returns a folder's data files. Plain .txt files count only where there are no others.
func (f File) contents() (files []File, err error) {
	f.Matched = true
	for _, names := range []*regexp.Regexp{dataName, textName} {
		files, err = f.below(func(entry fs.DirEntry) bool { return names.MatchString(entry.Name()) })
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

// namePattern matches one part of a path, taking as little and as much as it can for each field.
type namePattern struct {
	text         string
	least, most  *regexp.Regexp
	fieldsInTurn []string
}

var nameToken = regexp.MustCompile(`\{[^{}]+\}|\[[^\]]+\]|(?s:.)`)

func compileName(part string) (*namePattern, error) {
	p, expr := &namePattern{text: part}, "^"
	for _, token := range nameToken.FindAllString(part, -1) {
		switch {
		case token == "*":
			expr += ".*"
		case token == "?":
			expr += "."
		case len(token) > 2 && token[0] == '{':
			expr += "(.+)"
			p.fieldsInTurn = append(p.fieldsInTurn, token[1:len(token)-1])
		case len(token) > 2 && token[0] == '[':
			expr += strings.Replace(token, "[!", "[^", 1)
		default:
			expr += regexp.QuoteMeta(token)
		}
	}
	var err error
	if p.most, err = regexp.Compile(expr + "$"); err != nil {
		return nil, problem.BadSetting("ingest.path", "%q is not a valid pattern", part)
	}
	p.least, err = regexp.Compile("(?U)" + expr + "$")
	return p, err
}

func (p *namePattern) match(name string) (fields []Field, ok bool, err error) {
	least, most := p.least.FindStringSubmatch(name), p.most.FindStringSubmatch(name)
	if !slices.Equal(least, most) && !strings.Contains(p.text, "*") {
		return nil, false, problem.BadSetting("ingest.path", "%s matches %s in two ways: as %s and as %s", name, p.text, problem.List(least[1:]), problem.List(most[1:])).
			WithHint("take the whole name as one {field}, and divide it with a regular expression under reshape.split")
	}
	for i := 1; i < len(least); i++ {
		fields = append(fields, Field{p.fieldsInTurn[i-1], least[i]})
	}
	return fields, least != nil, nil
}
