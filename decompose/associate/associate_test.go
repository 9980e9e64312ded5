package associate

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tpipe-dev/tpipe/internal/testkit"
)

func TestWhatAnAnnotationIs(t *testing.T) {
	c := newCohort(testkit.Random(1), 60, 1, 2)
	cycle := func(values string) func(int) string {
		all := strings.Split(values, ",")
		return func(i int) string { return all[i%len(all)] }
	}
	var want []string
	for _, a := range []struct {
		name  string
		value func(int) string
		want  string
	}{
		{"status", cycle("sick,well,,NA"), "mann_whitney 30 accuracy"},
		{"dose", cycle("0,10"), "mann_whitney 60 accuracy"},
		{"age", func(i int) string { return cycle("NaN," + strconv.Itoa(i))(i) }, "spearman 30 r"},
		{"day", cycle("2024-01-05,2024-02-01,2024-02-09"), "spearman 60 r"},
		{"treatment", cycle("None,a,b"), "kruskal_wallis 60 accuracy"},
		{"plate", cycle("1,2,3"), "kruskal_wallis 60 accuracy"},
		{"huge", cycle("1e300,2e300,-1e308"), "kruskal_wallis 60 accuracy"},
		{"rare", func(i int) string { return strconv.FormatBool(i == 7) }, "mann_whitney 60 accuracy"},
		{"site", cycle("here,"), string(Constant)},
		{"blank", cycle(""), string(TooFew)},
		{"tube", func(i int) string { return fmt.Sprint("t", i) }, string(Identifier)},
		{"sampleID", strconv.Itoa, string(Identifier)},
		{"patient", func(i int) string { return strconv.Itoa(i / 2) }, string(RepeatedIDs)},
		{"years", func(i int) string { return strings.Replace(strconv.Itoa(40+i%50), "89", ">88", 1) }, string(Mixed)},
		{"amount", cycle("vehicle,1,10,100,1000"), "kruskal_wallis 60 accuracy"},
		{"seldom", func(i int) string { return []string{"a", "b", "a", "b", "a", ""}[min(i, 5)] }, "mann_whitney 5 " + string(TooFew)},
	} {
		c.annotate(a.name, a.value)
		want = append(want, a.want)
	}
	for i, a := range c.examine(t, Options{}).Annotations {
		got := string(a.Skipped)
		if a.Prediction != nil {
			if got += string(a.Prediction.Scores[0].Measure); !a.Prediction.Predictor.Suits(2) {
				t.Errorf("%s has the predictor %v", a.Name, a.Prediction.Predictor)
			}
		}
		if a.Tests != nil {
			got = fmt.Sprint(a.Tests[0].Name(), " ", a.Tests[0].N, " ", got)
		}
		if got != want[i] {
			t.Errorf("%s: got %q, want %q", a.Name, got, want[i])
		}
	}
}

func spell(r *Result, rows int) string {
	var out strings.Builder
	for _, a := range r.Annotations {
		fmt.Fprintln(&out, a.Tests, *a.Prediction.Predictor)
		for row := range rows {
			fmt.Fprintln(&out, a.Prediction.Guess(row))
		}
	}
	return out.String()
}

func TestRealEffectsAreFoundAlikeOnAnyThreads(t *testing.T) {
	random := testkit.Random(2)
	c := newCohort(random, 101, 1, 3)
	c.planted(random, bySample)
	c.factor.SetRow(5, []float64{math.NaN(), math.NaN(), math.NaN()})
	r := c.examine(t, Options{Threads: 1})
	for _, a := range r.Annotations {
		score, unknown := a.Prediction.Scores[0], a.Prediction.Guess(5)
		if a.Tests[0].Q > 1e-3 || score.P > 0.01 || score.Score < score.Chance+0.1 || score.N != 100 || unknown.Text != "" {
			t.Errorf("%s: %v, %v, %v", a.Name, a.Tests, score, unknown)
		}
	}
	if test := r.Annotations[0].Tests[0]; test.Highest != "true" || test.Effect < 0.7 {
		t.Errorf("the direction is lost: %v", test)
	}
	if want := spell(r, 101); spell(c.examine(t, Options{Threads: 3}), 101) != want || spell(c.examine(t, Options{Seed: 1}), 101) == want {
		t.Error("the results should depend on the seed alone")
	}
}

