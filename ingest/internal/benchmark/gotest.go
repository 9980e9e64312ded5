package benchmark

import (
	"bytes"
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/perf/benchfmt"

	"github.com/tpipe-dev/tpipe/ingest/account"
	"github.com/tpipe-dev/tpipe/ingest/internal/batch"
	"github.com/tpipe-dev/tpipe/ingest/internal/textfile"
)

var (
	goResult = regexp.MustCompile(`(?m)^Benchmark\S*[ \t]+\d+[ \t]+[\d.e+]+ \S+|^goos: \w+\r?\ngoarch: |"Output":"goos: `)
	procs    = regexp.MustCompile(`-\d+$`)
)

// IsGo reports whether a file starts like the output of go test -bench.
func IsGo(head []byte) bool { return goResult.Match(head) }

// ScanGo reads the output of go test -bench, with or without -json.
func ScanGo(ctx context.Context, r batch.Request, visit batch.Visitor) error {
	text, err := textfile.Document(ctx, r.File, r.Encoding)
	if err != nil {
		return err
	}
	var results []result
	in := benchfmt.NewReader(bytes.NewReader(unwrapEvents(text)), r.File.String())
	for in.Scan() {
		switch record := in.Result().(type) {
		case *benchfmt.Result:
			results = append(results, fromGo(record))
		case *benchfmt.SyntaxError:
			r.Leave(account.NoResult, 1, int64(record.Line))
		}
	}
	if err := in.Err(); err != nil {
		return r.File.Unreadable(err)
	}
	for _, result := range results {
		for i, s := range result.samples {
			if better := in.Units().Get(s.Metric, "better"); better != nil {
				result.samples[i].LowerIsWorse = better.Value == "higher"
			}
		}
	}
	trimProcs(results)
	return send(ctx, r, "benchmark", results, visit)
}

// unwrapEvents returns the text that the events of go test -json carry. Other text stays as it is.
func unwrapEvents(text []byte) []byte {
	if !bytes.HasPrefix(text, []byte("{")) {
		return text
	}
	var plain []byte
	for line := range bytes.Lines(text) {
		var event struct{ Output string }
		if json.Unmarshal(line, &event) == nil {
			line = []byte(event.Output)
		}
		plain = append(plain, line...)
	}
	return plain
}

func fromGo(record *benchfmt.Result) result {
	_, line := record.Pos()
	r := result{name: record.Name.String(), qualifier: record.GetConfig("pkg"), line: int64(line)}
	for _, c := range record.Config {
		r.columns = append(r.columns, batch.Field{Name: c.Key, Value: string(c.Value)})
	}
	base, parts := record.Name.Parts()
	r.columns = append(r.columns, batch.Field{Name: "family", Value: string(base)})
	cores := "1"
	for _, part := range parts {
		if key, value, found := strings.Cut(string(part[1:]), "="); found {
			r.columns = append(r.columns, batch.Field{Name: key, Value: value})
		} else if part[0] == '-' {
			cores = string(part[1:])
		}
	}
	r.columns = append(r.columns, batch.Field{Name: "procs", Value: cores})
	for _, v := range record.Values {
		if v.OrigUnit != "" {
			v.Value, v.Unit = v.OrigValue, v.OrigUnit
		}
		s := measured(v.Value, v.Unit)
		// A benchmark may report ops/s beside ns/op, and the two are no repeats of each other.
		if slices.ContainsFunc(r.samples, func(other sample) bool { return other.Metric == s.Metric }) {
			s = sample{batch.Measure{Metric: v.Unit, Unit: v.Unit, LowerIsWorse: iterations.MatchString(v.Unit)}, v.Value}
		}
		r.samples = append(r.samples, s)
	}
	return r
}

// trimProcs takes the number of cores off the names if all have the same, so that machines of different sizes share names.
func trimProcs(results []result) {
	for _, r := range results {
		if procs.FindString(r.name) != procs.FindString(results[0].name) {
			return
		}
	}
	for i, r := range results {
		results[i].name = procs.ReplaceAllString(r.name, "")
	}
}
