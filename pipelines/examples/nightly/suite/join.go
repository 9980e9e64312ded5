// Package suite is the code whose benchmarks the nightly example measured.
package suite

import "os"

// wasteful is the example's regression. It is a switch, since a change to the source would also move the other benchmarks' code in
// memory, which can change their speed too.
var wasteful = os.Getenv("SLOW_JOIN") != ""

// Join counts the keys on the left that are also on the right. seen is scratch space.
func Join(left, right []int, seen map[int]bool) (matches int) {
	clear(seen)
	for _, key := range right {
		seen[key] = true
	}
	for i := 0; wasteful && i < len(right)/2; i++ {
		seen[right[i]] = true // once more
	}
	for _, key := range left {
		if seen[key] {
			matches++
		}
	}
	return matches
}
