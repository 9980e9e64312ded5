package pipelines

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tpipe-dev/tpipe/internal/pattern"

	"github.com/tpipe-dev/tpipe/export"
	"github.com/tpipe-dev/tpipe/export/folder"
	"github.com/tpipe-dev/tpipe/ingest"
)

// dirPattern is export.dir, which stands for many folders if it holds {date} or {time}.
type dirPattern string

func (p dirPattern) at(t time.Time) string {
	return pattern.Fill(string(p), map[string]string{"date": t.Format(time.DateOnly), "time": t.Format("15-04-05")})
}

var nearPlaceholder = regexp.MustCompile(`(?i)\{[^{}/]*(date|time)[^{}/]*\}`)

// misspelt returns a placeholder such as {Date}, under which every night would overwrite the last.
func (p dirPattern) misspelt() string { return nearPlaceholder.FindString(p.at(time.Time{})) }

// matcher returns the test of whether a folder is one of the pattern's, which also gives its date and time.
func (p dirPattern) matcher() func(dir string) (moment string, ok bool) {
	compiled := pattern.Fixed(filepath.Clean(string(p)), map[string]string{"date": `\d{4}-\d\d-\d\d`, "time": `\d\d-\d\d-\d\d`})
	return func(dir string) (moment string, ok bool) {
		fields, ok := compiled.Match(dir)
		for _, name := range []string{"date", "time"} {
			if i := slices.Index(compiled.Names, name); ok && i >= 0 {
				moment += fields[i]
			}
		}
		return moment, ok
	}
}

// all returns the pattern's folders that exist.
func (p dirPattern) all() []string {
	dirs, _ := filepath.Glob(strings.NewReplacer("{date}", "*", "{time}", "*", "[", "[[]", "*", "[*]", "?", "[?]").Replace(string(p)))
	match := p.matcher()
	return slices.DeleteFunc(dirs, func(dir string) bool {
		_, ok := match(dir)
		return !ok
	})
}

// latest returns the newest folder with a fitted model, or "".
func (p dirPattern) latest() string {
	dirs, match := p.all(), p.matcher()
	moments := make(map[string]string, len(dirs))
	for _, dir := range dirs {
		moments[dir], _ = match(dir)
		if !strings.Contains(string(p), "{date}") { // a time of day alone does not say which is newer
			if run, err := export.ReadRun(dir); err == nil {
				moments[dir] = run.Started.UTC().Format("20060102150405.000000000")
			}
		}
	}
	slices.SortFunc(dirs, func(a, b string) int { return strings.Compare(moments[b], moments[a]) })
	for _, dir := range dirs {
		if _, err := os.Stat(filepath.Join(dir, folder.Marker)); err != nil {
			continue
		}
		// A damaged result is not passed over: following an older one in silence would hide the damage.
		if d, err := export.ReadDiagnostics(dir); err != nil || d.Fit != nil && d.Fit.Method.Fits() {
			return dir
		}
	}
	return ""
}

// isResult returns the test of whether the pipeline itself wrote a file.
func (p dirPattern) isResult() func(ingest.File) bool {
	match := p.matcher()
	return func(f ingest.File) bool {
		parent := filepath.Dir(f.Path)
		return slices.ContainsFunc([]string{parent, filepath.Dir(parent)}, func(dir string) bool {
			_, ok := match(dir)
			return ok && folder.Owns(dir, f.Path)
		})
	}
}
