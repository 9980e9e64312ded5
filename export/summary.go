package export

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/export/folder"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/limit"
)

// markup matches what Markdown, or a forge that renders it, would take for formatting, a link or a mention.
var markup = regexp.MustCompile("[\\\\`*_{}\\[\\]<>|&~#!$@]|://|www\\.")

// plain keeps users' text from being read as Markdown.
func plain(text string) string {
	return markup.ReplaceAllStringFunc(strings.Join(strings.Fields(text), " "), func(found string) string {
		switch found {
		case "@", "#": // a backslash does not stop a mention, but a word joiner does
			return `\` + found + "&#8288;"
		case "www.":
			return `www\.`
		}
		return `\` + found
	})
}

// summary is Markdown for a CI job's summary or a pull request, and so is kept short.
type summary struct {
	strings.Builder
	*diagnose.Findings
}

// summaryFile is the verdict, and the changes or the components.
func summaryFile(found *diagnose.Findings) folder.File {
	const mostLines = 20
	s := &summary{Findings: found}
	fmt.Fprintf(s, "## tpipe: %s\n\n%s\n", found.Verdict.Level, plain(found.Verdict.Text))
	s.changes()
	s.components()
	s.guesses()
	s.predictions()
	lines := found.Unmet()
	for i, line := range lines {
		lines[i] = plain(line) + "."
	}
	for _, w := range found.Warnings {
		lines = append(lines, fmt.Sprintf("%s (`%s`)", plain(w.Message), w.Code))
	}
	if more := len(lines) - mostLines; more > 0 {
		lines = append(lines[:mostLines], fmt.Sprintf("diagnostics.json has %d more warnings.", more))
	}
	if lines != nil {
		fmt.Fprintf(s, "\n- %s\n", strings.Join(lines, "\n- "))
	}
	shape := "The data is " + limit.Lengths(found.Tensor.Axes, found.Tensor.Shape) + "."
	fmt.Fprintf(s, "\n%s\n", plain(strings.Join(append([]string{shape}, found.Evidence...), " ")))
	return folder.Bytes("summary.md", []byte(s.String()))
}

// table writes the first few of some rows, whose cells are Markdown already.
func (s *summary) table(things string, most int, head []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	fmt.Fprintf(s, "\n| %s |\n|%s\n", strings.Join(head, " | "), strings.Repeat("---|", len(head)))
	for _, row := range rows[:min(len(rows), most)] {
		fmt.Fprintf(s, "| %s |\n", strings.Join(row, " | "))
	}
	if len(rows) > most {
		fmt.Fprintf(s, "\nThe result folder lists %d more %s.\n", len(rows)-most, things)
	}
}

func (s *summary) changes() {
	var rows [][]string
	for _, c := range s.Changes {
		course := c.Course()
		if c.Regression {
			course = "**" + course + "**"
		}
		rows = append(rows, []string{course, plain(c.Text)})
	}
	s.table("changes", 50, []string{"Finding", "What changed"}, rows)
}

// components gives a row to each, or under project to each outlier, since the components are not new.
func (s *summary) components() {
	var rows [][]string
	if s.Projected != "" {
		for _, o := range s.Outliers {
			rows = append(rows, []string{plain(problem.Clip(o.Label)), plain(o.Why())})
		}
		s.table("outliers", 20, []string{"Outlier", "Why"}, rows)
		return
	}
	for c, p := range s.Portraits {
		var traits []string
		for _, t := range p.Traits {
			traits = append(traits, "**"+plain(t.Subject)+":** "+plain(t.Text)+".")
		}
		if reasons := s.Verdict.Components[c].Reasons; len(reasons) > 0 {
			traits = []string{"It cannot be read: " + plain(reasons[0]) + "."}
		}
		reproducibility := math.NaN()
		if s.Fit.Reproducibility != nil {
			reproducibility = float64(s.Fit.Reproducibility[c])
		}
		share := figure.Percent(float64(s.Fit.Shares[c]))
		rows = append(rows, []string{strconv.Itoa(c + 1), share, figure.Fixed(reproducibility), strings.Join(traits, " ")})
	}
	s.table("components", 20, []string{"Component", "Share", "Reproducibility", "Its loadings"}, rows)
}

// guesses gives what a fixed model predicts for the new slices.
func (s *summary) guesses() {
	const mostRows, mostColumns = 20, 6
	if s.Projected == "" || len(s.Predicted) == 0 {
		return
	}
	labels, head := s.Model.Axes[s.Predicted[0].Mode].Labels, []string{plain(problem.Clip(s.Projected))}
	rows := make([][]string, len(labels))
	for i, label := range labels[:min(len(labels), mostRows)] {
		rows[i] = []string{plain(problem.Clip(label))}
	}
	for _, p := range s.Predicted[:min(len(s.Predicted), mostColumns)] {
		head = append(head, "Predicted "+plain(p.Heading()))
		for i := range min(len(rows), mostRows) {
			rows[i] = append(rows[i], plain(p.Spell(i)))
		}
	}
	s.table("new slices", mostRows, head, rows)
}

func (s *summary) predictions() {
	var rows [][]string
	for _, a := range s.Annotations {
		for _, score := range a.Scores {
			rows = append(rows, []string{plain(problem.Clip(a.Name)), string(score.Measure), figure.Fixed(score.Score),
				figure.Fixed(score.Chance), figure.Chance(score.P)})
		}
	}
	s.table("predictions", 20, []string{"Predicted", "Measure", "Score", "By chance", "p"}, rows)
}
