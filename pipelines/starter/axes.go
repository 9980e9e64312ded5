package starter

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat/combin"
)

// bestAxes returns the fewest to most columns whose combinations tell the most rows apart and leave the fewest cells empty.
func bestAxes(candidates []*column, fewest, most int) (best []*column) {
	const mostCandidates = 16
	candidates = candidates[:min(len(candidates), mostCandidates)]
	bestScore := 0.0
	for count := fewest; count <= min(most, len(candidates)); count++ {
		for _, picked := range combin.Combinations(len(candidates), count) {
			axes := make([]*column, count)
			for i, p := range picked {
				axes[i] = candidates[p]
			}
			if s := score(axes, bestScore); s > bestScore {
				best, bestScore = axes, s
			}
		}
	}
	return best
}

// score is the cells that hold a row, times the root of their share. It is 0 if it cannot pass a bar.
func score(axes []*column, bar float64) float64 {
	cells, rows := 1.0, float64(len(axes[0].codes))
	for _, c := range axes {
		cells *= float64(c.levels)
	}
	if most := min(rows, cells); cells > 1<<28 || most*math.Sqrt(most/cells) <= bar {
		return 0
	}
	seen, filled := make([]uint64, int(cells)/64+1), 0.0
	for row := range axes[0].codes {
		cell := 0
		for _, c := range axes {
			cell = cell*c.levels + int(c.codes[row])
		}
		if seen[cell/64]>>(cell%64)&1 == 0 {
			seen[cell/64], filled = seen[cell/64]|1<<(cell%64), filled+1
		}
	}
	return filled * math.Sqrt(filled/cells)
}

// gridOfNames finds the columns whose names are pairs of labels, as in IgG1_S, and the pattern that splits them.
func gridOfNames(columns []*column) (grid []*column, pattern string) {
	for _, separator := range []string{"_", ".", "-", " ", ":", "/"} {
		pairs := filter(columns, func(c *column) bool {
			parts := strings.Split(c.name, separator)
			return len(parts) == 2 && !slices.Contains(parts, "")
		})
		firsts, seconds := map[string]int{}, map[string]int{}
		for _, c := range pairs {
			first, second, _ := strings.Cut(c.name, separator)
			firsts[first]++
			seconds[second]++
		}
		rows, across := map[string]bool{}, map[string]bool{}
		pairs = filter(pairs, func(c *column) bool {
			first, second, _ := strings.Cut(c.name, separator)
			if firsts[first] > 1 && seconds[second] > 1 {
				rows[first], across[second] = true, true
			}
			return rows[first] && across[second]
		})
		if len(pairs) > max(len(grid), 3) && 2*len(pairs) > len(columns) && 3*len(pairs) >= 2*len(rows)*len(across) {
			grid = pairs
			pattern = fmt.Sprintf("{prefix}%s{suffix}", separator)
		}
	}
	return grid, pattern
}
