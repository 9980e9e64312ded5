package ingest

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tpipe-dev/tpipe/ingest/account"
	"github.com/tpipe-dev/tpipe/ingest/internal/delimited"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
	"github.com/tpipe-dev/tpipe/internal/pattern"
)

// finder walks one path of ingest.path.
type finder struct {
	*Source
	unwanted func(File) bool
	found    []File
	visited  map[visit]bool
}

// visit is a folder, with the number of the path's parts that are left. No visit is made twice, whatever the links or the **.
type visit struct {
	dir    string
	parts  int
	fields string
}

func (s *Source) find(unwanted func(File) bool) error {
	if len(s.Path) == 0 {
		return problem.BadSetting("ingest.path", "no file is named")
	}
	seen, checked := map[string]string{}, map[string]bool{}
	for _, path := range s.Path {
		path = filepath.Clean(path)
		root := filepath.VolumeName(path)
		if filepath.IsAbs(path) {
			root += string(filepath.Separator)
		}
		w := &finder{Source: s, unwanted: unwanted, visited: map[visit]bool{}}
		if err := w.expand(File{Path: filepath.Clean(root)}, strings.Split(path[len(root):], string(filepath.Separator))); err != nil {
			return err
		}
		if len(w.found) == 0 {
			return problem.BadSetting("ingest.path", "no data file is at %s", problem.Path(path)).
				WithHint("a path in a pipeline file is relative to that file")
		}
		slices.SortFunc(w.found, func(a, b File) int { return label.Compare(a.Path, b.Path) })
		for _, f := range w.found {
			if err := checkParents(f, checked); err != nil {
				return err
			}
			key := resolved(f.Path) + fmt.Sprint(f.Fields)
			if first, twice := seen[key]; !twice && seen[f.Path] == "" {
				seen[key], seen[f.Path], s.Files = f.Path, f.Path, append(s.Files, f)
			} else if first != f.Path && seen[f.Path] == "" {
				s.pass(account.Linked, f)
			}
		}
	}
	return nil
}

func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

// checkParents refuses the Parquet files that a folder or a pattern finds inside a table with a log.
func checkParents(f File, checked map[string]bool) error {
	if !f.Matched || extension(f.Path) != ".parquet" {
		return nil
	}
	for dir := filepath.Dir(resolved(f.Path)); !checked[dir]; dir = filepath.Dir(dir) {
		checked[dir] = true
		if err := checkFolder(dir); err != nil {
			return err
		}
	}
	return nil
}

func (s *Source) pass(reason account.Reason, f File) { s.passed.LeaveNamed(reason, f.Name, f.Name) }

func (w *finder) firstVisit(dir File, parts int) bool {
	v := visit{resolved(dir.Path), parts, fmt.Sprint(dir.Fields)}
	first := !w.visited[v]
	w.visited[v] = true
	return first
}

