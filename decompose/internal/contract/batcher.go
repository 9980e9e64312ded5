package contract

import (
	"slices"
	"sync"

	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Batcher is a Passer for several fits of one tensor, each in its own goroutine. It holds their requests until all
// have asked, then serves the most common view in a single pass. The other fits wait for theirs to come up,
// which brings them into step.
type Batcher struct {
	runner *Runner
	cores  chan struct{} // limits the fits that compute between passes

	mu      sync.Mutex
	members int
	waiting []waiter
	served  sync.Cond
	cells   tensor.Storage
}

type waiter struct {
	view    View
	request Request
}

// NewBatcher returns a batcher for so many fits, each of which must call Enter and at last Leave. Only cores of them run at a time.
func NewBatcher(runner *Runner, members, cores int) *Batcher {
	b := &Batcher{runner: runner, members: members, cores: make(chan struct{}, cores)}
	b.served.L = &b.mu
	return b
}

// Enter waits for a core.
func (b *Batcher) Enter() { b.cores <- struct{}{} }

// Leave tells the others not to wait for the caller any longer.
func (b *Batcher) Leave() {
	<-b.cores
	b.mu.Lock()
	defer b.mu.Unlock()
	b.members--
	b.serveIfAllWait()
}

// Pass implements Passer.
func (b *Batcher) Pass(cells tensor.Storage, v View, r Request) {
	<-b.cores
	defer b.Enter()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.cells, b.waiting = cells, append(b.waiting, waiter{v, r})
	b.serveIfAllWait()
	for slices.ContainsFunc(b.waiting, func(w waiter) bool { return &w.request.Dst.Data[0] == &r.Dst.Data[0] }) {
		b.served.Wait()
	}
}

func (b *Batcher) serveIfAllWait() {
	if b.members == 0 || len(b.waiting) < b.members {
		return
	}
	view := slices.MaxFunc(b.waiting, func(v, w waiter) int { return b.demand(v.view) - b.demand(w.view) }).view
	b.runner.requests = b.runner.requests[:0]
	b.waiting = slices.DeleteFunc(b.waiting, func(w waiter) bool {
		if w.view == view {
			b.runner.requests = append(b.runner.requests, w.request)
		}
		return w.view == view
	})
	b.runner.run(b.cells, view)
	b.served.Broadcast()
}

func (b *Batcher) demand(v View) (n int) {
	for _, w := range b.waiting {
		if w.view == v {
			n++
		}
	}
	return n
}
