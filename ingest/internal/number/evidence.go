package number

import (
	"bytes"
	"strings"

	"github.com/tpipe-dev/tpipe/internal/label"
)

// Evidence counts the fields that show a file's decimal mark.
type Evidence struct {
	point, comma             int // numbers under that mark alone
	likelyPoint, likelyComma int // such as 1.234, and 1,234
}

// numeral returns the number in a field, without any unit or sign of a limit.
func numeral(field string) string {
	field = typography.Replace(strings.TrimSpace(field))
	if parts := qualified.FindStringSubmatch(field); parts != nil {
		return parts[3]
	}
	return field
}

// Add weighs a field.
func (e *Evidence) Add(cell []byte) {
	if bytes.IndexByte(cell, '.') < 0 && bytes.IndexByte(cell, ',') < 0 {
		return
	}
	if _, plain := parseDecimal(cell, '.'); !plain {
		e.addAsWritten(string(cell))
		return
	}
	whole, decimals, _ := bytes.Cut(bytes.TrimPrefix(cell, []byte("-")), []byte("."))
	if len(decimals) == 3 && len(whole) <= 3 && whole[0] != '0' {
		e.likelyPoint++
	} else {
		e.point++
	}
}

func (e *Evidence) addAsWritten(field string) {
	if _, plain := label.Number(field); !plain {
		field = numeral(field)
	}
	_, point := under('.', field)
	_, comma := under(',', field)
	switch {
	case !strings.ContainsAny(field, ".,"):
	case point && comma && strings.Contains(field, "."):
		e.likelyPoint++
	case point && comma:
		e.likelyComma++
	case point:
		e.point++
	case comma:
		e.comma++
	}
}

// Enough reports whether more fields would add nothing.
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

// ShowsThousands reports whether a field can only be a number with thousands separators, as 1,234.5 and 1,234,567 are.
func ShowsThousands(field string, mark byte) bool {
	if strings.IndexByte(field, label.OtherMark(mark)) < 0 {
		return false
	}
	field = numeral(field)
	_, own := under(mark, field)
	_, other := under(label.OtherMark(mark), field)
	return own && !other && strings.IndexByte(field, label.OtherMark(mark)) >= 0
}
