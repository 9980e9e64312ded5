package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/tpipe-dev/tpipe/decompose/associate"
	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// predicted is given the AUC for two groups, since their accuracy says little if one is rare.
func predicted(s associate.Score) string {
	score, chance := string(s.Measure)+" "+figure.Fixed(s.Score), figure.Fixed(s.Chance)
	if s.P >= diagnose.Significance {
		return fmt.Sprintf("predicted no better than chance (%s against %s)", score, chance)
	}
	return fmt.Sprintf("predicted with %s, where chance gives %s", score, chance)
}

// annotations adds a line for each of the first annotations that were tested, those with an association first.
func (s *Summary) annotations(all []diagnose.AnnotationSummary) {
	const most = 5
	tested := slices.DeleteFunc(slices.Clone(all), func(a diagnose.AnnotationSummary) bool {
		return len(a.Components)+len(a.Scores) == 0
	})
	slices.SortStableFunc(tested, func(a, b diagnose.AnnotationSummary) int {
		return cmp.Compare(min(1, len(b.Components)), min(1, len(a.Components)))
	})
	for _, a := range tested[:min(len(tested), most)] {
		text := "no component"
		if numbers := strings.Fields(strings.Trim(fmt.Sprint(a.Components), "[]")); len(numbers) > 0 {
			text = english.PluralWord(len(numbers), "component", "") + " " + english.WordSeries(numbers, "and")
		}
		if len(a.Scores) > 0 {
			text += "; " + predicted(a.Scores[len(a.Scores)-1])
		}
		s.Line("groups", "%s goes with %s", problem.Quote(a.Name), text)
	}
	if len(tested) > most {
		s.Line("groups", "%d more annotations are in the tables associations and predictions", len(tested)-most)
	}
}
