package validate

import (
	"context"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Holdout says what was hidden from the fits that measure Q2X.
type Holdout struct {
	Hidden  string `json:"hidden"` // fibers or cells
	Along   string `json:"along,omitempty"`
	Folds   int    `json:"folds"`
	Sampled int    `json:"sampled,omitempty"` // the cells or fibers that were hidden, if they were a sample
	along   int
}

// String describes the holdout in words.
func (h *Holdout) String() string {
	if h.Along == "" {
		return "single cells"
	}
	return "fibers along " + h.Along
}

func (s *Study) predictionTasks(rank int) (tasks []Task) {
	if s.holdout != nil && s.holdout.Sampled > 0 {
		return []Task{{Kind: Sample, Rank: rank}}
	}
	for fold := 0; s.holdout != nil && fold < s.holdout.Folds; fold++ {
		tasks = append(tasks, Task{Kind: Fold, Part: fold, Rank: rank})
	}
	return tasks
}

// fold refits without the cells of one fold, and measures each model on those.
func (r *runner) fold(ctx context.Context, tasks []Task) error {
	s := r.study
	all, x := s.standard(), s.hide(s.holdout.along, s.holdout.Folds, tasks[0].Part, s.random(Fold, 0))
	hidden := all.Map(func(block int, whole *tensor.Dense) *tensor.Dense {
		return whole.Hide(func(offset int) bool { return !x.Blocks[block].X.IsMissing(offset) })
	})
	return r.fit(ctx, x, tasks, r.refit, func(t Task, fit *decompose.Fit) (*Outcome, error) {
		measured, err := decompose.Measure(ctx, hidden, &fit.Model, r.effort.Threads)
		ratio := measured.Unit / r.fits[t.Rank].Unit
		units := ratio * ratio
		return &Outcome{Hidden: decompose.Misfit{Observed: measured.Observed, SS: units * measured.SS, SSE: units * measured.SSE}}, err
	})
}

// predicted returns Q2X and its standard error. They are NaN unless two folds or more had something to hide.
func (s *Study) predicted(store Store, rank int) (q2x, standardError float64, err error) {
	var (
		pooled decompose.Misfit
		each   []float64
	)
	for _, t := range s.predictionTasks(rank) {
		o, err := store.Get(t)
		if err != nil {
			return 0, 0, err
		}
		if t.Kind == Sample {
			return o.Q2X, o.Q2XError, nil
		}
		if o.Hidden.SS > 0 {
			pooled.Add(o.Hidden)
			each = append(each, o.Hidden.R2X())
		}
	}
	if len(each) < 2 {
		return math.NaN(), math.NaN(), nil
	}
	return pooled.R2X(), stat.StdErr(stat.StdDev(each, nil), float64(len(each))), nil
}
