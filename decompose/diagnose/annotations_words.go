package diagnose

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/tpipe-dev/tpipe/decompose/associate"
	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/top"
)

// Direction says how the loadings go with the annotation.
func (a Association) Direction() string {
	switch high, low := problem.Clip(a.Highest), problem.Clip(a.Lowest); {
	case a.Method == associate.Spearman && a.Effect > 0:
		return "positively correlated"
	case a.Method == associate.Spearman && a.Effect < 0:
		return "negatively correlated"
	case high == low:
		return "unrelated"
	case a.Method == associate.MannWhitney:
		return "higher in " + high + " than in " + low
	default:
		return "highest in " + high + ", lowest in " + low
	}
}

// Size spells the effect with its name.
func (a Association) Size() string {
	names := map[associate.Method]string{associate.MannWhitney: "AUC", associate.KruskalWallis: "ε²", associate.Spearman: "ρ"}
	return names[a.Method] + " " + figure.Fixed(a.Effect)
}

// Trusted reports whether the predictions did better than chance.
func (p Predicted) Trusted() bool {
	return slices.ContainsFunc(p.Scores, func(s associate.Score) bool { return s.P < Significance })
}

// Heading names a column of guesses, and warns of those that mean nothing.
func (p Predicted) Heading() string {
	if p.Trusted() {
		return problem.Clip(p.Annotation)
	}
	return problem.Clip(p.Annotation) + " (no better than chance)"
}

// headings names the first few annotations that are predicted.
func headings(predicted []Predicted) string {
	const most = 5
	var names []string
	for _, p := range predicted[:min(len(predicted), most)] {
		names = append(names, p.Heading())
	}
	if len(predicted) > most {
		names = append(names, strconv.Itoa(len(predicted)-most)+" more")
	}
	return english.WordSeries(names, "and")
}

// Spell gives a guess in words.
func (p Predicted) Spell(row int) string {
	switch g := p.Guess(row); {
	case g.Text == "":
		return figure.Number(g.Value)
	case math.IsNaN(g.Probability):
		return g.Text
	default:
		return fmt.Sprintf("%s (%.0f%%)", problem.Clip(g.Text), min(99, 100*g.Probability))
	}
}

func beyondChance(p float64) string {
	if p < Significance {
		return "yes"
	}
	return "no"
}

func measureName(m associate.Measure) string {
	return map[associate.Measure]string{associate.Accuracy: "accuracy", associate.AUC: "AUC", associate.Pearson: "correlation"}[m]
}

// mostListed is the most rows that a table of the report gives to the annotations.
const mostListed = 200

func (a annotated) section(strongest []Association, summaries []AnnotationSummary, predicted []Predicted) figure.Section {
	s := figure.Section{Title: "Groups and predictions", Lead: a.lead(strongest, summaries)}
	if a.fixed != nil && predicted != nil {
		s.Tables = a.newGuesses(predicted)
	}
	if t := a.scoreTable(summaries); t.Rows != nil {
		s.Tables = append(s.Tables, t)
	}
	if strongest != nil {
		s.Tables = append(s.Tables, a.testTables(strongest)...)
	}
	skipped := figure.Table{Title: "Annotations that were not predicted", Head: []string{"Axis", "Annotation", "Why"}}
	for _, own := range summaries {
		if own.Skipped != "" && own.Skipped != associate.Subjects && len(skipped.Rows) < mostListed {
			skipped.Rows = append(skipped.Rows, []string{own.Axis, own.Name, string(own.Skipped)})
		}
	}
	if a.fixed != nil {
		skipped.Title = "Annotations against which no prediction could be checked"
	}
	if skipped.Rows != nil {
		s.Tables = append(s.Tables, skipped)
	}
	if !slices.ContainsFunc(summaries, func(own AnnotationSummary) bool { return own.Axis != summaries[0].Axis }) {
		for i, t := range s.Tables {
			if t.Head[0] == "Axis" && t.Axis == "" {
				s.Tables[i] = t.WithoutFirstColumn()
			}
		}
	}
	return s
}

func (a annotated) lead(strongest []Association, summaries []AnnotationSummary) string {
	if len(summaries) == 0 {
		return "The fixed model has learned to predict some annotations from the loadings."
	}
	significant := len(slices.DeleteFunc(slices.Clone(strongest), func(a Association) bool { return !a.Significant() }))
	sentences := []string{"The fit never saw the annotations. Afterwards, each was tested against each component, and predicted from " +
		"all the components together.", fmt.Sprintf("%d of %s %s an association beyond chance (q under %v).", significant,
		english.Plural(len(strongest), "test", ""), english.PluralWord(significant, "shows", "show"), Significance)}
	for mode, r := range a.results {
		if r == nil {
			continue
		}
		repeated := slices.IndexFunc(r.Annotations, func(a *associate.Annotation) bool { return a.Skipped == associate.RepeatedIDs })
		if r.Grouped {
			sentences = append(sentences, fmt.Sprintf("Samples with the same %s count as one subject.", problem.Clip(a.groupBy)))
		} else if repeated >= 0 {
			sentences = append(sentences, fmt.Sprintf("Samples with the same %s were taken as independent. If they are of one subject, "+
				"the results look surer than they are.", problem.Clip(r.Annotations[repeated].Name)))
		}
		if r.Samples > associate.MostPredicted {
			sentences = append(sentences, "To save time, the predictions were measured on a random part of the samples.")
		}
		if r.Tested < r.Samples {
			sentences = append(sentences, fmt.Sprintf("The tests drew on %s of the %s labels of %s, picked at random.",
				figure.Count(r.Tested), figure.Count(r.Samples), problem.Clip(a.Axes[mode].Name)))
		}
	}
	return strings.Join(sentences, " ")
}

