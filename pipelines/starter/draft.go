package starter

import (
	"bytes"
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// draft is the guesses that go into a pipeline.
type draft struct {
	ingest.Options
	Markers      []string // of missing values
	Below, Above bool     // some values lie beyond a detection limit

	IsArray  bool
	FillDown []string
	Value    string // of a long table
	Values   int    // on each row of a wide one
	Span     ingest.Span
	Into     string
	Split    string
	Axes     []string
	Blank    []string   // axes with empty labels
	Annotate [][]string // each an axis, and then its annotations
	Unused   []string
	Shared   bool     // some rows share a cell
	Telling  []string // columns that differ between two such rows

	Watch        string // the axis of runs, for a benchmark format
	Metric       string
	OtherMetrics []string
	Repeats      bool // rows that share a cell are repeats of one benchmark
}

// notices says which guesses change the values, and names all that is left out.
func (d draft) notices() (notices []string) {
	add := func(holds bool, format string, args ...any) {
		if holds {
			notices = append(notices, fmt.Sprintf(format, args...))
		}
	}
	add(len(d.Markers) > 0, "Among the numbers, %s is read as a missing value.", problem.List(d.Markers))
	add(d.Below, "Values below a detection limit, such as <0.5, are read as missing. ingest.below_limit can give them a value.")
	add(d.Above, "Values above a detection limit, such as >100, are read as missing. ingest.above_limit can give them a value.")
	add(len(d.FillDown) > 0, "An empty label in %s repeats the one above it.", problem.List(d.FillDown))
	add(len(d.Blank) > 0, "Rows with no label in %s are left out.", problem.List(d.Blank))
	add(slices.Contains(d.Axes, ingest.RowNumber), "No column tells all the rows apart, so each row is a slice, labelled by its number.")
	add(len(d.Unused) > 0, "These columns are left out: %s.", all(d.Unused))
	add(d.Metric != "", "Only the metric %q is kept, and these are left out: %s.", d.Metric, all(d.OtherMetrics))
	return notices
}

// all is problem.List for names of which the user must see every one, within reason.
func all(names []string) string {
	const most = 500
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, problem.Quote(name))
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}

func (d draft) askAboutReplicates() string {
	const combine = "replicates, add --set reshape.duplicates=mean to average them"
	if len(d.Telling) == 0 {
		return "are these rows or columns replicates? Nothing else tells them apart. If they are " + combine
	}
	return fmt.Sprintf("are these rows replicates? Such rows differ in %s. To keep them apart, name other axes with --axes, or keep one "+
		"label with --set reshape.where.COLUMN=LABEL. If they are %s", problem.List(d.Telling), combine)
}

//go:embed pipeline.yaml.tmpl
var layout string

var plainWord = regexp.MustCompile(`^[\pL_./][\pL\pN_./-]*( [\pL\pN_./-]+)*$`)

// Quote returns text as YAML reads it back.
func Quote(text string) string {
	switch {
	case plainWord.MatchString(text) && !slices.Contains([]string{"null", "true", "false"}, strings.ToLower(text)):
		return text
	case strings.Contains(text, `\`) && strconv.CanBackquote(text): // a regular expression reads better without doubled backslashes
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return strconv.Quote(text)
}

// list wraps its line, since a table may have many annotations.
func list(texts []string) string {
	const width = 100
	line, out := 0, "["
	for i, text := range texts {
		if text = Quote(text); i > 0 && line+len(text) > width {
			line, out = 0, out+",\n      "
		} else if i > 0 {
			out += ", "
		}
		line, out = line+len(text)+2, out+text
	}
	return out + "]"
}

func (d draft) render() []byte {
	var out bytes.Buffer
	functions := template.FuncMap{
		"quote": Quote, "list": list, "some": problem.List, "last": func(texts []string) string { return texts[len(texts)-1] },
	}
	if err := template.Must(template.New("").Funcs(functions).Parse(layout)).Execute(&out, d); err != nil {
		panic(err) // the template is fixed, and takes any draft
	}
	return out.Bytes()
}
