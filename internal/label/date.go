package label

import (
	"regexp"
	"strings"
	"time"
)

// DateOrder says how to read a date such as 01/02/2024.
type DateOrder string

// The orders. Under the zero value such dates are not read.
const (
	DayFirst   DateOrder = "day_first"
	MonthFirst DateOrder = "month_first"
)

var (
	plainDays = []string{
		"2006-1-2", "2006/1/2", "2006.01.02", "2.1.2006", "2-Jan-2006", "2-Jan-06", "2 Jan 2006", "2 January 2006",
		"Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "January 2 2006", "Monday, January 2, 2006",
	}
	orderedDays = map[DateOrder][]string{
		DayFirst:   {"2/1/2006", "2/1/06", "2-1-2006"},
		MonthFirst: {"1/2/2006", "1/2/06", "1-2-2006"},
	}
	clocks = []string{
		"15:04:05",
		"15:04",
		"15:04:05Z07:00",
		"15:04Z07:00",
		"15:04:05Z0700",
		"15:04:05Z07",
		"15:04:05 Z07:00",
		"15:04:05 UTC",
		"3:04:05 PM",
		"3:04 PM",
	}

	dayAndClock = regexp.MustCompile(`^(.*\d),?[T ](\d\d?:\d\d.*)$`)
)

// Date returns the moment that a label spells, in UTC.
func Date(text string, order DateOrder) (time.Time, bool) {
	if !mayBeDate(text) {
		return time.Time{}, false
	}
	day, clock := text, ""
	if parts := dayAndClock.FindStringSubmatch(text); parts != nil {
		day, clock = parts[1], parts[2]
	}
	date, ok := parse(day, plainDays)
	if !ok {
		date, ok = parse(day, orderedDays[order])
	}
	if !ok || clock == "" {
		return date, ok
	}
	at, ok := parse(clock, clocks)
	return time.Date(date.Year(), date.Month(), date.Day(), at.Hour(), at.Minute(), at.Second(), at.Nanosecond(), at.Location()).UTC(), ok
}

// mayBeDate spares most labels the search through the layouts.
func mayBeDate(text string) bool {
	numerals, breaks := 0, 0
	for _, c := range []byte(text) {
		if isDigit(c) {
			numerals++
		} else if strings.IndexByte("-/. ", c) >= 0 {
			breaks++
		}
	}
	return numerals >= 3 && breaks >= 2 && len(text) <= 64
}

func parse(text string, layouts []string) (time.Time, bool) {
	for _, layout := range layouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

// FormatDate spells a moment in ISO 8601, without the time of day at midnight.
func FormatDate(t time.Time) string {
	return strings.TrimSuffix(t.UTC().Format("2006-01-02T15:04:05.999999999"), "T00:00:00")
}

// NeedsOrder reports whether a label is a date only once the order of day and month is known.
func NeedsOrder(text string) bool {
	if text == "" || !isDigit(text[0]) || digits(text) > 2 {
		return false
	}
	_, plain := Date(text, "")
	_, day := Date(text, DayFirst)
	_, month := Date(text, MonthFirst)
	return !plain && (day || month)
}

// InferOrder finds the order under which all the labels that need one are dates.
// If there is none, or the two give different dates, it returns a label that shows the doubt.
func InferOrder(labels []string) (order DateOrder, doubtful string) {
	var notDay, notMonth, either string
	for _, text := range labels {
		if !NeedsOrder(text) {
			continue
		}
		switch day, month := Key(text, DayFirst), Key(text, MonthFirst); {
		case day == text:
			notDay = text
		case month == text:
			notMonth = text
		case day != month && either == "":
			either = text
		}
	}
	switch {
	case notDay != "" && notMonth != "":
		return "", notDay
	case notDay != "":
		return MonthFirst, ""
	case notMonth == "" && either != "":
		return "", either
	}
	return DayFirst, ""
}