func (a annotated) component(c int) string {
	if a.judged != nil && !a.judged[c].Readable {
		return strconv.Itoa(c+1) + " (cannot be read)"
	}
	return strconv.Itoa(c + 1)
}

// testTables gives the associations beyond chance, and apart from them the others.
func (a annotated) testTables(strongest []Association) (tables []figure.Table) {
	const mostOpen = 40
	head := []string{"Axis", "Annotation", "Component", "Its loading", "Effect", "Samples", "p", "q"}
	if a.groupBy != "" {
		head[5] = "Subjects"
	}
	for _, significant := range []bool{true, false} {
		t, count := figure.Table{Title: "Associations beyond chance", Head: head}, 0
		for _, own := range strongest {
			if own.Significant() != significant {
				continue
			}
			if count++; count <= mostListed {
				t.Rows = append(t.Rows, []string{a.Axes[own.Mode].Name, own.Annotation, a.component(own.Component), own.Direction(),
					own.Size(), figure.Count(own.N), figure.Chance(own.P), figure.Chance(own.Q)})
			}
		}
		if !significant {
			t.Title = "Differences that may be chance"
		}
		if count > mostListed {
			t.Caption = fmt.Sprintf("These are the strongest %d of %d. The result folder's table has all.", mostListed, count)
		}
		if t.Folded = count > mostOpen || !significant && len(strongest) > 10; count > 0 {
			tables = append(tables, t)
		}
	}
	return tables
}

func (a annotated) scoreTable(summaries []AnnotationSummary) figure.Table {
	t := figure.Table{Title: "How well the components predict each annotation"}
	t.Head = []string{"Axis", "Annotation", "Measure", "Score", "By chance", "Samples", "p", "Beyond chance"}
	t.Caption = "Each sample was predicted from a fit to other samples (cross-validation). By chance is the score with the " +
		"annotation shuffled. Accuracy is the share of samples that were put in the right group. A correlation of 1 is perfect."
	if a.fixed != nil {
		t.Title = "How well the fixed model predicts the new labels"
		t.Caption = "By chance is the score with the annotation shuffled. Accuracy is the share that were put in the right group."
	}
	for _, s := range summaries[:min(len(summaries), mostListed)] {
		for _, score := range s.Scores {
			t.Rows = append(t.Rows, []string{s.Axis, s.Name, measureName(score.Measure), figure.Fixed(score.Score),
				figure.Fixed(score.Chance), figure.Count(score.N), figure.Chance(score.P), beyondChance(score.P)})
		}
	}
	return t
}

// newGuesses gives what a fixed model predicts for the projected slices, and how far its predictors can be trusted.
func (a annotated) newGuesses(predicted []Predicted) []figure.Table {
	const mostColumns = 10
	axis := a.Axes[predicted[0].Mode]
	guesses := figure.Table{Title: "Predictions for each new " + axis.Name, Head: []string{axis.Name}, Axis: axis.Name}
	guesses.Caption = "A percentage is the model's probability of the group that it names."
	if len(axis.Labels) > mostListed || len(predicted) > mostColumns {
		guesses.Caption += " These are the first; the folder predicted has all."
	}
	trust := figure.Table{Title: "How well the model predicted the samples that it was fitted to"}
	trust.Head = []string{"Annotation", "Measure", "Score", "By chance", "p", "Beyond chance"}
	trust.Caption = "The scores are from cross-validation. Do not use a prediction whose score is not beyond chance."
	for _, i := range top.Count(min(len(axis.Labels), mostListed)) {
		guesses.Rows = append(guesses.Rows, []string{axis.Labels[i]})
	}
	for _, p := range predicted[:min(len(predicted), mostColumns)] {
		guesses.Head = append(guesses.Head, p.Heading())
		for i := range guesses.Rows {
			guesses.Rows[i] = append(guesses.Rows[i], p.Spell(i))
		}
		for _, s := range p.Scores {
			trust.Rows = append(trust.Rows, []string{p.Annotation, measureName(s.Measure), figure.Fixed(s.Score), figure.Fixed(s.Chance),
				figure.Chance(s.P), beyondChance(s.P)})
		}
	}
	return []figure.Table{guesses, trust}
}
