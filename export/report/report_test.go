package report_test

import (
	"fmt"
	"math"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/decompose/project"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/export/report"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/internal/top"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

func TestThePageAnswersAReader(t *testing.T) {
	r := cohort(t)
	text := r.text()
	says(t, text, "level in pg/ml by subject, marker and day", "5,400 in all", "with the annotations status and age",
		`the column "level" of plate.csv. The unit is pg/ml`, "the base-10 logarithm was taken; then the mean across subject", "Axis:",
		"Verdict: caution", `"s17"`, "Component:", "R2X:", "Outlier:", "The rank, 2, was fixed by hand", "Component 1", "goes with: status",
		"Loading:", "Reproducibility:", "status (AUC", "Effect:", "Groups and predictions", "accuracy", "All loadings",
		"m2 · d3: 123456 pg/ml, higher than the model's", "A slice beside its model", "subject s17", "subject: all 100 labels",
		"Against PCA", "For whoever ran the pipeline", "decompose.rank: auto")
	if before, _, _ := strings.Cut(text, "For whoever ran"); strings.Contains(before, "decompose.") || strings.Count(text, "R2X:") != 1 {
		t.Error("advice about settings comes too early, or a term is defined twice")
	}
	leader := top.K(1, 100, func(i int) float64 { return math.Abs(r.Model.Factors[0].At(i, 1)) })[0]
	says(t, r.plots["component2_0"], "Component 2: subject",
		fmt.Sprintf("<title>s%d: loading %.4g<", leader, r.Model.Factors[0].At(leader, 1)))
	for _, w := range r.Model.Weights {
		says(t, r.plots["weights"], fmt.Sprintf("weight %.4g</title>", w), fmt.Sprintf(">%.4g</text>", w))
	}
	sse := 0.0
	for offset := range 54 {
		index := []int{40, offset / 6, offset % 6}
		sse += math.Pow(r.Data.Tensor.At(index...)-r.Model.At(index), 2)
	}
	says(t, r.plots["residuals_0"], fmt.Sprintf("<title>s40: residual %.4g<", math.Sqrt(sse/54)))
	if again := cohort(t); again.page != r.page {
		t.Error("two runs give different bytes")
	}
}

func rowsOf(plot string) []string {
	return strings.Split(regexp.MustCompile(`data-rows='\["(.*?)"\]'`).FindStringSubmatch(plot)[1], `","`)
}

func TestHeatMapsAreOrdered(t *testing.T) {
	r := cohort(t)
	byStatus := rowsOf(r.plots["factors-by1_0"])
	well := slices.IndexFunc(byStatus, func(row string) bool { return strings.HasSuffix(row, "(well)") })
	if well < 30 || strings.Contains(strings.Join(byStatus[well:], ""), "(ill)") || len(byStatus) != 100 {
		t.Errorf("by status, the rows are %v", byStatus)
	}
	path := func(plot string) (length float64) {
		var last []float64
		for _, row := range rowsOf(r.plots[plot]) {
			i, _ := strconv.Atoi(strings.Fields(row)[0][1:])
			loadings := r.Model.Factors[0].RawRowView(i)
			if last != nil {
				length += math.Hypot(loadings[0]-last[0], loadings[1]-last[1])
			}
			last = loadings
		}
		return length
	}
	similar, plain := path("factors-similar_0"), path("factors_0")
	if similar > plain/3 || len(rowsOf(r.plots["factors-similar_0"])) != 100 {
		t.Errorf("neighbors are %v apart by similarity, and %v in order", similar, plain)
	}
}

func TestAComponentThatCannotBeReadIsMarkedEverywhere(t *testing.T) {
	data := relabelled(t, testkit.Noisy(t, 3, 2, 0, 30, 12, 9), same, func(axes tensor.Axes) {
		annotate(&axes[0], "group", func(i int) string { return strconv.Itoa(i % 2) })
	})
	opts := atRank(3)
	opts.Ranks = []int{1, 2, 3, 4}
	r := drawn(t, judged(t, data, opts))
	says(t, r.text(), "It cannot be read: it comes out differently", "Component 3 (cannot be read) Do not read it",
		"group 3 (cannot be read)",
		"The rank, 3, was fixed by hand. Others were fitted only for comparison.",
		"Q2X, measured on hidden single cells, is highest at rank 2", "At rank 3 it is "+figure.Number(float64(*r.Fit.Q2X)))
	says(t, r.plots["component3_1"], "Component 3 (cannot be read): mode_1")
	says(t, r.plots["factors_1"], ">2<", ">3×<")
}

func TestSpectraHavePeaksAndCurves(t *testing.T) {
	random := testkit.Random(2)
	m := testkit.Peaks(random, []int{12, 80, 30}, 2)
	opts := atRank(2)
	opts.Nonnegative.All = true
	r := drawn(t, judged(t, relabelled(t, testkit.Observe(t, random, m, 0.01, 0), same, func(axes tensor.Axes) {
		axes[1].Name, axes[1].Kind = "em", tensor.Number
		for i := range axes[1].Labels {
			axes[1].Labels[i] = strconv.Itoa(300 + 2*i)
		}
	}), opts))
	for c := range 2 {
		peak := func(mode int) int {
			return top.K(1, m.Shape()[mode], func(i int) float64 { return m.Factors[mode].At(i, c) })[0]
		}
		says(t, r.text(), fmt.Sprintf("em: peaks at %d mode_2: peaks at %d", 300+2*peak(1), peak(2)))
	}
	says(t, r.plots["measured-typical_1"], "Along em at", "em 300: measured", "em 300: model")
}

func TestACoupledFitShowsEachBlock(t *testing.T) {
	random := testkit.Random(4)
	m := testkit.Plant(random, []int{30, 8, 6, 10}, 2, 0)
	part := func(modes ...int) *diagnose.Data {
		own := &decompose.Model{Weights: []float64{30, 20}}
		for _, mode := range modes {
			own.Factors = append(own.Factors, m.Factors[mode])
		}
		return relabelled(t, testkit.Observe(t, random, own, 0.1, 0), same, func(axes tensor.Axes) {
			for i, mode := range modes {
				named(&axes[i], []string{"subject", "marker", "day", "glycan"}[mode])
			}
		})
	}
	data := part(0, 1, 2)
	data.Coupled = []diagnose.Block{{Name: "sugars", Tensor: part(0, 3).Tensor, Scale: 1}}
	r := drawn(t, judged(t, data, atRank(2)))
	says(t, r.text(), "with sugars", "The block sugars has the axes subject and glycan", "Preparation of sugars", "Block:", "glycan: ",
		"% in sugars", "The fit to each block", "sugars 30 subject × 10 glycan", "Against PCA")
	says(t, r.plots["slice-block2_0"], " in sugars", "measured", "model", "difference")
}

func TestAProjectionLeadsWithItsNewSlices(t *testing.T) {
	old := cohort(t)
	data := &diagnose.Data{Tensor: old.Data.Tensor.Take(0, []int{16, 17, 18})}
	data.Tensor.Axes()[0].Annotations = nil
	projector, err := project.New(data, &old.Model.Labelled, "subject")
	check(t, err)
	scored, err := projector.Score(t.Context(), 1)
	check(t, err)
	found, err := diagnose.All(t.Context(), data, diagnose.Projection{Projection: scored, Onto: old.Model}, diagnose.Require{}, 1)
	check(t, err)
	says(t, drawn(t, found).text(), "The new slices Each new subject", "s17", "yes", "Predictions for each new subject",
		"s16 "+old.Model.Axes[0].Annotations[0].Values[16], "Outliers", "It was fitted earlier")
}

func TestOddFitsCanBeDrawn(t *testing.T) {
	t.Parallel()
	for seed := range 40 {
		random, opts := testkit.Random(seed), quick(validate.Count(1+seed%6))
		shape := []int{1 + random.IntN(60), 1 + random.IntN(4), 1 + random.IntN(12), 2}[:3+seed%2]
		missing, unit := 0.2*float64(seed%3), math.Pow(10, float64(150*(seed%4-2)))
		if missing == 0 && seed%2 == 0 {
			opts.Solver, opts.Rank = decompose.PowerIteration{}, 1
		}
		x := testkit.Observe(t, random, testkit.Plant(random, shape, 1, 0), float64(seed%5/2), missing)
		drawn(t, judged(t, relabelled(t, x, func(v float64, _ int) float64 { return v * unit }, func(axes tensor.Axes) {
			axes[0].Kind = tensor.Number
			for mode := range axes {
				annotate(&axes[mode], "a", func(int) string { return []string{"", "1", "2", "3", "x"}[random.IntN(2+seed%4)] })
				annotate(&axes[mode], "when", func(i int) string { return fmt.Sprintf("2024-01-%02d", 1+i%9) })
			}
		}), opts))
	}
}

// unfitted judges a planted model without the time that a fit would take.
func unfitted(t testing.TB, rank int, change func(tensor.Axes), shape ...int) *diagnose.Findings {
	random := testkit.Random(1)
	m := testkit.Plant(random, shape, rank, 0)
	data := relabelled(t, testkit.Observe(t, random, m, 0.2, 0), same, change)
	residuals, err := decompose.Measure(t.Context(), data, m, 0)
	check(t, err)
	fit := &decompose.Fit{Model: *m, Residuals: residuals}
	study := &validate.Result{RankScore: validate.RankScore{Rank: rank, R2X: residuals.R2X(), Fit: fit}}
	found, err := diagnose.All(t.Context(), data, diagnose.CP{Result: study}, diagnose.Require{}, 0)
	check(t, err)
	return found
}

func TestALargeReportStaysSmall(t *testing.T) {
	if testing.Short() {
		t.Skip("it is large")
	}
	random := testkit.Random(2)
	for name, c := range map[string]struct {
		length, annotations int
		complete            bool
	}{"short labels": {6, 30, true}, "labels of noise": {600, 2, false}} {
		r := drawn(t, unfitted(t, 20, func(axes tensor.Axes) {
			for i := range axes[0].Labels {
				for range c.length {
					axes[0].Labels[i] += string("abcdefghijklmnopqrstuvwxyz0123456789<&'"[random.IntN(39)])
				}
			}
			for n := range c.annotations {
				annotate(&axes[0], fmt.Sprint(n), func(i int) string { return fmt.Sprint("group", i%(2+n)) })
			}
		}, 10_000, 5, 6))
		if c.complete && strings.Contains(r.text(), "To keep") || !strings.Contains(r.text(), "Component 20: mode_2") {
			t.Errorf("with %s, too much is left out: %q", name, regexp.MustCompile("To keep.{99}").FindAllString(r.text(), -1))
		}
	}
}

func TestAMillionLabelsTakeLittleMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("it is large")
	}
	found := unfitted(t, 2, func(tensor.Axes) {}, 1_000_000, 2, 2)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	page, err := report.Files(report.Input{Findings: found, Stem: strings.ToLower})[0].Contents()
	runtime.ReadMemStats(&after)
	check(t, err)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 80e6 || len(page) > 5e6 {
		t.Errorf("%d bytes were allocated for a page of %d", allocated, len(page))
	}
	says(t, textOf(string(page)), "the search knows only", "of the 1,000,000 labels", "estimated from a random sample")
}

func BenchmarkPage(b *testing.B) {
	for _, shape := range [][]int{{438, 6, 11}, {181, 22, 39}, {250, 250, 250}, {1_000_000, 2, 2}} {
		b.Run(fmt.Sprint(shape), func(b *testing.B) {
			found := unfitted(b, 6, func(tensor.Axes) {}, shape...)
			for b.Loop() {
				_, err := report.Files(report.Input{Findings: found, Stem: strings.ToLower})[0].Contents()
				check(b, err)
			}
		})
	}
}
