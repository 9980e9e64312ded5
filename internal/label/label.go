// Package label says when two pieces of text are one label, and in what order labels come.
// Both depend on the Type of their column, which is decided from all its labels.
package label

import (
	"cmp"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Trim removes the space around a name or label, the invisible kinds included, and makes a no-break space a plain one.
func Trim(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		return strings.TrimSpace(text)
	}
	text = strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' })
	return norm.NFC.String(noBreaks.Replace(text))
}

var noBreaks = strings.NewReplacer("\u00a0", " ", "\u202f", " ")

// Fold returns the form in which column names are compared.
func Fold(name string) string { return strings.ToLower(Trim(name)) }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// Compare orders text naturally, whatever its case: s2 comes before s10. Only equal text compares equal.
func Compare(a, b string) int {
	for x, y := strings.ToLower(a), strings.ToLower(b); ; {
		if x == "" || y == "" {
			return cmp.Or(cmp.Compare(len(x), len(y)), strings.Compare(a, b))
		}
		i, j, order := 1, 1, cmp.Compare(x[0], y[0])
		if isDigit(x[0]) && isDigit(y[0]) {
			i, j = digits(x), digits(y)
			m, n := strings.TrimLeft(x[:i], "0"), strings.TrimLeft(y[:j], "0")
			order = cmp.Or(cmp.Compare(len(m), len(n)), strings.Compare(m, n))
		}
		if order != 0 {
			return order
		}
		x, y = x[i:], y[j:]
	}
}

func digits(text string) (n int) {
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}

var formula = regexp.MustCompile(`^'*[=+\-@\t\r]`)

func needsGuard(text string) bool {
	if text == "" || !strings.ContainsRune("'=+-@\t\r", rune(text[0])) {
		return false
	}
	_, number := Number(text)
	return !number && formula.MatchString(text)
}

// Guard puts ' before text that a spreadsheet would run as a formula.
func Guard(text string) string {
	if needsGuard(text) {
		return "'" + text
	}
	return text
}

// Unguard is the inverse of Guard.
func Unguard(text string) string {
	if rest, found := strings.CutPrefix(text, "'"); found && needsGuard(rest) {
		return rest
	}
	return text
}
