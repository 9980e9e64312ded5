package ingest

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
type Cause struct{ what, hint string }

var (
	notNumber = &Cause{"is not a number", "if it marks a missing value, add it to ingest.missing"}
	twoWays   = &Cause{"could have a decimal mark or a thousands separator", `set ingest.decimal to "." or ","`}
	otherMark = &Cause{"has another decimal mark than the rest of the file", `correct it, or set ingest.decimal to "." or ","`}
	rounded   = &Cause{"has more digits than a float64 holds", "round it yourself first"}
)

// numbers reads the values of one file.
type numbers struct {
	mark    byte // the decimal mark; 0 if the file does not show it
	markers map[string]bool
	exact   bool
}

func (s *Source) newNumbers(mark byte) *numbers {
	n := &numbers{mark: mark, exact: s.Exact, markers: map[string]bool{}}
	if s.Decimal != "" {
		n.mark = s.Decimal[0]
	}
	for _, marker := range append([]string{"", "NA", "N/A", "#N/A", "NaN", "-NaN", "null", "<NA>"}, s.Missing...) {
		n.markers[label.Fold(marker)] = true
	}
	return n
}

// parse returns NaN for a missing value.
func (n *numbers) parse(field []byte) (float64, *Cause) {
	if len(field) == 0 {
		return math.NaN(), nil
	}
	if v, ok := parseDecimal(field, n.mark); ok && n.mark != 0 && (!n.exact || math.Abs(v) < 1<<53) {
		return v, nil
	}
	text := unsafe.String(&field[0], len(field))
	if last := field[len(field)-1]; n.mark == '.' && !n.exact && '0' <= last && last <= '9' && !mayBeGoSyntax(text) {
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

func (n *numbers) parseAsWritten(text string) (float64, *Cause) {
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
	if n.exact && cause == nil && math.Abs(v) >= 1<<53 && !math.IsInf(v, 0) {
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

func (n *numbers) plain(text string) (string, *Cause) {
	if n.mark != 0 {
		if plain, ok := under(n.mark, text); ok {
			return plain, nil
		}
		if _, ok := under(opposite(n.mark), text); ok {
			return "", otherMark
		}
		return "", notNumber
	}
	point, byPoint := under('.', text)
	comma, byComma := under(',', text)
	switch {
	case byPoint && byComma && point != comma:
		return "", twoWays
	case byPoint:
		return point, nil
	case byComma:
		return comma, nil
	}
	return "", notNumber
}

// evidence counts the values that show a file's decimal mark.
type evidence struct {
	point, comma             int // numbers under that mark alone
	likelyPoint, likelyComma int // such as 1.234, and 1,234
}

func (e *evidence) add(text string) {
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

func (e *evidence) enough() bool { return e.point+e.comma >= 200 }

// mark returns 0 if there is doubt. Semicolons come from the places that write 1.234 for a thousand and more.
func (e *evidence) mark(separator byte) byte {
	switch {
	case e.comma > e.point+e.likelyPoint, separator == ';' && e.point == 0 && 4*e.comma > e.likelyPoint:
		return ','
	case e.point > e.likelyComma/4 || separator != ';' && e.likelyComma == 0:
		return '.'
	}
	return 0
}

var commaDecimal = regexp.MustCompile(`^-?\d+,\d+(?:[eE][-+]?\d+)?$`)

// cleanLabel undoes what a spreadsheet, or tpipe, did to a label on saving it.
func cleanLabel(commaDecimals bool) func(string) string {
	return func(text string) string {
		if text = label.Unguard(strings.TrimSpace(text)); commaDecimals && commaDecimal.MatchString(text) {
			return strings.Replace(text, ",", ".", 1)
		}
		return text
	}
}
