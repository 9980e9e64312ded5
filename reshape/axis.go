package reshape

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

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
					WithHint(`fill it in (merged cells are saved empty), or drop such rows with where: {%s: {not: [""]}}`, a.name)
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
				return entry, problem.BadData("%s %s has two values of %s: %s and %s", a.name, problem.Quote(a.at(int(entry))), problem.Quote(n.name),
					problem.Quote(n.labels[*known]),
					problem.Quote(n.labels[code])).
					WithHint("correct one, or take the column out of reshape.annotate")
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
	places := map[string]int{}
	for i, text := range slices.Backward(a.order) {
		places[a.key(text)] = i - len(a.order) // before those that are not listed
	}
	if err := checkLookalikes(bySlot, places); err != nil {
		return bySlot, nil, err
	}
	kind, slots := sortLabels(bySlot.Labels)
	inOrder := slices.Clone(slots)
	if !sorted {
		slices.Sort(slots)
	}
	slices.SortStableFunc(slots, func(i, j int) int { return cmp.Compare(places[bySlot.Labels[i]], places[bySlot.Labels[j]]) })
	if len(places) == 0 || slices.Equal(slots, inOrder) {
		bySlot.Kind = kind
	}
	return bySlot.Take(slots), slots, nil
}

// sortLabels returns what the labels spell, and their positions in ascending order.
func sortLabels(labels []string) (tensor.Kind, []int) {
	positions, values := make([]int, len(labels)), make([]float64, len(labels))
	numbers, dates, isNumber := 0, 0, make([]bool, len(labels))
	for i, text := range labels {
		positions[i] = i
		if values[i], isNumber[i] = label.Number(text); isNumber[i] {
			numbers++
		} else if _, ok := label.Date(text, ""); ok {
			dates++ // ISO 8601 sorts as text
		}
	}
	slices.SortFunc(positions, func(i, j int) int {
		switch {
		case dates == len(labels):
			return strings.Compare(labels[i], labels[j])
		case isNumber[i] && isNumber[j] && values[i] != values[j]:
			return cmp.Compare(values[i], values[j])
		case isNumber[i] && !isNumber[j]:
			return -1
		case isNumber[j] && !isNumber[i]:
			return 1
		}
		return label.Compare(labels[i], labels[j])
	})
	switch len(labels) {
	case numbers:
		return tensor.Number, positions
	case dates:
		return tensor.Date, positions
	}
	return tensor.Category, positions
}

// checkLookalikes refuses two labels that are probably one, unless order lists both.
func checkLookalikes(a tensor.Axis, listed map[string]int) error {
	seen := make(map[string]string, len(a.Labels))
	for _, text := range slices.Sorted(slices.Values(a.Labels)) {
		key, why := likeness(text)
		if other, ok := seen[key]; ok && (listed[text] == 0 || listed[other] == 0) {
			return problem.BadData("axis %s has the labels %s and %s, which %s", problem.Quote(a.Name), problem.Quote(other), problem.Quote(text), why).
				WithHint("if they are one, add rename: {%s: {%q: %q}}; if they are two, list both under order: {%[1]s: [...]}", a.Name, text, other)
		}
		seen[key] = text
	}
	return nil
}

func likeness(text string) (key, why string) {
	const exactDigits = 15
	v, isNumber := label.Number(text)
	digits := strings.TrimLeft(text, "+-")
	if !isNumber || len(digits) > 1 && digits[0] == '0' && digits[1] != '.' ||
		len(digits) > exactDigits && !strings.ContainsAny(digits, ".eE") {
		return strings.ToLower(strings.Join(strings.Fields(text), " ")), "differ only by case or spacing"
	}
	return strconv.FormatFloat(v+0, 'g', -1, 64), "spell one number"
}
