package starter

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// pairing is a way to divide names such as IgG1_S into two labels.
type pairing struct {
	separator string
	long      []string // the first labels that hold the separator themselves
	atLast    bool     // the names divide at their last separator, and not at their first
	plain     bool     // every name has just one separator
	members   []int    // the names that it divides into labels that others share
	score     float64
}

// pattern returns the pairing as reshape.split takes it.
func (p pairing) pattern(first, second string) string {
	separator, other := regexp.QuoteMeta(p.separator), "[^"+p.separator+"]+"
	if p.plain {
		return "{" + first + "}" + p.separator + "{" + second + "}"
	}
	if p.atLast {
		return "^(?P<" + first + ">.+)" + separator + "(?P<" + second + ">" + other + ")$"
	}
	var choices []string
	for _, text := range p.long {
		choices = append(choices, regexp.QuoteMeta(text))
	}
	return "^(?P<" + first + ">" + strings.Join(append(choices, other), "|") + ")" + separator + "(?P<" + second + ">.+)$"
}

func (p pairing) cut(name string) (first, second string, ok bool) {
	at := strings.Index(name, p.separator)
	if p.atLast {
		at = strings.LastIndex(name, p.separator)
	} else if i := slices.IndexFunc(p.long, func(text string) bool { return strings.HasPrefix(name, text+p.separator) }); i >= 0 {
		at = len(p.long[i])
	}
	if at <= 0 || at+1 == len(name) {
		return "", "", false
	}
	return name[:at], name[at+1:], true
}

func (p pairing) divides(name string) bool {
	_, _, ok := p.cut(name)
	return ok
}

// findPairing returns the best way to divide most of some names into two labels whose pairs fill much of a grid.
func findPairing(names []string) (best pairing, found bool) {
	for _, separator := range []string{"_", ".", "-", " ", ":", "/", "|"} {
		ways := []pairing{{separator: separator}, {separator: separator, atLast: true}}
		if long := longFirsts(names, separator); len(long) > 0 {
			ways = append(ways, pairing{separator: separator, long: long})
		}
		for _, p := range ways {
			if p.rate(names); p.score > best.score {
				best = p
			}
		}
	}
	return best, best.score > 0
}

// rate finds the members, and scores their number by how full their grid is.
func (p *pairing) rate(names []string) {
	firsts, seconds := map[string]int{}, map[string]int{}
	for _, name := range names {
		if first, second, ok := p.cut(name); ok {
			firsts[first]++
			seconds[second]++
		}
	}
	rows, columns := map[string]bool{}, map[string]bool{}
	for i, name := range names {
		if first, second, ok := p.cut(name); ok && firsts[first] > 1 && seconds[second] > 1 {
			p.members, rows[first], columns[second] = append(p.members, i), true, true
		}
	}
	if n := float64(len(p.members)); n > 3 && len(rows) > 1 && len(columns) > 1 {
		if density := n / float64(len(rows)*len(columns)); density >= 0.4 {
			p.score = n * (1 + min(density, 1))
		}
	}
}

// longFirsts returns the first labels that seem to hold the separator, the longest first. Each name is cut where
// the most other names share both its parts.
func longFirsts(names []string, separator string) []string {
	const most = 24
	firsts, seconds, long := map[string]int{}, map[string]int{}, map[string]bool{}
	cuts := func(name string, visit func(first, second string)) {
		for at := 1; at < len(name)-1; at++ {
			if name[at] == separator[0] {
				visit(name[:at], name[at+1:])
			}
		}
	}
	for _, name := range names {
		if strings.Count(name, separator) > 1 || len(names) < 10_000 {
			cuts(name, func(first, second string) { firsts[first]++; seconds[second]++ })
		}
	}
	votes := map[string]int{}
	for _, name := range names {
		best, bestShared := "", 1
		cuts(name, func(first, second string) {
			if shared := (firsts[first] - 1) * (seconds[second] - 1); shared > bestShared {
				best, bestShared = first, shared
			}
		})
		if votes[best]++; strings.Contains(best, separator) && 2*votes[best] > firsts[best] {
			long[best] = true
		}
	}
	if len(long) > most {
		return nil
	}
	return slices.SortedFunc(maps.Keys(long), func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
}

func (p pairing) sameFirst(a, b string) bool {
	x, _, _ := p.cut(a)
	y, _, _ := p.cut(b)
	return x == y
}
