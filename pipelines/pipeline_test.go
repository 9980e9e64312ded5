package pipelines_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/pipelines"
)

const head = "ingest:\n  path: x.npy\n"

var mistakes = map[string]string{
	"":                                      "empty",
	"reshape: {}":                           "pipeline.yaml:1|ingest|missing",
	head + "decompose:\n  rnak: 2":          `pipeline.yaml:4|"rnak"|"rank"`,
	head + "decompose:\n  rank: two":        "pipeline.yaml:4|decompose.rank|auto",
	head + "decompose:\n  rank: 0":          "pipeline.yaml:4|from 1 to 256",
	head + "decompose:\n  rank:2":           "pipeline.yaml:4|space after the colon",
	head + "decompose:\n\trank: 2":          "pipeline.yaml:4|not tabs",
	head + "  path: y.npy":                  "pipeline.yaml:3|twice",
	head + "decompose: {starts: 1.5}":       "whole number",
	head + "decompose: {tolerance: .nan}":   "a number of at least 0",
	head + "decompose: {ranks: 8-1}":        "rising range",
	head + "decompose: {method: als}":       "one of cp, power, project",
	head + "export:\n  dir: {date}":         "pipeline.yaml:4|quotes",
	head + "export: {arrays: [imputd]}":     `"imputd"`,
	head + "export: {report: maybe}":        "true or false",
	head + "reshape: {preprocess: [sqrt]}":  "log10",
	head + "reshape: {where: {a: }}":        "no value",
	head + "reshape: {join: {path: l.csv}}": "reshape.join.0.by|missing",
	head + "require:\n  r2x:":               "pipeline.yaml:4|no value",
}

var contradictions = map[string]string{
	head + "decompose: {}":                                                               "decompose.rank|missing",
	head + "reshape:\n  axes: a, b, c":                                                   "pipeline.yaml:4|three or four",
	head + "decompose:\n  method: power\n  starts: 5":                                    "pipeline.yaml:5|method: cp",
	head + "decompose: {method: project, axis: a}":                                       "decompose.model",
	head + "decompose: {rank: 1}\nrequire: {match: 0.9}":                                 "pipeline.yaml:4|follow",
	head + "export: {dir: 'out/{Date}'}":                                                 "pipeline.yaml:3|{Date}|{date}",
	head + "decompose: {method: project, axis: a, model: m}\nrequire: {converged: true}": "pipeline.yaml:4|nothing to converge",
	head + "require: {r2x: 0.5}":                                                         "no decompose",
	head + "export: {arrays: imputed}":                                                   "no decompose",
	head + "decompose: {rank: 1}\n---\ndecompose: {rank: 2}":                             "second YAML document",
}

func TestMistakesCarryTheirLine(t *testing.T) {
	for _, cases := range []map[string]string{mistakes, contradictions} {
		for text, want := range cases {
			_, err := parse(t.TempDir(), text)
			refused(t, err, problem.Pipeline, want)
		}
	}
}

func TestOverrides(t *testing.T) {
	here := t.TempDir()
	file := pipelines.File{Path: filepath.Join("sub", "p.yaml"), WorkDir: here, Overrides: []string{
		"decompose.rank=3",
		"decompose.ranks=[1-2, 5]",
		"decompose.starts=",
		"export.dir={date}/x",
		"reshape.preprocess.1.clip.min=5",
		"reshape.where.b.not=1.10",
	}}
	p, err := file.Parse([]byte(head + "reshape: {preprocess: [log, {clip: {max: 9}}], where: {a: &same {min: 007}, b: *same}}\n" +
		"decompose: {rank: 1, starts: 9}"))
	check(t, err)
	got, err := json.Marshal([]any{p.Reshape, p.Decompose.Rank, p.Decompose.Ranks, p.Decompose.Starts})
	check(t, err)
	const want = `[{"where":{"a":{"min":"007"},"b":{"not":["1.10"],"min":"007"}},` +
		`"preprocess":[{"log":{}},{"clip":{"min":5,"max":9}}]},3,[1,2,5],"auto"]`
	if string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if p.Ingest.Path[0] != filepath.Join(here, "sub", "x.npy") || p.Export.Dir != filepath.Join(here, "{date}", "x") {
		t.Errorf("the paths are %s and %s", p.Ingest.Path, p.Export.Dir)
	}
	_, err = parse(here, head, "decompose.rnak=1")
	refused(t, err, problem.Pipeline, `--set|"rank"`)
}

