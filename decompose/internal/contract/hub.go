package contract

import (
	"slices"
	"sync"
)

// Hub is a Passer for several fits of one tensor, each in its own goroutine. It holds their requests until all
// have asked, then serves the most common view in a single pass. The other fits wait for theirs to come up,
// which brings them into step.
type Hub struct {
	runner *Runner
	cores  chan struct{} // limits the fits that compute between passes

	mu      sync.Mutex
	members int
	waiting []waiter
	served  sync.Cond
	cells   []float64
}

type waiter struct {
	view    View
	request Request
}

// NewHub returns a hub for so many fits, each of which must call Enter and at last Leave. Only cores of them run at a time.
func NewHub(runner *Runner, members, cores int) *Hub {
	h := &Hub{runner: runner, members: members, cores: make(chan struct{}, cores)}
	h.served.L = &h.mu
	return h
}

// Enter waits for a core.
func (h *Hub) Enter() { h.cores <- struct{}{} }

// Leave tells the others not to wait for the caller any longer.
func (h *Hub) Leave() {
	<-h.cores
	h.mu.Lock()
	defer h.mu.Unlock()
	h.members--
	h.serveIfAllWait()
}

// Pass implements Passer.
func (h *Hub) Pass(cells []float64, v View, r Request) {
	<-h.cores
	defer h.Enter()
	h.mu.Lock()
	defer h.mu.Unlock()
	h.cells, h.waiting = cells, append(h.waiting, waiter{v, r})
	h.serveIfAllWait()
	for slices.ContainsFunc(h.waiting, func(w waiter) bool { return &w.request.Dst.Data[0] == &r.Dst.Data[0] }) {
		h.served.Wait()
	}
}

func (h *Hub) serveIfAllWait() {
	if h.members == 0 || len(h.waiting) < h.members {
		return
	}
	view := slices.MaxFunc(h.waiting, func(a, b waiter) int { return h.demand(a.view) - h.demand(b.view) }).view
	h.runner.requests = h.runner.requests[:0]
	h.waiting = slices.DeleteFunc(h.waiting, func(w waiter) bool {
		if w.view == view {
			h.runner.requests = append(h.runner.requests, w.request)
		}
		return w.view == view
	})
	h.runner.run(h.cells, view)
	h.served.Broadcast()
}

func (h *Hub) demand(v View) (n int) {
	for _, w := range h.waiting {
		if w.view == v {
			n++
		}
	}
	return n
}
