package number

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	// qualified is a number with a sign of a limit, a currency or a unit.
	qualified = regexp.MustCompile(
		`^([<>≤≥]=?)? *(\p{Sc}?) *([-+]?[.,]?\d(?:[\d., ]*\d)?(?:[eE][-+]?\d+)?) *((?:[\pL%‰°\p{Sc}/][\pL%°/²³·^\p{Sc}]*(?:-?\d)?)?)$`)
	namedLimit = regexp.MustCompile(`(?i)^(?:([<>]) *[a-z]{2,5}|OOR *([<>]))$`) // <LOD, and Bio-Plex's OOR <

	belowLimit = &Cause{"is below a detection limit", "set ingest.below_limit to missing, limit, half or zero"}
	aboveLimit = &Cause{"is above a detection limit", "set ingest.above_limit to missing or limit"}
	noLimit    = &Cause{"does not say what its detection limit is", "write the limit there, as in <0.5, or take such values as missing"}
)

// Read reads a field that Parse has refused, and returns its unit too. Times are given in seconds, and sizes in bytes.
func (p *Parser) Read(field string, refusal *Cause) (v float64, unit string, cause *Cause) {
	digits := strings.TrimRightFunc(field, func(r rune) bool { return 'a' <= r|0x20 && r|0x20 <= 'z' || r == '%' })
	if unit = field[len(digits):]; unit != "" && unit != "e" && unit != "E" && p.Mark != 0 && !p.Exact && len(p.sentinels) == 0 {
		digits = strings.TrimSuffix(digits, " ")
		if v, plain := parseDecimal([]byte(digits), p.Mark); plain && digits[len(digits)-1] != p.Mark {
			v, unit = InBaseUnit(v, unit)
			return v, unit, nil
		}
	}
	return p.readAsWritten(field, refusal)
}

// readAsWritten is Read for more than a plain number and a plain unit. It takes ten times as long.
func (p *Parser) readAsWritten(field string, refusal *Cause) (v float64, unit string, cause *Cause) {
	field = strings.TrimSpace(typography.Replace(field))
	if parts := namedLimit.FindStringSubmatch(field); parts != nil {
		v, cause = p.beyond(parts[1]+parts[2], math.NaN())
		return v, "", cause
	}
	var parts []string
	if first, _ := utf8.DecodeRuneInString(field); !unicode.IsLetter(first) { // spares labels the search
		parts = qualified.FindStringSubmatch(field)
	}
	switch {
	case p.Typed && strings.HasPrefix(field, "="):
		return math.NaN(), "", formula
	case parts == nil || parts[1]+parts[2]+parts[4] == "" || strings.EqualFold(parts[4], "e"):
		return math.NaN(), "", refusal
	}
	if v, cause = p.parseAsWritten(parts[3]); cause != nil {
		return v, "", cause
	}
	if parts[1] != "" {
		v, cause = p.beyond(parts[1], v)
	}
	if p.Exact && cause == nil { // a conversion would lose the unit
		return math.NaN(), "", hasUnit
	}
	if slices.Contains(p.sentinels, v) {
		v = math.NaN()
	}
	v, unit = InBaseUnit(v, parts[2]+parts[4])
	return v, unit, cause
}

var hasUnit = &Cause{"has a unit, which an array cannot hold", "build the tensor with a pipeline that has no decompose section"}

// Limit returns "below" or "above" for a field with the sign of a detection limit, and otherwise "".
func Limit(field string) string {
	switch {
	case strings.ContainsAny(field, "<≤"):
		return "below"
	case strings.ContainsAny(field, ">≥"):
		return "above"
	}
	return ""
}

// beyond returns what stands for a value beyond a limit, which is NaN if the field does not give it.
func (p *Parser) beyond(sign string, limit float64) (float64, *Cause) {
	way, unstated := p.Below, belowLimit
	if Limit(sign) == "above" {
		way, unstated = p.Above, aboveLimit
	}
	switch {
	case way == "":
		return math.NaN(), unstated
	case way == "missing":
		return math.NaN(), nil
	case way == "zero":
		return 0, nil
	case math.IsNaN(limit):
		return limit, noLimit
	case way == "half":
		return limit / 2, nil
	}
	return limit, nil
}

// The units of time. Those below a second divide, since 1e9 is exact and 1e-9 is not.
var (
	perSecond = map[string]float64{
		"ps": 1e12, "ns": 1e9, "nsec": 1e9, "us": 1e6, "µs": 1e6, "μs": 1e6, "usec": 1e6, "ms": 1e3, "msec": 1e3,
		"nanoseconds": 1e9, "microseconds": 1e6, "milliseconds": 1e3,
	}
	seconds = map[string]float64{"s": 1, "sec": 1, "secs": 1, "second": 1, "seconds": 1, "min": 60, "h": 3600, "hr": 3600}
	octets  = map[string]float64{
		"B": 1, "byte": 1, "bytes": 1, "kB": 1e3, "KB": 1e3, "MB": 1e6, "GB": 1e9, "TB": 1e12,
		"KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30, "TiB": 1 << 40,
	}
)

// InBaseUnit converts a time to seconds, and a size to bytes. A value in any other unit stays as it is.
func InBaseUnit(v float64, unit string) (float64, string) {
	switch {
	case perSecond[unit] != 0:
		return v / perSecond[unit], "s"
	case seconds[unit] != 0:
		return v * seconds[unit], "s"
	case octets[unit] != 0:
		return v * octets[unit], "B"
	}
	return v, unit
}

const baseUnits = `[fpnuµμmcdkMG]?(?:g|[lL]|m|M|mol|s|Hz|V|A|W|J|Pa|U|IU|B|Da|N)|%|°[CF]?|K|min|h|hr|sec|days?|years?|ppm|ppb|bp|dB|rpm|` +
	`[aA]\.?[uU]\.?|RFU|RLU|MFI|OD|cps|counts?|cells|copies|op|mmHg|[cmµu]?m[23]`

var knownUnit = regexp.MustCompile(`^(?:\[.*\]|\(.*\)|(?:` + baseUnits + `)[²³]?(?:/(?:` + baseUnits + `)[²³]?)*)$`)

// IsUnit reports whether text is plainly a unit: a common one such as pg/ml, or anything in brackets.
func IsUnit(text string) bool { return knownUnit.MatchString(text) }

// IsNumber reports whether a field is some kind of number, even one that needs a setting before it can be read.
func (p *Parser) IsNumber(field []byte) bool {
	v, cause := p.Parse(field)
	if cause == nil {
		return !math.IsNaN(v)
	}
	_, _, cause = p.Read(string(field), cause)
	return !cause.IsText()
}
