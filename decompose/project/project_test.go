package project_test

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/project"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/internal/top"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// planted returns exact data with gaps, and its model without the last label of the last axis.
func planted(t *testing.T, seed int) (*tensor.Dense, *decompose.Labelled) {
	random := testkit.Random(seed)
	m := testkit.Plant(random, tensor.Shape{7, 9, 8}, 3, 0.3)
	x := testkit.Observe(t, random, m, 0, 0.2)
	known := top.Count(7)
	return x, &decompose.Labelled{Model: m.TakeRows(2, known), Axes: x.Take(2, known).Axes()}
}

func TestScoresAreThePlantedOnes(t *testing.T) {
	for seed := range 10 {
		x, earlier := planted(t, seed)
		mode := seed % 2
		projector, err := project.New(x, earlier, x.Axes()[mode].Name)
		testkit.Check(t, err)
		got, err := projector.Score(t.Context(), 1)
		testkit.Check(t, err)
		if !mat.EqualApprox(got.Factors[mode], earlier.Factors[mode], 1e-9) || math.Abs(got.R2X()-1) > 1e-12 {
			t.Errorf("seed %d: R2X is %g, and the scores are\n%.4f", seed, got.R2X(), mat.Formatted(got.Factors[mode]))
		}
	}
}

func TestThereMustBeSomethingToScore(t *testing.T) {
	x, earlier := planted(t, 1)
	if _, err := project.New(x, earlier, "mode_9"); err == nil || !strings.Contains(err.Error(), "mode_9") {
		t.Errorf("an unknown axis gives %v", err)
	}
	if _, err := project.New(x.Take(2, []int{7}), earlier, "mode_0"); err == nil {
		t.Error("slices that have no label in common with the model were accepted")
	}
}
