package reshape_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tpipe-dev/tpipe/internal/readtest"

	"github.com/tpipe-dev/tpipe/internal/setting"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/reshape"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

var check, spell, nan = testkit.Check, readtest.Spell, math.NaN()

// options reads the inside of a reshape section.
func options(t testing.TB, text string) (opts reshape.Options) {
	t.Helper()
	document, err := setting.Parse([]byte("{"+text+"}"), "pipeline.yaml", ".", ".")
	check(t, err)
	_, err = setting.Decode(document, &opts)
	check(t, err)
	return opts
}

// grid has the axes a and b, whose labels are given with spaces between.
func grid(a, b string, cells ...float64) *reshape.Grid {
	return &reshape.Grid{Axes: tensor.Axes{{Name: "a", Labels: strings.Fields(a)}, {Name: "b", Labels: strings.Fields(b)}}, Cells: cells}
}

func preprocess(t *testing.T, g *reshape.Grid, steps string) *reshape.Recipe {
	t.Helper()
	recipe, _, err := reshape.Preprocess(t.Context(), g, options(t, "preprocess: ["+steps+"]").Preprocess)
	check(t, err)
	return recipe
}

func sample() *reshape.Grid { return grid("x y z", "p r", 1, 10, 3, 100, 8, nan) }

func TestSteps(t *testing.T) {
	for steps, want := range map[string]string{
		"{subtract: {a: x}}":                     "y/p=2 y/r=90 z/p=7",
		"{clip: {min: 2, max: 10}}":              "x/p=2 x/r=10 y/p=3 y/r=10 z/p=8",
		"{clip: {min: 10}}, log10":               "x/p=1 x/r=1 y/p=1 y/r=2 z/p=1",
		"{clip: {max: 3}}, {log2: {offset: 1}}":  "x/p=1 x/r=2 y/p=2 y/r=2 z/p=2",
		"{clip: {max: 1}}, log":                  "x/p=0 x/r=0 y/p=0 y/r=0 z/p=0",
		"{center: {across: a}}":                  "x/p=-3 x/r=-45 y/p=-1 y/r=45 z/p=4",
		"{scale: {within: b, by: max}}":          "x/p=0.125 x/r=0.1 y/p=0.375 y/r=1 z/p=1",
		"{clip: {max: 3}}, {scale: {within: a}}": "x/p=0.4472135955 x/r=1.341640786 y/p=1 y/r=1 z/p=1",
		"{zscore: {within: a}}":                  "x/p=-1 x/r=1 y/p=-1 y/r=1 z/p=0",
		"{drop: {axis: a, missing_above: 0.4}}":  "x/p=1 x/r=10 y/p=3 y/r=100",
	} {
		g := sample()
		if preprocess(t, g, steps); spell(g) != want {
			t.Errorf("%s gives %s, want %s", steps, spell(g), want)
		}
	}
}

func TestARecipeIsUndoneAndDescribed(t *testing.T) {
	g := sample()
	recipe := preprocess(t, g,
		"{log10: {offset: 1}}, {subtract: {a: x}}, {zscore: {within: b}}, {center: {across: b}}, {scale: {within: a}}")
	if got := recipe.Inverse(g.Axes)(g.Cells[1], []int{0, 1}); math.Abs(got-100) > 1e-10 {
		t.Errorf("the cell y, r comes back as %v", got)
	}
	if recipe.Undo(g); spell(g) != "y/p=3 y/r=100 z/p=8" {
		t.Errorf("the grid comes back as %s", spell(g))
	}
	if got := recipe.Describe(); len(got) != 5 || got[0] != "1 was added, and the base-10 logarithm was taken" {
		t.Errorf("the steps are described as %q", got)
	}
}

func TestAReplayKeepsWhatTheOldSlicesShared(t *testing.T) {
	recipe := preprocess(t, sample(), "{center: {across: a}}, {scale: {within: a, by: max}}")
	g := grid("new", "r other p", 65, 1, 9) // less the means of 55 and 4, and over its own largest value
	_, _, err := recipe.Replay(t.Context(), g, "a")
	check(t, err)
	if spell(g) != "p=0.5 r=1" {
		t.Errorf("got %s", spell(g))
	}
}

func TestStepsFromGoAreChecked(t *testing.T) {
	for want, step := range map[string]reshape.Step{
		"reshape.preprocess.0.scale.by": {Scale: &reshape.Scale{Within: "a", By: "most"}},
		"from 0 to 1":                   {Drop: &reshape.Drop{Axis: "a", MissingAbove: 50}},
		"no logarithm":                  {Log: &reshape.Log{Offset: -1}},
		`no values for "PBS"`:           {Subtract: map[string]string{"a": "PBS"}},
		"exactly one thing":             {Log: &reshape.Log{}, Log2: &reshape.Log{}},
		`"c" is not an axis`:            {Center: &reshape.Center{Across: "c"}},
	} {
		if _, _, err := reshape.Preprocess(t.Context(), sample(), []reshape.Step{step}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	g := sample()
	_, _, err := reshape.Preprocess(ctx, g, []reshape.Step{{Log: &reshape.Log{}}})
	if !errors.Is(err, context.Canceled) || !slices.Equal(g.Cells[:2], []float64{1, 10}) {
		t.Errorf("a cancelled call gives %v", err)
	}
}
