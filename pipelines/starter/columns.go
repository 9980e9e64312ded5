package starter

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/internal/label"
)

// column is what the first rows show of one column.
type column struct {
	name     string
	position int
	codes    []int32 // of each row's text
	levels   int
	blank    bool     // some row has no text
	numeric  bool     // apart from markers
	whole    bool     // and has no fractions
	markers  []string // the few texts among its numbers
	counts   bool     // the rows, one by one
}

func describe(source *ingest.Source, name string, position int, cells []string) *column {
	c := &column{name: name, position: position, codes: make([]int32, len(cells)), counts: len(cells) > 1}
	codes := map[string]int32{}
	var distinct []string
	first, _ := strconv.Atoi(cells[0])
	for row, cell := range cells {
		if _, seen := codes[cell]; !seen {
			codes[cell] = int32(len(distinct))
			distinct = append(distinct, cell)
		}
		c.codes[row] = codes[cell]
		c.blank = c.blank || strings.TrimSpace(cell) == ""
		c.counts = c.counts && first <= 1 && cell == strconv.Itoa(first+row)
	}
	values, texts := source.Sort(distinct)
	values = slices.DeleteFunc(values, math.IsNaN)
	isMarker := func(text string) bool { return !strings.ContainsFunc(text, unicode.IsDigit) }
	c.levels, c.markers = len(distinct), texts
	c.numeric = len(values) > 4*len(texts) && len(texts) <= 3 && len(slices.DeleteFunc(slices.Clone(texts), isMarker)) == 0
	c.whole = !slices.ContainsFunc(values, func(v float64) bool { return v != math.Trunc(v) })
	return c
}

var (
	indexName = regexp.MustCompile(`^(index|idx|id|row|row_?(id|nr|num|number|names)|rowid|x|#|n|no\.?|\.\.\.1)$`)
	valueName = regexp.MustCompile(`^(values?|val|observation|measurement|mean|intensity|signal|response|result|reading|y)$`)
	unitName  = regexp.MustCompile(`(^|[^a-z])(value|sec|secs|seconds|ms|ns|us|duration|latency|mfi|count|conc|mean|score)($|[^a-z])`)
	labelName = regexp.MustCompile(
		`(^|[^a-z])(id|timestamp|batch|year|day|dose|replicate|rep|run|plate|well|donor|patient|subject|sample|wavelength)($|[^a-z])`,
	)
)

func (c *column) is(name *regexp.Regexp) bool { return name.MatchString(label.Fold(c.name)) }

// isIndex reports whether a program added the column to number the rows.
func (c *column) isIndex() bool {
	unnamed := ingest.IsPositional(c.name)
	return c.numeric && c.whole && unnamed || c.counts && (c.position == 0 || c.is(indexName))
}

// measures reports whether the column looks like measurements: numbers that repeat little, or unevenly.
func (c *column) measures() bool {
	if !c.numeric || c.is(valueName) || c.is(labelName) && !c.is(unitName) {
		return c.numeric && c.is(valueName)
	}
	rows := make([]int, c.levels)
	for _, code := range c.codes {
		rows[code]++
	}
	once := len(slices.DeleteFunc(slices.Clone(rows), func(n int) bool { return n > 1 }))
	return 2*c.levels > len(c.codes) || c.levels > 10 && 10*once > c.levels && slices.Max(rows) > 1
}

// determines reports whether each of the column's labels goes with one label of another.
func (c *column) determines(other *column) bool {
	partner := make([]int32, c.levels)
	for row, code := range c.codes {
		if partner[code] != 0 && partner[code] != other.codes[row]+1 {
			return false
		}
		partner[code] = other.codes[row] + 1
	}
	return true
}

func names(columns []*column) (names []string) {
	for _, c := range columns {
		names = append(names, c.name)
	}
	return names
}

func filter(columns []*column, keep func(*column) bool) []*column {
	return slices.DeleteFunc(slices.Clone(columns), func(c *column) bool { return !keep(c) })
}

func without(columns, unwanted []*column) []*column {
	gone := make(map[*column]bool, len(unwanted))
	for _, c := range unwanted {
		gone[c] = true
	}
	return filter(columns, func(c *column) bool { return !gone[c] })
}
