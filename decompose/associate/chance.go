package associate

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Measure says how a prediction is scored.
type Measure string

// The measures. Two groups get both of the first two.
const (
	Accuracy Measure = "accuracy"
	AUC      Measure = "auc"
	Pearson  Measure = "r"
)

// Score is a measure of a prediction, beside what shuffled annotations reach.
type Score struct {
	Measure Measure `json:"measure"`
	N       int     `json:"n"` // samples
	Score   float64 `json:"score"`
	Chance  float64 `json:"chance"` // the mean over the shuffles
	P       float64 `json:"p"`      // the share of the shuffles that do as well, the real order included
}

// judge scores the outputs of a predictor.
type judge struct {
	measures []Measure
	scores   []float64
	a, b     []float64 // room
}

func newJudge(s *sample) *judge {
	j := &judge{measures: []Measure{Pearson}}
	if len(s.Levels) == 2 {
		j.measures = []Measure{Accuracy, AUC}
	} else if s.Kind == Groups {
		j.measures = []Measure{Accuracy}
	}
	return j
}

// measure returns each measure. The result is valid until the next call.
func (j *judge) measure(predicted [][]float64, values []float64) []float64 {
	j.scores, j.a, j.b = j.scores[:0], j.a[:0], j.b[:0]
	for _, m := range j.measures {
		switch m {
		case Accuracy:
			right := 0
			for i, output := range predicted {
				if likeliest(output) == int(values[i]) {
					right++
				}
			}
			j.scores = append(j.scores, float64(right)/float64(len(values)))
		case AUC:
			j.scores = append(j.scores, j.auc(predicted, values))
		case Pearson:
			for i, output := range predicted {
				j.a, j.b = append(j.a, output[0]), append(j.b, values[i])
			}
			j.scores = append(j.scores, correlation(centered(j.a), centered(j.b)))
		}
	}
	return j.scores
}

func (j *judge) auc(predicted [][]float64, values []float64) float64 {
	for i, output := range predicted {
		if values[i] == 0 {
			j.a = append(j.a, output[0])
		} else {
			j.b = append(j.b, output[0])
		}
	}
	slices.Sort(j.a)
	slices.Sort(j.b)
	below, notAbove, halves := 0, 0, 0
	for _, v := range j.b {
		for below < len(j.a) && j.a[below] < v {
			below++
		}
		for notAbove < len(j.a) && j.a[notAbove] <= v {
			notAbove++
		}
		halves += below + notAbove
	}
	return float64(halves) / float64(2*len(j.a)*len(j.b))
}

// centered takes the mean from values, in place. It avoids stat.Mean, whose last digit depends on the slice's address.
func centered(values []float64) []float64 {
	sum := 0.0
	for _, v := range values {
		sum += v
	}
	floats.AddConst(-sum/float64(len(values)), values)
	return values
}

func squaredError(predicted [][]float64, values []float64) (sum float64) {
	for i, output := range predicted {
		if len(output) == 1 {
			sum += (output[0] - values[i]) * (output[0] - values[i])
		} else {
			sum += floats.Dot(output, output) - 2*output[int(values[i])] + 1
		}
	}
	return sum
}

// againstChance is a permutation test of one cross-validation. The real values and the shuffled ones are both predicted
// by the ridge regression alone, which is far cheaper than the logistic one, and all but equal to it on shuffled groups.
func (r *regression) againstChance(ctx context.Context, shuffles int, random *rand.Rand) ([]Score, error) {
	const least = 5 // subjects in a fold, for there to be enough ways to shuffle them
	dealt, rank := r.deal(min(folds, len(r.subjects)/least), random), len(r.center)-1
	var (
		held    [][]int
		designs []*design
		parts   []*moments
	)
	for f, subjects := range dealt {
		held = append(held, r.samplesOf(subjects))
		designs, parts = append(designs, r.designWithout(held[f])), append(parts, newMoments(len(r.beta), rank))
	}
	total, predicted := newMoments(len(r.beta), rank), matrix(len(r.x), len(r.beta))
	return shuffled(ctx, r.sample, r.y, dealt, shuffles, random, func(values []float64) [][]float64 {
		total.clear()
		for f, part := range parts {
			part.clear()
			for _, i := range held[f] {
				part.add(r.x[i], values[i])
			}
			for k, row := range part.cross {
				floats.Add(total.cross[k], row)
			}
			total.squares += part.squares
		}
		for f, part := range parts {
			part.subtract(total, part)
			r.ridge.fit(designs[f], part)
			for _, i := range held[f] {
				for k, row := range r.ridge.coefficients {
					predicted[i][k] = linear(row, r.x[i][:rank])
				}
			}
		}
		return predicted
	})
}

// shuffled scores the predictions of some values, and then of so many shuffles of them. Values move only within their
// fold, which so keeps its share of each group. Of two equal scores, the one with the smaller squared error is better:
// accuracies are often equal, and the test would otherwise be far too strict.
func shuffled(ctx context.Context, s *sample, values []float64, dealt [][]int, shuffles int, random *rand.Rand,
	predict func(values []float64) [][]float64) (scores []Score, _ error) {
	values, judge, peers := slices.Clone(values), newJudge(s), s.peers(dealt)
	predicted := predict(values)
	realError := squaredError(predicted, values)
	for m, score := range judge.measure(predicted, values) {
		scores = append(scores, Score{Measure: judge.measures[m], N: len(values), Score: score, P: 1})
	}
	for range shuffles {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		s.shuffle(values, peers, random)
		predicted = predict(values)
		for m, score := range judge.measure(predicted, values) {
			own := &scores[m]
			if own.Chance += score; score > own.Score || score == own.Score && squaredError(predicted, values) <= realError {
				own.P++
			}
		}
	}
	for m := range scores {
		scores[m].Chance, scores[m].P = scores[m].Chance/float64(shuffles), scores[m].P/float64(shuffles+1)
	}
	return scores, nil
}

// peers returns the sets of subjects that may swap their values: those of a fold and, if a subject can have several
// values, of one size.
func (s *sample) peers(dealt [][]int) (peers [][]int) {
	if !s.varies {
		return dealt
	}
	bySize := func(a, b int) int { return cmp.Compare(len(s.subjects[a]), len(s.subjects[b])) }
	for _, subjects := range dealt {
		for i, subject := range slices.SortedStableFunc(slices.Values(subjects), bySize) {
			if last := len(peers) - 1; i > 0 && bySize(peers[last][0], subject) == 0 {
				peers[last] = append(peers[last], subject)
			} else {
				peers = append(peers, []int{subject})
			}
		}
	}
	return peers
}

// shuffle moves whole subjects' values among their peers, and then each subject's among its samples.
func (s *sample) shuffle(values []float64, peers [][]int, random *rand.Rand) {
	for _, subjects := range peers {
		random.Shuffle(len(subjects), func(a, b int) {
			first, second := s.subjects[subjects[a]], s.subjects[subjects[b]]
			for at := range min(len(first), len(second)) {
				values[first[at]], values[second[at]] = values[second[at]], values[first[at]]
			}
		})
	}
	for _, members := range s.subjects {
		if s.varies {
			random.Shuffle(len(members), func(a, b int) { values[members[a]], values[members[b]] = values[members[b]], values[members[a]] })
			continue
		}
		for _, i := range members[1:] {
			values[i] = values[members[0]]
		}
	}
}