func TestAChangeWithinSubjectsIsFound(t *testing.T) {
	random := testkit.Random(3)
	c := newCohort(random, 30, 4, 2)
	c.nameSubjects()
	c.annotate("visit", func(i int) string {
		if i > 0 && c.subject[i] == c.subject[i-1] {
			c.factor.Set(i, 0, c.factor.At(i, 0)+0.15)
			return "later"
		}
		return "first"
	})
	a := c.examine(t, Options{GroupBy: "WHO"}).Annotations[1]
	if test := a.Tests[0]; test.Name() != "clustered_mann_whitney" || test.N != 30 || test.P > 0.001 || a.Prediction.Scores[1].P > 0.01 {
		t.Errorf("%v, %v", a.Tests, a.Prediction.Scores)
	}
}

func TestFoldsKeepSubjectsTogetherAndGroupsEven(t *testing.T) {
	random := testkit.Random(4)
	c := newCohort(random, 57, 3, 2)
	c.nameSubjects()
	unrelated(c, random, c.bySubject)
	s := &study{factor: c.factor, subjects: c.axis.Annotations[0].Values}
	s.draw(1)
	sample := s.sample(Read(c.axis.Annotations[2], s.drawn))
	foldOf, counts := map[int]int{}, matrix(4, folds)
	for f, subjects := range sample.deal(folds, random) {
		for _, i := range sample.samplesOf(subjects) {
			if earlier, seen := foldOf[c.subject[i]]; !seen {
				foldOf[c.subject[i]] = f
				counts[int(sample.Values[i])][f]++
			} else if earlier != f {
				t.Errorf("subject %d is in two folds", c.subject[i])
			}
		}
	}
	for _, byFold := range counts {
		if len(foldOf) != 57 || slices.Max(byFold) > slices.Min(byFold)+1 {
			t.Errorf("%d subjects were dealt, and a group as %v", len(foldOf), byFold)
		}
	}
}

func TestAFixedPredictorIsScoredOnNewSamples(t *testing.T) {
	random := testkit.Random(5)
	old, fresh := newCohort(random, 100, 1, 3), newCohort(random, 60, 1, 3)
	old.planted(random, bySample)
	fresh.planted(random, bySample)
	var fixed []*Predictor
	for _, a := range old.examine(t, Options{}).Annotations[1:] {
		fixed = append(fixed, a.Prediction.Predictor)
	}
	found := fresh.examine(t, Options{Fixed: fixed}).Annotations
	if found[0].Skipped != NoPredictor {
		t.Errorf("an annotation that the model lacks gave %v", found[0])
	}
	for i, a := range found[1:] {
		if got := a.Prediction.Scores[0]; math.Abs(got.Score-fixed[i].Scores[0].Score) > 0.15 || got.P > 0.01 || got.N != 60 {
			t.Errorf("%s: %v on new samples, and %v before", a.Name, got, fixed[i].Scores)
		}
	}
}

func TestALongAxisIsSampled(t *testing.T) {
	if testing.Short() {
		t.Skip("it is large")
	}
	random := testkit.Random(6)
	c := newCohort(random, 150_000, 1, 2)
	c.planted(random, bySample)
	r := c.examine(t, Options{})
	a, right := r.Annotations[0], 0.0
	for row, want := range c.axis.Annotations[0].Values {
		if a.Prediction.Guess(row).Text == want {
			right++
		}
	}
	score := a.Prediction.Scores[0]
	if r.Samples != 150_000 || a.Tests[0].N != 100_000 || score.N != 2000 || math.Abs(right/150_000-score.Score) > 0.03 {
		t.Errorf("%v, %v, and %v guesses are right", a.Tests[0], score, right)
	}
}

func TestEffortIsBounded(t *testing.T) {
	if e := affordable(181, 6, 4, 9); e != (effort{181, 5, 499, 9}) {
		t.Errorf("an ordinary study gets %v", e)
	}
	if e := affordable(100, 4, 1, 1000); e.annotations < 1000 || e.repeats > 2 {
		t.Errorf("a thousand annotations get %v", e)
	}
	if e := affordable(1e6, 100, 1, 1000); e.annotations > 20 || e.samples > 500 {
		t.Errorf("a huge study gets %v", e)
	}
}

func TestItCanBeCancelled(t *testing.T) {
	random := testkit.Random(7)
	c := newCohort(random, 50, 1, 2)
	c.planted(random, bySample)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Examine(ctx, c.axis, c.factor, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkExamine(b *testing.B) {
	random := testkit.Random(8)
	c := newCohort(random, 181, 1, 6)
	for range 3 {
		c.planted(random, bySample)
	}
	for b.Loop() {
		c.examine(b, Options{Threads: 1})
	}
}
