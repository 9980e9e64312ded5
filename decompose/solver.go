package decompose

import (
	"context"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Solver is a method of fitting. ALS and PowerIteration are the two.
type Solver interface {
	// Check refuses a tensor that the method cannot fit.
	Check(x tensor.Data) error
	// Refits reports whether the method can go on from a model, on a part of the data. The checks of a study need that.
	Refits() bool
	// FitMany runs several fits of x on at most threads cores (0 is all). done is called with each job's index and
	// result as it finishes, never concurrently; its error ends the work.
	FitMany(ctx context.Context, x tensor.Data, jobs []Job, threads int, done func(int, *Fit) error) error
}

// ALS is the Solver behind CP: alternating least squares.
type ALS struct{}

// Check implements Solver.
func (ALS) Check(x tensor.Data) error { return checkSet(x.Set()) }

// Refits implements Solver.
func (ALS) Refits() bool { return true }

// PowerIteration is the Solver behind Power. Its jobs have rank one.
type PowerIteration struct{}

// Check implements Solver.
func (PowerIteration) Check(data tensor.Data) error {
	if data.Set().Coupled() {
		return problem.BadSetting("couple", "the power method fits one tensor").WithHint("use method: cp")
	}
	x := data.Set().Blocks[0].X
	if s := x.Summary(); s.Missing > 0 && s.Missing < x.Len() {
		return problem.BadData("the power method needs a complete tensor, and %d of its %d cells are missing", s.Missing, x.Len()).
			WithHint("use method: cp with rank: 1")
	}
	return checkSet(x.Set())
}

// Refits implements Solver.
func (PowerIteration) Refits() bool { return false }

// FitMany implements Solver.
func (PowerIteration) FitMany(ctx context.Context, x tensor.Data, jobs []Job, threads int, done func(int, *Fit) error) error {
	for i, job := range jobs {
		if job.Rank != 1 {
			return problem.BadSetting("decompose.rank", "the power method fits one component, not %d", job.Rank)
		}
		job.Options.Threads = threads
		fit, err := Power(ctx, x.Set().Blocks[0].X, job.Options)
		if err == nil {
			err = done(i, fit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
