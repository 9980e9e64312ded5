package top

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestKIsTheHeadOfAStableSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		sizes, k := make([]float64, random.IntN(12)), random.IntN(8)
		for i := range sizes {
			sizes[i] = []float64{-1, 0, 1, 2, math.NaN()}[random.IntN(5)]
		}
		want := slices.DeleteFunc(Count(len(sizes)), func(i int) bool { return math.IsNaN(sizes[i]) })
		slices.SortStableFunc(want, func(a, b int) int { return cmp.Compare(sizes[b], sizes[a]) })
		if got := K(k, len(sizes), func(i int) float64 { return sizes[i] }); !slices.Equal(got, want[:min(k, len(want))]) {
			t.Fatalf("the top %d of %v are given as %v", k, sizes, got)
		}
	}
}
