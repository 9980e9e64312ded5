package decompose

import (
	"context"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Solver is a method of fitting. ALS and PowerIteration are the two.
type Solver interface {
	// Check refuses a tensor that the method cannot fit.
	Check(x *tensor.Dense) error
	// FitMany runs several fits of x on at most threads cores (0 is all). done is called with each job's index and
	// result as it finishes, never concurrently; its error ends the work.
	FitMany(ctx context.Context, x *tensor.Dense, jobs []Job, threads int, done func(int, *Fit) error) error
}

// ALS is the Solver behind CP: alternating least squares.
type ALS struct{}

// Check implements Solver.
func (ALS) Check(x *tensor.Dense) error { return checkTensor(x) }

// PowerIteration is the Solver behind Power. Its jobs have rank one.
type PowerIteration struct{}

// Check implements Solver.
func (PowerIteration) Check(x *tensor.Dense) error {
	if s := x.Summary(); s.Missing > 0 && s.Missing < x.Len() {
		return problem.BadData("the power method needs a complete tensor, and %d of its %d cells are missing", s.Missing, x.Len()).
			WithHint("use method: cp with rank: 1")
	}
	return checkTensor(x)
}

// FitMany implements Solver.
func (PowerIteration) FitMany(ctx context.Context, x *tensor.Dense, jobs []Job, threads int, done func(int, *Fit) error) error {
	for i, job := range jobs {
		if job.Rank != 1 {
			return problem.BadSetting("decompose.rank", "the power method fits one component, not %d", job.Rank)
		}
		job.Options.Threads = threads
		fit, err := Power(ctx, x, job.Options)
		if err == nil {
			err = done(i, fit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
