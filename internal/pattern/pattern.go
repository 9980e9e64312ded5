// Package pattern matches text against patterns with {name} fields, such as Donor_{donor}_Rep{rep}.csv.
// Paths, reshape.split and export.dir share the notation, and differ in what a field may hold.
package pattern

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Pattern divides text into named fields.
type Pattern struct {
	Names []string // of the fields, in order

	lazy, greedy *regexp.Regexp // greedy is nil where a text cannot match in two ways
	groups       []int          // the group of each field in the expressions
	separators   [][]string     // by field, the text on either side of it, which it may not hold
}

// token is a field, a wildcard, or a run of plain text.
type token struct {
	text            string
	field, wildcard bool
}

var (
	field      = regexp.MustCompile(`\{[^{}]+\}`)
	starTokens = regexp.MustCompile(field.String() + `|\*`)
	globTokens = regexp.MustCompile(field.String() + `|\*|\?|\[[^\]]+\]`)
)

func tokenize(text string, special *regexp.Regexp) (tokens []token) {
	done := 0
	for _, span := range append(special.FindAllStringIndex(text, -1), []int{len(text), len(text)}) {
		if span[0] > done {
			tokens = append(tokens, token{text: text[done:span[0]]})
		}
		if found := text[span[0]:span[1]]; found != "" {
			tokens = append(tokens, token{found, found[0] == '{', found[0] != '{'})
		}
		done = span[1]
	}
	return tokens
}

func (t token) name() string { return t.text[1 : len(t.text)-1] }

// compile turns tokens into a pattern. content gives the expression for the field at a position.
func compile(tokens []token, content func(position int) string) (*Pattern, error) {
	p, expr := &Pattern{}, "^"
	for i, t := range tokens {
		switch {
		case t.field:
			p.Names = append(p.Names, t.name())
			p.groups = append(p.groups, len(p.Names))
			expr += "(" + content(i) + ")"
		case t.wildcard && t.text == "*":
			expr += ".*"
		case t.wildcard && t.text == "?":
			expr += "."
		case t.wildcard:
			expr += strings.Replace(t.text, "[!", "[^", 1)
		default:
			expr += regexp.QuoteMeta(strings.ToValidUTF8(t.text, "\ufffd"))
		}
	}
	var err error
	if p.greedy, err = regexp.Compile("(?s)" + expr + "$"); err != nil {
		return nil, err
	}
	p.lazy, err = regexp.Compile("(?sU)" + expr + "$")
	return p, err
}

// Glob compiles the name of a file. A field holds any text, and *, ? and [a-z] work as in a shell.
func Glob(text string) (*Pattern, error) {
	p, err := compile(tokenize(text, globTokens), func(int) string { return ".+" })
	if err == nil && strings.Contains(text, "*") {
		p.greedy = nil // the * takes whatever the fields leave
	}
	return p, err
}

// Split compiles a pattern for a label. A field stops at the text on either side of it, and * skips anything.
// A pattern that starts with ^ is a regular expression with named groups.
func Split(text string) (*Pattern, error) {
	if strings.HasPrefix(text, "^") {
		return fromRegexp(text)
	}
	tokens := tokenize(text, starTokens)
	var separators [][]string
	for i := 1; i < len(tokens); i++ {
		if tokens[i-1].field && tokens[i].field {
			return nil, fmt.Errorf("nothing separates %s from %s", tokens[i-1].text, tokens[i].text)
		}
	}
	p, err := compile(tokens, func(i int) string {
		excluded, own := `\x00`, []string{}
		for _, t := range tokens[max(i-1, 0):min(i+2, len(tokens))] {
			if runes := []rune(t.text); !t.field && !t.wildcard && len(runes) == 1 {
				excluded += fmt.Sprintf(`\x{%x}`, runes[0])
			} else if !t.field && !t.wildcard {
				own = append(own, t.text) // too long for a character class, so Match checks it
			}
		}
		separators = append(separators, own)
		return "[^" + excluded + "]+"
	})
	if err == nil {
		p.greedy, p.separators = nil, separators
	}
	return p, err
}

func fromRegexp(text string) (*Pattern, error) {
	expr, err := regexp.Compile(text)
	if err != nil {
		return nil, err
	}
	p := &Pattern{lazy: expr}
	for group, name := range expr.SubexpNames() {
		if name != "" {
			p.Names, p.groups = append(p.Names, name), append(p.groups, group)
		}
	}
	return p, nil
}

// Fixed compiles text whose only fields are those of forms, each with a regular expression that has no groups.
func Fixed(text string, forms map[string]string) *Pattern {
	tokens := tokenize(text, field)
	for i, t := range tokens {
		tokens[i].field = t.field && forms[t.name()] != ""
	}
	p, err := compile(tokens, func(i int) string { return forms[tokens[i].name()] })
	if err != nil {
		panic(err) // the forms are constants, and the rest is quoted
	}
	return p
}

// Fill replaces the fields that values names, and leaves the others.
func Fill(text string, values map[string]string) string {
	return field.ReplaceAllStringFunc(text, func(found string) string {
		if value, ok := values[token{text: found}.name()]; ok {
			return value
		}
		return found
	})
}

// Match returns the text of each field. Where there is a choice, the earlier fields take as little as they can.
func (p *Pattern) Match(text string) (fields []string, ok bool) {
	fields, ok = p.fields(p.lazy, text)
	for i := 0; ok && i < len(p.separators); i++ {
		ok = !slices.ContainsFunc(p.separators[i], func(separator string) bool { return strings.Contains(fields[i], separator) })
	}
	return fields, ok
}

// Rival returns a second way to divide a text that matches, or nil if there is only one.
func (p *Pattern) Rival(text string) []string {
	if p.greedy == nil {
		return nil
	}
	first, _ := p.fields(p.lazy, text)
	if second, _ := p.fields(p.greedy, text); !slices.Equal(first, second) {
		return second
	}
	return nil
}

func (p *Pattern) fields(expr *regexp.Regexp, text string) (fields []string, ok bool) {
	groups := expr.FindStringSubmatch(text)
	if groups == nil {
		return nil, false
	}
	for _, group := range p.groups {
		fields = append(fields, groups[group])
	}
	return fields, true
}
