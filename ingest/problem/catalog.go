package problem

// Catalog is the one table of warnings. The verdict takes its severities from it, and the manual its page.
var Catalog []Entry

func entry(code Code, severity Severity, meaning, remedy string) Code {
	Catalog = append(Catalog, Entry{code, severity, meaning, remedy})
	return code
}

// Warnings about the input.
var (
	EmptyLabel = entry("empty_label", Sound,
		"A label has rows in the table, but no value in any of them, so it is not in the tensor.",
		"Check the data, or drop the label with `reshape.where`.")
	UnknownLabel = entry("unknown_label", Sound,
		"The pipeline lists a label that the data never has.",
		"Check its spelling. The message gives the nearest label.")
	DroppedLabel = entry("dropped_label", Sound,
		"A `drop` step removed slices that were mostly missing.",
		"To keep more, raise `missing_above`.")
)

// Warnings about the shape of the tensor.
var (
	EmptySlice = entry("empty_slice", Sound,
		"A slice of an array has no value, so it gets no loadings.",
		"Drop it with `reshape.where`.")
	SingleSlice = entry("single_slice", Sound,
		"An axis has only one label, so it adds nothing to the model.",
		"Take it out of `reshape.axes`.")
	NotUnique = entry("not_unique", Unsound,
		"Only two axes have more than one label. Such data is a matrix, and any mix of a matrix's components fits it equally well.",
		"Choose other axes, or fit a single component.")
)

// Warnings about a CP fit.
var (
	NotConverged = entry("not_converged", Caution,
		"The fit was still improving when it reached `max_sweeps`.",
		"Raise `max_sweeps`, set `line_search: anderson`, or lower the rank.")
	Degenerate = entry("degenerate", Unsound,
		"Some components are large and cancel each other. Their sum fits the data, but each alone means nothing.",
		"Lower the rank, or set a `ridge`.")
	SurplusComponent = entry("surplus_component", Caution,
		"The other components already do the work of one.",
		"Lower the rank, or use `rank: auto`.")
	BestFoundOnce = entry("best_found_once", Caution,
		"Only one start reached the best fit, so a better one may exist.",
		"Set `starts` to a larger number.")
	StartsDisagree = entry("starts_disagree", Caution,
		"Other starts fit equally well with different components.",
		"Lower the rank.")
	Unstable = entry("unstable", Caution,
		"Fits of the two halves of the `split_half` axis have different components.",
		"Lower the rank, or collect more samples.")
	NoPrediction = entry("no_prediction", Unsound,
		"The model predicts hidden values no better than zero does.",
		"Lower the rank, or change the preprocessing.")
	RankPassedOver = entry("rank_passed_over", Sound,
		"A higher rank predicts better, but its components cannot be read.",
		"Set that rank yourself if you only need predictions.")
	RankAtLimit = entry("rank_at_limit", Sound,
		"The largest rank that was tried predicts best, so a larger one may do better still.",
		"Widen `ranks`.")
	Outlier = entry("outlier", Caution,
		"Some slices are unlike the others on their axis.",
		"Check the cells that the report names. If they are faulty, drop the slice with `reshape.where`.")
)

// Warnings about the power method.
var (
	NotDetected = entry("not_detected", Unsound,
		"No signal stands clear of the noise, so the component may be noise too.",
		"Collect more data.")
	SequentialUpdate = entry("sequential_update", Caution,
		"The vectors did not settle when they were updated together, so they were updated one at a time. The signal is weak, or two are equally strong.",
		"Check `detected` and `strength`.")
)

// Warnings about an earlier model.
var (
	NoPrevious = entry("no_previous", Sound,
		"`follow: previous` found no earlier result, so this fit started afresh.",
		"None is needed on the first run. Later, check that the result folder is kept between runs.")
	ModelChanged = entry("model_changed", Caution,
		"The components differ from those of the model that was followed, so their numbers may no longer mean the same.",
		"Compare the two sets of factors.")
	NoLimits = entry("no_limits", Caution,
		"Under `project`, the new slices could not be tested for outliers.",
		"Fit the model on ten slices or more.")
	UnscoredLabel = entry("unscored_label", Sound,
		"Under `project`, the new data has a label that the model has not seen, and its cells were left out.",
		"Fit the model again to include it.")
)
