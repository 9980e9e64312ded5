package diagnose

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/tpipe-dev/tpipe/decompose/watch"
)

// sentence tells a change, as in: join is 13% slower on all 4 hosts since 2025-03-31 (75.3 → 86.1 ms on arm).
func (r Watched) sentence(c watch.Change) string {
	subject, where, since := r.subject(c), r.where(c), r.runs().Labels[c.Start]
	if c.Kind == watch.New || c.Kind == watch.Gone {
		return fmt.Sprintf("%s is %s%s since %s", subject, c.Kind, where, since)
	}
	amount, runs, text := r.amount(c)+where, english.Plural(c.Runs, "run", ""), ""
	switch {
	case c.Kind == watch.Spike && c.Runs == 1:
		text = fmt.Sprintf("%s was %s in the one run %s", subject, amount, since)
	case c.Kind == watch.Spike:
		text = fmt.Sprintf("%s was %s for %s from %s", subject, amount, runs, since)
	case c.Kind == watch.Drift && c.Start+c.Runs < len(r.runs().Labels):
		text = fmt.Sprintf("%s drifted %s over %s from %s", subject, amount, runs, since)
	case c.Kind == watch.Drift:
		text = fmt.Sprintf("%s has drifted %s over the %s since %s", subject, amount, runs, since)
	case !c.Holds:
		text = fmt.Sprintf("%s was %s for a time from %s", subject, amount, since)
	default:
		text = fmt.Sprintf("%s is %s since %s", subject, amount, since)
	}
	if text += " (" + r.example(c) + ")"; c.Accepted {
		text += ", which was accepted"
	}
	return text
}

func (r Watched) subject(c watch.Change) string {
	switch name := r.Axes[r.Subjects].Name; {
	case c.Labels[r.Subjects] != "":
		return c.Labels[r.Subjects]
	case watch.NamesBenchmarks(name):
		return "the whole suite"
	default:
		return "every " + name
	}
}

// where names the change's labels on the other axes, as " on arm" or " on all 4 hosts".
func (r Watched) where(c watch.Change) (text string) {
	for mode, axis := range r.Axes {
		if mode == r.Mode || mode == r.Subjects || len(axis.Labels) == 1 {
			continue
		}
		covered, preposition := map[string]bool{}, " on "
		for _, s := range c.Series {
			covered[s.Labels[mode]] = true
		}
		if mode == r.Axes.Mode("metric") {
			preposition = " in "
		}
		switch many := english.Plural(len(covered), axis.Name, ""); {
		case c.Labels[mode] != "":
			text += preposition + c.Labels[mode]
		case len(covered) == 2 && len(axis.Labels) == 2:
			text += preposition + "both " + english.PluralWord(2, axis.Name, "")
		case len(covered) == len(axis.Labels):
			text += preposition + "all " + many
		default:
			text += preposition + many
		}
	}
	return text
}

// unit returns that of a series's values, or nothing if the data does not say.
func (r Watched) unit(labels []string) string {
	if mode := r.Axes.Mode("metric"); mode >= 0 && r.Metrics && labels[mode] == "time" {
		return "s"
	}
	if strings.EqualFold(r.Unit, "value") {
		return ""
	}
	return r.Unit
}

var namesTime = regexp.MustCompile(`(?i)(^|[^a-zµ/])([nuµm]?s|sec|seconds|time|duration|elapsed|latency)($|[^a-z])`).MatchString

func (r Watched) amount(c watch.Change) string {
	words := []string{"lower", "higher", "as high"}
	mode := r.Axes.Mode("metric")
	isTime := namesTime(r.unit(c.Labels)) || mode >= 0 && namesTime(c.Labels[mode])
	if isTime && c.Worse == (c.Change > 0) { // where lower is worse, it is a rate such as ops_per_s
		words = []string{"faster", "slower", "as slow"}
	}
	word := words[0]
	if c.Change > 0 {
		word = words[1]
	}
	switch percent := 100 * math.Abs(c.Change); {
	case math.IsInf(percent, 0):
		return word
	case c.Change >= 2 && c.Before > 0:
		return digits(1+c.Change, 2) + " times " + words[2]
	case percent > 99 && percent < 100:
		return strconv.FormatFloat(math.Floor(10*percent)/10, 'f', 1, 64) + "% " + word
	default:
		return digits(percent, 2) + "% " + word
	}
}

// example gives the levels of the series whose change is the most typical, or of the whole suite.
func (r Watched) example(c watch.Change) string {
	if c.Labels[r.Subjects] == "" {
		return r.levels(c.Before, c.After, c.Labels) + " on average"
	}
	distance := func(s watch.Series) float64 { return math.Abs((s.After-s.Before)/math.Abs(s.Before) - c.Change) }
	s := slices.MinFunc(c.Series, func(a, b watch.Series) int { return cmp.Compare(distance(a), distance(b)) })
	var own []string
	for mode, text := range s.Labels {
		if text != c.Labels[mode] {
			own = append(own, text)
		}
	}
	if own == nil {
		return r.levels(s.Before, s.After, s.Labels)
	}
	return r.levels(s.Before, s.After, s.Labels) + " on " + strings.Join(own, ", ")
}

func (r Watched) levels(before, after float64, labels []string) string {
	unit, factor := scaled(r.unit(labels), max(math.Abs(before), math.Abs(after)))
	if lower, _ := scaled(r.unit(labels), min(before, after)); lower != unit && 0 < min(before, after) && before/after+after/before > 100 {
		spell := func(v float64) string {
			unit, factor := scaled("s", v)
			return digits(v*factor, 3) + " " + unit
		}
		return spell(before) + " → " + spell(after)
	}
	n := 3
	for n < 17 && digits(before*factor, n) == digits(after*factor, n) {
		n++
	}
	return strings.TrimSpace(digits(before*factor, n) + " → " + digits(after*factor, n) + " " + unit)
}

// scaled returns the unit in which a value reads best, and the factor that converts to it.
func scaled(unit string, value float64) (string, float64) {
	factor := 1.0
	for _, smaller := range []string{"ms", "µs", "ns"} {
		if unit != "s" && factor == 1 || value*factor >= 1 {
			break
		}
		unit, factor = smaller, factor*1000
	}
	return unit, factor
}

// digits spells a number with so many significant digits, but keeps all those before the point.
func digits(v float64, n int) string {
	size := math.Floor(math.Log10(math.Abs(v)))
	if v == 0 || size < -4 || size > 14 {
		return strconv.FormatFloat(v, 'g', n, 64)
	}
	if v == math.Trunc(v) {
		n = 0
	}
	return strconv.FormatFloat(v, 'f', max(0, n-1-int(size)), 64)
}
