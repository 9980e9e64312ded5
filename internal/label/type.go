package label

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Kind is what all the labels of a column spell.
type Kind string

// The kinds. A pipeline may state the first four.
const (
	Numbers  Kind = "number"
	Versions Kind = "version" // 3.9 comes before 3.12
	Dates    Kind = "date"
	Verbatim Kind = "text"   // no label is spelled anew
	Periods  Kind = "period" // months and quarters
	Times    Kind = "time"   // of day, or elapsed
	Mixed    Kind = ""       // anything else. Numbers among the labels still sort by value, before the rest
)

// Spelling is a label as a file has it, with that file's decimal mark. The mark is 0 for text that has no number style.
type Spelling struct {
	Text string
	Mark byte
}

// UnknownMark is the mark of a file that may have decimal commas, but does not show it.
const UnknownMark = '?'

// Type says how the labels of one column are spelled, compared and sorted. The zero value is that of mixed text.
type Type struct {
	Kind Kind
	// Doubt is a label whose place in the order cannot be told: 01/02/2024, or 3.12 beside 3.9.
	Doubt string

	points  bool // the column has decimal points, although its file has commas
	spaced  bool // it has numbers whose thousands are set off by spaces
	order   DateOrder
	days    bool              // every date is a midnight
	zones   map[time.Time]int // the offset in which each moment is spelled, where there are several
	minutes bool              // 5:30 is minutes and seconds
}

var noLabel = regexp.MustCompile(`(?i)^(|na|n/a|#n/a|nan|nat|null|<na>)$`)

// IsMissing reports whether a label only says that there is none. It stays a label, but does not decide a type.
func IsMissing(text string) bool { return len(text) <= 4 && noLabel.MatchString(text) }

// Infer decides a column's type from all its labels. A kind or an order of dates that is stated holds.
func Infer(spellings []Spelling, stated Kind, order DateOrder) Type {
	if stated == Verbatim || stated == Versions {
		return Type{Kind: stated}
	}
	texts, numerals, t := make([]string, 0, len(spellings)), []string{}, Type{Kind: Numbers}
	t.spaced = hasSpacedThousands(spellings)
	for _, s := range spellings {
		if s.Text = Trim(s.Text); IsMissing(s.Text) {
			continue
		}
		texts = append(texts, s.Text)
		if plain, ok := t.numeral(s); ok {
			numerals = append(numerals, plain)
			_, inStyle := WithPoint(s.Text, ',')
			t.points = t.points || s.Mark == ',' && !inStyle
		}
	}
	if len(texts) == 0 {
		return Type{}
	}
	if stated == Numbers {
		return t
	}
	if len(numerals) == len(texts) {
		t.Doubt = versionDoubt(numerals)
		return t
	}
	slices.Sort(texts) // so that the order of the rows does not change a message
	if stated == Dates {
		texts = slices.DeleteFunc(texts, func(text string) bool { return !spellsTime(text) })
	}
	if dates, ok := inferDates(texts, order); ok {
		return dates
	}
	for _, infer := range []func([]string) (Type, bool){inferPeriods, inferTimes} {
		if found, ok := infer(texts); ok {
			return found
		}
	}
	return Type{points: t.points}
}

// Of is Infer for labels that have been spelled already.
func Of(labels []string) Type {
	spellings := make([]Spelling, len(labels))
	for i, text := range labels {
		spellings[i].Text = text
	}
	return Infer(spellings, Mixed, "")
}

// Key returns the one spelling of a label: 1 for 1.0, and ISO 8601 for a date.
func (t Type) Key(s Spelling) string {
	if t.Kind == Verbatim {
		return s.Text
	}
	s.Text = Trim(s.Text)
	if t.Kind == Dates {
		if moment, ok := Date(s.Text, t.order); ok {
			return t.spellDate(moment)
		}
	}
	plain, ok := t.numeral(s)
	if !ok || t.Kind == Versions || s.Mark == UnknownMark && grouped[','].MatchString(s.Text) && plain == s.Text {
		return s.Text // under an unknown mark, 1.000 may be one or a thousand
	}
	return spellNumber(plain)
}

// Key returns the spelling of a label that stands alone, as a setting's does.
func Key(text string) string { return Of([]string{text}).Key(Spelling{Text: text}) }

// position is a label's place on its type's scale. The second part holds the nanoseconds that the first would round.
type position [2]float64

