package associate

import (
	"encoding/json"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tpipe-dev/tpipe/internal/testkit"
)

// question is one annotation of a cohort, with the folds that its prediction used.
type question struct {
	Loadings [][]float64
	Values   []float64
	Subjects [][]int
	Groups   int
	Folds    [][][]int // by repeat
}

type answer struct {
	Effects, P, Q []float64
	Scores        []float64 // under the same choice of penalty
	Predicted     []float64 // the number, or the probability of the likeliest group
	Nested        float64   // the first score on the same folds, with a penalty chosen by inner cross-validation
}

func ask(t *testing.T, c *cohort, opts Options, predicts bool) (answers []answer) {
	s := &study{Options: opts, factor: c.factor}
	if at := Find(c.axis, opts.GroupBy); at >= 0 {
		s.subjects = c.axis.Annotations[at].Values
	}
	s.draw(len(c.axis.Annotations))
	var questions []question
	for _, a := range c.axis.Annotations {
		if a.Name == opts.GroupBy {
			continue
		}
		sample, random := s.sample(Read(a, s.drawn)), s.random(a.Name)
		q := question{Values: sample.Values, Subjects: sample.subjects, Groups: len(sample.Levels), Folds: [][][]int{}}
		for i := range sample.Rows {
			q.Loadings = append(q.Loadings, sample.loadings(i))
		}
		for repeat := 0; repeat < 5 && predicts; repeat++ {
			q.Folds = append(q.Folds, nil)
			for _, subjects := range sample.deal(folds, random) {
				q.Folds[repeat] = append(q.Folds[repeat], sample.samplesOf(subjects))
			}
		}
		questions = append(questions, q)
	}
	input, err := json.Marshal(questions)
	check(t, err)
	dir := testkit.Files{"questions.json": string(input)}.In(t, t.TempDir())
	output := testkit.Python(t, ".", filepath.Join("testdata", "oracle.py"), filepath.Join(dir, "questions.json"))
	check(t, json.Unmarshal([]byte(output), &answers))
	return answers
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.12g, want %.12g", what, got, want)
	}
}

func TestAgreesWithSciPyAndScikitLearn(t *testing.T) {
	if testing.Short() {
		t.Skip("scikit-learn is slow")
	}
	t.Setenv("OMP_NUM_THREADS", "1")
	for name, c := range map[string]struct {
		subjects, most int
		ties, predicts bool
	}{"few": {13, 1, false, false}, "ties": {40, 1, true, false}, "many": {120, 1, false, true}, "subjects": {50, 3, false, true}} {
		t.Run(name, func(t *testing.T) {
			random, opts := testkit.Random(c.subjects), Options{GroupBy: "who"}
			people := newCohort(random, c.subjects, c.most, 3)
			people.planted(random, people.bySubject)
			people.nameSubjects()
			if c.ties {
				people.factor.Apply(func(_, _ int, v float64) float64 { return math.Round(10 * v) }, people.factor)
			}
			found := people.examine(t, opts)
			for i, want := range ask(t, people, opts, c.predicts) {
				compare(t, found.Annotations[i], want)
			}
		})
	}
}

func compare(t *testing.T, a *Annotation, want answer) {
	for c, test := range a.Tests {
		near(t, a.Name+": the effect", test.Effect, want.Effects[c], 1e-12)
		near(t, a.Name+": p", test.P/want.P[c], 1, 1e-9)
		near(t, a.Name+": q", test.Q/want.Q[c], 1, 1e-9)
	}
	if len(a.Tests) != len(want.P) {
		t.Errorf("%s has %d tests: %s", a.Name, len(a.Tests), a.Skipped)
	}
	for m, score := range want.Scores {
		near(t, a.Name+": the score", a.Prediction.Scores[m].Score, score, 1e-9)
	}
	if want.Scores != nil {
		t.Logf("%s scores %.3f, and %.3f by nested cross-validation", a.Name, a.Prediction.Scores[0].Score, want.Nested)
		near(t, a.Name+": the score, against nested cross-validation", a.Prediction.Scores[0].Score, want.Nested, 0.04)
	}
	for row, value := range want.Predicted {
		g := a.Prediction.Guess(row)
		near(t, a.Name+": a prediction", slices.DeleteFunc([]float64{g.Value, g.Probability}, math.IsNaN)[0], value, 1e-6)
	}
}
