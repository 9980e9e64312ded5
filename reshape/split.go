package reshape

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
)

// pattern divides a label into fields.
type pattern struct {
	text    string
	expr    *regexp.Regexp
	borders [][]string // by group, the text that it may not hold
}

var patternToken = regexp.MustCompile(`\{[^{}]+\}|\*|[^{*]+|\{`)

func isField(token string) bool { return len(token) > 2 && token[0] == '{' }

func compilePattern(text string) (*pattern, []string, error) {
	if strings.HasPrefix(text, "^") {
		expr, err := regexp.Compile(text)
		if err != nil {
			return nil, nil, err
		}
		return &pattern{text: text, expr: expr, borders: make([][]string, expr.NumSubexp()+1)}, expr.SubexpNames(), nil
	}
	p, names, expr := &pattern{text: text, borders: [][]string{nil}}, []string{""}, "(?s)^"
	tokens := patternToken.FindAllString(text, -1)
	for i, token := range tokens {
		switch {
		case isField(token) && i > 0 && isField(tokens[i-1]):
			return nil, nil, fmt.Errorf("nothing separates %s from %s", tokens[i-1], token)
		case isField(token):
			borders := slices.DeleteFunc(slices.Clone(tokens[max(i-1, 0):min(i+2, len(tokens))]),
				func(t string) bool { return isField(t) || t == "*" })
			expr += fieldExpr(borders)
			names = append(names, token[1:len(token)-1])
			p.borders = append(p.borders, borders)
		case token == "*":
			expr += ".*?"
		default:
			expr += regexp.QuoteMeta(token)
		}
	}
	var err error
	p.expr, err = regexp.Compile(expr + "$")
	return p, names, err
}

// fieldExpr rules out the borders of one character. Longer ones are checked after the match.
func fieldExpr(borders []string) string {
	class := `\x00`
	for _, border := range borders {
		if runes := []rune(border); len(runes) == 1 {
			class += fmt.Sprintf(`\x{%x}`, runes[0])
		}
	}
	return "([^" + class + "]+?)"
}

// match returns the text of each group, or nil.
func (p *pattern) match(text string) []string {
	groups := p.expr.FindStringSubmatch(text)
	for i, group := range groups {
		if slices.ContainsFunc(p.borders[i], func(border string) bool { return strings.Contains(group, border) }) {
			return nil
		}
	}
	return groups
}

// addSplits puts a split that makes a column before one that divides it.
func (p *plan) addSplits() error {
	type split struct {
		of      string
		pattern *pattern
		names   []string
	}
	var pending []split
	for _, of := range sortedKeys(p.Split) {
		pattern, names, err := compilePattern(p.Split[of])
		if err != nil || strings.Join(names, "") == "" {
			if err == nil {
				err = fmt.Errorf("%q names no field", p.Split[of])
			}
			return problem.BadSetting("reshape.split."+of, "%v", err).
				WithHint(`write "{first}_{second}", or '^(?P<first>\D+)(?P<second>\d+)'`)
		}
		pending = append(pending, split{of, pattern, names})
	}
	for len(pending) > 0 {
		next := max(0, slices.IndexFunc(pending, func(s split) bool {
			return !slices.ContainsFunc(pending, func(maker split) bool {
				return maker.of != s.of &&
					slices.ContainsFunc(maker.names, func(name string) bool { return label.Fold(name) == label.Fold(s.of) })
			})
		}))
		p.addSplit(p.column(pending[next].of), pending[next].pattern, pending[next].names)
		pending = slices.Delete(pending, next, next+1)
	}
	return nil
}

func (p *plan) addSplit(whole *column, by *pattern, names []string) {
	for group, name := range names {
		if name == "" {
			continue
		}
		part := p.add(name)
		part.follow(whole, func(code int32) int32 {
			if groups := by.match(whole.labels[code]); groups != nil {
				return part.code(groups[group])
			}
			return undefined
		})
		part.explain = func(entry int) *problem.Error {
			return problem.BadData("column %s: %s does not match %q", problem.Quote(whole.name), problem.Quote(whole.at(entry)), by.text).
				WithHint("a field never holds the text that borders it; change reshape.split, or drop the row with reshape.where")
		}
		p.required = append(p.required, part)
	}
}