// expand finds the files that the remaining parts of a path lead to.
func (w *finder) expand(f File, parts []string) error {
	info, err := os.Stat(f.Path)
	switch {
	case os.IsPermission(err):
		return err
	case err != nil && f.Matched && len(parts) == 0 && isLink(f.Path):
		return problem.BadData("it is a link that leads nowhere").At(f.String()).WithHint("restore what it pointed to, or remove it")
	case err != nil || len(parts) > 0 && !info.IsDir() || f.Matched && w.unwanted(f):
		return nil //nolint:nilerr // nothing that is wanted is there
	case len(parts) == 0 && info.IsDir():
		f.Matched = true
		return w.addFolder(f)
	case len(parts) == 0 && !info.Mode().IsRegular():
		return problem.BadSetting("ingest.path", "%s is not a regular file", f).WithHint("save the data to a file first")
	case len(parts) == 0:
		w.found = append(w.found, f)
		return nil
	}
	if _, err := os.Lstat(filepath.Join(f.Path, parts[0])); err == nil || !strings.ContainsAny(parts[0], "*?[{") {
		return w.expand(entryOf(f, parts[0]), parts[1:])
	}
	if f.Matched = true; parts[0] == "**" {
		return w.expandAnyDepth(f, parts)
	}
	return w.expandPattern(f, parts)
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

func (w *finder) expandAnyDepth(dir File, parts []string) error {
	if len(parts) == 1 {
		return w.addFolder(dir)
	}
	if !w.firstVisit(dir, len(parts)) || loops(dir) {
		return nil
	}
	entries, err := os.ReadDir(dir.Path)
	if err == nil {
		err = w.expand(dir, parts[1:])
	}
	for i := 0; i < len(entries) && err == nil; i++ {
		if name := entries[i].Name(); !hidden.MatchString(name) && !entries[i].Type().IsRegular() {
			err = w.expand(entryOf(dir, name), parts)
		}
	}
	return err
}

// loops reports whether a folder is a link back to one above it.
func loops(dir File) bool {
	above := resolved(filepath.Dir(dir.Path)) + string(filepath.Separator)
	return isLink(dir.Path) && strings.HasPrefix(above, resolved(dir.Path)+string(filepath.Separator))
}

func (w *finder) expandPattern(dir File, parts []string) error {
	glob, err := pattern.Glob(parts[0])
	if err != nil {
		return problem.BadSetting("ingest.path", "%q is not a valid pattern", parts[0])
	}
	entries, err := os.ReadDir(dir.Path)
	for i := 0; i < len(entries) && err == nil; i++ {
		name := entries[i].Name()
		values, ok := glob.Match(name)
		child := entryOf(dir, name)
		switch rival := glob.Rival(name); {
		case !ok:
			continue
		case hidden.MatchString(name):
			w.passHidden(child)
			continue
		case rival != nil:
			return problem.BadSetting("ingest.path", "%s matches %s in two ways: as %s and as %s", name, parts[0], problem.List(values),
				problem.List(rival)).
				WithHint("take the whole name as one {field}, and divide it with a regular expression under reshape.split")
		}
		for field, name := range glob.Names {
			child.Fields = append(child.Fields, Field{Name: name, Value: values[field]})
		}
		err = w.expand(child, parts[1:])
	}
	return err
}

var (
	// hidden names are those that editors, operating systems and jobs that are still writing leave about.
	hidden = regexp.MustCompile(`^(\.|~\$|_temporary$)`)
	backup = regexp.MustCompile(`(?i)(~|\.(bak|orig|old|tmp|part|crdownload|swp))$`)
	// notData names are those of documents, programs, pictures and the marks that Spark leaves.
	notData = regexp.MustCompile(`(?i)^(readme|licen[cs]e|changelog|makefile|_)|` +
		`\.(md|rst|pdf|docx?|pptx?|html?|ya?ml|toml|ini|xml|py|r|rmd|m|sh|go|ipynb|png|jpe?g|gif|svg|tiff?|crc|md5|sha\d*|prom)$`)
)

func (w *finder) passHidden(f File) {
	if byExtension(f.Path) >= 0 || filepath.Base(f.Path) == "_temporary" {
		w.pass(account.Hidden, f)
	}
}

// entryOf returns what a folder holds under a name. In a folder that was matched, a subfolder key=value gives a field.
func entryOf(f File, name string) File {
	f.Path, f.Fields = filepath.Join(f.Path, name), slices.Clone(f.Fields)
	if !f.Matched {
		return f
	}
	f.Name = strings.TrimPrefix(f.Name+"/"+name, "/")
	key, value, found := strings.Cut(name, "=")
	if !found {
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

// addFolder takes whatever may be data, at any depth, and counts the other files.
func (w *finder) addFolder(dir File) error {
	if err := checkZarr(dir); err != nil {
		return err
	}
	if !w.firstVisit(dir, 0) || loops(dir) {
		w.pass(account.Linked, dir)
		return nil
	}
	entries, err := os.ReadDir(dir.Path)
	for i := 0; i < len(entries) && err == nil; i++ {
		name := entries[i].Name()
		switch f := entryOf(dir, name); {
		case hidden.MatchString(name):
			w.passHidden(f)
		case w.unwanted(f):
		case !isFile(f.Path):
			err = w.expand(f, nil)
		case backup.MatchString(name):
			w.pass(account.Hidden, f)
		default:
			err = w.addIfData(f)
		}
	}
	return err
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func (w *finder) addIfData(f File) (err error) {
	var isData bool
	switch known := byExtension(f.Path) >= 0; {
	case known && extension(f.Path) != ".json" && w.Format == "":
		isData = true
	case notData.MatchString(filepath.Base(f.Path)):
	case w.Format != "" || w.Recognize(f) != "":
		isData = true
	case known: // one JSON object describes the data, and anything else may be the data
		text := bytes.TrimSpace(w.firstText(f))
		isData = bytes.HasPrefix(text, []byte("[")) || foreignByContent(nil, text) == nil
	case foreignByName(f) != nil || foreignByContent(firstBytes(f), nil) != nil || byMagic(f) >= 0:
		isData = true
	default:
		if isData, err = delimited.HoldsTable(f, w.Encoding); errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	if isData || err != nil { // the reader says what is wrong
		w.found = append(w.found, f)
	} else {
		w.pass(account.NotData, f)
	}
	return nil
}
