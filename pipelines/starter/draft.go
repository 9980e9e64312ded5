package starter

import (
	"bytes"
	_ "embed"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// draft is the guesses that go into a pipeline.
type draft struct {
	Paths      []string
	Array      bool
	Missing    []string
	Value      string   // of a long table
	Values     []string // of a wide one
	Run        bool     // the values are neighbors, with nothing between them
	Into       string
	Split      string
	Axes       []string
	Blank      []string // axes with empty labels
	Annotate   [][]string
	Skipped    []string // index columns
	Unused     []string
	Duplicates bool
	Large      bool
	Notices    []string
}

//go:embed pipeline.yaml.tmpl
var layout string

var plainWord = regexp.MustCompile(`^[\pL_./][\pL\pN_./-]*( [\pL\pN_./-]+)*$`)

func quote(text string) string {
	if plainWord.MatchString(text) && !slices.Contains([]string{"null", "true", "false"}, strings.ToLower(text)) {
		return text
	}
	return strconv.Quote(text)
}

func list(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = quote(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

func (d draft) render() []byte {
	var out bytes.Buffer
	functions := template.FuncMap{
		"quote": quote,
		"list":  list,
		"some":  problem.List,
		"last":  func(texts []string) string { return texts[len(texts)-1] },
	}
	if err := template.Must(template.New("").Funcs(functions).Parse(layout)).Execute(&out, d); err != nil {
		panic(err) // the template is fixed, and takes any draft
	}
	return out.Bytes()
}
