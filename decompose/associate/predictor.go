package associate

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/tpipe-dev/tpipe/internal/label"
)

// Predictor gives an annotation from a label's loadings. It is what model.json stores.
type Predictor struct {
	Annotation string   `json:"annotation"`
	Kind       Kind     `json:"kind"`
	Groups     []string `json:"groups,omitempty"`
	// Coefficients has, in each row, one for each component and then the intercept. For numbers its one row gives the
	// value, for two groups the log odds of the second, and for more there is a row for each group against the rest.
	Coefficients [][]float64 `json:"coefficients"`
	Scores       []Score     `json:"scores"` // by cross-validation
}

// Suits reports whether the predictor is whole, and takes so many components.
func (p *Predictor) Suits(rank int) bool {
	known := p.Kind == Groups && len(p.Groups) >= 2 || (p.Kind == Numbers || p.Kind == Dates) && p.Groups == nil
	return known && len(p.Coefficients) == outputs(len(p.Groups)) && len(p.Scores) > 0 &&
		!slices.ContainsFunc(p.Coefficients, func(row []float64) bool { return len(row) != rank+1 })
}

// outputs returns how many regressions so many groups need. Numbers have no groups.
func outputs(groups int) int {
	if groups > 2 {
		return groups
	}
	return 1
}

// Guess is the prediction for one label.
type Guess struct {
	Text        string  // the group or the date; empty for a number, and for a label with no loadings
	Value       float64 // the number, or else NaN
	Probability float64 // of the group, or else NaN
}

// Predict returns the guess for some loadings.
func (p *Predictor) Predict(loadings []float64) Guess {
	return p.guess(p.apply(make([]float64, len(p.Coefficients)), loadings))
}

// apply fills dst with the number, the probability of the second of two groups, or that of each of more.
func (p *Predictor) apply(dst, loadings []float64) []float64 {
	sum := 0.0
	for k, row := range p.Coefficients {
		if dst[k] = linear(row, loadings); p.Kind == Groups {
			dst[k] = logistic(max(dst[k], -700))
		}
		sum += dst[k]
	}
	if len(dst) > 1 {
		floats.Scale(1/sum, dst)
	}
	return dst
}

func (p *Predictor) guess(output []float64) Guess {
	g := Guess{Value: math.NaN(), Probability: math.NaN()}
	switch {
	case math.IsNaN(output[0]):
	case p.Kind == Numbers:
		g.Value = output[0]
	case p.Kind == Dates:
		const day = 24 * time.Hour
		g.Text = label.FormatDate(time.Unix(int64(min(max(output[0], -6e10), 25e10)), 0).UTC().Round(day)) // the years 68 to 9892
	case len(output) == 1:
		g.Text, g.Probability = p.Groups[likeliest(output)], max(output[0], 1-output[0])
	default:
		g.Text, g.Probability = p.Groups[likeliest(output)], slices.Max(output)
	}
	return g
}

// likeliest returns the group that an output stands for.
func likeliest(output []float64) int {
	if len(output) == 1 && output[0] > 0.5 {
		return 1
	}
	return floats.MaxIdx(output)
}

// linear applies coefficients whose last is the intercept.
func linear(coefficients, x []float64) float64 {
	sum := coefficients[len(x)]
	for j, v := range x {
		sum += coefficients[j] * v
	}
	return sum
}

func logistic(logOdds float64) float64 { return 1 / (1 + math.Exp(-logOdds)) }