func (t Type) position(key string) (position, bool) {
	moment, ok := time.Time{}, false
	switch t.Kind {
	case Dates:
		moment, ok = Date(key, "")
	case Periods:
		moment, ok = period(key)
	case Times:
		seconds, ok := elapsed(key, t.minutes)
		return position{seconds}, ok
	case Numbers, Mixed:
		v, ok := Number(key)
		return position{v}, ok
	}
	return position{float64(moment.Unix()), float64(moment.Nanosecond())}, ok
}

// Sort returns the positions of some keys in ascending order. Those that are not of the type come last, in natural order.
func (t Type) Sort(keys []string) []int {
	order, positions, placed := make([]int, len(keys)), make([]position, len(keys)), make([]bool, len(keys))
	for i, key := range keys {
		order[i] = i
		positions[i], placed[i] = t.position(key)
	}
	slices.SortFunc(order, func(i, j int) int {
		switch {
		case placed[i] && placed[j] && positions[i] != positions[j]:
			return slices.Compare(positions[i][:], positions[j][:])
		case placed[i] && !placed[j]:
			return -1
		case placed[j] && !placed[i]:
			return 1
		}
		return Compare(keys[i], keys[j])
	})
	return order
}

// Against orders a key and a bound, if the two can be compared. In a mixed column the bound's own type decides.
func (t Type) Against(bound string) func(key string) (order int, ok bool) {
	if t.Kind == Mixed || t.Kind == Verbatim {
		t = Of([]string{bound})
	}
	if t.Kind == Dates && strings.HasSuffix(bound, "Z") { // Key would drop the zone
		return func(key string) (int, bool) { return compareDates(key, bound) }
	}
	bound = t.Key(Spelling{Text: bound})
	limit, known := t.position(bound)
	return func(key string) (int, bool) {
		switch t.Kind {
		case Versions:
			return Compare(key, bound), true
		case Dates:
			return compareDates(key, bound)
		}
		at, ok := t.position(key)
		return slices.Compare(at[:], limit[:]), ok && known
	}
}

// Amount returns a form that two keys share if they mean the same on the type's scale, as 0.5 and 0.50 do, or "".
// For a date it is the time on the date's own clock.
func (t Type) Amount(key string) string {
	at, ok := t.position(key)
	switch {
	case !ok || t.Doubt != "" && t.Kind == Numbers:
		return ""
	case t.Kind == Dates:
		moment, _ := Date(key, "")
		return FormatDate(onTheClock(moment))
	case (t.Kind == Numbers || t.Kind == Mixed) && isCode(key):
		return ""
	}
	return numberLikeness(at[0])
}

// Likeness returns a form that two keys share if they are probably one label, and what makes them so.
func (t Type) Likeness(key string) (form, why string) {
	if t.Kind == Verbatim {
		return key, ""
	}
	if t.Doubt = ""; t.Kind != Dates {
		if amount := t.Amount(key); amount != "" {
			return "\x00" + amount, cmp.Or(map[Kind]string{Periods: "spell one month", Times: "spell one time"}[t.Kind], "spell one number")
		}
	}
	if t.Kind == Mixed && startsWithDay.MatchString(key) {
		if moment, ok := Date(key, ""); ok {
			return "\x01" + FormatDate(moment), "spell one date"
		}
	}
	return strings.ToLower(strings.Join(strings.Fields(key), " ")), "differ only by case or spacing"
}

// startsWithDay spares most labels the search for a date's layout.
var startsWithDay = regexp.MustCompile(`^\d+[-/. ]\w+[-/. ]\d`)

var padding = regexp.MustCompile(`(^|[^\d.,:])0+(\d)`)

// Unpadded returns a label without the zeros before its numbers: A1 for A01.
func Unpadded(text string) string {
	if !strings.Contains(text, "0") {
		return text
	}
	return padding.ReplaceAllString(text, "$1$2")
}

func spellsTime(text string) bool {
	_, byDay := Date(text, DayFirst)
	_, byMonth := Date(text, MonthFirst)
	_, isPeriod := period(text)
	_, isTime := elapsed(text, false)
	return byDay || byMonth || isPeriod || isTime && text != "0"
}

// Stray returns a label that is no date or time where most are, since it hides their order. Otherwise it returns "".
func Stray(keys []string) (stray string) {
	times := 0
	for _, key := range keys {
		if spellsTime(key) {
			times++
		} else {
			stray = max(stray, key)
		}
	}
	if 2*times < len(keys) {
		return ""
	}
	return cmp.Or(stray, slices.Max(slices.Concat(keys, []string{""})))
}
