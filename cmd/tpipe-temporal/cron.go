package main

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron"
	"go.temporal.io/sdk/client"

	"github.com/tpipe-dev/tpipe/ingest/problem"
)

func badCron(format string, args ...any) error {
	return problem.BadSetting("--cron", format, args...).
		WithHint("give the minute, hour, day of the month, month and weekday, as in '15 2 * * *'")
}

// specOf returns the times at which cron would run a line. Temporal reads one differently: it wants both the day of the month and
// the weekday where cron wants either, and it drops a time that the change to summer time skips.
func specOf(line string, zone *time.Location, now time.Time) (client.ScheduleSpec, error) {
	spec := client.ScheduleSpec{TimeZoneName: zone.String()}
	if line = strings.TrimSpace(line); strings.HasPrefix(line, "@every") {
		spec.CronExpressions = []string{line}
		return spec, nil
	}
	parsed, err := cron.ParseStandard(withoutSeven(line))
	times, ok := parsed.(*cron.SpecSchedule)
	if err != nil || !ok {
		return spec, badCron("%q is not a cron line: %v", line, err)
	}
	if times.Next(now.UTC()).IsZero() {
		return spec, badCron("%q names a day that never comes", line)
	}
	const star = 1 << 63 // the library's mark on a field that starts with *
	days := client.ScheduleCalendarSpec{
		Minute: ranges(times.Minute), Hour: ranges(times.Hour), Month: ranges(times.Month),
		DayOfMonth: ranges(times.Dom), DayOfWeek: ranges(times.Dow),
	}
	spec.Calendars = []client.ScheduleCalendarSpec{days}
	if (times.Dom|times.Dow)&star == 0 {
		spec.Calendars = append(spec.Calendars, days)
		spec.Calendars[0].DayOfWeek, spec.Calendars[1].DayOfMonth = nil, nil // which stands for any
	}
	spec.Calendars = append(spec.Calendars, skippedTimes(times, now.In(zone))...)
	return spec, nil
}

var upToSeven = regexp.MustCompile(`^(?:(\d)-)?7(?:/(\d))?$`)

// withoutSeven spells out the weekdays that end in 7, which is Sunday to cron but unknown to the library.
func withoutSeven(line string) string {
	fields := strings.Fields(line)
	if len(fields) != 5 {
		return line
	}
	var days []string
	for part := range strings.SplitSeq(fields[4], ",") {
		match := upToSeven.FindStringSubmatch(part)
		if match == nil || match[2] == "0" {
			days = append(days, part)
			continue
		}
		for day, step := (match[1] + "7")[0]-'0', (match[2] + "1")[0]-'0'; day <= 7; day += step {
			days = append(days, string('0'+day%7))
		}
	}
	return strings.Join(append(fields[:4], strings.Join(days, ",")), " ")
}

// ranges lists the values of a field, which has a bit for each.
func ranges(bits uint64) (all []client.ScheduleRange) {
	for value := range 60 {
		switch last := len(all) - 1; {
		case bits>>value&1 == 0:
		case last >= 0 && all[last].End == value-1:
			all[last].End = value
		default:
			all = append(all, only(value)...)
		}
	}
	return all
}

func only(value int) []client.ScheduleRange {
	return []client.ScheduleRange{{Start: value, End: value}}
}

// skippedTimes gives a run at the end of each jump of the clocks that passes over one of a line's times.
func skippedTimes(times *cron.SpecSchedule, from time.Time) (calendars []client.ScheduleCalendarSpec) {
	const lastYear = 2099 // that Temporal's calendars know
	var days []string
	for at := from; ; {
		_, before := at.Zone()
		_, end := at.ZoneBounds()
		if !end.After(at) && !end.IsZero() { // where the zone's table gives way to its rule
			end = at.AddDate(0, 0, 1)
		}
		if at = end; at.IsZero() || at.Year() > lastYear {
			return calendars
		}
		_, after := at.Zone()
		// UTC has no jumps, so there the library finds the times that the local clock lacks.
		first, resumed := at.UTC().Add(time.Duration(before)*time.Second), at.UTC().Add(time.Duration(after)*time.Second)
		if next := times.Next(first.Add(-time.Second)); next.IsZero() || !next.Before(resumed) {
			continue
		}
		day := resumed.Format("01-02 15:04")
		if !slices.Contains(days, day) {
			days, calendars = append(days, day), append(calendars, client.ScheduleCalendarSpec{
				Minute: only(resumed.Minute()), Hour: only(resumed.Hour()),
				DayOfMonth: only(resumed.Day()), Month: only(int(resumed.Month())),
			})
		}
		c := &calendars[slices.Index(days, day)]
		c.Year = append(c.Year, only(resumed.Year())...)
	}
}
