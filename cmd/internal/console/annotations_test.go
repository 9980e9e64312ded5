package console

import (
	"testing"

	"github.com/tpipe-dev/tpipe/decompose/associate"
)

func TestAPredictionSaysWhetherItBeatsChance(t *testing.T) {
	for want, score := range map[string]associate.Score{
		"predicted with auc 0.88, where chance gives 0.49":      {Measure: associate.AUC, Score: 0.88, Chance: 0.49, P: 0.002},
		"predicted no better than chance (r 0.11 against 0.00)": {Measure: associate.Pearson, Score: 0.11, Chance: -0.001, P: 0.17},
	} {
		if got := predicted(score); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
