package batch

import (
	"slices"
	"unicode/utf8"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
	"github.com/tpipe-dev/tpipe/internal/limit"
)

// Layout says where in a file a query's columns are.
type Layout struct {
	*Header
	LabelNames   []string
	LabelColumns []int // Virtual for a label that is not stored in the rows
	ValueNames   []string
	ValueColumns []int
	Twins        [][2]int // a label column, and a repeat of it
	Unused       []int
	Skipped      []int // the unused columns that have no name and lie among the values, or just after them

	text bool
}

// Virtual is the column of a label that comes from the file's path, or from the number of the row.
const Virtual = -1

// Lay finds the request's columns in a header.
func (r Request) Lay(h *Header) (*Layout, *problem.Error) {
	if len(h.Names) > limit.Columns {
		return nil, problem.BadData("its %d columns are past the limit of %d", len(h.Names), limit.Columns)
	}
	if err := r.checkNames(h); err != nil {
		return nil, err
	}
	l, taken := &Layout{Header: h, LabelNames: slices.Clone(r.Query.Labels), text: r.Query.Text}, make([]bool, len(h.Names))
	for _, name := range r.Query.Labels {
		l.addLabel(r.File, name, taken)
	}
	if r.Query.Values != nil {
		if err := l.addValues(*r.Query.Values, taken); err != nil {
			return nil, err
		}
	}
	for column, name := range h.Names {
		if !taken[column] && l.text {
			l.LabelNames, l.LabelColumns = append(l.LabelNames, name), append(l.LabelColumns, column)
		} else if !taken[column] {
			l.Unused = append(l.Unused, column)
		}
	}
	for _, c := range h.Counters {
		if l.text && !slices.Contains(l.LabelNames, c.Name) {
			l.LabelNames, l.LabelColumns = append(l.LabelNames, c.Name), append(l.LabelColumns, Virtual)
		}
	}
	if i := slices.IndexFunc(slices.Concat(l.ValueNames, l.LabelNames), func(name string) bool { return !utf8.ValidString(name) }); i >= 0 {
		return nil, notUTF8("the name of column " + problem.Quote(slices.Concat(l.ValueNames, l.LabelNames)[i]))
	}
	return l, nil
}

func (r Request) checkNames(h *Header) *problem.Error {
	if lacking := h.Lacks(r.Named()); len(lacking) > 0 {
		if slices.ContainsFunc(h.Names, func(name string) bool { return !utf8.ValidString(name) }) {
			return notUTF8("there is no column " + problem.Quote(lacking[0]) + ", and the header")
		}
		err := h.explainLack(lacking[0])
		if r.File.Matched {
			return err.WithHint("%s. If this file holds none of the data, leave it out with a narrower pattern in ingest.path", err.Hint)
		}
		return err
	}
	for _, name := range r.Query.Absent {
		if h.places[label.Fold(name)] != nil {
			return problem.BadSetting("", "column %s is both here and in a table of reshape.join", problem.Quote(name)).
				WithHint("add it to the join's by, or give this one another name under ingest.columns")
		}
	}
	return nil
}

func (l *Layout) addLabel(f File, name string, taken []bool) {
	places := l.find(name)
	if _, inPath := f.Field(name); inPath || len(places) == 0 {
		l.LabelColumns = append(l.LabelColumns, Virtual)
		return
	}
	l.LabelColumns = append(l.LabelColumns, places[0])
	for i, column := range places {
		if taken[column] = true; i > 0 {
			l.Twins = append(l.Twins, [2]int{places[0], column})
		}
	}
}

func (l *Layout) addValues(s Span, taken []bool) *problem.Error {
	passed := slices.Clone(taken)
	for _, name := range slices.Concat(s.Except, l.Index) {
		for _, column := range l.places[label.Fold(name)] {
			passed[column] = true
		}
	}
	for _, name := range s.Columns {
		places := l.find(name)
		if len(places) != 1 {
			return l.notUnique(name, places)
		}
		l.ValueColumns = append(l.ValueColumns, places[0])
	}
	from, to := l.ends(s)
	for column := from; column <= to; column++ {
		if !passed[column] && !l.Unnamed[column] {
			l.ValueColumns = append(l.ValueColumns, column)
		}
	}
	if len(l.ValueColumns) == 0 {
		return problem.BadSetting("", "reshape.wide selects no column").WithHint("the columns are %s", problem.List(l.Names))
	}
	isValue := make([]bool, len(taken))
	for _, column := range l.ValueColumns {
		l.ValueNames, taken[column], isValue[column] = append(l.ValueNames, l.Names[column]), true, true
	}
	named := -1 // the nearest column to the left that has a name
	for column, unnamed := range l.Unnamed {
		if !unnamed {
			named = column
		} else if named >= 0 && !taken[column] && !passed[column] && (isValue[named] || from <= column && column <= to) {
			l.Skipped = append(l.Skipped, column)
		}
	}
	return nil
}

// ends returns the first and the last column of a run, which is empty if the span lists its columns.
func (l *Layout) ends(s Span) (from, to int) {
	if len(s.Columns) > 0 {
		return 0, -1
	}
	first, last := []int{0}, []int{len(l.Names) - 1}
	if places := l.find(s.From); s.From != "" && len(places) > 0 {
		first = places
	}
	if places := l.find(s.To); s.To != "" && len(places) > 0 {
		last = places
	}
	if len(l.Names) == 0 {
		return 0, -1
	}
	return slices.Min(slices.Concat(first, last)), slices.Max(slices.Concat(first, last))
}

func (l *Layout) notUnique(name string, places []int) *problem.Error {
	if len(places) == 0 {
		return problem.BadSetting("", "%s can be a label, but not a value", problem.Quote(name))
	}
	return problem.BadData("columns %d and %d are both called %s", places[0]+1, places[1]+1, problem.Quote(name)).
		WithHint("rename one in the file, or read both with the from and to of reshape.wide")
}

// Settle counts the unused columns, apart from those for which empty is true. It refuses a file whose run of values
// disagrees with that of another.
func (r Request) Settle(l *Layout, empty func(column int) bool) *problem.Error {
	if v := r.Query.Values; v != nil && v.From+v.To != "" {
		file := new(r.File)
		for i, column := range slices.Concat(l.ValueColumns, l.Unused) {
			if err := r.Spans.check(file, l.Names[column], i < len(l.ValueColumns)); err != nil {
				return err
			}
		}
	}
	for _, column := range l.Unused {
		if empty == nil || !empty(column) {
			r.LeaveColumn(l.Names[column])
		}
	}
	return nil
}

func notUTF8(what string) *problem.Error {
	return problem.BadData("%s is not UTF-8", what).
		WithHint("set ingest.encoding (Excel in Western Europe and the Americas writes windows-1252), or save the file as CSV UTF-8")
}
