// Package number reads numbers as people and programs write them: with a decimal point or comma, thousands separators,
// a unit, or a sign that they lie beyond a detection limit.
package number

import (
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unsafe"

	"github.com/tpipe-dev/tpipe/internal/label"
)

// Cause is why a value could not be read.
type Cause struct{ What, Hint string }

var (
	notNumber = &Cause{"is not a number", "correct it or, if it marks a missing value, add it to ingest.missing"}
	twoWays   = &Cause{"could have a decimal mark or a thousands separator", `correct it, or set ingest.decimal to "." or ","`}
	stray     = &Cause{"could have a stray decimal mark, for no other number in the file shows a thousands separator",
		`correct it or, if it does count thousands, state the decimal mark with ingest.decimal`}
	otherMark = &Cause{"has another decimal mark than the rest of the file", "correct it in the file"}
	rounded   = &Cause{"has more digits than a float64 holds", "round it yourself first"}
	formula   = &Cause{"is a formula with no stored result", "open the workbook in a spreadsheet program, and save it"}
)

// IsText reports whether the field was no kind of number at all.
func (c *Cause) IsText() bool { return c != nil && *c == *notNumber }

// Options say how a source's numbers are written.
type Options struct {
	Missing      []string // more markers for a missing value
	Decimal      string   // the decimal mark, if it is stated
	Below, Above string   // what a value beyond a detection limit becomes
	Exact        bool     // refuse a value that a float64 would round
}

// Style is what one file shows of how it writes numbers.
type Style struct {
	Mark byte // the decimal mark; 0 if the file does not show it
	// Grouped reports whether the file has thousands separators beyond doubt. It may be nil, and is called only if that matters.
	Grouped func() bool
	// Typed says that the file stores numbers as such, so that they arrive with a point whatever its text has.
	Typed bool
}

// Parser reads the values of one file. It is safe for concurrent use.
type Parser struct {
	Options
	Style
	markers   map[string]bool
	sentinels []float64 // the markers that are numbers
}

// Parser returns the parser for a file.
func (o Options) Parser(style Style) *Parser {
	p := &Parser{Options: o, Style: style, markers: map[string]bool{}}
	if o.Decimal != "" {
		p.Mark, p.Grouped = o.Decimal[0], func() bool { return true }
	}
	for _, marker := range append([]string{"", "NA", "N/A", "#N/A", "NaN", "-NaN", "null", "<NA>"}, o.Missing...) {
		p.markers[marker], p.markers[label.Fold(marker)] = true, true
	}
	for _, marker := range o.Missing {
		p.addSentinels(label.Fold(marker))
	}
	return p
}

// addSentinels takes a marker both as YAML has numbers, and as the file has them.
func (p *Parser) addSentinels(marker string) {
	if strings.HasSuffix(strings.TrimSuffix(marker, "inity"), "inf") {
		p.sentinels = append(p.sentinels, math.Inf(1), math.Inf(-1))
	}
	for _, mark := range []byte{'.', ','} {
		plain, ok := label.WithPoint(marker, mark)
		if _, withPoint := label.Number(marker); ok && (mark == p.Mark || p.Mark == 0 && mark == '.' || withPoint && plain == marker) {
			v, _ := label.Number(plain)
			p.sentinels = append(p.sentinels, v, float64(float32(v))) // as a file of single precision holds it
		}
	}
}

// Blank puts NaN in place of the values that mark a missing one.
func Blank[T float32 | float64](p *Parser, values []T) {
	for _, marker := range p.sentinels {
		for i, v := range values {
			if float64(v) == marker {
				values[i] = T(math.NaN())
			}
		}
	}
}

// Parse reads a bare number. It returns NaN for a missing value.
func (p *Parser) Parse(field []byte) (float64, *Cause) {
	if len(field) == 0 {
		return math.NaN(), nil
	}
	if v, ok := parseDecimal(field, p.Mark); ok && p.Mark != 0 && (!p.Exact || math.Abs(v) < 1<<53) {
		return v, nil
	}
	text := unsafe.String(&field[0], len(field))
	if last := field[len(field)-1]; p.Mark == '.' && !p.Exact && '0' <= last && last <= '9' && !mayBeGoSyntax(text) {
		if v, err := strconv.ParseFloat(text, 64); err == nil {
			return v, nil
		}
	}
	return p.parseAsWritten(text)
}

// mayBeGoSyntax spots 0x1p4 and 9_5, which strconv would take.
func mayBeGoSyntax(text string) bool {
	return strings.IndexByte(text, '_') >= 0 || len(text) > 3 && (text[1]|0x20 == 'x' || text[2]|0x20 == 'x')
}

var typography = strings.NewReplacer("\u2212", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "\u2019", " ", "'", " ")

func (p *Parser) parseAsWritten(text string) (float64, *Cause) {
	if p.markers[text] {
		return math.NaN(), nil
	}
	if strings.ContainsFunc(text, func(r rune) bool { return (r < '+' || r > '9') && r|0x20 != 'e' }) {
		folded := label.Fold(text)
		if p.markers[folded] {
			return math.NaN(), nil
		}
		if strings.HasSuffix(folded, "inf") || strings.HasSuffix(folded, "infinity") {
			return parsePlain(folded)
		}
		if strings.ContainsFunc(folded, func(r rune) bool { return 'a' <= r && r <= 'z' && r != 'e' || r == '%' }) {
			return math.NaN(), notNumber
		}
		text = strings.TrimSpace(typography.Replace(folded))
	}
	text, cause := p.withPoint(text)
	if cause != nil {
		return math.NaN(), cause
	}
	v, cause := parsePlain(text)
	if p.Exact && cause == nil && math.Abs(v) >= 1<<53 && !math.IsInf(v, 0) {
		if whole, ok := new(big.Int).SetString(text, 10); ok && whole.String() != strconv.FormatFloat(v, 'f', 0, 64) {
			return math.NaN(), rounded
		}
	}
	return v, cause
}

func parsePlain(text string) (float64, *Cause) {
	v, err := strconv.ParseFloat(text, 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) || strings.ContainsAny(text, "xX_") {
		return math.NaN(), notNumber
	}
	return v, nil
}

// under is label.WithPoint for a value, which may be too large for a float64.
func under(mark byte, text string) (string, bool) {
	plain, _ := label.WithPoint(text, mark)
	v, cause := parsePlain(plain)
	return plain, cause == nil && !math.IsNaN(v)
}

// withPoint rewrites a number for strconv. One such as 4,300 is read as thousands only if the file shows that it has them.
func (p *Parser) withPoint(text string) (string, *Cause) {
	point, byPoint := under('.', text)
	comma, byComma := under(',', text)
	own, valid := point, byPoint
	if p.Mark == ',' {
		own, valid = comma, byComma
	}
	switch differ := byPoint && byComma && point != comma; {
	case !byPoint && !byComma:
		return "", notNumber
	case p.Typed && byPoint && point == text && (!differ || p.Mark != ',' || p.Decimal != ""):
		return point, nil
	case differ && p.Mark == 0:
		return "", twoWays
	case differ && strings.IndexByte(text, p.Mark) < 0 && (p.Grouped == nil || !p.Grouped()):
		return "", stray
	case valid:
		return own, nil
	case p.Mark == 0:
		return comma, nil
	}
	return "", otherMark
}
