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
	name      string
	position  int      // negative for a field of the path
	codes     []int32  // of each row's text
	levels    int      // distinct texts
	blankCode int32    // of the empty text, or -1
	texts     []string // by code; not kept for fractions

	numeric      bool     // apart from markers and limits
	whole        bool     // it is numeric, and has no fractions
	markers      []string // the few texts among its numbers
	below, above bool     // some value lies beyond a detection limit
	textOnTop    bool     // it would be numeric but for its first row
	counts       bool     // it numbers the rows, one by one
	declared     bool     // the file says that it is a label, or its place shows that
	surplus      bool     // other columns tell the rows apart without it, so it is no axis however often its numbers repeat
	mergedCells  bool     // its empty labels have been filled from above
}

// describer looks at the columns of a table, one after the other.
type describer struct {
	table *ingest.Table
	read  func(string) ingest.Cell
	codes map[string]int32
}

func (d *describer) describe(i int) *column {
	rows := d.table.Rows
	c := &column{name: d.table.Names[i], codes: make([]int32, len(rows)), blankCode: -1, counts: len(rows) > 1}
	if clear(d.codes); d.codes == nil {
		d.codes = map[string]int32{}
	}
	first, _ := strconv.Atoi(rows[0][i])
	for row, cells := range rows {
		code, seen := d.codes[cells[i]]
		if !seen {
			code = int32(len(c.texts))
			d.codes[cells[i]], c.texts = code, append(c.texts, cells[i])
		}
		c.codes[row], c.counts = code, c.counts && first <= 1 && cells[i] == strconv.Itoa(first+row)
	}
	if code, ok := d.codes[""]; ok {
		c.blankCode = code
	}
	c.levels = len(c.texts)
	if c.classify(d.read); c.numeric && !c.whole {
		c.texts = nil
	}
	return c
}

func (c *column) classify(read func(string) ingest.Cell) {
	numbers, units := 0, 0
	c.whole = true
	for _, text := range c.texts {
		switch cell := read(text); {
		case cell.IsText:
			c.markers = append(c.markers, text)
		case cell.Limit != "":
			c.below, c.above = c.below || cell.Limit == "below", c.above || cell.Limit == "above"
		case !math.IsNaN(cell.Value):
			if numbers, c.whole = numbers+1, c.whole && cell.Value == math.Trunc(cell.Value); cell.Unit != "" {
				units++
			}
		}
	}
	c.textOnTop = numbers > 0 && len(c.markers) == 1 && c.markers[0] == c.texts[0] && !slices.Contains(c.codes[1:], 0)
	hasDigit := func(text string) bool { return strings.ContainsFunc(text, unicode.IsDigit) }
	enough := 4 * len(c.markers) // a word must be rare among numbers to pass for a marker, but a dash need not
	if !strings.ContainsFunc(strings.Join(c.markers, ""), unicode.IsLetter) {
		enough = len(c.markers)
	}
	// Labels such as 6h and 24h are numbers with a unit too, but they repeat.
	c.numeric = numbers > enough && len(c.markers) <= 3 && !slices.ContainsFunc(c.markers, hasDigit) &&
		(units == 0 || 2*numbers > len(c.codes) || numbers > 50)
	if c.whole = c.whole && c.numeric; !c.numeric {
		c.markers = nil
	}
}

var (
	indexName = regexp.MustCompile(`^(index|idx|row|row_?(id|nr|num|number|names)|rowid|x|#|n|no\.?|\.\.\.1)$`)
	valueName = regexp.MustCompile(`^(values?|val|observation|measurement|mean|intensity|signal|response|result|reading|y|v)$`)
	unitName  = regexp.MustCompile(`(^|[^a-z])(value|sec|secs|seconds|ms|ns|us|duration|latency|mfi|count|conc|mean|score)($|[^a-z])`)
	repName   = regexp.MustCompile(`^((tech|technical|bio|biological)[ _.]?)?(rep|repl|replicate|repeat|repetition)[ _.]?(id|no|nr)?$`)
	labelName = regexp.MustCompile(`(^|[^a-z])(id|timestamp|batch|year|week|day|visit|dose|replicate|rep|run|plate|well|donor|patient|` +
		`subject|sample|mouse|animal|wavelength)(id|no|nr)?($|[^a-z])`)
)

func (c *column) is(name *regexp.Regexp) bool { return name.MatchString(label.Fold(c.name)) }

// isIndex reports whether a program added the column to number the rows.
func (c *column) isIndex() bool {
	return c.position >= 0 && (c.whole && ingest.IsPositional(c.name) && c.levels == len(c.codes) || c.counts && c.is(indexName))
}

// measures reports whether the column looks like measurements: numbers that repeat little, or unevenly.
func (c *column) measures() bool {
	switch {
	case !c.numeric || c.position < 0 || c.declared || c.isIndex():
		return false
	case c.is(valueName) || c.surplus || c.below || c.above:
		return true
	case c.is(labelName) && !c.is(unitName), c.position == 0 && (c.whole || ingest.IsPositional(c.name) || 3*c.levels <= 2*len(c.codes)):
		return false
	}
	rows := make([]int, c.levels)
	for _, code := range c.codes {
		rows[code]++
	}
	once := len(slices.DeleteFunc(slices.Clone(rows), func(n int) bool { return n > 1 }))
	return 2*c.levels > len(c.codes) || c.levels > 10 && 10*once > c.levels && slices.Max(rows) > 1
}

// determines reports whether each of the column's labels goes with one label of another, apart from empty ones.
func (c *column) determines(other *column) bool {
	partner := make([]int32, c.levels)
	for row, code := range c.codes {
		if own := other.codes[row]; own != other.blankCode && partner[code] != 0 && partner[code] != own+1 {
			return false
		} else if own != other.blankCode {
			partner[code] = own + 1
		}
	}
	return true
}

// filledDown returns the column with each empty label replaced by the one above, if it looks like merged cells:
// each label is followed by empty ones.
func (c *column) filledDown() *column {
	filled := *c
	filled.codes, filled.blankCode, filled.mergedCells = slices.Clone(c.codes), -1, true
	for row, code := range c.codes {
		if code == c.blankCode && row > 0 {
			filled.codes[row] = filled.codes[row-1]
		} else if code == c.blankCode || row+1 == len(c.codes) && row < 20 || row+1 < len(c.codes) && c.codes[row+1] != c.blankCode {
			return nil
		}
	}
	return &filled
}

// distinct counts the labels, without an empty one that is no longer used.
func (c *column) distinct() int {
	if c.mergedCells {
		return c.levels - 1
	}
	return c.levels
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
