package pipelines_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/pipelines"
)

const watchNights = "ingest: {path: d.csv}\nreshape: {axes: [night, benchmark, host], value: ms}\nwatch: {axis: night}\n" +
	"require: {regressions: 0}\nexport: {report: false}"

// nightsOf writes March's nights, with hosts that shift by 3% and an own noise of 0.3%. A factor of NaN leaves the row out.
func nightsOf(t *testing.T, nights int, factor func(night int, benchmark, host string) float64) (dir string) {
	random, rows := testkit.Random(5), "night,benchmark,host,ms\n"
	for night := 1; night <= nights; night++ {
		for h, host := range []string{"arm", "large", "small"} {
			shift := 0.03 * random.NormFloat64()
			for b, name := range []string{"hash", "join", "parse", "scan", "sort", "write", "<b>@all|x", "zip"} {
				v := float64(40*(b+1)*(h+1)) * math.Exp(shift+0.003*random.NormFloat64()) * factor(night, name, host)
				if !math.IsNaN(v) {
					rows += fmt.Sprintf("2025-03-%02d,%s,%s,%.5g\n", night, name, host, v)
				}
			}
		}
	}
	return text(rows).In(t, t.TempDir())
}

// when returns a factor for nightsOf. An empty label stands for all.
func when(benchmark, host string, from, to int, factor float64) func(int, string, string) float64 {
	return func(night int, b, h string) float64 {
		if night < from || night > to || benchmark != "" && b != benchmark || host != "" && h != host {
			return 1
		}
		return factor
	}
}

func TestAWatchTellsARegressionEverywhere(t *testing.T) {
	dir := nightsOf(t, 31, when("join", "", 29, 31, 1.13))
	o := run(t, dir, watchNights, "export.report=true")
	said := regexp.MustCompile(`join is 13% slower on all 3 hosts since 2025-03-29 \([\d.]+ → [\d.]+ ms on (arm|large|small)\)`)
	if unmet := o.Unmet(); len(o.Changes) != 1 || len(unmet) != 1 || !said.MatchString(unmet[0]) || o.Verdict.Level != problem.Caution {
		t.Fatalf("%+v, %v, %v", o.Changes, unmet, o.Verdict)
	}
	found := testkit.Read(t, o.Dir)
	for _, name := range []string{"summary.md", "report.html", "diagnostics.json"} {
		if !said.MatchString(found[name]) {
			t.Errorf("%s does not tell it", name)
		}
	}
	table := regexp.MustCompile(`^since,benchmark,host,kind,before,after,change,runs,regression
2025-03-29,join,,step,14\d\.\d+,16\d\.\d+,0\.1[23]\d+,3,true
$`) // the geometric mean of 80, 160 and 240 is 145
	if !table.MatchString(found["changes.csv"]) {
		t.Error(found["changes.csv"])
	}
	if plot := found["plots/change_1_3.svg"]; !strings.Contains(plot, "as measured") || !strings.Contains(plot, "without shared noise") {
		t.Error("the third host is not drawn both ways")
	}
	parser := expfmt.NewTextParser(model.LegacyValidation)
	gauges, err := parser.TextToMetricFamilies(strings.NewReader(found["metrics.prom"]))
	check(t, err)
	near(t, "tpipe_regressions", gauges["tpipe_regressions"].GetMetric()[0].GetGauge().GetValue(), 1, 0)
	near(t, "the change", gauges["tpipe_regression_change_ratio"].GetMetric()[0].GetGauge().GetValue(), 0.13, 0.005)

	if again := run(t, dir, watchNights, "export.report=true"); !again.Skipped || !slices.Equal(again.Unmet(), o.Unmet()) {
		t.Errorf("the next run gives %+v", again)
	}
	accepted := run(t, dir, watchNights, "watch.accept=2025-03-29")
	if len(accepted.Unmet()) > 0 || accepted.Verdict.Level != problem.Sound {
		t.Errorf("once it is accepted: %v", accepted.Verdict)
	}
}

func TestTheWordsForEachChange(t *testing.T) {
	t.Parallel()
	drifting := func(night int, b, _ string) float64 {
		return when("scan", "", 12, 31, math.Pow(1.01, float64(night-11)))(night, b, "")
	}
	for want, factor := range map[string]func(int, string, string) float64{
		`better: join is 30% faster on arm since 2025-03-30 \(\d\d.\d → 5\d.\d ms\)`:             when("join", "arm", 30, 31, 0.7),
		`regressed: join is 4.0 times as slow on arm since 2025-03-31`:                           when("join", "arm", 31, 31, 4),
		`spike: sort was (59|6\d)% slower on all 3 hosts in the one run 2025-03-27`:              when("sort", "", 27, 27, 1.6),
		`spike: sort was (59|6\d)% slower on all 3 hosts for 3 runs from 2025-03-20`:             when("sort", "", 20, 22, 1.6),
		`worse: zip is (19|2\d)% slower on all 3 hosts since 2025-03-12`:                         when("zip", "", 12, 31, 1.2),
		`regressed: the whole suite is \d\d% slower on small since 2025-03-27 \(.* on average\)`: when("", "small", 27, 31, 1.5),
		`regressed: scan has drifted 2\d% slower on all 3 hosts over the \d+ runs since`:         drifting,
		`gone: hash is gone on all 3 hosts since 2025-03-30`:                                     when("hash", "", 30, 31, math.NaN()),
		`new: the whole suite is new on arm since 2025-03-21`:                                    when("", "arm", 1, 20, math.NaN()),
	} {
		o := run(t, nightsOf(t, 31, factor), watchNights)
		if len(o.Changes) != 1 || !regexp.MustCompile("^"+want).MatchString(o.Changes[0].Course()+": "+o.Changes[0].Text) {
			t.Errorf("want %s, got %+v", want, o.Changes)
		}
	}
}

