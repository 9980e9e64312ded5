package pipelines_test

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/export"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/testkit"
)

func number(t *testing.T, text string) float64 {
	t.Helper()
	v, err := strconv.ParseFloat(text, 64)
	check(t, err)
	return v
}

func TestFmaxGivesThePlantedAmounts(t *testing.T) {
	t.Parallel()
	planted := [][]float64{{900, 100, 50}, {100, 700, 100}, {50, 100, 500}, {600, 500, 0}, {800, 0, 300}, {400, 300, 200}}
	for name, settings := range map[string][]string{
		"with the rank chosen": nil,
		"with each sample scaled": {"decompose.rank=3",
			`reshape.preprocess=[{mask: {where: "abs(em - ex) < 15"}}, {set: {where: "em <= ex - 15", to: 0}}, {scale: {within: sample}}]`},
	} {
		o := runExample(t, "fluorescence/pipeline.yaml", settings...)
		rows, err := csv.NewReader(strings.NewReader(testkit.Read(t, o.Dir)["fmax/sample.csv"])).ReadAll()
		if check(t, err); o.Fit.Rank != 3 || o.Verdict.Level != problem.Sound {
			t.Fatalf("%s: the rank is %d, with %v", name, o.Fit.Rank, o.Warnings)
		}
		for dye := range 3 { // each of the first three mixtures is mostly one dye
			own := []float64{number(t, rows[1+dye][1]), number(t, rows[1+dye][2]), number(t, rows[1+dye][3])}
			for sample, row := range rows[1:] {
				near(t, fmt.Sprint(name, ": dye ", dye, " in ", row[0]), number(t, row[1+floats.MaxIdx(own)]), planted[sample][dye], 6)
			}
		}
	}
}

func TestRealSpectraGiveTheirPeaks(t *testing.T) {
	t.Parallel()
	o := runShared(t, "../studies/eem/spectra.yaml")
	saved, err := export.ReadModel(o.Dir)
	check(t, err)
	var peaks []float64
	for c := range o.Fit.Rank {
		peaks = append(peaks, number(t, saved.Model.Axes[1].Labels[floats.MaxIdx(mat.Col(nil, c, saved.Model.Factors[1]))]))
	}
	slices.Sort(peaks)
	for i, want := range []float64{323, 370, 415, 462} {
		near(t, "a peak of emission", peaks[i], want, 3)
	}
	if near(t, "R2X", float64(o.Fit.R2X), 0.99770, 1e-5); o.Verdict.Level != problem.Sound {
		t.Errorf("the verdict is %v", o.Verdict)
	}
	masked := runShared(t, "../studies/eem/spectra.yaml",
		`reshape.preprocess=[{mask: {where: "em - ex < 15"}}, {mask: {where: "abs(em - 1 / (1 / ex - 0.00034)) < 7"}}]`)
	if !slices.Contains(codes(masked.Warnings), "extrapolated") || masked.Verdict.Level == problem.Sound {
		t.Errorf("with nothing set to zero, the warnings are %v", masked.Warnings)
	}
}
