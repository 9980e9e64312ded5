package starter

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// draftTable returns readings of a table, the likeliest first.
func (r Request) draftTable(s *sample) ([]draft, error) {
	s.dropTwins()
	s.markSurplus()
	given := s.named(r.Axes)
	measures := filter(without(s.columns, given), (*column).measures)
	numeric := filter(without(s.columns, given), func(c *column) bool {
		return c.numeric && c.position >= 0 && !c.isIndex() && !c.declared
	})
	if len(measures) == 0 && len(numeric) > 0 {
		measures = numeric[len(numeric)-1:]
	}
	file := s.source.Files[0].String()
	if r.Value != "" {
		if measures = s.named([]string{r.Value}); len(measures) == 0 {
			return nil, problem.BadSetting("--value", "there is no column %s", problem.Quote(r.Value)).At(file).
				WithHint("the columns are %s", problem.List(names(s.columns)))
		}
	}
	if len(measures) == 0 {
		return nil, problem.BadData("no column holds numbers").At(file).WithHint("the columns are %s", problem.List(names(s.columns)))
	}
	made := slices.DeleteFunc(slices.Clone(r.Axes), func(name string) bool { return s.column(name) != nil || name == ingest.RowNumber })
	if r.Value != "" || r.Axes != nil && len(made) == 0 {
		return s.orRefusal(r.long(s, measures))
	}
	wide, paired := r.wide(s, numeric, measures, made)
	if len(made) > 0 || paired {
		return s.orRefusal(wide)
	}
	const severalMeasures, severalLabels = 6, 5
	long := r.long(s, measures)
	named := slices.ContainsFunc(measures, func(c *column) bool { return c.is(valueName) || c.is(unitName) })
	if len(long) > 0 && (len(wide) == 0 || len(measures) < severalMeasures && named || len(measures) < 2*severalMeasures && named &&
		len(s.labels(measures)) >= severalLabels) {
		return long, nil
	}
	return s.orRefusal(wide)
}

func (s *sample) orRefusal(drafts []draft) ([]draft, error) {
	if len(drafts) > 0 {
		return drafts, nil
	}
	return nil, problem.BadData("its columns do not give three axes: %s", problem.List(names(s.columns))).At(s.source.Files[0].String()).
		WithHint("name them with --axes. An axis may also come from the paths ({name}), from part of a label (reshape.split) or " +
			"from a lookup table (reshape.join); tpipe init with no data writes a pipeline to start from")
}

// dropTwins forgets the repeats of a label column, which the reader takes as one, and fills merged cells.
func (s *sample) dropTwins() {
	first := map[string]*column{}
	s.columns = filter(s.columns, func(c *column) bool {
		twin := first[c.name]
		if twin == nil {
			first[c.name] = c
		}
		if twin != nil && twin.position == 0 && slices.Equal(twin.codes, c.codes) {
			twin.declared = true
			return false
		}
		return true
	})
	for i, c := range s.columns {
		if c.blankCode >= 0 && !c.measures() {
			s.columns[i] = cmp.Or(c.filledDown(), c)
		}
	}
}

// markSurplus finds the measurements of a table of counts or scores, whose few small numbers look like labels. They follow
// the two or three columns that tell the rows apart.
func (s *sample) markSurplus() {
	labels := s.labels(nil)
	for keys := 2; keys <= min(3, len(labels)); keys++ {
		if c := measure(labels[:keys]); !c.tellsRowsApart() || c.density() < 0.5 {
			continue
		}
		surplus := filter(s.columns, func(c *column) bool {
			return c.numeric && c.position > labels[keys-1].position && !slices.Contains(labels[:keys], c) && !c.is(labelName) &&
				!slices.ContainsFunc(labels[:keys], func(key *column) bool { return key.determines(c) })
		})
		for i := 0; i < len(surplus) && len(surplus) >= keys; i++ {
			surplus[i].surplus = true
		}
		return
	}
}

func (s *sample) named(wanted []string) (columns []*column) {
	for _, name := range wanted {
		if c := s.column(name); c != nil {
			columns = append(columns, c)
		}
	}
	return columns
}

// labels returns the columns that may be axes, with the fields that were added to the paths last.
func (s *sample) labels(values []*column) []*column {
	labels := filter(without(s.columns, values), func(c *column) bool {
		blanks := 0
		for _, code := range c.codes {
			if code == c.blankCode {
				blanks++
			}
		}
		return c.distinct() > 1 && !c.isIndex() && !c.measures() && 4*blanks < len(c.codes)
	})
	added := filter(labels, s.isAdded)
	return append(without(labels, added), added...)
}