func validateBySchema(t *testing.T, text string) error {
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(pipelines.Schema))
	check(t, err)
	compiler := jsonschema.NewCompiler()
	check(t, compiler.AddResource("schema.json", document))
	var value any
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		return err
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	value, err = jsonschema.UnmarshalJSON(strings.NewReader(string(encoded)))
	check(t, err)
	return compiler.MustCompile("schema.json").Validate(value)
}

func TestTheSchemaAgreesWithTheReader(t *testing.T) {
	examples, _ := filepath.Glob("examples/*/*.yaml")
	shared, _ := filepath.Glob(testkit.Repository("..", "shared", "data", "*", "*.yaml"))
	for _, path := range append(examples, shared...) {
		text, err := os.ReadFile(path)
		check(t, err)
		if validateBySchema(t, string(text)) != nil {
			t.Errorf("%s: %v", path, validateBySchema(t, string(text)))
		}
	}
	for text := range mistakes {
		if validateBySchema(t, text) == nil && !strings.Contains(text, "8-1") { // a pattern cannot compare
			t.Errorf("the schema accepts %q", text)
		}
	}
}

func TestExamplesRun(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS("examples")))
	paths, _ := filepath.Glob(filepath.Join(dir, "*", "*.yaml"))
	for _, path := range paths {
		p, err := pipelines.Load(path)
		check(t, err)
		o, err := p.Run(t.Context(), pipelines.RunOptions{Force: true})
		check(t, err)
		regressed := o.Watch != nil || strings.HasSuffix(path, "tonight.yaml")
		if (len(o.Unmet()) > 0) != regressed || o.Fit != nil && o.Fit.Degenerate {
			t.Errorf("%s: %v, %v", path, o.Unmet(), o.Warnings)
		}
	}
}

var fenced = regexp.MustCompile("(?s)```(\\w+) ?([^\n]*)\n(.*?)```")

// TestDocsRun writes each block of a page that names a file, and runs its pipelines, Python and R in turn.
func TestDocsRun(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		page, example string
		least         int // pipelines on the page
	}{
		{"README.md", "compressors", 1}, {"docs/first-steps.md", "compressors", 1}, {"docs/recipes.md", "compressors", 10},
		{"docs/results.md", "compressors", 0}, {"docs/trust.md", "compressors", 1}, {"docs/coupled.md", "coupled", 1},
		{"docs/spectra.md", "fluorescence", 1},
	} {
		t.Run(c.page, func(t *testing.T) {
			dir, ran := t.TempDir(), 0
			check(t, os.CopyFS(dir, os.DirFS("examples/"+c.example)))
			check(t, os.RemoveAll(filepath.Join(dir, "results")))
			text, err := os.ReadFile(testkit.Repository(c.page))
			check(t, err)
			if c.least == 0 {
				run(t, dir, testkit.Read(t, dir)["pipeline.yaml"])
			}
			for _, block := range fenced.FindAllStringSubmatch(string(text), -1) {
				switch language, name, body := block[1], block[2], block[3]; {
				case name != "":
					files{name: body}.In(t, dir)
				case language == "yaml":
					run(t, dir, body)
					check(t, validateBySchema(t, body))
					ran++
				case language == "python":
					testkit.Python(t, dir, "-c", body)
				case language == "r":
					script := exec.Command(testkit.Tool(t, "Rscript"), "-e", strings.ReplaceAll(body, "\n", ";"))
					script.Dir = dir
					check(t, script.Run())
				}
			}
			if ran < c.least {
				t.Errorf("only %d pipelines ran", ran)
			}
		})
	}
}

func TestADroppedLabelIsSaid(t *testing.T) {
	dir := text("a,b,c,v\np,x,u,1\np,y,u,2\nq,x,u,3\n").In(t, t.TempDir())
	s, err := survey(t, dir, long, "reshape.preprocess=[{drop: {axis: a, missing_above: 0.4}}]")
	check(t, err)
	if got := codes(s.Warnings); !slices.Equal(got, []string{"dropped_label"}) || spell(s.Data) != "x=1 y=2" {
		t.Errorf("the tensor is %s, with %v", spell(s.Data), got)
	}
}
