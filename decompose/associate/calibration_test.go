package associate

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/tpipe-dev/tpipe/internal/testkit"
)

// unrelated adds annotations that have nothing to do with the loadings.
func unrelated(c *cohort, random *rand.Rand, each func(func(int) string) func(int) string) {
	c.annotate("two", each(func(int) string { return strconv.FormatBool(random.Float64() < 0.35) }))
	c.annotate("four", each(func(int) string { return string(rune('a' + random.IntN(4))) }))
	c.annotate("number", each(func(int) string { return text(random.ExpFloat64()) }))
}

type tally struct{ small, all int }

func (t *tally) add(p float64) {
	if t.all++; p < 0.05 {
		t.small++
	}
}

func (t tally) share() float64 { return float64(t.small) / float64(t.all) }

// falseAlarms returns the shares of p-values under 0.05, among the tests and the predictions of unrelated annotations.
func falseAlarms(t *testing.T, rounds, subjects, most int, within bool, groupBy string) (tests, predictions tally) {
	for round := range rounds {
		random := testkit.Random(round)
		c := newCohort(random, subjects, most, 4)
		if c.nameSubjects(); within {
			unrelated(c, random, bySample)
		} else {
			unrelated(c, random, c.bySubject)
		}
		for _, a := range c.examine(t, Options{GroupBy: groupBy, Seed: uint64(round)}).Annotations {
			for _, test := range a.Tests {
				tests.add(test.P)
			}
			for m := 0; a.Prediction != nil && m < len(a.Prediction.Scores); m++ {
				predictions.add(a.Prediction.Scores[m].P)
			}
		}
	}
	return tests, predictions
}

// TestCalibration gives the table of docs/associations.md under -v.
func TestCalibration(t *testing.T) {
	if testing.Short() {
		t.Skip("it is a long simulation")
	}
	for _, c := range []struct {
		subjects, most int
		within         bool
	}{{20, 1, false}, {80, 1, false}, {30, 4, false}, {30, 4, true}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Parallel()
			tests, predictions := falseAlarms(t, 200, c.subjects, c.most, c.within, "who")
			t.Logf("%.1f%% of %d tests, %.1f%% of %d predictions", 100*tests.share(), tests.all, 100*predictions.share(), predictions.all)
			if min(tests.share(), predictions.share()) < 0.03 || max(tests.share(), predictions.share()) > 0.07 {
				t.Error("3 to 7% of the p-values should be under 0.05")
			}
		})
	}
	t.Run("without group_by", func(t *testing.T) {
		t.Parallel()
		tests, predictions := falseAlarms(t, 50, 30, 4, false, "")
		t.Logf("%.1f%% of %d tests, %.1f%% of %d predictions", 100*tests.share(), tests.all, 100*predictions.share(), predictions.all)
		if min(tests.share(), predictions.share()) < 0.15 {
			t.Error("the samples of a subject are not alike enough to need group_by")
		}
	})
}
