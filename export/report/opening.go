package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/reshape"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

func clipped(texts []string) (short []string) {
	for _, text := range texts {
		short = append(short, figure.Listed(text))
	}
	return short
}

// firstOf lists a few names, and counts the others.
func firstOf(names []string, most int) string {
	if len(names) > most {
		return strings.Join(clipped(names[:most-1]), ", ") + " and " + figure.Count(len(names)-most+1) + " more"
	}
	return english.WordSeries(clipped(names), "and")
}

// valueName names a block's values as the input has them.
func (r *report) valueName(block int) string {
	source := r.Data.Source(block)
	if source.Unit == "" || source.Unit == source.Value {
		return problem.Clip(cmp.Or(source.Value, "value"))
	}
	return problem.Clip(cmp.Or(source.Value, "value")) + " in " + problem.Clip(source.Unit)
}

func (r *report) title() string {
	if w := r.Watch; w != nil {
		others := slices.DeleteFunc(slices.Clone(r.Tensor.Axes), func(axis string) bool { return axis == w.Axis })
		return "Changes over " + english.Plural(w.Runs, "run", "") + ", by " + english.WordSeries(clipped(others), "and")
	}
	name := r.valueName(0)
	if rest, plain := strings.CutPrefix(name+" ", "value "); plain {
		name = strings.TrimSpace("Values " + rest)
	}
	title := name + " by " + english.WordSeries(clipped(r.Tensor.Axes), "and")
	if coupled := r.Data.Coupled; coupled != nil {
		var names []string
		for _, b := range coupled {
			names = append(names, b.Name)
		}
		title += ", with " + firstOf(names, 4)
	}
	return title
}

// data says what the data is, where it came from, and what was done to it.
func (r *report) data() *section {
	s := &section{ID: "data", Level: 2, Section: figure.Section{Title: "The data"}}
	for _, axis := range r.Data.Set().Axes {
		s.Items = append(s.Items, item{Lead: problem.Clip(axis.Name), Text: describeAxis(axis)})
	}
	summaries := diagnose.DescribeBlocks(r.Data.Set())
	for i, b := range r.Data.Blocks() {
		shape, missing, subject, of := b.Tensor.Shape(), b.Tensor.Summary().Missing, "The data", ""
		if summaries != nil {
			shape, missing = summaries[i].Shape, summaries[i].Missing
			subject, of = "The block "+problem.Clip(b.Name), " of "+problem.Clip(b.Name)
		}
		s.Paragraphs = append(s.Paragraphs, subject+describeCells(b.Tensor.Axes(), shape, missing))
		if text := origin(r.Data.Source(i)); text != "" {
			s.Items = append(s.Items, item{Lead: "Source" + of, Text: text})
		}
		if text := r.treatment(b); text != "" {
			s.Items = append(s.Items, item{Lead: "Preparation" + of, Text: text})
		}
	}
	if left := r.leftOut(); left != "" {
		s.Items = append(s.Items, item{Lead: "Left out", Text: left})
	}
	return s
}

// describeCells takes the number of each axis's labels that have values.
func describeCells(axes tensor.Axes, shape tensor.Shape, missing int) string {
	text := fmt.Sprintf(" has the axes %s, and a cell for each combination of their labels: %s in all",
		english.WordSeries(clipped(axes.Names()), "and"), figure.Count(shape.Cells()))
	if missing > 0 {
		text += fmt.Sprintf(", %s (%s) of them missing", figure.Count(missing), figure.Percent(float64(missing)/float64(shape.Cells())))
	}
	for own, axis := range axes {
		if shape[own] < len(axis.Labels) {
			text += fmt.Sprintf(". It covers %s of the labels of %s", figure.Count(shape[own]), problem.Clip(axis.Name))
		}
	}
	return text + "."
}

func origin(source diagnose.Source) string {
	if source.Files == nil {
		return ""
	}
	files := clipped(source.Files)
	if source.MoreFiles > 0 {
		files = append(files, english.Plural(source.MoreFiles, "more file", ""))
	}
	text := english.WordSeries(files, "and")
	plain := source.Value == "" || strings.EqualFold(source.Value, "value")
	if !plain {
		text = "the column " + problem.Quote(source.Value) + " of " + text
	}
	if source.Unit != "" {
		return text + ". The unit is " + problem.Clip(source.Unit) + "."
	}
	if plain { // any other name may be the unit
		return text + ". No unit is given."
	}
	return text + "."
}

func (r *report) treatment(b diagnose.Block) string {
	steps := cmp.Or(b.Recipe, &reshape.Recipe{}).Describe()
	switch {
	case steps == nil && r.Model == nil:
		return ""
	case steps == nil:
		return "none; the values were fitted as they are."
	case r.Projected != "":
		return "as for the model, " + strings.Join(steps, "; then ") + "."
	}
	return strings.Join(steps, "; then ") + "."
}

func describeAxis(axis tensor.Axis) string {
	const few = 6
	n, text := len(axis.Labels), ""
	if axis.Kind != tensor.Category && n > few {
		text = "from " + problem.Clip(axis.Labels[0]) + " to " + problem.Clip(axis.Labels[n-1])
	} else {
		text = firstOf(axis.Labels, few)
	}
	text = figure.Count(n) + " " + english.PluralWord(n, "label", "") + " (" + text + ")"
	var names []string
	for _, a := range axis.Annotations {
		names = append(names, a.Name)
	}
	if names != nil {
		text += ", with the " + english.PluralWord(len(names), "annotation ", "annotations ") + firstOf(names, 10)
	}
	return text + "."
}

