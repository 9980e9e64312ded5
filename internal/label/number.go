package label

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Number returns the finite number that a label spells in decimal notation.
func Number(text string) (float64, bool) {
	for _, c := range []byte(text) {
		if !isDigit(c) && !strings.ContainsRune("+-.eE", rune(c)) {
			return 0, false
		}
	}
	v, err := strconv.ParseFloat(text, 64)
	return v, err == nil
}

// The thousands of a number whose decimal mark is a point, and a comma. India groups by two after the first three.
var grouped = map[byte]*regexp.Regexp{
	'.': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(?:(?:,\d\d\d?)*,\d{3}|(?: \d{3})+)(?:\.\d*)?$`),
	',': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(?:(?:\.\d{3})+|(?: \d{3})+)(?:,\d*)?$`),
}

// OtherMark returns a comma for a point, and a point for a comma.
func OtherMark(mark byte) byte { return '.' + ',' - mark }

// WithPoint rewrites a number that has a given decimal mark, and perhaps thousands separators, with a point and none.
func WithPoint(text string, mark byte) (plain string, ok bool) {
	if other := OtherMark(mark); strings.IndexByte(text, other) >= 0 || strings.IndexByte(text, ' ') >= 0 {
		if !grouped[mark].MatchString(text) {
			return "", false
		}
		text = strings.ReplaceAll(strings.ReplaceAll(text, string(other), ""), " ", "")
	}
	text = strings.Replace(text, string(mark), ".", 1)
	_, ok = Number(text)
	return text, ok
}

// numeral returns a label that is a number in its file's style with a decimal point.
func (t Type) numeral(s Spelling) (plain string, ok bool) {
	comma := strings.IndexByte(s.Text, ',') >= 0
	switch {
	case s.Mark == ',' && (comma || !t.points && strings.Contains(s.Text, ".")), s.Mark == UnknownMark && comma:
		plain, ok = WithPoint(s.Text, ',')
	case t.spaced && strings.Contains(s.Text, " "), s.Mark == '.' && comma && t.Kind == Numbers:
		plain, ok = WithPoint(s.Text, '.')
	}
	if !ok {
		_, ok = Number(s.Text)
		return s.Text, ok
	}
	return plain, true
}

// spellNumber gives 1 for 1.0, and 0.3 for 0.30000000000000004. Other digits stay, for 1.10 may not be 1.1.
func spellNumber(plain string) string {
	whole, fraction, found := strings.Cut(plain, ".")
	if found && whole != "" && strings.Trim(fraction, "0") == "" {
		return whole
	}
	const noisy, short, short32 = 14, 8, 6 // significant digits
	if !found || significant(plain) < noisy {
		return plain
	}
	v, _ := Number(plain)
	if rounded := Round(v); significant(FromFloat(rounded, 64)) <= short {
		return FromFloat(rounded, 64)
	}
	if narrow := FromFloat(v, 32); Round(float64(float32(v))) == Round(v) && significant(narrow) <= short32 {
		return narrow
	}
	return plain
}

// Round removes the error that binary arithmetic leaves in the last digits of a number.
func Round(v float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 13, 64), 64)
	return rounded
}

func significant(plain string) int {
	mantissa, _, _ := strings.Cut(strings.ToLower(plain), "e")
	return len(strings.TrimLeft(strings.Replace(mantissa, ".", "", 1), "+-0"))
}

// isCode reports whether digits are an id rather than an amount: 007, or more than a float64 holds.
func isCode(text string) bool {
	const exactDigits = 15
	digits := strings.TrimLeft(text, "+-")
	return len(digits) > 1 && digits[0] == '0' && digits[1] != '.' || len(digits) > exactDigits && !strings.ContainsAny(digits, ".eE")
}

func numberLikeness(v float64) string {
	if math.Abs(v) < 1e6 { // above that, the last digits may be a timestamp's microseconds
		v = Round(v)
	}
	return FromFloat(v, 64)
}

var release = regexp.MustCompile(`^(\d+)(?:\.(\d|[1-4]\d))?$`)

// versionDoubt returns a label such as 3.12 if the column may hold versions, whose order as numbers would be wrong.
// Steps of 0.05, and fractions of one, are what doses look like.
func versionDoubt(texts []string) (doubtful string) {
	highest, candidates := map[string]string{}, []string{} // the highest minor of one digit, by major
	for _, text := range texts {
		switch parts := release.FindStringSubmatch(text); {
		case parts == nil:
			return ""
		case len(parts[2]) == 1:
			highest[parts[1]] = max(highest[parts[1]], parts[2])
		case len(parts[2]) == 2:
			candidates = append(candidates, text)
		}
	}
	slices.Sort(candidates)
	for _, text := range candidates {
		major, minor, _ := strings.Cut(text, ".")
		if highest[major] > minor[:1] && minor[1] != '5' && (major != "0" || highest[major] >= "7" && minor <= "12") {
			doubtful = cmp.Or(doubtful, text)
		}
	}
	return doubtful
}

// hasSpacedThousands reports whether a column has 1 000 beside a smaller number. By themselves, such labels may be ids in two parts.
func hasSpacedThousands(spellings []Spelling) bool {
	spaced, small := false, false
	for _, s := range spellings {
		text := Trim(s.Text)
		if text != "" && isDigit(text[0]) && strings.Contains(text, " ") {
			spaced = spaced || grouped['.'].MatchString(text)
		} else if text != "" && isDigit(text[0]) {
			small = true
		}
	}
	return spaced && small
}
