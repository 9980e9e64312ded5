package pool

import (
	"context"
	"slices"
	"testing"
)

func TestEachItemIsDoneOnce(t *testing.T) {
	workers := New(t.Context(), 0)
	defer workers.Close()
	for n := range 200 {
		done := make([]int, n)
		workers.Each(n, true, func(_, i int) { done[i]++ })
		if !slices.Equal(done, slices.Repeat([]int{1}, n)) {
			t.Fatalf("of %d items, each was done so often: %v", n, done)
		}
	}
}

func TestNothingIsDoneOnceCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	workers := New(ctx, 0)
	defer workers.Close()
	cancel()
	for _, shared := range []bool{false, true} {
		workers.Each(10, shared, func(_, i int) { t.Errorf("item %d was done", i) })
	}
}
