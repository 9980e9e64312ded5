// Package top works with the positions of values: it lists them, and picks the few largest without sorting them all.
package top

import (
	"math"
	"slices"
	"sort"
)

// K returns the k positions below n with the greatest sizes, in descending order. It passes over NaN, and of equal
// sizes it keeps the first.
func K(k, n int, size func(i int) float64) (top []int) {
	sizes := make([]float64, 0, k)
	for i := range n {
		v := size(i)
		if math.IsNaN(v) || len(top) == k && (k == 0 || v <= sizes[k-1]) {
			continue
		}
		kept := min(len(top), k-1)
		at := sort.Search(kept, func(j int) bool { return sizes[j] < v })
		top, sizes = slices.Insert(top[:kept], at, i), slices.Insert(sizes[:kept], at, v)
	}
	return top
}

// Count returns the numbers from 0 up to n.
func Count(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}
