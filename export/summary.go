package export

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/export/folder"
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

// summaryFile is the verdict and the changes, for a CI job's summary or a pull request.
func summaryFile(found *diagnose.Findings) folder.File {
	const mostRows = 50
	var out strings.Builder
	fmt.Fprintf(&out, "## tpipe: %s\n\n%s\n", found.Verdict.Level, plain(found.Verdict.Text))
	shown := found.Changes[:min(len(found.Changes), mostRows)]
	if len(shown) > 0 {
		out.WriteString("\n| Finding | What changed |\n|---|---|\n")
	}
	for _, c := range shown {
		course := c.Course()
		if c.Regression {
			course = "**" + course + "**"
		}
		fmt.Fprintf(&out, "| %s | %s |\n", course, plain(c.Text))
	}
	if more := len(found.Changes) - len(shown); more > 0 {
		fmt.Fprintf(&out, "\nThe result folder lists %d more changes.\n", more)
	}
	if len(found.Unmet())+len(found.Warnings) > 0 {
		out.WriteString("\n")
	}
	for _, line := range found.Unmet() {
		fmt.Fprintf(&out, "- %s.\n", plain(line))
	}
	for _, w := range found.Warnings {
		fmt.Fprintf(&out, "- %s (`%s`)\n", plain(w.Message), w.Code)
	}
	fmt.Fprintf(&out, "\n%s\n", plain(strings.Join(found.Evidence, " ")))
	return folder.Bytes("summary.md", []byte(out.String()))
}
