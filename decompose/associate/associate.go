// Package associate relates a factor to the annotations of its axis. It tests each component against each annotation,
// and predicts each annotation from all the components. The results depend on the seed, and never on the threads.
package associate

import (
	"cmp"
	"context"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/internal/label"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Options configure the statistics of one axis.
type Options struct {
	// GroupBy names the annotation that marks the samples of one subject. An axis that lacks it has one sample for each.
	GroupBy string
	Seed    uint64
	// Fixed, unless it is nil, holds an earlier model's predictors. They are then scored, and no new one is fitted.
	Fixed   []*Predictor
	Threads int // 0 is all
}

// Result holds what was found for each annotation of an axis.
type Result struct {
	Annotations []*Annotation
	Samples     int  // the labels that have loadings
	Tested      int  // how many of them the tests drew on
	Grouped     bool // the axis has the annotation Options.GroupBy
}

// Annotation holds what was found for one annotation.
type Annotation struct {
	Name       string
	Kind       Kind
	Tests      []Test      // by component; nil if it was skipped
	Prediction *Prediction // nil if it was skipped
	Skipped    Skip        // why either is nil
	Stray      string      // if that is Mixed, one of the texts
}

// Skip is a reason not to test or to predict an annotation, as a clause.
type Skip string

// The reasons.
const (
	Constant    Skip = "it has only one value"
	Identifier  Skip = "it names samples rather than groups"
	RepeatedIDs Skip = "it names subjects, some of which have several samples"
	Subjects    Skip = "it marks the samples of one subject"
	Mixed       Skip = "it mixes numbers with text"
	TooFew      Skip = "too few samples have it"
	ManyGroups  Skip = "it has too many groups"
	Costly      Skip = "there are too many annotations and components to predict them all"
	NoPredictor Skip = "the model has no predictor for it"
)

// study is an axis with its factor.
type study struct {
	Options
	factor   *mat.Dense
	subjects []string // by label; nil if each is a subject of its own
	drawn    []int    // the labels that the statistics use
	count    int      // of the annotations, which share the time
}

// Examine tests and predicts the annotations of an axis, from a factor with a row for each label. Rows of NaN are left
// out. Its time is bounded: of a long axis it takes a random sample.
func Examine(ctx context.Context, axis tensor.Axis, factor *mat.Dense, opts Options) (*Result, error) {
	s, r := &study{Options: opts, factor: factor}, &Result{Annotations: make([]*Annotation, len(axis.Annotations))}
	grouping := Find(axis, opts.GroupBy)
	if r.Grouped = grouping >= 0; r.Grouped {
		s.subjects = axis.Annotations[grouping].Values
	}
	r.Samples = s.draw(len(axis.Annotations))
	r.Tested = len(s.drawn)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(opts.Threads, runtime.GOMAXPROCS(0)))
	for i, a := range axis.Annotations {
		r.Annotations[i] = &Annotation{Name: a.Name, Skipped: Subjects}
		if i != grouping {
			group.Go(func() error { return s.examine(ctx, a, i, r.Annotations[i]) })
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	adjust(r.Annotations)
	return r, nil
}

// Find returns the position of an axis's annotation, whatever its case, or -1.
func Find(axis tensor.Axis, name string) int {
	return slices.IndexFunc(axis.Annotations, func(a tensor.Annotation) bool {
		return name != "" && strings.EqualFold(a.Name, label.Trim(name))
	})
}

// draw picks the labels to work on, and returns how many there were to pick from.
func (s *study) draw(annotations int) (known int) {
	const rankings, fewest, most = 4_000_000, 1000, 100_000
	n, rank := s.factor.Dims()
	room, random := min(max(rankings/max(1, annotations*rank), fewest), most), s.random("")
	for i := range n {
		if math.IsNaN(s.factor.At(i, 0)) {
			continue
		}
		if known++; len(s.drawn) < room {
			s.drawn = append(s.drawn, i)
		} else if at := random.IntN(known); at < room {
			s.drawn[at] = i
		}
	}
	slices.Sort(s.drawn)
	s.count = annotations
	return known
}

// random gives each annotation numbers of its own, so that its results do not depend on its place among the others.
func (s *study) random(annotation string) *rand.Rand {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(annotation)) // a hash takes everything
	return rand.New(rand.NewPCG(s.Seed, hash.Sum64()))
}

func (s *study) examine(ctx context.Context, a tensor.Annotation, position int, found *Annotation) (err error) {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	v := Read(a, s.drawn)
	all := s.sample(v)
	if found.Kind, found.Skipped = v.Kind, all.unfit(); found.Skipped != "" {
		if found.Skipped == Mixed {
			found.Stray = v.stray()
		}
		return nil
	}
	if found.Tests, err = all.tests(ctx); err != nil {
		return err
	}
	e := affordable(len(v.Rows), s.factor.RawMatrix().Cols, outputs(min(len(v.Levels), mostGroups)), s.count)
	all = s.sample(v.atMost(e.samples, s.random(a.Name)))
	switch fixed := slices.IndexFunc(s.Fixed, func(p *Predictor) bool { return strings.EqualFold(p.Annotation, a.Name) }); {
	case fixed >= 0:
		found.Prediction, found.Skipped, err = s.score(ctx, s.Fixed[fixed], all, e)
	case s.Fixed != nil:
		found.Skipped = NoPredictor
	case position >= e.annotations:
		found.Skipped = Costly
	default:
		found.Prediction, found.Skipped, err = s.predict(ctx, all, e)
	}
	return err
}

// MostPredicted is the most samples that a prediction learns from.
const MostPredicted = 2000

// effort is how much work each prediction gets.
type effort struct{ samples, repeats, shuffles, annotations int }

// affordable cuts the effort until so many predictions like this one would take two seconds of one core, or less.
func affordable(samples, rank, outputs, annotations int) effort {
	const budget = 2e9 // roughly in nanoseconds
	e := effort{samples: min(samples, MostPredicted), repeats: 5, shuffles: 499, annotations: annotations}
	each := func() float64 {
		n, d, k := float64(e.samples), float64(rank+1), float64(outputs)
		return float64((e.repeats+1)*folds)*(k*n*(150+2*d*d)+10*d*d*d) + float64(e.shuffles)*(n*(50+k*d)+3*folds*k*d*d)
	}
	for float64(annotations)*each() > budget {
		switch {
		case e.repeats > 2 || e.shuffles > 199:
			e.repeats, e.shuffles = max(2, e.repeats-2), max(199, e.shuffles-150)
		case e.samples > 500:
			e.samples = max(500, e.samples/2)
		default: // a prediction that is slow is better than none, up to a point
			e.annotations = int(5 * budget / each())
			return e
		}
	}
	return e
}
