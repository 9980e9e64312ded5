// Package pool shares short loops among a few goroutines, without allocating.
package pool

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"
)

// spinFor is how long a worker spins before it sleeps. Waking one takes about as long as a
// pass over a small tensor, and the gaps between the passes of a sweep are shorter than this.
const spinFor = 200 * time.Microsecond

// Task does item i of a loop. Each worker, numbered from 0, runs one at a time.
type Task func(worker, i int)

// Pool is the calling goroutine and its helpers, which start when first needed.
type Pool struct {
	ctx    context.Context
	size   int
	signal chan struct{}

	task      Task
	items     int64
	unclaimed atomic.Int64
	undone    atomic.Int64
}

// Size turns a number of threads, where 0 means all, into that of a pool.
func Size(threads int) int {
	if all := runtime.GOMAXPROCS(0); threads <= 0 || threads > all {
		return all
	}
	return threads
}

// New returns a pool, which must be closed. Once ctx ends it skips all work: check Err before using a result.
func New(ctx context.Context, threads int) *Pool {
	return &Pool{ctx: ctx, size: Size(threads)}
}

// Solo returns a pool of one, with the same context, for a task that runs on one of p's workers.
func (p *Pool) Solo() *Pool { return New(p.ctx, 1) }

// Size returns the number of workers.
func (p *Pool) Size() int { return p.size }

// Err returns the error of the pool's context.
func (p *Pool) Err() error { return p.ctx.Err() }

// Close ends the helpers.
func (p *Pool) Close() {
	if p.signal != nil {
		close(p.signal)
	}
}

// Each runs task for every i below n. If worthSharing is false, the caller does it all.
func (p *Pool) Each(n int, worthSharing bool, task Task) {
	if !worthSharing || p.size == 1 || n == 1 {
		for i := 0; i < n && p.Err() == nil; i++ {
			task(0, i)
		}
		return
	}
	p.task, p.items = task, int64(n)
	p.undone.Store(p.items)
	p.unclaimed.Store(p.items)
	p.wake()
	for p.claim(0) {
	}
	for spins := 0; p.undone.Load() > 0; spins++ {
		if spins > 1<<14 {
			runtime.Gosched()
		}
	}
}

func (p *Pool) wake() {
	if p.signal == nil {
		p.signal = make(chan struct{}, p.size-1)
		for worker := 1; worker < p.size; worker++ {
			go p.help(worker)
		}
	}
	for len(p.signal) < cap(p.signal) {
		p.signal <- struct{}{}
	}
}

// claim runs one item, if any is left.
func (p *Pool) claim(worker int) bool {
	left := p.unclaimed.Load()
	if left == 0 {
		return false
	}
	if p.unclaimed.CompareAndSwap(left, left-1) {
		if p.Err() == nil {
			p.task(worker, int(p.items-left))
		}
		p.undone.Add(-1)
	}
	return true
}

func (p *Pool) help(worker int) {
	for range p.signal {
		for idle := time.Now(); time.Since(idle) < spinFor; {
			for p.claim(worker) {
				idle = time.Now()
			}
		}
	}
}

// Part returns the bounds of the i-th of so many nearly equal parts of [0, n).
func Part(n, parts, i int) (from, to int) { return n * i / parts, n * (i + 1) / parts }
