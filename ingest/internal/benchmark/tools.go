package benchmark

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/tpipe-dev/tpipe/ingest/internal/batch"
	"github.com/tpipe-dev/tpipe/internal/label"
)

// Hyperfine is the format of hyperfine --export-json.
var Hyperfine = Tool{
	signs: []string{`"results"`, `"command"`, `"mean"`},
	root:  "results", results: "results/*", name: "command", parameters: "parameters/*",
	metrics: []metric{{values: "times/*|median|mean", unit: "s"}, {name: "memory", values: "memory_usage_byte/*", unit: "B"}},
}

// Pytest is the format of pytest-benchmark, whose saved runs have the repeats only under --benchmark-save-data.
var Pytest = Tool{
	signs: []string{`"machine_info"`},
	root:  "machine_info", results: "benchmarks/*", name: "fullname|name", parameters: "params/*",
	columns: [][2]string{
		{"name", "name"}, {"group", "group"}, {"date", "../../datetime"}, {"commit", "../../commit_info/id"},
		{"branch", "../../commit_info/branch"}, {"host", "../../machine_info/node"}, {"cpu", "../../machine_info/cpu/brand_raw"},
		{"python", "../../machine_info/python_version"},
	},
	metrics: []metric{{values: "stats/data/*|stats/median|stats/mean", unit: "s"}},
}

// JMH is the format of JMH's -rf json.
var JMH = Tool{
	signs: []string{`"benchmark"`, `"primaryMetric"`},
	root:  ".", results: "*", name: "benchmark", qualifiers: []string{"mode", "threads"}, parameters: "params/*",
	columns: [][2]string{{"family", "benchmark"}, {"mode", "mode"}, {"threads", "threads"}, {"jdk", "jdkVersion"}},
	metrics: []metric{{values: "primaryMetric/rawData/*/*|primaryMetric/score", unitPath: "primaryMetric/scoreUnit"}},
	finish: func(n *node, r *result) {
		for _, parameter := range n.all("params/*") {
			r.name += "/" + parameter.key + "=" + parameter.text(".")
		}
		for _, secondary := range n.all("secondaryMetrics/*") {
			m := metric{name: strings.TrimPrefix(secondary.key, "·"), values: "rawData/*/*|score", unitPath: "scoreUnit"}
			for _, s := range m.read(secondary) {
				s.LowerIsWorse = false // the rates among them are those of allocation
				r.samples = append(r.samples, s)
			}
		}
	},
}

// Google is the JSON format of Google Benchmark.
var Google = Tool{
	signs: []string{`"context"`, `"num_cpus"`},
	root:  "context", results: "benchmarks/*", name: "run_name|name", failed: "error_occurred|skipped",
	columns: [][2]string{{"date", "../../context/date"}, {"host", "../../context/host_name"}, {"threads", "threads"}, {"label", "label"}},
	metrics: []metric{
		{values: "real_time", unit: "ns", unitPath: "time_unit"}, {name: "cpu_time", values: "cpu_time", unit: "ns", unitPath: "time_unit"},
	},
	keep: withoutAggregates,
	finish: func(n *node, r *result) {
		family, _, _ := strings.Cut(r.name, "/")
		r.columns = append(r.columns, batch.Field{Name: "family", Value: family})
		for part := range strings.SplitSeq(r.name, "/") {
			if key, value, found := strings.Cut(part, ":"); found && !strings.Contains(part, "::") {
				r.columns = append(r.columns, batch.Field{Name: key, Value: value})
			}
		}
		for _, counter := range n.all("*") {
			if _, isNumber := counter.value.(json.Number); isNumber && !slices.Contains(googleFields, counter.key) {
				m := batch.Measure{Metric: counter.key, LowerIsWorse: rate.MatchString(counter.key)}
				r.samples = append(r.samples, sample{m, counter.number()})
			}
		}
	},
}

// googleFields are the numbers of a result that are not counters.
var googleFields = []string{
	"family_index", "per_family_instance_index", "repetitions", "repetition_index", "threads", "iterations", "real_time", "cpu_time",
}

// withoutAggregates keeps the repeats of each benchmark or, where only aggregates were reported, their median or mean.
func withoutAggregates(results []*node) []*node {
	rank := func(n *node) int { return slices.Index([]string{"mean", "median", ""}, n.text("aggregate_name")) }
	best := map[string]int{}
	for _, n := range results {
		best[n.text("run_name")] = max(best[n.text("run_name")], rank(n))
	}
	return slices.DeleteFunc(results, func(n *node) bool { return rank(n) < best[n.text("run_name")] })
}

// GitHubAction is the history that github-action-benchmark keeps in data.js, or in its external JSON file.
var GitHubAction = Tool{
	signs: []string{`"lastUpdate"`, `"entries"`},
	root:  "entries", results: "entries/*/*/benches/*", name: "name",
	columns: [][2]string{{"commit", "../../commit/id"}, {"tool", "../../tool"}},
	finish: func(n *node, r *result) {
		run := n.parent.parent
		r.qualifier, r.columns = run.key, append(r.columns, batch.Field{Name: "suite", Value: run.key})
		for _, date := range run.all("date") {
			r.columns = append(r.columns, batch.Field{Name: "date", Value: label.FormatDate(time.UnixMilli(int64(date.number())).UTC())})
		}
		unit, _, _ := strings.Cut(n.text("unit"), "\t") // for Go, the rest of the line may follow
		value := append(n.all("value"), &node{})[0]     // the action writes null for a value that it could not read
		r.samples = []sample{measured(value.number(), strings.TrimSpace(unit))}
		if tool := run.text("tool"); strings.HasPrefix(tool, "custom") && !iterations.MatchString(unit) {
			r.samples[0].LowerIsWorse = tool == "customBiggerIsBetter"
		}
	},
}
