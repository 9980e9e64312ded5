package starter

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
)

// sample is the first rows of a table.
type sample struct {
	columns []*column
	cut     bool // there are more rows
}

func readSample(ctx context.Context, source *ingest.Source) (*sample, error) {
	const mostCells = 1_000_000
	t, err := source.ReadTable(ctx, nil, 1)
	if err != nil {
		return nil, err
	}
	if len(t.Rows) == 0 {
		return nil, problem.BadData("there are no values").At(t.File).WithHint("the table needs a header and rows")
	}
	var fields []string
	for _, field := range source.Files[0].Fields {
		fields = append(fields, field.Name)
	}
	if t, err = source.ReadTable(ctx, fields, max(mostCells/len(t.Names), 20)); err != nil {
		return nil, err
	}
	s := &sample{cut: t.Cut}
	for i, name := range t.Names {
		s.columns = append(s.columns, describe(source, name, i-len(fields), t.Column(i)))
	}
	return s, nil
}

// draftTable returns readings of a table, the likeliest first.
func draftTable(ctx context.Context, source *ingest.Source) ([]draft, error) {
	s, err := readSample(ctx, source)
	if err != nil {
		return nil, err
	}
	measures := filter(s.columns, func(c *column) bool { return c.position >= 0 && !c.isIndex() && c.measures() })
	if numeric := filter(s.columns, func(c *column) bool { return c.numeric && !c.isIndex() }); len(measures) == 0 && len(numeric) > 0 {
		measures = numeric[len(numeric)-1:]
	}
	if len(measures) == 0 {
		return nil, problem.BadData("no column holds numbers").
			At(source.Files[0].String()).
			WithHint("the columns are %s", problem.List(names(s.columns)))
	}
	long, wide := s.long(measures), s.wide(measures)
	const severalMeasures, severalLabels = 6, 5
	named := slices.ContainsFunc(measures, func(c *column) bool { return c.is(valueName) })
	if len(long) > 0 && (len(wide) == 0 || len(measures) < severalMeasures && (named || len(s.labels(measures)) >= severalLabels)) {
		return long, nil
	}
	if len(wide) > 0 {
		return wide, nil
	}
	return nil, problem.BadData("its columns do not give three axes: %s", problem.List(names(s.columns))).At(source.Files[0].String()).
		WithHint("an axis may also come from the paths ({name}), from part of a label (reshape.split) or from a lookup table (reshape.join); tpipe init with no data writes a pipeline to start from")
}

// labels returns the columns that may be axes.
func (s *sample) labels(values []*column) []*column {
	return filter(without(s.columns, values), func(c *column) bool {
		return c.levels > 1 && !c.isIndex() && (c.position < 0 || !c.measures())
	})
}

// choices returns sets of fewest to most axes. A column that is constant so far may vary further down.
func (s *sample) choices(values []*column, fewest, most int) (choices [][]*column) {
	labels := s.labels(values)
	constant := filter(without(s.columns, values), func(c *column) bool { return c.levels == 1 && !c.blank })
	best := bestAxes(labels, fewest, most)
	if best == nil {
		if best = slices.Concat(labels, constant, filter(s.columns, (*column).isIndex)); len(best) < fewest || len(labels) < fewest-1 {
			return nil
		}
		best = best[:fewest]
	}
	choices = [][]*column{best}
	for _, c := range constant {
		if s.cut && len(best) < most && len(choices) < 4 && !slices.Contains(best, c) {
			choices = append(choices, append(slices.Clone(best), c))
		}
	}
	for _, axes := range choices {
		slices.SortFunc(axes, func(a, b *column) int { return a.position - b.position })
	}
	return choices
}

func (s *sample) long(measures []*column) (drafts []draft) {
	rank := func(c *column) int {
		return slices.Index([]bool{c.is(valueName), c.is(unitName), !c.whole, true}, true)
	}
	value := slices.MinFunc(measures, func(a, b *column) int { return cmp.Or(rank(a)-rank(b), b.levels-a.levels) })
	for _, axes := range s.choices([]*column{value}, 3, 4) {
		d := s.draft(axes, []*column{value})
		d.Value = value.name
		drafts = append(drafts, d)
	}
	return drafts
}

func (s *sample) wide(measures []*column) (drafts []draft) {
	numeric := filter(s.columns, func(c *column) bool { return c.numeric && c.position >= 0 && !c.isIndex() })
	values, pattern := gridOfNames(numeric)
	into := "variable"
	for slices.ContainsFunc(s.columns, func(c *column) bool { return label.Fold(c.name) == into }) {
		into += "_"
	}
	made := []string{"prefix", "suffix"}
	if values == nil {
		first, last := measures[0].position, measures[len(measures)-1].position
		values, made = filter(numeric, func(c *column) bool {
			return c.position >= first && c.position <= last && (c.measures() || !c.is(labelName))
		}), []string{into}
	}
	if len(values) < 2 {
		return nil
	}
	for _, axes := range s.choices(values, 3-len(made), 4-len(made)) {
		d := s.draft(axes, values)
		d.Values = names(values)
		d.Into = into
		d.Split = pattern
		d.Axes = append(d.Axes, made...)
		d.Run = len(values) > 6 && values[len(values)-1].position-values[0].position == len(values)-1
		drafts = append(drafts, d)
	}
	return drafts
}

func (s *sample) draft(axes, values []*column) draft {
	const mostGroups, mostNotes = 12, 3
	d := draft{Axes: names(axes), Blank: names(filter(axes, func(c *column) bool { return c.blank }))}
	for _, c := range values {
		d.Missing = append(d.Missing, c.markers...)
	}
	if d.Missing = slices.Compact(slices.Sorted(slices.Values(d.Missing))); d.Missing != nil {
		d.Notices = append(d.Notices, fmt.Sprintf("Among the numbers, %s is read as a missing value.", problem.List(d.Missing)))
	}
	if d.Blank != nil {
		d.Notices = append(d.Notices, fmt.Sprintf("Rows with no label in %s are left out.", problem.List(d.Blank)))
	}
	rest := without(s.columns, slices.Concat(axes, values))
	for _, axis := range axes {
		notes := filter(rest, func(c *column) bool {
			return !s.cut && !c.numeric && !c.blank && c.levels > 1 && c.levels < min(axis.levels, mostGroups) && axis.determines(c)
		})
		if notes = notes[:min(len(notes), mostNotes)]; len(notes) > 0 {
			d.Annotate = append(d.Annotate, append([]string{axis.name}, names(notes)...))
			rest = without(rest, notes)
		}
	}
	d.Skipped = names(filter(rest, (*column).isIndex))
	d.Unused = names(filter(rest, func(c *column) bool { return !c.isIndex() }))
	return d
}
