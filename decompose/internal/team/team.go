// Package team shares short loops among a few goroutines, without allocating.
package team

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"
)

// patience is how long a worker spins before it sleeps. Waking one takes about as long as a
// pass over a small tensor, and the gaps between the passes of a sweep are shorter than this.
const patience = 200 * time.Microsecond

// Task does item i of a loop. Each worker, numbered from 0, runs one at a time.
type Task func(worker, i int)

// Team is the calling goroutine and its helpers, which start when first needed.
type Team struct {
	ctx  context.Context
	size int
	wake chan struct{}

	task      Task
	items     int64
	unclaimed atomic.Int64
	undone    atomic.Int64
}

// Size turns a number of threads, where 0 means all, into that of a team.
func Size(threads int) int {
	if all := runtime.GOMAXPROCS(0); threads <= 0 || threads > all {
		return all
	}
	return threads
}

// New returns a team, which must be closed. Once ctx ends it skips all work: check Err before using a result.
func New(ctx context.Context, threads int) *Team {
	return &Team{ctx: ctx, size: Size(threads)}
}

// Size returns the number of workers.
func (t *Team) Size() int { return t.size }

// Err returns the error of the team's context.
func (t *Team) Err() error { return t.ctx.Err() }

// Close ends the helpers.
func (t *Team) Close() {
	if t.wake != nil {
		close(t.wake)
	}
}

// Each runs task for every i below n. If worthSharing is false, the caller does it all.
func (t *Team) Each(n int, worthSharing bool, task Task) {
	if !worthSharing || t.size == 1 || n == 1 {
		for i := 0; i < n && t.Err() == nil; i++ {
			task(0, i)
		}
		return
	}
	t.task, t.items = task, int64(n)
	t.undone.Store(t.items)
	t.unclaimed.Store(t.items)
	t.rouse()
	for t.claim(0) {
	}
	for spins := 0; t.undone.Load() > 0; spins++ {
		if spins > 1<<14 {
			runtime.Gosched()
		}
	}
}

func (t *Team) rouse() {
	if t.wake == nil {
		t.wake = make(chan struct{}, t.size-1)
		for worker := 1; worker < t.size; worker++ {
			go t.help(worker)
		}
	}
	for len(t.wake) < cap(t.wake) {
		t.wake <- struct{}{}
	}
}

// claim runs one item, if any is left.
func (t *Team) claim(worker int) bool {
	left := t.unclaimed.Load()
	if left == 0 {
		return false
	}
	if t.unclaimed.CompareAndSwap(left, left-1) {
		if t.Err() == nil {
			t.task(worker, int(t.items-left))
		}
		t.undone.Add(-1)
	}
	return true
}

func (t *Team) help(worker int) {
	for range t.wake {
		for idle := time.Now(); time.Since(idle) < patience; {
			for t.claim(worker) {
				idle = time.Now()
			}
		}
	}
}

// Part returns the bounds of the i-th of so many nearly equal parts of [0, n).
func Part(n, parts, i int) (from, to int) { return n * i / parts, n * (i + 1) / parts }
