// Package number reads numbers as people and programs write them.
package number

import (
	"errors"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unsafe"

	"github.com/tpipe-dev/tpipe/internal/label"
)

// Cause is why a value could not be read. The zero value means that it could.
type Cause struct{ What, Hint string }

var (
	notNumber = &Cause{"is not a number", "if it marks a missing value, add it to ingest.missing"}
	TwoWays   = &Cause{"could have a decimal mark or a thousands separator", `set ingest.decimal to "." or ","`}
	otherMark = &Cause{"has another decimal mark than the rest of the file", `correct it, or set ingest.decimal to "." or ","`}
	rounded   = &Cause{"has more digits than a float64 holds", "round it yourself first"}
)

// Parser reads the values of one file.
type Parser struct {
	Mark    byte // the decimal mark; 0 if the file does not show it
	markers map[string]bool
	Exact   bool
}

// Options say how a source's numbers are written.
type Options struct {
	Missing []string // more markers for a missing value
	Decimal string   // the decimal mark, if it is stated
	Exact   bool     // refuse a value that a float64 would round
}

// Parser returns the parser for a file with a decimal mark.
func (s Options) Parser(mark byte) *Parser {
	n := &Parser{Mark: mark, Exact: s.Exact, markers: map[string]bool{}}
	if s.Decimal != "" {
		n.Mark = s.Decimal[0]
	}
	for _, marker := range append([]string{"", "NA", "N/A", "#N/A", "NaN", "-NaN", "null", "<NA>"}, s.Missing...) {
		n.markers[label.Fold(marker)] = true
	}
	return n
}

// Parse returns NaN for a missing value.
func (n *Parser) Parse(field []byte) (float64, *Cause) {
	if len(field) == 0 {
		return math.NaN(), nil
	}
	if v, ok := parseDecimal(field, n.Mark); ok && n.Mark != 0 && (!n.Exact || math.Abs(v) < 1<<53) {
		return v, nil
	}
	text := unsafe.String(&field[0], len(field))
	if last := field[len(field)-1]; n.Mark == '.' && !n.Exact && '0' <= last && last <= '9' && !mayBeGoSyntax(text) {
		if v, err := strconv.ParseFloat(text, 64); err == nil {
			return v, nil
		}
	}
	return n.parseAsWritten(text)
}

// mayBeGoSyntax spots 0x1p4 and 9_5, which strconv would take.
func mayBeGoSyntax(text string) bool {
	return strings.IndexByte(text, '_') >= 0 || len(text) > 3 && (text[1]|0x20 == 'x' || text[2]|0x20 == 'x')
}

var typography = strings.NewReplacer("\u2212", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "\u2019", " ", "'", " ")

func (n *Parser) parseAsWritten(text string) (float64, *Cause) {
	if strings.ContainsFunc(text, func(r rune) bool { return (r < '+' || r > '9') && r|0x20 != 'e' }) || n.markers[text] {
		folded := label.Fold(text)
		if n.markers[folded] {
			return math.NaN(), nil
		}
		if strings.HasSuffix(folded, "inf") || strings.HasSuffix(folded, "infinity") {
			return parsePlain(folded)
		}
		text = strings.TrimSpace(typography.Replace(folded))
	}
	text, cause := n.plain(text)
	if cause != nil {
		return math.NaN(), cause
	}
	v, cause := parsePlain(text)
	if n.Exact && cause == nil && math.Abs(v) >= 1<<53 && !math.IsInf(v, 0) {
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

// The thousands of a number whose decimal mark is a point, and a comma. India groups by two after the first three.
var grouped = map[byte]*regexp.Regexp{
	'.': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(?:(?:,\d\d\d?)*,\d{3}|(?: \d{3})+)(?:\.\d*)?$`),
	',': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(?:(?:\.\d{3})+|(?: \d{3})+)(?:,\d*)?$`),
}

func opposite(mark byte) byte { return '.' + ',' - mark }

// under rewrites a number for strconv, if it is one under a decimal mark.
func under(mark byte, text string) (string, bool) {
	if other := opposite(mark); strings.IndexByte(text, other) >= 0 || strings.IndexByte(text, ' ') >= 0 {
		if !grouped[mark].MatchString(text) {
			return "", false
		}
		text = strings.ReplaceAll(strings.ReplaceAll(text, string(other), ""), " ", "")
	}
	text = strings.Replace(text, string(mark), ".", 1)
	_, cause := parsePlain(text)
	return text, cause == nil
}

func (n *Parser) plain(text string) (string, *Cause) {
	if n.Mark != 0 {
		if plain, ok := under(n.Mark, text); ok {
			return plain, nil
		}
		if _, ok := under(opposite(n.Mark), text); ok {
			return "", otherMark
		}
		return "", notNumber
	}
	point, byPoint := under('.', text)
	comma, byComma := under(',', text)
	switch {
	case byPoint && byComma && point != comma:
		return "", TwoWays
	case byPoint:
		return point, nil
	case byComma:
		return comma, nil
	}
	return "", notNumber
}

// Evidence counts the values that show a file's decimal mark.
type Evidence struct {
	point, comma             int // numbers under that mark alone
	likelyPoint, likelyComma int // such as 1.234, and 1,234
}

func (e *Evidence) Add(text string) {
	if !strings.ContainsAny(text, ".,") {
		return
	}
	text = typography.Replace(strings.TrimSpace(text))
	_, point := under('.', text)
	_, comma := under(',', text)
	switch {
	case point && comma && strings.Contains(text, "."):
		e.likelyPoint++
	case point && comma:
		e.likelyComma++
	case point:
		e.point++
	case comma:
		e.comma++
	}
}

func (e *Evidence) Enough() bool { return e.point+e.comma >= 200 }

// Mark returns 0 if there is doubt. Semicolons come from the places that write 1.234 for a thousand and more.
func (e *Evidence) Mark(separator byte) byte {
	switch {
	case e.comma > e.point+e.likelyPoint, separator == ';' && e.point == 0 && 4*e.comma > e.likelyPoint:
		return ','
	case e.point > e.likelyComma/4 || separator != ';' && e.likelyComma == 0:
		return '.'
	}
	return 0
}

var commaDecimal = regexp.MustCompile(`^-?\d+,\d+(?:[eE][-+]?\d+)?$`)

// CleanLabel undoes What a spreadsheet, or tpipe, did to a label on saving it.
func CleanLabel(commaDecimals bool) func(string) string {
	return func(text string) string {
		if text = label.Unguard(strings.TrimSpace(text)); commaDecimals && commaDecimal.MatchString(text) {
			return strings.Replace(text, ",", ".", 1)
		}
		return text
	}
}

// Sentinels are the numbers that mark a missing value.
type Sentinels []float64

func (o Options) Sentinels() (s Sentinels) {
	for _, marker := range o.Missing {
		if v, ok := label.Number(marker); ok {
			s = append(s, v, float64(float32(v))) // as a file of single precision holds it
		} else if strings.HasSuffix(strings.TrimSuffix(label.Fold(marker), "inity"), "inf") {
			s = append(s, math.Inf(1), math.Inf(-1))
		}
	}
	return s
}

func (s Sentinels) Blank(values []float64) {
	for _, marker := range s {
		for i, v := range values {
			if v == marker {
				values[i] = math.NaN()
			}
		}
	}
}
