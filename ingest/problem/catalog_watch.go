package problem

// Warnings about a watch.
var (
	ShortHistory = entry("short_history", Caution,
		"Most series of the newest run have fewer than five earlier runs, so a watch cannot test them yet.",
		"Keep collecting runs. Until there are six, leave out `require.regressions`.")
	LostCells = entry("lost_cells", Caution,
		"The newest run has fewer than half of the values that a run usually has, so a regression could go unseen.",
		"Find out why the run failed. If the benchmarks were removed on purpose, name the run under `watch.accept`.")
)
