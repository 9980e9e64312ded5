package freeform

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/tpipe-dev/tpipe/ingest/internal/batch"
	"github.com/tpipe-dev/tpipe/ingest/internal/number"
	"github.com/tpipe-dev/tpipe/internal/limit"
)

// sampleRows under the header show what its columns hold.
const sampleRows = 40

// candidate is a place where the header may be.
type candidate struct {
	Head
	rows     []Row // the first of the file
	from, to int   // the header is rows[from:to]
	votes    int   // the rows that have the commonest width
	width    int
	rowNames bool // the rows have a first cell that the header lacks
}

func newCandidate(h Head) candidate {
	c, votes := candidate{Head: h, rows: h.first(2 * sampleRows)}, map[int]int{}
	for _, row := range nonBlank(c.rows, 2*sampleRows) {
		if n := len(row.Cells); n > 1 {
			if votes[n]++; votes[n] >= votes[c.width] {
				c.width = n
			}
		}
	}
	c.votes = votes[c.width]
	return c
}

// likeliestFirst orders the ways to divide a file by how many rows each gives one width. Labels and titles hold spaces too,
// so those win only over commas, which may be decimal ones.
func likeliestFirst(heads []Head) []candidate {
	var all []candidate
	for _, h := range heads {
		all = append(all, newCandidate(h))
	}
	rival := slices.ContainsFunc(all, func(c candidate) bool { return c.votes > 1 && c.Separator != ',' && c.Separator != ' ' })
	for i, c := range all {
		if c.Separator == ' ' {
			if all[i].width = 0; rival {
				all[i].votes = 0
			}
		}
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Or(b.votes-a.votes, b.width-a.width) })
	return all
}

// findHeader returns the first rows that hold all the request's columns or, failing that, those that come nearest.
func findHeader(r batch.Request, heads []Head) candidate {
	all, names := likeliestFirst(heads), r.Named()
	nearest := all[0].guess(r)
	if len(all) > 1 && !nearest.plausible() {
		nearest = all[1].guess(r)
	}
	if len(names) == 0 {
		return nearest
	}
	found, fewest := nearest, len(names)+1
	for i := range 2 * len(all) {
		c := all[i/2]
		if i%2 == 1 && len(c.rows) < 2*sampleRows {
			continue
		} else if i%2 == 1 {
			c.rows = c.first(limit.TitleRows + 2*sampleRows)
		}
		c, lacking := c.search(r, names)
		if lacking == 0 && (i%2 == 1 || c.to <= sampleRows || len(c.rows) < 2*sampleRows) {
			return c
		}
		if lacking < fewest {
			found, fewest = c, lacking
		}
	}
	if fewest < len(nearest.header(r).Lacks(names)) {
		return found
	}
	return nearest
}

// search finds the rows that lack the fewest names.
func (c candidate) search(r batch.Request, names []string) (best candidate, fewest int) {
	height, fewest, bestMerit := max(1, r.HeaderRows), len(names)+1, 0
	for c.from = 0; c.from+height <= len(c.rows) && c.from <= limit.TitleRows; c.from++ {
		c.to, c.rowNames = c.from+height, false
		if len(nonBlank(c.rows[c.from:c.to], height)) < height || !c.plausible() {
			continue
		}
		c.rowNames = c.mayHaveRowNames()
		h := c.header(r)
		lacking := len(h.Lacks(names))
		merit, sure := c.merit(h, names)
		if lacking < fewest || lacking == 0 && merit > bestMerit {
			best, fewest, bestMerit = c, lacking, merit
		}
		if lacking == 0 && sure {
			break
		}
	}
	return best, fewest
}

// merit ranks rows that all hold the names, for a title such as "Sample,X12" may hold them too.
func (c candidate) merit(h *batch.Header, names []string) (merit int, sure bool) {
	for _, name := range names {
		if slices.ContainsFunc(h.Names, func(own string) bool { return strings.EqualFold(own, name) }) {
			merit += 8
		}
	}
	top, bottom := filled(c.rows[c.from].Cells), filled(c.rows[c.to-1].Cells)
	sure = merit == 8*len(names) && top > 1 && max(top, bottom) > 2 || c.to-c.from == 1 && bottom > 2
	return merit + min(top, 3) + min(bottom, 3), sure
}

// plausible keeps a row of a CSV file from passing for names with spaces between them.
func (c candidate) plausible() bool {
	if c.Separator != ' ' || c.to == 0 {
		return true
	}
	cells, next := c.rows[c.to-1].Cells, nonBlank(c.rows[c.to:], 3)
	separated := !c.rows[c.to-1].EndsQuoted && slices.ContainsFunc(cells, func(cell []byte) bool { return bytes.ContainsAny(cell, ",;|") })
	return !separated && (len(next) == 0 ||
		slices.ContainsFunc(next, func(row Row) bool { return len(row.Cells) >= len(cells)-1 && len(row.Cells) <= len(cells)+1 }))
}

