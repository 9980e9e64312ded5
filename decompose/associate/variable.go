package associate

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/internal/label"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Kind is what an annotation holds.
type Kind string

// The kinds.
const (
	Groups  Kind = "groups"
	Numbers Kind = "numbers"
	Dates   Kind = "dates" // as Unix seconds
)

// Variable is an annotation as numbers, for the labels that have it.
type Variable struct {
	Name   string
	Kind   Kind
	Levels []string  // the groups, in order
	Rows   []int     // the labels' positions on their axis
	Values []float64 // for groups, positions in Levels
}

// identifies matches the annotations whose whole numbers are names.
var identifies = regexp.MustCompile(
	`(^|[^A-Za-z])(?i:id|row_number|donor|patient|subject|participant|sample|mouse|animal|plate|well|batch|host)$|[a-z]I[Dd]$`)

func isBlank(text string) bool {
	is := func(marker string) bool { return strings.EqualFold(text, marker) }
	return text == "" || len(text) <= 4 && slices.ContainsFunc([]string{"na", "n/a", "#n/a", "nan", "null"}, is)
}

// Read reads an annotation at some of its rows. It holds numbers or dates if all its values are, and they are more than two.
func Read(a tensor.Annotation, rows []int) *Variable {
	v, codes := &Variable{Name: a.Name, Kind: Groups}, map[string]float64{}
	for _, row := range rows {
		if text := a.Values[row]; !isBlank(text) {
			v.Rows, codes[text] = append(v.Rows, row), 0
		}
	}
	numbers, dates := parseAll(codes, number), false
	if !numbers {
		dates = parseAll(codes, unixTime)
	}
	whole := numbers && !slices.ContainsFunc(v.Rows, func(row int) bool { return math.Mod(codes[a.Values[row]], 1) != 0 })
	switch {
	case numbers && len(codes) > 2 && (!whole || !identifies.MatchString(a.Name)):
		v.Kind = Numbers
	case dates && len(codes) > 2:
		v.Kind = Dates
	default:
		v.Levels = slices.SortedFunc(maps.Keys(codes), func(a, b string) int {
			return cmp.Or(cmp.Compare(codes[a], codes[b]), label.Compare(a, b))
		})
		for i, level := range v.Levels {
			codes[level] = float64(i)
		}
	}
	for _, row := range v.Rows {
		v.Values = append(v.Values, codes[a.Values[row]])
	}
	return v
}

// stray returns the first text that keeps a variable from being numbers, such as "unknown" among ages, or "".
func (v *Variable) stray() string {
	texts := slices.DeleteFunc(slices.Clone(v.Levels), func(level string) bool {
		_, ok := label.Number(level)
		return ok
	})
	if len(texts) == 0 || 4*len(texts) > len(v.Levels) || identifies.MatchString(v.Name) {
		return ""
	}
	return texts[0]
}

// number refuses values whose squares would overflow.
func number(text string) (float64, bool) {
	v, ok := label.Number(text)
	return v, ok && math.Abs(v) < 1e100
}

func unixTime(text string) (float64, bool) {
	date, ok := label.Date(text, "")
	return float64(date.Unix()), ok
}

// parseAll gives each key its value if all of them parse, and zero otherwise.
func parseAll(values map[string]float64, parse func(string) (float64, bool)) bool {
	for text := range values {
		v, ok := parse(text)
		if values[text] = v; !ok {
			for text := range values {
				values[text] = 0
			}
			return false
		}
	}
	return true
}

// atMost returns the variable at a random part of its rows, if it has more than so many.
func (v *Variable) atMost(count int, random *rand.Rand) *Variable {
	if len(v.Rows) <= count {
		return v
	}
	part := &Variable{Name: v.Name, Kind: v.Kind, Levels: v.Levels}
	for _, i := range slices.Sorted(slices.Values(random.Perm(len(v.Rows))[:count])) {
		part.Rows, part.Values = append(part.Rows, v.Rows[i]), append(part.Values, v.Values[i])
	}
	return part
}

// sample is a variable beside the loadings of its rows.
type sample struct {
	*Variable
	factor   *mat.Dense
	subjects [][]int // each one's positions in Rows
	varies   bool    // within some subject
}

func (s *study) sample(v *Variable) *sample {
	all, known := &sample{Variable: v, factor: s.factor}, map[string]int{}
	for i, row := range v.Rows {
		subject := len(all.subjects)
		if name := subjectOf(s.subjects, row); name != "" {
			known[name] = cmp.Or(known[name], subject+1)
			subject = known[name] - 1
		}
		if subject == len(all.subjects) {
			all.subjects = append(all.subjects, nil)
		}
		all.subjects[subject] = append(all.subjects[subject], i)
		all.varies = all.varies || v.Values[i] != v.Values[all.subjects[subject][0]]
	}
	return all
}

// subjectOf returns "" for a sample that is a subject of its own.
func subjectOf(subjects []string, row int) string {
	if subjects == nil || isBlank(subjects[row]) {
		return ""
	}
	return subjects[row]
}

func (s *sample) loadings(i int) []float64 { return s.factor.RawRowView(s.Rows[i]) }

// mostGroups is the most that are predicted, or tested within subjects.
const mostGroups = 20

// unfit says why the variable cannot be tested, if it cannot.
func (s *sample) unfit() Skip {
	const fewest, smallGroup = 4, 5
	n, levels := len(s.subjects), len(s.Levels)
	if s.varies {
		n = len(s.Rows)
	}
	switch ids := 2*levels > n || levels > mostGroups && (n < smallGroup*levels || identifies.MatchString(s.Name)); {
	case len(s.Rows) > 0 && slices.Min(s.Values) == slices.Max(s.Values):
		return Constant
	case len(s.subjects) < fewest:
		return TooFew
	case ids && s.stray() != "":
		return Mixed
	case ids && levels < n && len(s.subjects) == len(s.Rows):
		return RepeatedIDs
	case ids:
		return Identifier
	case s.varies && (levels > mostGroups || levels >= len(s.subjects)):
		return ManyGroups
	}
	return ""
}

// means returns each subject's mean of some values, which are by position in Rows.
func (s *sample) means(value func(i int) float64) []float64 {
	means := make([]float64, len(s.subjects))
	for subject, members := range s.subjects {
		first, offsets := value(members[0]), 0.0 // equal values then have exactly that mean
		for _, i := range members[1:] {
			offsets += value(i) - first
		}
		means[subject] = first + offsets/float64(len(members))
	}
	return means
}
