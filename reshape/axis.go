package reshape

import (
	"cmp"
	"slices"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// axis gathers the labels of a column that reach the tensor. Each takes a slot as it appears.
type axis struct {
	*column
	order     []string
	slots     []int32 // by code; undefined until the label has a value
	used      []int32 // the code of each slot
	mentioned []bool  // by code: the label was in a kept row that had no value
	notes     []*note
	warnings  []problem.Warning
}

// note is an annotation: a column that has one label for each slice.
type note struct {
	*column
	bySlot []int32
}

func (p *plan) addAxis(name string) {
	a := &axis{column: p.column(name)}
	a.order, _ = byName(p.Order, name)
	notes, _ := byName(p.Annotate, name)
	for _, note := range notes {
		a.addNote(p.column(note))
	}
	p.axes = append(p.axes, a)
}

func (a *axis) addNote(c *column) {
	if c != a.column && !slices.ContainsFunc(a.notes, func(n *note) bool { return n.column == c }) {
		a.notes = append(a.notes, &note{column: c})
	}
}

// admit gives slots to the labels of the entries. On an error it returns the entry at fault.
func (a *axis) admit(entries []int32) (int32, *problem.Error) {
	a.slots = padded(a.slots, len(a.labels), undefined)
	for i := 0; i < len(entries) && len(a.used) < len(a.labels); i++ {
		if entry, code := entries[i], a.codes[entries[i]]; a.slots[code] == undefined {
			if a.labels[code] == "" {
				return entry, problem.BadData("column %s: the label is empty", problem.Quote(a.name)).
					WithHint(`if it repeats the label above, as under merged cells, add fill_down: [%s]; otherwise fill it in, `+
						`or drop such rows with where: {%[1]s: {not: [""]}}`, a.name)
			}
			a.slots[code] = int32(len(a.used))
			a.used = append(a.used, code)
		}
	}
	for _, n := range a.notes {
		n.bySlot = padded(n.bySlot, len(a.used), undefined)
		for _, entry := range entries {
			known, code := &n.bySlot[a.slots[a.codes[entry]]], n.codes[entry]
			switch {
			case *known == code || n.labels[code] == "":
			case *known == undefined:
				*known = code
			default:
				fault := problem.BadData("%s %s has two values of %s: %s and %s", a.name, problem.Quote(a.at(int(entry))),
					problem.Quote(n.name), problem.Quote(n.labels[*known]), problem.Quote(n.labels[code])).
					WithHint("correct one, or take the column out of reshape.annotate")
				fault.Setting = AnnotateSetting
				return entry, fault
			}
		}
	}
	return 0, nil
}

func (a *axis) mention(entries []int32) {
	a.mentioned = padded(a.mentioned, len(a.labels), false)
	for _, entry := range entries {
		if code := a.codes[entry]; code != undefined {
			a.mentioned[code] = true
		}
	}
}

// valueless returns the labels that had rows, but no value in any.
func (a *axis) valueless() (labels []string) {
	for code, mentioned := range a.mentioned {
		if mentioned && a.slots[code] == undefined && a.labels[code] != "" {
			labels = append(labels, a.labels[code])
		}
	}
	slices.SortFunc(labels, label.Compare)
	return labels
}

// listed returns the place of each label that reshape.order lists, as a negative number. The others, at 0, follow.
func (a *axis) listed() map[string]int {
	places := map[string]int{}
	for i, text := range slices.Backward(a.order) {
		places[a.key(text)] = i - len(a.order)
	}
	return places
}

// keepLast gives a slot to the last label, even if it has no value.
func (a *axis) keepLast() {
	labels, listed := a.valueless(), a.listed()
	for _, code := range a.used {
		labels = append(labels, a.labels[code])
	}
	order := a.orderAmong(labels).Sort(labels)
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(listed[labels[i]], listed[labels[j]]) })
	code := a.known[labels[order[len(order)-1]]]
	if a.slots[code] == undefined {
		a.slots[code], a.used = int32(len(a.used)), append(a.used, code)
	}
}

