package reshape

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
)

// lookup finds the row of a table that has an entry's labels.
type lookup struct {
	*ingest.Table
	optional bool
	keys     []*column
	types    []label.Type     // of the table's own key columns
	rows     map[string][]int // by the keys' labels
	alike    map[string][]int // by the likeness of those
}

func joinKey(labels []string) string { return strings.Join(labels, "\x00") }

func (p *plan) addJoin(join Join, table *ingest.Table) {
	ours, _ := join.Keys()
	l := &lookup{Table: table, optional: join.Optional, rows: map[string][]int{}, alike: map[string][]int{}}
	for i, name := range ours {
		key := p.column(name)
		key.compared, l.keys = true, append(l.keys, key)
		spellings := make([]label.Spelling, len(table.Rows))
		for row := range spellings {
			spellings[row] = l.cell(row, i)
		}
		stated, _ := byName(p.Types, name)
		l.types = append(l.types, label.Infer(spellings, stated, p.Dates))
	}
	for row := range table.Rows {
		l.index(row)
	}
	match := p.unnamed("") // its codes are rows of the table, and one more for no row
	match.labels = make([]string, len(table.Rows)+1)
	match.parents = l.keys
	match.joined = true
	match.derive, match.explain = l.deriver(match), l.explain
	p.required = append(p.required, match)

	for i := len(ours); i < len(table.Names); i++ {
		if name := table.Names[i]; !ingest.IsPositional(name) && p.offered[label.Fold(name)] == nil {
			p.offered[label.Fold(name)] = func() *column {
				c := p.add(name)
				c.follow(match, func(row int32) int32 { return c.codeOf(l.cell(int(row), i)) })
				return c
			}
		}
	}
}

// cell returns a label of the table, which is empty in the row after the last.
func (l *lookup) cell(row, column int) label.Spelling {
	if row == len(l.Rows) {
		return label.Spelling{}
	}
	return label.Spelling{Text: l.Rows[row][column], Mark: l.Mark}
}

// index enters a row under its labels, both as its own columns' types spell them and as the data's do.
func (l *lookup) index(row int) {
	own, asData := make([]string, len(l.keys)), make([]string, len(l.keys))
	for i, key := range l.keys {
		own[i], asData[i] = key.key(l.types[i].Key(l.cell(row, i))), key.typ.Key(l.cell(row, i))
		if l.types[i].Kind == key.typ.Kind && l.types[i].Doubt == "" {
			asData[i] = own[i]
		}
	}
	for _, labels := range slices.Compact([]string{joinKey(own), joinKey(asData)}) {
		l.rows[labels] = append(l.rows[labels], row)
	}
	l.alike[l.likeness(own)] = append(l.alike[l.likeness(own)], row)
}

func (l *lookup) likeness(labels []string) string {
	forms := make([]string, len(labels))
	for i, text := range labels {
		forms[i], _ = l.keys[i].typ.Likeness(label.Unpadded(text))
	}
	return joinKey(forms)
}

// sameAmounts reports whether a row's keys differ from some labels only as 0.50 does from 0.5.
func (l *lookup) sameAmounts(row int, labels []string) bool {
	for i, key := range l.keys {
		own := key.key(l.types[i].Key(l.cell(row, i)))
		if amount := key.typ.Amount(own); own != labels[i] &&
			(amount == "" || amount != key.typ.Amount(labels[i]) || l.types[i].Doubt != "") {
			return false
		}
	}
	return true
}

func (l *lookup) labelsAt(entry int) []string {
	labels := make([]string, len(l.keys))
	for i, key := range l.keys {
		labels[i] = key.at(entry)
	}
	return labels
}

func (l *lookup) deriver(match *column) func() {
	found := map[string]int32{} // by the keys' codes
	var codes []byte
	return func() {
		match.codes = resized(match.codes, len(l.keys[0].codes))
		for entry := range match.codes {
			codes = codes[:0]
			for _, key := range l.keys {
				codes = binary.LittleEndian.AppendUint32(codes, uint32(key.codes[entry]))
			}
			row, ok := found[string(codes)]
			if !ok {
				row = l.find(entry)
				found[string(codes)] = row
			}
			match.codes[entry] = row
		}
	}
}

func (l *lookup) find(entry int) int32 {
	if slices.ContainsFunc(l.keys, func(key *column) bool { return key.codes[entry] == undefined }) {
		return undefined
	}
	labels := l.labelsAt(entry)
	switch rows, alike := l.rows[joinKey(labels)], l.alike[l.likeness(labels)]; {
	case len(rows) == 1:
		return int32(rows[0])
	case len(rows) == 0 && len(alike) == 1 && l.sameAmounts(alike[0], labels):
		return int32(alike[0])
	case len(rows)+len(alike) == 0 && l.optional:
		return int32(len(l.Rows))
	}
	return undefined
}

func (l *lookup) explain(entry int) *problem.Error {
	labels := l.labelsAt(entry)
	if rows := l.rows[joinKey(labels)]; len(rows) > 1 {
		return problem.BadData("%s matches two rows: %s and %s", problem.List(labels), l.Places[rows[0]], l.Places[rows[1]]).
			WithHint("remove one, or join by more columns")
	}
	if alike := l.alike[l.likeness(labels)]; len(alike) > 0 {
		return problem.BadData("%s has no row for %s, but %s looks like it", l.File, problem.List(labels),
			problem.List(l.Rows[alike[0]][:len(l.keys)])).WithHint("spell the two alike, or give this one a row of its own there")
	}
	nearest := strings.Split(problem.Nearest(joinKey(labels), sortedKeys(l.rows)), "\x00")
	return problem.BadData("%s has no row for %s; the nearest is %s", l.File, problem.List(labels), problem.List(nearest)).
		WithHint("add it there, drop the row with reshape.where, or keep it with optional: true in the join")
}
