package reshape

import (
	"math"
	"regexp"
	"slices"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

var summaryLabel = regexp.MustCompile(`(?i)^((grand )?totals?|sum|summe|gesamt|somme|suma|mean|average|avg):?$`)

// checkTotals refuses a spreadsheet's summary row, which would pass for a slice, unless the pipeline asks for it.
func (t *tableBuilder) checkTotals(g *Grid) error {
	for mode, axis := range g.Axes {
		filter, _ := byName(t.Where, axis.Name)
		at := slices.IndexFunc(axis.Labels, func(text string) bool { return len(text) < 16 && summaryLabel.MatchString(text) })
		if at < 0 || len(axis.Labels) < 3 || t.axes[mode].root() == t.into ||
			slices.Contains(slices.Concat(filter.Is, t.axes[mode].order), axis.Labels[at]) {
			continue
		}
		if name := axis.Labels[at]; summarizes(g, mode, name) {
			return problem.BadData("%s %s holds the sums or the means of the other rows", axis.Name, problem.Quote(name)).
				At(t.source.Files[0].String()).
				WithHint("drop it with where: {%s: {not: [%q]}}, or keep it by listing it under order: {%[1]s: [...]}", axis.Name, name)
		}
	}
	return nil
}

// summarizes reports whether most of a slice's values are, to a few digits, the sums or the means of the other slices'.
func summarizes(g *Grid, mode int, name string) bool {
	own := g.Align(tensor.Axes{{Name: g.Axes[mode].Name, Labels: []string{name}}}).Cells
	sums, counts, spreads := make([]float64, len(own)), make([]float64, len(own)), make([]float64, len(own))
	groups{g, mode, true}.observed(func(v float64, at int) {
		sums[at] += v
		counts[at]++
		spreads[at] = max(spreads[at], math.Abs(v-own[at]))
	})
	votes := 0
	for at, v := range own {
		others, slack := sums[at]-v, 2e-3*math.Abs(v)
		// Values that hardly differ, as a steady timing's minimum, mean and maximum do, match their mean by chance.
		isMean := math.Abs(others/(counts[at]-1)-v) < min(slack, spreads[at]/100)
		switch {
		case math.IsNaN(v):
		case isMean || math.Abs(others-v) < slack:
			votes++
		default:
			votes--
		}
	}
	return votes > 0
}
