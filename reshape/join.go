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
	keys []*column
	rows map[string][]int // by the keys' labels
}

func joinKey(labels []string) string { return strings.Join(labels, "\x00") }

func (p *plan) addJoin(join Join, table *ingest.Table) {
	ours, _ := join.Keys()
	l := &lookup{Table: table, rows: map[string][]int{}}
	for _, name := range ours {
		l.keys = append(l.keys, p.column(name))
	}
	for row, cells := range table.Rows {
		labels := make([]string, len(l.keys))
		for i, key := range l.keys {
			labels[i] = key.key(cells[i])
		}
		l.rows[joinKey(labels)] = append(l.rows[joinKey(labels)], row)
	}
	match := p.unnamed("") // its codes are rows of the table
	match.labels = table.Places
	match.parents = l.keys
	match.joined = true
	match.derive, match.explain = l.deriver(match), l.explain
	p.required = append(p.required, match)

	for i := len(ours); i < len(table.Names); i++ {
		if name := table.Names[i]; !ingest.IsPositional(name) && p.offered[label.Fold(name)] == nil {
			p.offered[label.Fold(name)] = func() *column {
				c := p.add(name)
				c.follow(match, func(row int32) int32 { return c.code(table.Rows[row][i]) })
				return c
			}
		}
	}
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
	if rows := l.rows[joinKey(l.labelsAt(entry))]; len(rows) == 1 {
		return int32(rows[0])
	}
	return undefined
}

func (l *lookup) explain(entry int) *problem.Error {
	labels := l.labelsAt(entry)
	if rows := l.rows[joinKey(labels)]; len(rows) > 1 {
		return problem.BadData("%s matches two rows: %s and %s", problem.List(labels), l.Places[rows[0]], l.Places[rows[1]]).
			WithHint("remove one, or join by more columns")
	}
	nearest := strings.Split(problem.Nearest(joinKey(labels), sortedKeys(l.rows)), "\x00")
	return problem.BadData("%s has no row for %s; the nearest is %s", l.File, problem.List(labels), problem.List(nearest)).
		WithHint("add it there, or drop the row with reshape.where")
}
