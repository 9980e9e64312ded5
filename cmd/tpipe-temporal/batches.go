package main

// mostBatches keeps a history of three rounds under half of Temporal's 51,200 events, at up to six for each activity.
const mostBatches = 1400

// cut divides a round into batches of about equal cost, and returns where each ends.
//
// A batch should take about a second, to outweigh an activity's overhead, and hold a few fits, which then share
// their passes over a large tensor. A short round gets smaller ones, so that several workers have something to do.
func cut(costs []float64) (ends []int) {
	const aboutASecond, leastWorthSending, wanted, sharing = 5e7, 5e6, 32, 6
	total := 0.0
	for _, cost := range costs {
		total += cost
	}
	target := max(min(aboutASecond, total/wanted), leastWorthSending, total/(mostBatches-1))
	fewest := min(max(len(costs)/wanted, 1), sharing)
	sum, count := 0.0, 0
	for i, cost := range costs {
		sum, count = sum+cost, count+1
		if sum >= target && count >= fewest || i == len(costs)-1 {
			ends, sum, count = append(ends, i+1), 0, 0
		}
	}
	return ends
}
