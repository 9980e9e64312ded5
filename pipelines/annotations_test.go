package pipelines_test

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/pipelines"
)

const cohortFit = `ingest: {path: old.csv}
reshape: {axes: [tube, b, c], value: v, annotate: {tube: [status, dose, who]}, preprocess: [{center: {across: tube}}]}
decompose: {rank: 2}
export: {report: false}`

// cohort writes 60 old tubes and 20 new ones, two for each subject. Status follows one planted component, and dose the other.
func cohort(t *testing.T) string {
	random := testkit.Random(1)
	m := testkit.Plant(random, []int{80, 7, 6}, 2, 0)
	tables := files{"old.csv": "tube,b,c,v,status,dose,who\n", "new.csv": "tube,b,c,v,status,dose,who\n", "side.csv": "tube,d,v,family\n"}
	for i := range 80 {
		name, first, second := []string{"old.csv", "new.csv"}[i/60], m.Factors[0].At(i, 0), m.Factors[0].At(i, 1)
		for _, row := range testkit.Rows(testkit.Observe(t, random, m.TakeRows(0, []int{i}), 0.1, 0)) {
			tables[name] += fmt.Sprintf("t%d%s,%v,%.4f,s%d\n", i, strings.TrimSpace(row[1:]), first > 0, 50+100*second, i/2)
		}
		for d := 0; d < 12 && i < 60; d++ {
			v := []float64{first, second}[d%2]*(1+float64(d)/20) + 0.01*random.NormFloat64()
			tables["side.csv"] += fmt.Sprintf("t%d,d%d,%v,f%d\n", i, d, v, d%2)
		}
	}
	return tables.In(t, t.TempDir())
}

// records reads a table of a result, as a map from column to cell for each row.
func records(t *testing.T, dir, name string) (head string, rows []map[string]string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, name))
	check(t, err)
	all, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	check(t, err)
	for _, cells := range all[1:] {
		row := map[string]string{}
		for i, cell := range cells {
			row[all[0][i]] = cell
		}
		rows = append(rows, row)
	}
	return strings.Join(all[0], ","), rows
}

func numberIn(t *testing.T, row map[string]string, column string) float64 {
	t.Helper()
	v, err := strconv.ParseFloat(row[column], 64)
	check(t, err)
	return v
}

func TestAnnotationsAreTestedAndPredicted(t *testing.T) {
	t.Parallel()
	dir := cohort(t)
	o := run(t, dir, cohortFit)
	head, tests := records(t, o.Dir, "associations.csv")
	if head != "axis,annotation,component,test,n,effect,p,q" || len(tests) != 4 || tests[0]["n"] != "60" || tests[2]["test"] != "spearman" {
		t.Errorf("%s\n%v", head, tests)
	}
	head, scores := records(t, o.Dir, "predictions.csv")
	if head != "axis,annotation,n,measure,score,chance,p" || len(scores) != 3 {
		t.Errorf("%s\n%v", head, scores)
	}
	for _, row := range scores {
		if numberIn(t, row, "score") < 0.9 || numberIn(t, row, "chance") > 0.6 || numberIn(t, row, "p") > 0.01 {
			t.Error(row)
		}
	}
	if head, rows := records(t, o.Dir, "predicted/tube.csv"); head != "tube,status,status_probability,dose" || len(rows) != 60 {
		t.Errorf("%s, with %d rows", head, len(rows))
	}
	if !strings.Contains(strings.Join(o.Notes, ""), "group_by") {
		t.Errorf("the repeated subjects were not noticed: %v", o.Notes)
	}

	o = run(t, dir, cohortFit, "decompose.validate.group_by=who")
	if _, tests := records(t, o.Dir, "associations.csv"); tests[0]["n"] != "30" || o.Fit.Holdout != nil || o.Fit.Q2X != nil {
		t.Errorf("under group_by, %v with the holdout %v", tests[0], o.Fit.Holdout)
	}
	o = run(t, dir, cohortFit, "decompose={method: power, validate: {group_by: who}}")
	if _, tests := records(t, o.Dir, "associations.csv"); len(tests) != 2 || tests[0]["n"] != "30" {
		t.Errorf("by power iteration, %v", tests)
	}
	_, err := survey(t, dir, cohortFit, "decompose.validate.group_by=whom")
	refused(t, err, problem.Pipeline, `group_by|"whom"|reshape.annotate`)
}

func TestNewSamplesArePredicted(t *testing.T) {
	t.Parallel()
	dir := cohort(t)
	run(t, dir, cohortFit)
	settings := []string{"ingest.path=new.csv", "decompose={method: project, model: results, axis: tube}", "export.dir=new"}
	o := run(t, dir, cohortFit, settings...)
	_, guesses := records(t, o.Dir, "predicted/tube.csv")
	_, truth := records(t, o.Dir, "factors/tube.csv")
	right := 0.0
	for i, row := range truth {
		if near(t, "a dose", numberIn(t, guesses[i], "dose"), numberIn(t, row, "dose"), 1.5); guesses[i]["status"] == row["status"] {
			right++
		}
	}
	if _, scores := records(t, o.Dir, "predictions.csv"); right < 18 || numberIn(t, scores[0], "score") != right/20 {
		t.Errorf("%v of 20 are right, and the scores are %v", right, scores)
	}
	known := testkit.Read(t, o.Dir)["predicted/tube.csv"]
	o = run(t, dir, cohortFit, append(settings, "reshape.annotate={}")...)
	if got := testkit.Read(t, o.Dir); got["predicted/tube.csv"] != known || got["predictions.csv"] != "" {
		t.Error("the predictions depend on whether the new samples have annotations")
	}

	model := strings.Replace(testkit.Read(t, dir)["results/model.json"], `"kind": "numbers"`, `"kind": "groups"`, 1)
	check(t, os.Remove(filepath.Join(files{"results/model.json": model}.In(t, dir), "results", "run.json")))
	_, err := try(t, pipelines.RunOptions{}, dir, cohortFit, settings...)
	refused(t, err, problem.Data, "predictors")
}

func TestCoupledAxesAreTested(t *testing.T) {
	t.Parallel()
	o := run(t, cohort(t), cohortFit+"\ncouple: {side: {ingest: {path: side.csv}, "+
		"reshape: {axes: [tube, d], value: v, annotate: {d: [family]}, preprocess: [{center: {across: tube}}]}}}")
	var found []string
	for _, a := range o.Annotations {
		if len(a.Components) > 0 && a.Scores[0].Score > 0.9 {
			found = append(found, a.Axis+"."+a.Name)
		}
	}
	if !slices.Equal(found, []string{"tube.status", "tube.dose", "d.family"}) {
		t.Errorf("got %v", o.Annotations)
	}
}