func TestAQuietHistoryPasses(t *testing.T) {
	o := run(t, nightsOf(t, 31, when("", "", 0, 0, 1)), watchNights, "require.missing=0", "watch.accept=2024-12-01")
	found := testkit.Read(t, o.Dir)
	if o.Verdict.Level != problem.Sound || len(o.Warnings) > 0 || !strings.Contains(found["diagnostics.json"], `"changes": []`) ||
		strings.Count(found["changes.csv"], "\n") != 1 {
		t.Errorf("%v, %v\n%s", o.Verdict, o.Warnings, found["changes.csv"])
	}
}

func TestWhatWasNotTestedDoesNotPass(t *testing.T) {
	lost := func(night int, _, host string) float64 {
		return when("", "arm", 31, 31, math.NaN())(night, "", host) * when("", "large", 31, 31, math.NaN())(night, "", host)
	}
	for _, c := range []struct {
		dir, override, code, unmet string
	}{
		{nightsOf(t, 5, lost), "require.missing=0", "short_history", "regressions"},
		{nightsOf(t, 1, lost), "require.missing=0", "short_history", "regressions"},
		{nightsOf(t, 31, lost), "require.missing=0.7", "lost_cells", "regressions"},
		{nightsOf(t, 31, lost), "watch.accept=2025-03-31", "", ""},
		{nightsOf(t, 31, when("", "arm", 31, 31, math.NaN())), "require.missing=0.3", "", "missing"},
		{nightsOf(t, 31, when("", "arm", 31, 31, math.NaN())), "watch.accept=2025-04-31", "unknown_label", ""},
	} {
		o, unmet := run(t, c.dir, watchNights, c.override), ""
		for _, r := range o.Require {
			if !r.Met {
				unmet += r.Name
			}
		}
		if unmet != c.unmet || strings.Join(codes(o.Warnings), "") != c.code || (o.Verdict.Level == problem.Sound) != (unmet == "") {
			t.Errorf("%+v: %v, %v, %v", c, o.Require, o.Warnings, o.Verdict)
		}
	}
}

func TestMissingJudgesTheEmptiestProjectedSlice(t *testing.T) {
	random := testkit.Random(6)
	dir := modelOfNights(t, random)
	rows := strings.SplitAfter(timings(random, 60, 64, 0)["d.csv"], "\n")
	text(strings.Join(rows[:len(rows)-11], "")).In(t, dir) // 10 of the last night's 40 cells
	for limit, unmet := range map[string]int{"0.25": 0, "0.2": 1} {
		if o := run(t, dir, scoreNights, "require={missing: "+limit+"}"); len(o.Unmet()) != unmet {
			t.Errorf("under %s: %v", limit, o.Require)
		}
	}
}

func TestLabelsStayTextInTheSummary(t *testing.T) {
	o := run(t, nightsOf(t, 31, when("<b>@all|x", "", 30, 31, 1.5)), watchNights)
	if summary := testkit.Read(t, o.Dir)["summary.md"]; !strings.Contains(summary, `| \<b\>\@&#8288;all\|x is 50% slower`) {
		t.Error(summary)
	}
}

func TestAWatchIsTheSameOnAnyThreadsAndThroughWorkers(t *testing.T) {
	dir := nightsOf(t, 31, when("join", "", 29, 31, 1.13))
	const worse = "watch.worse={host: {arm: lower}}"
	one, err := try(t, pipelines.RunOptions{Threads: 1}, dir, watchNights, worse, "export={dir: one}")
	check(t, err)
	p, err := parse(dir, watchNights, worse, "export={dir: workers}")
	check(t, err)
	prepared, _, err := p.Prepare(t.Context(), pipelines.RunOptions{})
	check(t, err)
	opened, err := prepared.Open()
	check(t, err)
	all, err := opened.Export(t.Context(), 0)
	check(t, err)
	if names := testkit.Results(t, one.Dir).Differences(testkit.Results(t, all.Dir)); names != "" {
		t.Errorf("%s differ", names)
	}
}