func (s *sample) isAdded(c *column) bool {
	return c.position < 0 && !slices.Equal(s.paths, s.source.Path) && addedField.MatchString(c.name)
}

// choices returns sets of fewest to most axes. A column that is constant so far may vary further down.
func (r Request) choices(s *sample, values []*column, fewest, most int) (choices []choice) {
	if r.Axes != nil {
		if given := s.named(r.Axes); len(given) > 0 && !slices.Contains(r.Axes, ingest.RowNumber) {
			return []choice{measure(given)}
		}
		return []choice{{axes: s.named(r.Axes)}}
	}
	// Beside other axes, a column that all but tells the rows apart by itself is an id or a timestamp.
	labels := filter(s.labels(values), func(c *column) bool { return fewest < 3 || 2*c.distinct() <= s.rows || s.rows < 16 })
	constant := filter(without(s.columns, values), func(c *column) bool { return c.distinct() == 1 && c.blankCode < 0 })
	best := bestAxes(labels, fewest, most)
	// If rows must share a cell, let those be the replicates.
	if others := filter(labels, func(c *column) bool { return !c.is(repName) }); best.shared && len(others) >= most {
		best = bestAxes(others, fewest, most)
	}
	if best.axes == nil {
		axes := slices.Concat(labels, constant)
		if len(axes) < fewest || len(labels) < fewest-1 || len(labels) > fewest {
			return nil
		}
		best = measure(axes[:fewest])
	}
	choices = []choice{best}
	for _, c := range constant {
		if s.cut && len(best.axes) < most && len(choices) < 4 && !slices.Contains(best.axes, c) {
			choices = append(choices, measure(append(slices.Clone(best.axes), c)))
		}
	}
	for _, c := range choices {
		slices.SortFunc(c.axes, func(a, b *column) int { return a.position - b.position })
	}
	return choices
}

func (r Request) long(s *sample, measures []*column) (drafts []draft) {
	rank := func(c *column) int {
		return slices.Index([]bool{c.is(valueName), c.is(unitName), !c.whole, true}, true)
	}
	value := slices.MinFunc(measures, func(a, b *column) int { return cmp.Or(rank(a)-rank(b), b.levels-a.levels) })
	for _, c := range r.choices(s, []*column{value}, 3, 4) {
		d := s.draft(c, []*column{value})
		if d.Value = value.name; r.Axes != nil {
			d.Axes = r.Axes
		}
		drafts = append(drafts, d)
	}
	return drafts
}

// features finds the run of columns that hold a wide table's values, and how their names divide, if they do.
func features(numeric, measures []*column, divide bool) (values []*column, p pairing, paired bool) {
	if p, paired = findPairing(names(numeric)); paired && divide && 2*len(p.members) > len(measures) {
		values = numeric[p.members[0] : p.members[len(p.members)-1]+1]
		// A measure beside the run whose name divides too has a label that only it has.
		values = filter(numeric, func(c *column) bool {
			return p.divides(c.name) && (c.position >= values[0].position && c.position <= values[len(values)-1].position ||
				c.measures() && slices.ContainsFunc(values[:min(len(values), 1000)],
					func(v *column) bool { return p.sameFirst(v.name, c.name) }))
		})
		p.plain = !slices.ContainsFunc(values, func(c *column) bool { return strings.Count(c.name, p.separator) > 1 })
		return values, p, true
	}
	first, last := measures[0].position, measures[len(measures)-1].position
	return filter(numeric, func(c *column) bool {
		return c.position >= first && c.position <= last && (c.measures() || !c.is(labelName))
	}), p, false
}

// wide reads the table as one with several measurements on each row. made are the names that were asked for the new axes.
func (r Request) wide(s *sample, numeric, measures []*column, made []string) (drafts []draft, paired bool) {
	values, p, paired := features(numeric, measures, len(made) != 1)
	if len(values) < 2 || len(made) > 2 || len(made) == 2 && !paired {
		return nil, false
	}
	into := s.unusedName("variable")
	switch {
	case len(made) == 1:
		into = made[0]
	case len(made) == 0 && paired:
		made = []string{s.unusedName("prefix"), s.unusedName("suffix")}
	case len(made) == 0:
		made = []string{into}
	}
	choices := r.choices(s, values, 3-len(made), 4-len(made))
	const thin = 0.3
	if paired && r.Axes == nil && (len(choices) == 0 || !choices[0].tellsRowsApart() || choices[0].density() < thin) {
		choices = s.byRowNumber(choices)
	}
	for _, c := range choices {
		d := s.draft(c, values)
		if d.Into, d.Axes = into, append(d.Axes, made...); r.Axes != nil {
			d.Axes = r.Axes
		}
		if paired {
			d.Split = p.pattern(made[0], made[1])
		}
		d.chooseSpan(s, values)
		drafts = append(drafts, d)
	}
	return drafts, paired
}

