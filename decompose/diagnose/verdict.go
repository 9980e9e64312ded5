package diagnose

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// Verdict says in plain words how far a result can be trusted.
type Verdict struct {
	Level      problem.Severity   `json:"level"`
	Text       string             `json:"text"`
	Components []ComponentVerdict `json:"components"` // empty unless a model was fitted
}

// ComponentVerdict says whether one component can be read.
type ComponentVerdict struct {
	Component int      `json:"component"` // from 1
	Readable  bool     `json:"readable"`
	Reasons   []string `json:"reasons"` // why not
}

// decide is the one place that gives a verdict. It is as grave as the gravest warning. It is at best caution if a
// requirement is not met or a measure could not be taken, and unsound if no component can be read.
func decide(d *Diagnostics, findings []Finding) *Verdict {
	v := &Verdict{Level: problem.Sound, Components: judgeComponents(findings)}
	var claims, untested []string
	for _, f := range findings {
		claims, untested = append(claims, f.Claims...), append(untested, f.Untested...)
	}
	for _, w := range d.Warnings {
		v.Level = v.Level.Worse(w.Code.Severity())
	}
	readable := slices.ContainsFunc(v.Components, func(c ComponentVerdict) bool { return c.Readable })
	if len(v.Components) > 0 && !readable {
		v.Level = problem.Unsound
	}
	sentences := slices.Concat(claims, untested, v.onComponents(len(untested) == 0))
	if graver := graveCodes(d.Warnings); v.Level == problem.Unsound {
		sentences = append(sentences, "Do not use the result as it stands"+graver+".")
	} else if v.Level == problem.Caution {
		sentences = append(sentences, "Use the result with care"+graver+".")
	}
	if len(d.Unmet()) > 0 {
		sentences = append(sentences, "It does not meet the pipeline's requirements.")
	}
	for _, f := range findings {
		v.Level = v.Level.Worse(f.Level)
	}
	if len(untested)+len(d.Unmet()) > 0 {
		v.Level = v.Level.Worse(problem.Caution)
	}
	v.Text = strings.Join(sentences, " ")
	return v
}

// graveCodes names the warnings that weigh on the verdict, as the end of a sentence.
func graveCodes(warnings []problem.Warning) string {
	var codes []string
	for _, w := range warnings {
		if w.Code.Severity() != problem.Sound && !slices.Contains(codes, string(w.Code)) {
			codes = append(codes, string(w.Code))
		}
	}
	if codes == nil {
		return ""
	}
	return fmt.Sprintf(": see the %s %s", english.PluralWord(len(codes), "warning", ""), english.WordSeries(codes, "and"))
}

func judgeComponents(findings []Finding) []ComponentVerdict {
	judged := []ComponentVerdict{}
	for _, f := range findings {
		for c := range f.Components {
			judged = append(judged, ComponentVerdict{c + 1, true, []string{}})
		}
		for _, doubt := range f.Doubts {
			own := &judged[doubt.Component]
			own.Readable, own.Reasons = false, append(own.Reasons, doubt.Reason)
		}
	}
	return judged
}

// onComponents says which components can be read, and the first reason against each of the others.
func (v *Verdict) onComponents(tested bool) (sentences []string) {
	var reasons []string
	byReason := map[string][]int{}
	for c, own := range v.Components {
		reason := strings.Join(own.Reasons[:min(1, len(own.Reasons))], "")
		if byReason[reason] == nil && reason != "" {
			reasons = append(reasons, reason)
		}
		byReason[reason] = append(byReason[reason], c)
	}
	switch readable := byReason[""]; {
	case !tested || readable == nil:
	case len(v.Components) == 1:
		sentences = append(sentences, "The component can be read.")
	case reasons == nil:
		sentences = append(sentences, "Every component can be read.")
	default:
		sentences = append(sentences, named(readable)+" can be read.")
	}
	for _, reason := range reasons {
		components := byReason[reason]
		if len(components) > 1 {
			reason = "each" + strings.TrimPrefix(reason, "it")
		}
		sentences = append(sentences, named(components)+" cannot be read: "+reason+".")
	}
	return sentences
}

// named spells components, counted from 0, as the subject of a sentence. Five or more in a row become a range.
func named(components []int) string {
	var numbers []string
	for i := 0; i < len(components); i++ {
		text, last := strconv.Itoa(components[i]+1), i
		for last+1 < len(components) && components[last+1] == components[last]+1 {
			last++
		}
		if last-i >= 4 {
			text, i = text+" to "+strconv.Itoa(components[last]+1), last
		}
		numbers = append(numbers, text)
	}
	return english.PluralWord(len(components), "Component", "") + " " + english.WordSeries(numbers, "and")
}