func TestCheckRefusesWhatAWatchWould(t *testing.T) {
	dir := nightsOf(t, 8, when("", "", 0, 0, 1))
	files{"commits.csv": "night,benchmark,host,ms\n9f3a1c2,a,h,1\n03be77d,a,h,2\n"}.In(t, dir)
	for override, want := range map[string]string{
		"watch.axis=day":                       "not an axis",
		"watch.window=2":                       "from 6",
		"watch.worse=up":                       "higher, lower",
		"watch.worse={host: {amd: lower}}":     `no label "amd"`,
		"decompose.rank=1":                     "either watch or decompose",
		"require.r2x=0.5":                      "require.r2x|has none",
		"export.arrays=imputed":                "has none",
		"reshape.preprocess=log":               "as they were measured",
		"reshape.axes=[night]":                 "two to four",
		"watch=":                               "no watch section",
		"ingest.path=commits.csv":              "which run came first",
		"couple.more={ingest: {path: d.csv}}":  "one tensor",
		"watch.worse={night: {2025-03-01: x}}": "watch.worse",
	} {
		_, err := survey(t, dir, watchNights, override)
		refused(t, err, problem.Pipeline, want)
	}
	_, err := survey(t, dir, watchNights, "ingest.path=commits.csv", "reshape.order={night: [9f3a1c2, 03be77d]}", "watch.worse=lower")
	check(t, err)
}

func TestAWatchIsNoModel(t *testing.T) {
	dir := nightsOf(t, 8, when("", "", 0, 0, 1))
	result := filepath.Base(run(t, dir, watchNights).Dir)
	for _, section := range []string{"{rank: 1, follow: " + result + "}", "{method: project, axis: night, model: " + result + "}"} {
		_, err := try(t, pipelines.RunOptions{}, dir, watchNights, "watch=", "require=", "decompose="+section, "export.dir=other")
		refused(t, err, problem.Data, "result of a watch|no model")
	}
}

// The example's history was measured, and Join really is slower in its last three runs.
func TestTheNightlyExampleNamesJoinAlone(t *testing.T) {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS("examples/nightly")))
	pipeline := testkit.Read(t, dir)["pipeline.yaml"]
	page, err := os.ReadFile(testkit.Repository("docs", "nightly.md"))
	check(t, err)
	_, settings, _ := strings.Cut(pipeline, "\ningest:")
	o := run(t, dir, pipeline)
	if len(o.Changes) != 1 || len(o.Unmet()) != 1 || !strings.HasPrefix(o.Changes[0].Text, "Join is 3") || o.Changes[0].Since != "38" {
		t.Fatalf("%+v", o.Changes)
	}
	for _, shown := range []string{settings, o.Changes[0].Text} {
		if !strings.Contains(string(page), shown) {
			t.Errorf("the page does not show %s", shown)
		}
	}
	o = run(t, dir, pipeline, "reshape.where=", "reshape.axes=[run, benchmark, metric]")
	if o.Watch.Regressions != 1 || !strings.Contains(o.Changes[0].Text, "slower in time since 38 (5") {
		t.Errorf("with all metrics: %+v", o.Changes)
	}
	if o = run(t, dir, pipeline, "reshape.where.run={max: 37}"); len(o.Unmet()) > 0 {
		t.Errorf("before the change: %v", o.Unmet())
	}
	files{"bench/41.txt": "FAIL\tsuite [build failed]\n"}.In(t, dir)
	if o = run(t, dir, pipeline, "watch.accept=38"); len(o.Unmet()) != 1 || !slices.Contains(codes(o.Warnings), "lost_cells") {
		t.Errorf("after a run that failed to build: %v, %v", o.Unmet(), o.Warnings)
	}
}

func TestAThroughputIsWorseWhenLower(t *testing.T) {
	random, history := testkit.Random(7), files{}
	for run := range 20 {
		ns := 1000 * math.Exp(0.005*random.NormFloat64()) * when("", "", 18, 19, 1.25)(run, "", "")
		history[fmt.Sprint(run, ".txt")] = fmt.Sprintf("BenchmarkRead-2 100 %.1f ns/op %.2f MB/s\n", ns, 1e6/ns)
	}
	const pipeline = "ingest: {path: '{run}.txt', format: go}\nreshape: {axes: [run, benchmark, metric], value: value}\nwatch: {axis: run}"
	dir := history.In(t, t.TempDir())
	o := run(t, dir, pipeline)
	if o.Watch.Regressions != 2 || !strings.Contains(o.Changes[1].Text, "20% lower") {
		t.Fatalf("%+v", o.Changes)
	}
	alone := run(t, dir, pipeline, "reshape.axes=[run, benchmark]", "reshape.where.metric="+o.Changes[1].Labels["metric"])
	if alone.Watch.Regressions != 1 || !strings.Contains(alone.Changes[0].Text, "20% lower") {
		t.Errorf("%+v", alone.Changes)
	}
}

func TestRealHistories(t *testing.T) {
	paths, _ := filepath.Glob(testkit.Repository("..", "shared", "studies", "histories", "*.yaml"))
	if len(paths) == 0 {
		t.Skip("the shared histories are not there")
	}
	for _, path := range paths {
		p, err := pipelines.Load(path, "export.dir="+t.TempDir())
		check(t, err)
		o, err := p.Run(t.Context(), pipelines.RunOptions{})
		check(t, err)
		if w := o.Watch; w.Runs != 60 || w.Tested < 20 || w.OwnNoise > w.Noise/2 {
			t.Errorf("%s: %+v", path, w)
		}
	}
}