// finish returns the axis in its final order, and the slot of each of its slices.
func (a *axis) finish(name string, sorted bool) (tensor.Axis, []int, error) {
	bySlot := tensor.Axis{Name: label.Trim(name)}
	for _, code := range a.used {
		bySlot.Labels = append(bySlot.Labels, a.labels[code])
	}
	for _, n := range a.notes {
		values := make([]string, len(a.used))
		for slot, code := range n.bySlot {
			if code != undefined {
				values[slot] = n.labels[code]
			}
		}
		bySlot.Annotations = append(bySlot.Annotations, tensor.Annotation{Name: n.name, Values: values})
	}
	typ, listed := a.orderAmong(bySlot.Labels), a.listed()
	if err := a.checkLabels(typ, bySlot.Labels, listed, sorted); err != nil {
		return bySlot, nil, err
	}
	slots := typ.Sort(bySlot.Labels)
	inOrder := slices.Clone(slots)
	if !sorted {
		slices.Sort(slots)
	}
	slices.SortStableFunc(slots, func(i, j int) int { return cmp.Compare(listed[bySlot.Labels[i]], listed[bySlot.Labels[j]]) })
	if len(listed) == 0 || slices.Equal(slots, inOrder) {
		bySlot.Kind = kindOf(typ, bySlot.Labels)
	}
	return bySlot.Take(slots), slots, nil
}

// kindOf says whether labels lie on a scale that a plot can draw.
func kindOf(typ label.Type, labels []string) tensor.Kind {
	for _, text := range labels {
		_, ok := label.Number(text)
		if typ.Kind == label.Dates {
			_, ok = label.Date(text, "")
			ok = ok && typ.Key(label.Spelling{Text: text}) == text
		}
		if !ok {
			return tensor.Category
		}
	}
	return map[label.Kind]tensor.Kind{label.Numbers: tensor.Number, label.Dates: tensor.Date}[typ.Kind]
}

// checkLabels refuses two labels that are probably one, unless order lists both, and notes what else is in doubt.
func (a *axis) checkLabels(typ label.Type, labels []string, listed map[string]int, sorted bool) error {
	alike, padded := make(map[string]string, len(labels)), map[string]string{}
	apart := func(x, y string) bool { return listed[x] != 0 && listed[y] != 0 }
	for _, text := range slices.Sorted(slices.Values(labels)) {
		form, why := typ.Likeness(text)
		if other, ok := alike[form]; ok && !apart(text, other) {
			return lookalikes("axis", a.name, other, text, why).
				WithHint("if they are one, add rename: {%s: {%q: %q}}; if they are two, list both under order: {%[1]s: [...]}",
					a.name, text, other)
		}
		if alike[form] = text; typ.Kind != label.Verbatim && typ.Kind != label.Dates && label.Unpadded(text) != text {
			padded[text] = label.Unpadded(text)
		}
	}
	seen := map[string]string{}
	for _, text := range sortedKeys(padded) {
		other := cmp.Or(seen[padded[text]], padded[text])
		if code, ok := a.known[other]; ok && a.slots[code] != undefined && !apart(text, other) {
			a.warnings = append(a.warnings, problem.Warn(problem.SimilarLabels, "Axis %s has the labels %s and %s, which were kept apart. "+
				"If they are one, join them with reshape.rename; if not, list both under reshape.order.",
				problem.Quote(a.name), problem.Quote(other), problem.Quote(text)))
			break
		}
		seen[padded[text]] = text
	}
	if typ.Kind == label.Numbers && typ.Doubt != "" && len(listed) == 0 && sorted {
		a.warnings = append(a.warnings, problem.Warn(problem.OrderInDoubt, "Axis %s was sorted as numbers, but %s may be a version. "+
			"Say which with reshape.types: {%s: version} or {%[3]s: number}.", problem.Quote(a.name), problem.Quote(typ.Doubt), a.name))
	}
	return nil
}

func lookalikes(what, name, first, second, why string) *problem.Error {
	return problem.BadData("%s %s has the labels %s and %s, which %s", what, problem.Quote(name), problem.Quote(first),
		problem.Quote(second), why)
}
