package watch

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat/distuv"
)

// tails is a t distribution that was fitted to residuals, each in units of its own scale.
type tails struct {
	freedom, width float64
	scores         []float64 // the normal score at each step of log(1 + |z| / width)
}

const (
	scoreSteps   = 32 // in each unit of that logarithm
	highestScore = 8
)

// candidateTails run from the heaviest. None is as light as the normal distribution, which no benchmark follows far out.
var candidateTails = sync.OnceValue(func() (all []tails) {
	for _, freedom := range []float64{2, 2.5, 3, 3.5, 4, 4.5, 5, 6, 7, 8, 10, 14} {
		t, d := tails{freedom: freedom, width: 1}, distuv.StudentsT{Sigma: 1, Nu: freedom}
		for score := 0.0; score < highestScore; {
			score = -distuv.UnitNormal.Quantile(d.CDF(-math.Expm1(float64(len(t.scores)) / scoreSteps)))
			t.scores = append(t.scores, min(score, highestScore))
		}
		all = append(all, t)
	}
	return all
})

// fitTails takes the heaviest tails that are about as likely as the likeliest, since too light a tail raises false alarms.
func fitTails(z []float64) tails {
	const enough, few, doubt = 20000, 500, 1.0
	all := slices.Clone(candidateTails())
	if len(z) < few { // one gross event would decide them
		all = slices.DeleteFunc(all, func(t tails) bool { return t.freedom < 3.5 })
	}
	var sample []float64
	for i := range min(len(z), enough) {
		sample = append(sample, z[i*len(z)/min(len(z), enough)])
	}
	if !(spread(sample, 0) > 0) {
		return all[0]
	}
	likelihood, width := make([]float64, len(all)), 1.0
	for i := range all {
		t := &all[i]
		for range 3 {
			var sum, total float64
			for _, v := range sample {
				w := 1 / (t.freedom*width*width + v*v)
				sum, total = sum+w*v*v, total+w
			}
			width = math.Sqrt(sum / total)
		}
		t.width = width
		likelihood[i] = float64(len(sample)) * distuv.StudentsT{Sigma: width, Nu: t.freedom}.LogProb(0)
		for chunk := range slices.Chunk(sample, 8) {
			likelihood[i] += t.logLikelihood(chunk...)
		}
	}
	best := slices.Max(likelihood)
	return all[slices.IndexFunc(likelihood, func(l float64) bool { return l >= best-doubt })]
}

// logLikelihood is that of a few residuals, less that of as many zeros.
func (t tails) logLikelihood(z ...float64) float64 {
	product, unit := 1.0, 1/(t.freedom*t.width*t.width)
	for _, v := range z {
		product *= 1 + v*v*unit
	}
	return -(t.freedom + 1) / 2 * math.Log(product)
}

// score returns the standard normal value that is as rare as z.
func (t tails) score(z float64) float64 {
	at := scoreSteps * math.Log(1+math.Abs(z)/t.width)
	if at >= float64(len(t.scores)-1) {
		return math.Copysign(highestScore, z)
	}
	i := int(at)
	return math.Copysign(t.scores[i]+(at-float64(i))*(t.scores[i+1]-t.scores[i]), z)
}

// normalLimit returns the standard normal value that is exceeded with probability p.
func normalLimit(p float64) float64 { return -distuv.UnitNormal.Quantile(min(p, 0.5)) }