func (s *sample) unusedName(name string) string {
	for s.column(name) != nil {
		name += "_"
	}
	return name
}

// byRowNumber gives each row of a lone table a slice of its own, where no column tells the rows apart.
func (s *sample) byRowNumber(others []choice) []choice {
	if len(s.source.Files) > 1 || s.column("sheet") != nil && s.source.Sheet != "" {
		return others
	}
	rows := &column{name: ingest.RowNumber, position: -1, levels: s.rows, blankCode: -1, codes: make([]int32, s.rows)}
	for row := range rows.codes {
		rows.codes[row] = int32(row)
	}
	return []choice{measure([]*column{rows})}
}

// draft sorts the remaining columns into annotations and those that are left out.
func (s *sample) draft(c choice, values []*column) draft {
	const mostNotes = 100
	d := draft{Options: s.source.Options, Axes: names(c.axes), Values: len(values)}
	for _, v := range values {
		d.Markers = append(d.Markers, v.markers...)
		d.Below, d.Above = d.Below || v.below && d.BelowLimit == "", d.Above || v.above && d.AboveLimit == ""
	}
	d.Markers = slices.Compact(slices.Sorted(slices.Values(d.Markers)))
	rest, used := without(s.columns, slices.Concat(c.axes, values)), slices.Clone(c.axes)
	for _, axis := range c.axes {
		notes := filter(rest, func(note *column) bool {
			return note.distinct() > 1 && !note.isIndex() && !s.isAdded(note) && axis.distinct() > 1 && axis.determines(note) &&
				(!ingest.IsPositional(note.name) || note.position == 0) && s.column(note.name) == note
		})
		if notes = notes[:min(len(notes), mostNotes)]; len(notes) > 0 {
			d.Annotate = append(d.Annotate, append([]string{axis.name}, names(notes)...))
			rest, used = without(rest, notes), append(used, notes...)
		}
	}
	d.FillDown = names(filter(used, func(c *column) bool { return c.mergedCells }))
	d.Blank = names(filter(c.axes, func(axis *column) bool { return hasValuesWhereBlank(axis, values) }))
	d.Unused = names(filter(rest, func(c *column) bool {
		return !s.isAdded(c) && (!ingest.IsPositional(c.name) || c.levels > 1 || c.blankCode < 0)
	}))
	d.Telling = names(c.telling(filter(rest, func(other *column) bool { return !other.isIndex() && !other.measures() })))
	if !slices.ContainsFunc(c.axes, s.isAdded) && !slices.ContainsFunc(s.named(d.Telling), s.isAdded) {
		d.Path = s.paths
	}
	return d
}

func hasValuesWhereBlank(axis *column, values []*column) bool {
	for row, code := range axis.codes {
		if code == axis.blankCode && slices.ContainsFunc(values, func(v *column) bool { return v.codes[row] != v.blankCode }) {
			return true
		}
	}
	return false
}

// chooseSpan writes a wide table's columns in the shortest way that picks just those.
func (d *draft) chooseSpan(s *sample, values []*column) {
	const few = 6
	first, last := values[0], values[len(values)-1]
	others := without(s.columns, values)
	inside := filter(others, func(c *column) bool { return c.position > first.position && c.position < last.position })
	unused := func(columns []*column) []string {
		return slices.DeleteFunc(names(columns), func(name string) bool { return !slices.Contains(d.Unused, name) })
	}
	distinct := len(slices.Compact(slices.Sorted(slices.Values(names(values))))) == len(values)
	switch stored := filter(others, func(c *column) bool { return c.position >= 0 }); {
	case len(s.source.Files) > 1 || !distinct: // the files may differ in their columns, and in the order of those
		d.Span.Except = unused(stored)
	case len(values) <= few:
		d.Span.Columns = names(values)
	default:
		d.Span = ingest.Span{From: first.name, To: last.name, Except: unused(inside)}
	}
}