// guess takes the first row that is filled about as far as the rows are, when no names are given to look for.
func (c candidate) guess(r batch.Request) candidate {
	numbers, fullest := r.Numbers.Parser(number.Style{}), []int{}
	for _, row := range nonBlank(c.rows, len(c.rows)) {
		fullest = append(fullest, filled(row.Cells))
	}
	if slices.Sort(fullest); len(fullest) == 0 {
		return c
	}
	usual := fullest[len(fullest)*3/4]
	at := slices.IndexFunc(c.rows, func(row Row) bool {
		return len(row.Cells) >= c.width-1 && 3*filled(row.Cells) >= 2*usual && !c.isRemark(row, usual)
	})
	if at < 0 {
		at = slices.IndexFunc(c.rows, func(row Row) bool { return row.Err == nil && !row.Blank() })
	}
	// Under merged cells, a header has fewer names than there are columns. Then the row that was found is data.
	if cells := c.rows[at].Cells; at > 0 && !isBlank(cells[0]) && slices.ContainsFunc(cells, numbers.IsNumber) {
		if above := c.rows[at-1].Cells; len(above) == len(cells) && filled(above) > 2 && !slices.ContainsFunc(above, numbers.IsNumber) {
			at--
		}
	}
	c.from, c.to = at, at+1
	for c.to-c.from < r.HeaderRows {
		if c.from > 0 && filled(c.rows[c.from-1].Cells) > 1 && len(c.rows[c.from-1].Cells) >= c.width-1 {
			c.from--
		} else if c.to++; c.to > len(c.rows) {
			c.to--
			break
		}
	}
	c.rowNames = c.mayHaveRowNames()
	return c
}

// isRemark reports whether a row is a comment, other than the header that numpy.savetxt writes as one.
func (c candidate) isRemark(row Row, width int) bool {
	if !isComment(row) {
		return false
	}
	next := slices.IndexFunc(c.rows, func(other Row) bool { return other.Line > row.Line })
	if next < 0 || filled(c.rows[next].Cells) < width || len(uncommented(row)) != len(c.rows[next].Cells) {
		return true
	}
	return !slices.ContainsFunc(c.rows[next].Cells, number.Options{}.Parser(number.Style{}).IsNumber)
}

func isComment(row Row) bool {
	first := row.first()
	if filled(row.Cells) == 1 {
		return strings.HasPrefix(first, "#") && !strings.HasPrefix(first, "#N/A")
	}
	return (strings.HasPrefix(first, "# ") || strings.HasPrefix(first, "##")) && !isBlank(row.Cells[0])
}

// uncommented returns the cells of a row without a # before them.
func uncommented(row Row) []string {
	texts := row.texts()
	if len(texts) > 0 && isComment(row) {
		texts[0] = strings.TrimLeft(texts[0], "# ")
	}
	return texts
}

// mayHaveRowNames reports whether each row starts with a name of its own that the header has no cell for, as R writes it.
func (c candidate) mayHaveRowNames() bool {
	width, seen := len(c.rows[c.to-1].Cells), map[string]bool{}
	rows := nonBlank(c.rows[c.to:], sampleRows)
	for _, row := range rows {
		if len(row.Cells) != width+1 || seen[string(row.Cells[0])] {
			return false
		}
		seen[string(row.Cells[0])] = true
	}
	return len(rows) > 0
}

// sample returns the first rows under the header that have its width.
func (c candidate) sample(width int) []Row {
	return slices.DeleteFunc(nonBlank(c.rows[c.to:], sampleRows), func(row Row) bool { return len(row.Cells) != width })
}

func (c candidate) header(r batch.Request) *batch.Header {
	if c.to == 0 {
		return r.NewHeader(nil, nil)
	}
	cells, aliases := c.rows[c.from].texts(), []string(nil)
	if r.HeaderRows > 0 || c.to-c.from > 1 {
		cells, aliases = c.merge()
	} else if plain := uncommented(c.rows[c.from]); len(r.NewHeader(cells[:1], nil).Lacks(r.Named())) == len(r.Named()) {
		cells = plain
	}
	if c.rowNames {
		cells = append([]string{""}, cells...)
		if aliases != nil {
			aliases = append([]string{""}, aliases...)
		}
	}
	return r.NewHeader(cells, aliases)
}

// merge joins the cells that stand above each other. A merged cell is saved once, and spreads to the right until its own row
// or one above it has another cell, or the columns end.
func (c candidate) merge() (names, aliases []string) {
	width := 0
	for _, row := range c.rows[c.from:c.to] {
		width = max(width, len(row.Cells))
	}
	names, aliases = make([]string, width), make([]string, width)
	starts, used := make([]bool, width), make([]bool, width)
	for _, row := range slices.Concat(c.rows[c.from:c.to], c.sample(width)) {
		for column, cell := range row.Cells {
			used[column] = used[column] || !isBlank(cell)
		}
	}
	for _, row := range c.rows[c.from:c.to] {
		spreading := ""
		for column, text := range append(row.texts(), make([]string, width-len(row.Cells))...) {
			if text != "" || starts[column] || !used[column] {
				spreading, starts[column] = text, true
			}
			if spreading != "" && names[column] != "" {
				names[column] += "_"
			}
			names[column], aliases[column] = names[column]+spreading, cmp.Or(text, aliases[column])
		}
	}
	return names, aliases
}
