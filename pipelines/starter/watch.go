package starter

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
)

var runName = regexp.MustCompile(`^(night|date|day|run|build|commit|version|time)s?$`)

// draftWatch reads a benchmark tool's files as a history of runs.
func (r Request) draftWatch(s *sample) (draft, error) {
	d := draft{Options: s.source.Options, Value: "value", Repeats: true}
	fields := filter(s.columns, func(c *column) bool { return c.position < 0 })
	candidates, stored := fields, len(fields) // the first stored column names the benchmarks
	// A date that the tool recorded orders the runs better than the names of their files do.
	if date := s.column("date"); date != nil && date.levels > 1 && date.blankCode < 0 && !slices.Contains(fields, date) &&
		(len(fields) == 0 || len(fields) == 1 && s.isAdded(fields[0]) && date.determines(fields[0])) {
		candidates, fields, d.Path = []*column{date}, []*column{date}, s.paths
	}
	if r.Axes != nil {
		candidates = without(s.named(r.Axes), s.named([]string{"benchmark", "function", "metric"}))
	}
	if len(candidates) == 0 {
		return d, problem.BadData("this is one run in the format %s, and finding changes takes a history of runs", d.Format).
			At(s.source.Files[0].String()).
			WithHint("save each run in a file of its own, and name them all, as in: tpipe init 'bench/{night}.txt'")
	}
	rank := func(c *column) int {
		kind := label.Of(c.texts).Kind
		return slices.Index([]bool{c.is(runName), kind == label.Dates, kind == label.Numbers, true}, true)
	}
	runs := slices.MinFunc(candidates, func(a, b *column) int { return cmp.Or(rank(a)-rank(b), b.levels-a.levels) })
	d.Watch = runs.name
	d.Axes = slices.Concat([]string{runs.name, s.columns[stored].name}, names(without(fields, []*column{runs})))
	if r.Axes != nil {
		d.Axes = r.Axes
	}
	if metric := s.column("metric"); metric != nil && metric.levels > 1 && !slices.Contains(d.Axes, "metric") {
		d.Metric = metric.texts[max(0, slices.Index(metric.texts, "time"))]
		d.OtherMetrics = slices.DeleteFunc(slices.Clone(metric.texts), func(name string) bool { return name == d.Metric })
	}
	return d, nil
}
