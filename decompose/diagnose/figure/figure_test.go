package figure

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRoundingNeverMisleads(t *testing.T) {
	for _, c := range [][2]string{
		{Number(12345.6), "12346"}, {Number(0.000123456), "0.0001235"}, {Number(math.Copysign(0, -1)), "0"}, {Number(math.NaN()), "–"},
		{Fixed(-0.001), "0.00"}, {Percent(0.9999), "over 99.9%"}, {Percent(1), "100.0%"}, {Chance(0.0504), "0.0504"}, {Chance(0), "<1e-99"},
		{Listed("salt and pepper"), "“salt and pepper”"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}

func TestThinningKeepsEverySpike(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{3, MostPoints, MostPoints + 1, 100_000} {
		values := make([]float64, n)
		for i := range values {
			values[i] = random.NormFloat64()
		}
		at := random.Perm(n)
		values[at[0]], values[at[1]], values[at[2]] = 9, -9, math.NaN()
		kept := Thin(n, func(i int) float64 { return values[i] })
		if len(kept) > MostPoints || n <= MostPoints && len(kept) != n-1 || !slices.IsSorted(kept) ||
			!slices.Contains(kept, at[0]) || !slices.Contains(kept, at[1]) || slices.Contains(kept, at[2]) {
			t.Errorf("of %d values with spikes at %v, these are kept: %v", n, at[:2], kept)
		}
	}
}
