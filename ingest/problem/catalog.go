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
	SimilarLabels = entry("similar_labels", Caution,
		"Two labels of an axis differ only by zeros before a number, as `A1` and `A01` do. They were kept apart.",
		"If they are one label, join them with `reshape.rename`. If they are two, list both under `reshape.order`.")
	OrderInDoubt = entry("order_in_doubt", Sound,
		"The labels of an axis were sorted as numbers, but they may be versions, in which 3.9 comes before 3.12.",
		"Say which they are under `reshape.types`.")
	ShortRow = entry("short_row", Caution,
		"A row has fewer fields than the header. Its last columns, which the pipeline does not use, were taken to be empty.",
		"Check that the file is whole. To be rid of the warning, give each row all its separators.")
	UnnamedBenchmark = entry("unnamed_benchmark", Sound,
		"A benchmark tool recorded results with no name. They count as one benchmark, called `(unnamed)`.",
		"If they are really several, drop that label with `reshape.where`.")
	ModelsControl = entry("control_from_model", Sound,
		"Under `project`, the new data has no control slice for a `subtract` step, so the model's control was subtracted.",
		"If the new data was measured with a control of its own, keep that slice in it.")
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
		"None is needed. The other axes are fitted as they would be without it.")
	NotUnique = entry("not_unique", Unsound,
		"Only two axes have more than one label. Such data is a matrix, and any mix of a matrix's components fits it equally well.",
		"Choose other axes, or fit a single component.")
	Disconnected = entry("disconnected", Caution,
		"The values fall into groups that share no label on two axes. Nothing tells how large one group's loadings are beside another's.",
		"If the labels differ only slightly, put them on one grid with `reshape.round`. Otherwise fit the groups apart.")
	NotImputed = entry("not_imputed", Sound,
		"Some cells of `imputed.npy` are still NaN, since a whole slice, or a whole fiber that was centered, has no value.",
		"Drop those labels with `reshape.where`, or center across another axis.")
)

// Warnings about a CP fit.
var (
	NotConverged = entry("not_converged", Caution,
		"The fit was still improving when it reached `max_sweeps`.",
		"Raise `max_sweeps`, set `line_search: anderson`, or lower the rank.")
	Degenerate = entry("degenerate", Unsound,
		"Some components are large and cancel each other. Their sum fits the data, but each alone means nothing.",
		"Leave `ridge` at `auto`, or lower the rank.")
	Cancelling = entry("cancelling", Caution,
		"Some components cancel each other, and the data needs them to: any fit without that is clearly worse.",
		"Read them together. Their sizes are less certain than their patterns.")
	Irreproducible = entry("irreproducible", Caution,
		"A component comes out differently when the model is fitted to two halves of the data, so it is probably noise.",
		"Read the other components, or lower the rank.")
	SurplusComponent = entry("surplus_component", Caution,
		"A component is empty, or the others already do its work.",
		"Lower the rank, or use `rank: auto`.")
	Extrapolated = entry("extrapolated", Caution,
		"A component lies mostly in cells that are missing, so its shape there is a guess.",
		"If you know what those cells hold, such as zero, fill them in with a `set` step. Otherwise lower the rank.")
	NegativeData = entry("negative_data", Caution,
		"Every axis is `nonnegative`, so the model cannot follow the data's many negative values.",
		"Remove `nonnegative`, or the step that centers the data.")
	MatrixOnly = entry("matrix_only", Caution,
		"In a coupled fit, a component lies only in matrices, which do not pin it down as a tensor does.",
		"Read it as one of many equivalent descriptions, or give the tensors more weight.")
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
	NoRankChoice = entry("no_rank_choice", Caution,
		"`rank: auto` could not choose, so the rank that was fitted only stands in. Either nothing could be hidden, "+
			"or no rank gave readable components.",
		"Set the rank yourself, or hide something else with `validate.holdout`.")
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
		"The vectors did not settle when they were updated together, so they were updated one at a time. "+
			"The signal is weak, or two are equally strong.",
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
		"Under `project`, a new slice could not be tested. The model has fewer than ten slices, or the new one lacks most of its cells.",
		"Fit the model on more slices, or find out why the cells are missing.")
	UnscoredLabel = entry("unscored_label", Sound,
		"Under `project`, the new data has a label that the model has not seen, and its cells were left out.",
		"Fit the model again to include it.")
)

// Warnings about a watch.
var (
	ShortHistory = entry("short_history", Caution,
		"Most series of the newest run have fewer than five earlier runs, so a watch cannot test them yet.",
		"Keep collecting runs. Until there are six, leave out `require.regressions`.")
	LostCells = entry("lost_cells", Caution,
		"The newest run has fewer than half of the values that a run usually has, so a regression could go unseen.",
		"Find out why the run failed. If the benchmarks were removed on purpose, name the run under `watch.accept`.")
)
