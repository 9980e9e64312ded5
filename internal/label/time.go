package label

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	months = []string{
		"Jan 2006", "January 2006", "Jan-2006", "January-2006", "Jan-06", "Jan2006", "Jan '06", "2006 Jan", "2006-Jan", "2006 January",
		"2006-01", "2006/01", "1/2006", "1-2006",
	}
	yearless = []string{"Jan", "January", "2-Jan", "2 Jan", "Jan 2", "2 January", "January 2"}
	quarter  = regexp.MustCompile(`^(?:Q([1-4])[ /-]?(\d{4})|(\d{4})[ /-]?Q([1-4]))$`)
)

// period returns the start of a month or a quarter, or of a day with no year, which is then year 0.
func period(text string) (time.Time, bool) {
	if parts := quarter.FindStringSubmatch(text); parts != nil {
		number, _ := strconv.Atoi(parts[1] + parts[4])
		year, _ := strconv.Atoi(parts[2] + parts[3])
		return time.Date(year, time.Month(3*number-2), 1, 0, 0, 0, 0, time.UTC), true
	}
	if !strings.Contains(text, "Septe") {
		text = strings.Replace(text, "Sept", "Sep", 1)
	}
	if t, ok := parse(text, months); ok {
		return t, plausible(t)
	}
	return parse(text, yearless)
}

// inferPeriods doubts the order of months with no year that may run from autumn into spring.
func inferPeriods(texts []string) (Type, bool) {
	t, seen := Type{Kind: Periods}, map[time.Month]string{}
	for _, text := range texts {
		start, ok := period(text)
		if !ok {
			return Type{}, false
		}
		if start.Year() == 0 {
			seen[start.Month()] = text
		}
	}
	if len(seen) < 12 && seen[time.January]+seen[time.February] != "" {
		t.Doubt = max(seen[time.November], seen[time.December])
	}
	return t, true
}

var secondsIn = map[string]float64{
	"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "μs": 1e-6, "ms": 1e-3, "s": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60,
	"h": 3600, "hr": 3600, "hour": 3600, "d": 86400, "day": 86400, "w": 604800, "wk": 604800, "week": 604800,
	"mo": 2629800, "month": 2629800, "y": 31557600, "yr": 31557600, "year": 31557600,
}

var (
	// A clock may follow a number of days, as pandas, Python, .NET and Slurm write them.
	clock    = regexp.MustCompile(`^(?:(\d+)(?: days?,? |d ?|[.-]))?(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?$`)
	halfDay  = regexp.MustCompile(`(?i)^(\d\d?)((?::\d\d){0,2}) ?([ap])\.?m\.?$`)
	timePart = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?(\pL+) ?`)
)

// elapsed returns the seconds of a time of day or a duration. Under minutes, 5:30 is minutes and seconds.
func elapsed(text string, minutes bool) (seconds float64, ok bool) {
	number := func(text string) float64 {
		v, _ := strconv.ParseFloat(text, 64)
		return v
	}
	if parts := halfDay.FindStringSubmatch(text); parts != nil {
		hour := int(number(parts[1]))
		rest, ok := elapsed("0"+(parts[2] + ":00:00")[:6], false)
		if strings.EqualFold(parts[3], "p") {
			rest += 12 * 3600
		}
		return float64(hour%12*3600) + rest, ok && hour >= 1 && hour <= 12
	}
	if parts := clock.FindStringSubmatch(text); parts != nil {
		if minutes && parts[1]+parts[4] == "" {
			return 60*number(parts[2]) + number(parts[3]), true
		}
		return 86400*number(parts[1]) + 3600*number(parts[2]) + 60*number(parts[3]) + number(parts[4]), true
	}
	if text == "0" {
		return 0, true
	}
	rest, negative := strings.CutPrefix(text, "-")
	for rest != "" {
		parts := timePart.FindStringSubmatch(rest)
		if parts == nil {
			return 0, false
		}
		unit := secondsIn[parts[2]]
		if unit == 0 && len(parts[2]) > 2 {
			unit = secondsIn[strings.TrimSuffix(strings.ToLower(parts[2]), "s")]
		}
		if ok = unit != 0; !ok {
			return 0, false
		}
		seconds, rest = seconds+number(parts[1])*unit, rest[len(parts[0]):]
	}
	if negative {
		seconds = -seconds
	}
	return seconds, ok
}

// inferTimes takes 59:30 for minutes where the column goes on to 1:00:00, as plate readers have it.
func inferTimes(texts []string) (Type, bool) {
	firstWithSeconds := 0.0
	for _, text := range texts {
		seconds, ok := elapsed(text, false)
		if !ok {
			return Type{}, false
		}
		if strings.Count(text, ":") == 2 && (firstWithSeconds == 0 || seconds < firstWithSeconds) {
			firstWithSeconds = seconds
		}
	}
	return Type{Kind: Times, minutes: firstWithSeconds >= 3600 && firstWithSeconds < 7200}, true
}

var (
	commitHash = regexp.MustCompile(`^[0-9a-f]{7,64}$`)
	weekday    = regexp.MustCompile(`(?i)^((mon|tues|wednes|thurs|fri|satur|sun)day|mon|tue|wed|thu|fri|sat|sun)$`)
	// yearLast matches 31_01_2024, 31012024 and Okt 2023, after any text that is the same for all.
	yearLast  = regexp.MustCompile(`^(\D*(?:\d\d?[-_./ ]\w{1,3}|\pL{3,}\.?)[-_./ ]|\D*[0-3]\d[0-3]\d)(?:19|20)\d\d$`)
	yearFirst = regexp.MustCompile(`(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d$`)
)

// OutOfTime returns one of some labels if they stand for times but do not sort by them, and otherwise "". Such are commit hashes,
// weekdays, and dates with the year last that no layout reads.
func OutOfTime(keys []string) string {
	all := func(holds func(string) bool) bool {
		return len(keys) > 1 && !slices.ContainsFunc(keys, func(key string) bool { return !holds(key) })
	}
	hashes := all(commitHash.MatchString) && slices.ContainsFunc(keys, func(key string) bool { return strings.ContainsAny(key, "abcdef") })
	sameStart := func(key string) bool { return key[:len(key)-4] == keys[0][:len(keys[0])-4] }
	if hashes || all(weekday.MatchString) || all(yearLast.MatchString) && !all(sameStart) && !all(yearFirst.MatchString) {
		return slices.Min(keys)
	}
	return ""
}
