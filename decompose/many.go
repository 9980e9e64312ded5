package decompose

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
	"github.com/tpipe-dev/tpipe/decompose/internal/pool"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// FitMany implements Solver. Fits of a large tensor share their passes over it, and those of a small one run side
// by side. Each result is the one that CP gives, bit for bit.
func (ALS) FitMany(ctx context.Context, x tensor.Data, jobs []Job, threads int, done func(int, *Fit) error) error {
	if len(jobs) == 0 {
		return nil
	}
	group, ctx := errgroup.WithContext(ctx)
	workers := pool.New(ctx, threads)
	defer workers.Close()
	d, err := prepare(workers, x, jobs...)
	if err != nil {
		return err
	}
	// The core is made first, while all the cores are free.
	if _, err := (fitter{d, workers, contract.NewRunner(d.kernel, workers)}).coreFor(jobs[0]); err != nil {
		return err
	}
	q := &queue{data: d, jobs: jobs, done: done}
	fits, shared := concurrency(d.set, jobs, workers.Size())
	each := max(1, workers.Size()/fits)
	batcher := contract.NewBatcher(contract.NewRunner(d.kernel, workers), fits, workers.Size()/each)
	for range fits {
		group.Go(func() error {
			workers := pool.New(ctx, each)
			defer workers.Close()
			if !shared {
				return q.drain(workers, contract.NewRunner(d.kernel, workers))
			}
			batcher.Enter()
			defer batcher.Leave()
			return q.drain(workers, batcher)
		})
	}
	return group.Wait()
}

// SharesPasses reports whether fits of x gain from running in one call to FitMany, which reads the tensor from memory
// once for all of them. A smaller tensor stays in the cache, and its fits do best with a core each.
func SharesPasses(x tensor.Data) bool { return !x.Set().Coupled() && x.Set().Len() > cachedCells }

// cachedCells is the size up to which a tensor is not read from memory at every pass.
const cachedCells = 1 << 21

// concurrency returns how many fits to run at once, and whether they should share their passes.
func concurrency(set *tensor.Set, jobs []Job, threads int) (fits int, shared bool) {
	const (
		computeRank = 96      // components in one pass beyond which reading is a small part of it
		roomy       = 1 << 22 // cells
	)
	rank := 0
	for _, job := range jobs {
		rank = max(rank, job.Rank)
	}
	fits, shared = threads, SharesPasses(set) && !jobs[0].Options.Search // a search goes its own way between passes
	if shared {
		fits = max(fits, computeRank/rank)
	}
	room := max(set.Blocks[0].X.Storage().Bytes()/8/4, roomy) / workspace(set, rank)
	if !SharesPasses(set) {
		room = threads
	}
	fits = max(1, min(fits, len(jobs), room))
	return fits, fits > 1 && shared
}

// queue hands out jobs in order.
type queue struct {
	data *data
	jobs []Job
	next atomic.Int64

	mu     sync.Mutex
	done   func(int, *Fit) error
	failed error
}

func (q *queue) drain(workers *pool.Pool, passer contract.Passer) error {
	for {
		i := int(q.next.Add(1)) - 1
		if i >= len(q.jobs) {
			return nil
		}
		fit, err := fitter{q.data, workers, passer}.cp(q.jobs[i])
		if err == nil {
			err = q.deliver(i, fit)
		}
		if err != nil {
			return err
		}
	}
}

func (q *queue) deliver(i int, fit *Fit) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.failed == nil {
		q.failed = q.done(i, fit)
	}
	return q.failed
}
