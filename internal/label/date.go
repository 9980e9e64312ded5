package label

import (
	"regexp"
	"strings"
	"time"
)

// DateOrder says how to read a date such as 01/02/2024.
type DateOrder string

// The orders. Under the zero value, such dates are read only if they have dots, which mean day first.
const (
	DayFirst   DateOrder = "day_first"
	MonthFirst DateOrder = "month_first"
)

var (
	plainDays = []string{
		"2006-1-2", "2006/1/2", "2006.01.02", "2-Jan-2006", "2-Jan-06", "2 Jan 2006", "2 January 2006", "2Jan2006", "2006-Jan-2",
		"Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "January 2 2006", "Monday, January 2, 2006", "Mon, 2 Jan 2006",
	}
	orderedDays = map[DateOrder][]string{
		"":         {"2.1.2006", "02.01.06"},
		DayFirst:   {"2.1.2006", "02.01.06", "2/1/2006", "2/1/06", "2-1-2006", "02-01-06"},
		MonthFirst: {"1.2.2006", "01.02.06", "1/2/2006", "1/2/06", "1-2-2006", "01-02-06"},
	}
	clocks = []string{
		"15:04:05", "15:04:05Z07:00", "15:04", "15:04Z07:00", "15:04:05Z0700", "15:04:05Z07", "15:04:05 Z07:00", "15:04:05 Z0700",
		"15:04 Z07:00", "15:04 Z0700", "15:04:05 Z0700 MST", "15:04:05 UTC", "15:04:05 GMT", "3:04:05 PM", "3:04 PM", "3:04:05PM", "3:04PM",
	}
	// These put the time of day before the year, as date and git print it.
	stamps = []string{"Mon Jan _2 15:04:05 2006", "Mon Jan _2 15:04:05 2006 -0700", "Mon Jan _2 15:04:05 UTC 2006"}

	dayAndClock = regexp.MustCompile(`^(.*\d),?[T ](\d\d?:\d\d.*)$`)
)

// Date returns the moment that a label spells, in the zone that it names or else in UTC.
func Date(text string, order DateOrder) (time.Time, bool) {
	if !mayBeDate(text) {
		return time.Time{}, false
	}
	t, ok := parse(text, []string{time.DateOnly, "2006-01-02T15:04:05", time.DateTime, time.RFC3339})
	if !ok {
		t, ok = parseDayAndClock(text, order)
	}
	if !ok {
		t, ok = parse(text, stamps)
	}
	return t, ok && plausible(t)
}

// plausible keeps ids such as 1001-1-2 from passing for dates.
func plausible(t time.Time) bool { return t.Year() >= 1600 && t.Year() < 2300 }

func parseDayAndClock(text string, order DateOrder) (time.Time, bool) {
	day, clock := text, ""
	if parts := dayAndClock.FindStringSubmatch(text); parts != nil {
		day, clock = parts[1], strings.ToUpper(parts[2])
	}
	date, ok := parse(day, orderedDays[order])
	if !ok {
		date, ok = parse(day, plainDays)
	}
	if !ok || clock == "" {
		return date, ok
	}
	at, ok := parse(clock, clocks)
	return time.Date(date.Year(), date.Month(), date.Day(), at.Hour(), at.Minute(), at.Second(), at.Nanosecond(), at.Location()), ok
}

// mayBeDate spares most labels the search through the layouts.
func mayBeDate(text string) bool {
	numerals, breaks := 0, 0
	for _, c := range []byte(text) {
		if isDigit(c) {
			numerals++
		} else {
			breaks++
		}
	}
	return numerals >= 3 && breaks >= 2 && len(text) <= 64
}

// parse never consults the machine's own zone, so that a label means the same everywhere.
func parse(text string, layouts []string) (time.Time, bool) {
	for _, layout := range layouts {
		if t, err := time.ParseInLocation(layout, text, time.UTC); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

// FormatDate spells a moment in ISO 8601, on its own clock. UTC is not named, and neither is its midnight.
func FormatDate(t time.Time) string {
	if _, offset := t.Zone(); offset != 0 {
		return t.Format(time.RFC3339Nano)
	}
	return strings.TrimSuffix(t.Format("2006-01-02T15:04:05.999999999"), "T00:00:00")
}

// onTheClock returns the time that a moment's own clock shows, without its zone.
func onTheClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

func dayOf(t time.Time) time.Time { return onTheClock(t).Truncate(24 * time.Hour) }

// inferDates returns the type of a column whose labels are all dates. Without a stated order it finds the one that fits them all.
func inferDates(texts []string, stated DateOrder) (Type, bool) {
	fits := func(order DateOrder) (moments []time.Time, misfit string) {
		for _, text := range texts {
			t, ok := Date(text, order)
			if !ok {
				return nil, text
			}
			moments = append(moments, t)
		}
		return moments, ""
	}
	if moments, misfit := fits(stated); misfit == "" || stated != "" {
		return datesOf(stated, moments), misfit == ""
	}
	byDay, notByDay := fits(DayFirst)
	byMonth, _ := fits(MonthFirst)
	switch {
	case byDay == nil && byMonth == nil:
		for _, text := range texts {
			_, day := Date(text, DayFirst)
			if _, month := Date(text, MonthFirst); !day && !month {
				return Type{}, false
			}
		}
		return Type{Kind: Dates, Doubt: notByDay}, true
	case byDay == nil:
		return datesOf(MonthFirst, byMonth), true
	}
	for i := range byMonth {
		if !byMonth[i].Equal(byDay[i]) {
			return Type{Kind: Dates, Doubt: texts[i]}, true
		}
	}
	return datesOf(DayFirst, byDay), true
}

// datesOf settles how moments are spelled: as days if all are midnights, and each in one zone.
func datesOf(order DateOrder, moments []time.Time) Type {
	t, uses := Type{Kind: Dates, order: order, days: true}, map[int]int{}
	for _, moment := range moments {
		_, offset := moment.Zone()
		uses[offset]++
		t.days = t.days && dayOf(moment).Equal(onTheClock(moment))
	}
	if len(uses) < 2 {
		return t
	}
	t.zones = map[time.Time]int{}
	for _, moment := range moments {
		_, offset := moment.Zone()
		if other, seen := t.zones[moment.UTC()]; !seen || uses[offset] > uses[other] || uses[offset] == uses[other] && offset > other {
			t.zones[moment.UTC()] = offset
		}
	}
	return t
}

func (t Type) spellDate(moment time.Time) string {
	if t.days && dayOf(moment).Equal(onTheClock(moment)) {
		return FormatDate(dayOf(moment))
	}
	if offset, ok := t.zones[moment.UTC()]; ok {
		moment = moment.In(time.FixedZone("", offset))
	}
	return FormatDate(moment)
}

// compareDates holds a label against a bound. A bound with no zone is on the label's clock, and one with no time of day
// stands for its whole day.
func compareDates(text, bound string) (order int, ok bool) {
	t, ok := Date(text, "")
	limit, ok2 := Date(bound, "")
	if _, offset := limit.Zone(); len(bound) == len(time.DateOnly) {
		t = dayOf(t)
	} else if offset == 0 && !strings.HasSuffix(bound, "Z") {
		t = onTheClock(t)
	}
	return t.Compare(limit), ok && ok2
}
