package diagnose

import (
	"strings"

	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// Verdict says in plain words how far a result can be trusted.
type Verdict struct {
	Level problem.Severity `json:"level"`
	Text  string           `json:"text"`
}

// decide is the one place that gives a verdict. It is as grave as the gravest warning, and at best caution if a
// requirement is not met or a measure could not be taken.
func decide(d *Diagnostics, findings []Finding) *Verdict {
	var claims, untested []string
	for _, f := range findings {
		claims, untested = append(claims, f.Claims...), append(untested, f.Untested...)
	}
	level := problem.Sound
	for _, w := range d.Warnings {
		level = level.Worse(w.Code.Severity())
	}
	sentences := append(claims, untested...)
	switch level {
	case problem.Unsound:
		sentences = append(sentences, "Do not use the result as it stands; the warnings say why.")
	case problem.Caution:
		sentences = append(sentences, "Use the result with care; the warnings say why.")
	}
	if len(d.Unmet()) > 0 {
		sentences = append(sentences, "It does not meet the pipeline's requirements.")
	}
	if len(untested)+len(d.Unmet()) > 0 {
		level = level.Worse(problem.Caution)
	}
	return &Verdict{level, strings.Join(sentences, " ")}
}
