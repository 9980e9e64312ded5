package decompose

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// assign returns the column for each row that maximizes the sum of the scores, by the Hungarian method:
// each row in turn enters along the cheapest augmenting path, and the potentials keep the costs non-negative.
func assign(scores *mat.Dense) []int {
	n, _ := scores.Dims()
	rowPotential, columnPotential := make([]float64, n), make([]float64, n+1)
	owner := slices.Repeat([]int{-1}, n+1) // column n is where a new row waits
	for row := range n {
		slack := slices.Repeat([]float64{math.Inf(1)}, n)
		before := make([]int, n)
		visited := make([]bool, n+1)
		column := n
		for owner[n] = row; owner[column] != -1; {
			visited[column] = true
			from, next := owner[column], -1
			for c := range n {
				if cost := -scores.At(from, c) - rowPotential[from] - columnPotential[c]; !visited[c] && cost < slack[c] {
					slack[c], before[c] = cost, column
				}
				if !visited[c] && (next == -1 || slack[c] < slack[next]) {
					next = c
				}
			}
			shiftPotentials(slack[next], rowPotential, columnPotential, slack, owner, visited)
			column = next
		}
		for ; column != n; column = before[column] {
			owner[column] = owner[before[column]]
		}
	}
	partner := make([]int, n)
	for column, row := range owner[:n] {
		partner[row] = column
	}
	return partner
}

func shiftPotentials(by float64, rows, columns, slack []float64, owner []int, visited []bool) {
	for c, is := range visited {
		if is {
			rows[owner[c]], columns[c] = rows[owner[c]]+by, columns[c]-by
		} else {
			slack[c] -= by
		}
	}
}
