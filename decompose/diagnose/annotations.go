package diagnose

import (
	"cmp"
	"context"
	"slices"

	"github.com/tpipe-dev/tpipe/decompose/associate"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/frame"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Significance is the q or p below which a result is unlikely to be chance.
const Significance = 0.05

// Association is one component's test against one annotation.
type Association struct {
	associate.Test
	Mode, Component int
	Annotation      string
}

// Significant reports whether the association is unlikely to be chance, however many were tested.
func (a Association) Significant() bool { return a.Q < Significance }

// AnnotationSummary says what was found for one annotation.
type AnnotationSummary struct {
	Axis       string            `json:"axis"`
	Name       string            `json:"name"`
	Components []int             `json:"components"` // from 1: those whose association with it is significant
	Scores     []associate.Score `json:"scores"`
	Skipped    associate.Skip    `json:"skipped,omitempty"` // why it was not tested, or not predicted
}

// annotated is the statistics of a model's axes.
type annotated struct {
	*Model
	results []*associate.Result      // by mode; nil where there is nothing to test
	fixed   [][]*associate.Predictor // by mode, under project
	groupBy string
	judged  []ComponentVerdict // nil under project
}

// relate tests and predicts the annotations of every axis, and gives the model its predictors.
func relate(ctx context.Context, m *Model, judged []ComponentVerdict, opts associate.Options) (_ Finding, err error) {
	a := annotated{Model: m, results: make([]*associate.Result, len(m.Axes)), groupBy: opts.GroupBy, judged: judged}
	for mode, axis := range m.Axes {
		if len(axis.Annotations) == 0 {
			continue
		}
		if a.results[mode], err = associate.Examine(ctx, axis, m.Factors[mode], opts); err != nil {
			return Finding{}, err
		}
		for _, found := range a.results[mode].Annotations {
			if found.Prediction != nil && m.Predictors == nil {
				m.Predictors = make([][]*associate.Predictor, len(m.Axes))
			}
			if found.Prediction != nil {
				m.Predictors[mode] = append(m.Predictors[mode], found.Prediction.Predictor)
			}
		}
	}
	return a.finding(), nil
}

// relateNew predicts for the projected slices, and tests and scores whatever annotations those have.
func relateNew(ctx context.Context, m, onto *Model, mode int, opts associate.Options) (_ Finding, err error) {
	a := annotated{m, make([]*associate.Result, len(m.Axes)), make([][]*associate.Predictor, len(m.Axes)), opts.GroupBy, nil}
	if opts.Fixed = []*associate.Predictor{}; onto.Predictors != nil {
		opts.Fixed = append(opts.Fixed, onto.Predictors[mode]...)
	}
	if a.fixed[mode] = opts.Fixed; len(m.Axes[mode].Annotations) > 0 {
		if a.results[mode], err = associate.Examine(ctx, m.Axes[mode], m.Factors[mode], opts); err != nil {
			return Finding{}, err
		}
	}
	return a.finding(), nil
}

// Predicted is the guesses at one annotation.
type Predicted struct {
	*associate.Predictor
	Mode  int
	Guess func(row int) associate.Guess
}

func (a annotated) finding() (f Finding) {
	var (
		associations []Association
		predicted    []Predicted
	)
	summaries := []AnnotationSummary{}
	for mode, axis := range a.Axes {
		guesses := a.guesses(mode)
		if predicted = append(predicted, guesses...); guesses != nil {
			f.Tables = append(f.Tables, Table{"predicted", axis.Name, predictedTable(axis, guesses)})
		}
		for _, found := range cmp.Or(a.results[mode], &associate.Result{}).Annotations {
			s := AnnotationSummary{axis.Name, found.Name, []int{}, []associate.Score{}, found.Skipped}
			for c, test := range found.Tests {
				if associations = append(associations, Association{test, mode, c, found.Name}); test.Q < Significance {
					s.Components = append(s.Components, c+1)
				}
			}
			if found.Prediction != nil {
				s.Scores = found.Prediction.Scores
			}
			if found.Skipped == associate.Mixed {
				f.note("The annotation %s was not tested, since it has text such as %s among its numbers. Replace that text with a "+
					"number, or leave those cells empty.", problem.Quote(found.Name), problem.Quote(found.Stray))
			}
			if summaries = append(summaries, s); s.Skipped == associate.RepeatedIDs && !a.results[mode].Grouped {
				f.note("The annotation %s seems to mark several samples of one subject. The tests took each as independent, which makes "+
					"p too small. To count each subject once, set decompose.validate.group_by to it.", problem.Quote(found.Name))
			}
		}
	}
	if a.fixed != nil && predicted != nil {
		f.note("The folder predicted has the model's prediction of %s for each new slice.", headings(predicted))
	}
	if len(summaries) > 0 {
		f.Tables = append(f.Tables, Table{Name: "associations", Table: associationTable(a.Axes, associations)},
			Table{Name: "predictions", Table: predictionTable(summaries)})
	}
	strongest := slices.SortedStableFunc(slices.Values(associations), func(a, b Association) int { return cmp.Compare(a.P, b.P) })
	f.Record = func(d *Diagnostics) { d.Annotations = summaries }
	f.Keep = func(all *Findings) { all.Associations, all.Predicted = strongest, predicted }
	f.Section = a.section(strongest, summaries, predicted)
	return f
}

func (a annotated) guesses(mode int) (guesses []Predicted) {
	if a.fixed != nil {
		for _, p := range a.fixed[mode] {
			guess := func(row int) associate.Guess { return p.Predict(a.Factors[mode].RawRowView(row)) }
			guesses = append(guesses, Predicted{p, mode, guess})
		}
		return guesses
	}
	for _, found := range cmp.Or(a.results[mode], &associate.Result{}).Annotations {
		if found.Prediction != nil {
			guesses = append(guesses, Predicted{found.Prediction.Predictor, mode, found.Prediction.Guess})
		}
	}
	return guesses
}

func associationTable(axes tensor.Axes, rows []Association) frame.Table {
	return frame.Table{Rows: len(rows), Columns: []frame.Column{
		{Name: "axis", Text: func(row int) string { return axes[rows[row].Mode].Name }},
		{Name: "annotation", Text: func(row int) string { return rows[row].Annotation }},
		{Name: "component", Count: func(row int) int { return rows[row].Component + 1 }},
		{Name: "test", Text: func(row int) string { return rows[row].Name() }},
		{Name: "n", Count: func(row int) int { return rows[row].N }},
		{Name: "effect", Number: func(row int) float64 { return rows[row].Effect }},
		{Name: "p", Number: func(row int) float64 { return rows[row].P }},
		{Name: "q", Number: func(row int) float64 { return rows[row].Q }},
	}}
}

func predictionTable(summaries []AnnotationSummary) frame.Table {
	var (
		of     []AnnotationSummary
		scores []associate.Score
	)
	for _, s := range summaries {
		for _, score := range s.Scores {
			of, scores = append(of, s), append(scores, score)
		}
	}
	return frame.Table{Rows: len(scores), Columns: []frame.Column{
		{Name: "axis", Text: func(row int) string { return of[row].Axis }},
		{Name: "annotation", Text: func(row int) string { return of[row].Name }},
		{Name: "n", Count: func(row int) int { return scores[row].N }},
		{Name: "measure", Text: func(row int) string { return string(scores[row].Measure) }},
		{Name: "score", Number: func(row int) float64 { return scores[row].Score }},
		{Name: "chance", Number: func(row int) float64 { return scores[row].Chance }},
		{Name: "p", Number: func(row int) float64 { return scores[row].P }},
	}}
}

func predictedTable(axis tensor.Axis, predicted []Predicted) frame.Table {
	axis.Annotations = nil
	t := labelTable(axis)
	for _, p := range predicted {
		if p.Kind == associate.Numbers {
			t.Columns = append(t.Columns, frame.Column{Name: p.Annotation, Number: func(row int) float64 { return p.Guess(row).Value }})
			continue
		}
		t.Columns = append(t.Columns, frame.Column{Name: p.Annotation, Text: func(row int) string { return p.Guess(row).Text }})
		if probability := func(row int) float64 { return p.Guess(row).Probability }; p.Kind == associate.Groups {
			t.Columns = append(t.Columns, frame.Column{Name: p.Annotation + "_probability", Number: probability})
		}
	}
	return t
}