// leftOut gives no places, since those may name folders.
func (r *report) leftOut() string {
	var clauses []string
	for i := 0; r.Findings.Input != nil && i < len(r.Findings.Input.LeftOut); i++ {
		l := r.Findings.Input.LeftOut[i]
		unit := english.PluralWord(int(l.Count), strings.TrimSuffix(l.Unit, "s"), "")
		clauses = append(clauses, fmt.Sprintf("%s %s (%s)", figure.Count(int(l.Count)), unit, l.Text))
	}
	if clauses == nil {
		return ""
	}
	return english.WordSeries(clauses, "and") + "."
}

// verdict gives what each grave warning found. Its advice is for whoever runs the pipeline, and comes last.
func (r *report) verdict() *section {
	const most = 8
	s := &section{ID: "verdict", Level: 2, Class: "verdict " + string(r.Verdict.Level), Short: "Verdict"}
	s.Title, s.Paragraphs = "Verdict: "+string(r.Verdict.Level), []string{r.Verdict.Text}
	if r.Model == nil {
		s.Paragraphs = append(s.Paragraphs, strings.Join(r.Evidence, " "))
	}
	for _, c := range r.Changes {
		if c.Regression && len(s.Items) < most {
			s.Items = append(s.Items, item{Lead: "regression", Text: c.Text + "."})
		}
	}
	for _, w := range r.Warnings {
		if w.Code.Severity() != problem.Sound && len(s.Items) < 2*most {
			s.Items = append(s.Items, item{Lead: string(w.Code), Link: "running", Text: firstSentence(w.Message)})
		}
	}
	return s
}

// firstSentence passes over the full stops within quoted labels.
func firstSentence(text string) string {
	for i := 0; i < len(text); i++ {
		if quoted, err := strconv.QuotedPrefix(text[i:]); err == nil && text[i] == '"' {
			i += len(quoted) - 1
		} else if strings.HasPrefix(text[i:], ". ") {
			return text[:i+1]
		}
	}
	return text
}

// glance gives a line to each component.
func (r *report) glance() *section {
	s := &section{ID: "components", Level: 2, Short: "Components", Section: figure.Section{Title: "The components"}, Class: "glance"}
	lead := "The model describes the data as the sum of " + english.Plural(r.Fit.Rank, "pattern", "") + ". "
	if r.Fit.Rank == 1 {
		lead = "The model describes the data by one pattern. "
	}
	if r.Projected != "" {
		lead += "It was fitted earlier, to other data. Only the loadings of " + problem.Clip(r.Projected) + " are new. "
	}
	lead += r.RankChoice + " For each axis, a line names the labels whose loading is high (well above zero) or low (well below)."
	if slices.ContainsFunc(r.Associations, diagnose.Association.Significant) {
		lead += " A component goes with an annotation if its loadings differ with it by more than chance would explain."
	}
	s.Paragraphs = []string{lead}
	for c, p := range r.Portraits {
		facts := []string{"weight " + figure.Number(r.Model.Weights[c]), "share " + figure.Percent(float64(r.Fit.Shares[c]))}
		if figures := r.Fit.Reproducibility; figures != nil && !math.IsNaN(float64(figures[c])) {
			facts = append(facts, "reproducibility "+figure.Fixed(float64(figures[c])))
		}
		line := item{Lead: "Component " + strconv.Itoa(c+1), Aside: strings.Join(facts, ", "), Traits: p.Traits}
		if c < mostViews {
			line.Link = componentID(c)
		}
		if doubts := r.doubts(c); len(doubts) > 0 {
			line.Class, line.Text, line.Traits = "doubted", "It cannot be read: "+doubts[0]+".", nil
		}
		s.Items = append(s.Items, line)
	}
	return s
}

// checks gathers what backs the verdict.
func (r *report) checks() []*section {
	own := r.part(figure.Checks, 3)
	s := &section{ID: "checks", Level: 2, Short: "Checks", Section: figure.Section{Title: "How the model was checked"}}
	for i := 0; r.Model != nil && i < len(r.Evidence); i++ {
		s.Items = append(s.Items, item{Text: r.Evidence[i]})
	}
	if s.Items == nil && own == nil {
		return nil
	}
	return append([]*section{s}, own...)
}

// running holds the advice about settings.
func (r *report) running() []*section {
	const mostItems, mostSettings = 100, 20_000
	s := &section{ID: "running", Level: 2, Short: "Settings", Section: figure.Section{Title: "For whoever ran the pipeline"}}
	for _, line := range r.Unmet() {
		s.Items = append(s.Items, item{Text: line + "."})
	}
	for _, w := range r.Warnings {
		s.Items = append(s.Items, item{Lead: string(w.Code), Text: w.Message})
	}
	for _, note := range r.Notes {
		s.Items = append(s.Items, item{Text: note})
	}
	if more := len(s.Items) - mostItems; more > 0 {
		s.Items = append(s.Items[:mostItems], item{Text: fmt.Sprintf("diagnostics.json has %d more.", more)})
	}
	settings := &section{Level: 3, Section: figure.Section{Title: "Settings"}, Code: r.Settings}
	if len(r.Settings) > mostSettings {
		settings.Code = strings.ToValidUTF8(r.Settings[:mostSettings], "") + "…"
	}
	return slices.Concat([]*section{s}, r.part(figure.Running, 3), []*section{settings})
}
