package reshape_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/readtest"
	"github.com/tpipe-dev/tpipe/reshape"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// annotated has the samples x and y, and two wavelengths.
func annotated() *reshape.Grid {
	g := grid("x y", "300 302.5", 1, 2, 3, nan)
	g.Axes[0].Annotations = []tensor.Annotation{
		{Name: "Dilution (x)", Values: []string{"10", "4"}}, {Name: "age", Values: []string{"", "40"}},
		{Name: "dose", Values: []string{"none", "0.5"}}, {Name: "date", Values: []string{"2024-01-31", "2024-02-01"}},
	}
	return g
}

func TestExpressions(t *testing.T) {
	for steps, want := range map[string]string{
		`{mask: {where: "abs(b - 303) < 1"}}`:                          "x/300=1 y/300=3",
		`{mask: {where: 'A == "x" and b in [300, 310]'}}`:              "x/302.5=2 y/300=3",
		`{set: {where: "age > 18", to: 0}}`:                            "x/300=1 x/302.5=2 y/300=0 y/302.5=0",
		`{set: {where: 'dose != "none" and dose < 1', to: 7}}`:         "x/300=1 x/302.5=2 y/300=7 y/302.5=7",
		`{mask: {where: 'date < "2024-02-01"'}}`:                       "y/300=3",
		`{multiply: {by: dilution_x}}`:                                 "x/300=10 x/302.5=20 y/300=12",
		`{multiply: {by: "dilution_x % 3 / 2"}}`:                       "x/300=0.5 x/302.5=1 y/300=1.5",
		`{multiply: {by: "sqrt(dilution_x ** 2) * log10(100)"}}`:       "x/300=20 x/302.5=40 y/300=24",
		`{mask: {where: 'upper(a) startsWith "X" or a matches "^z"'}}`: "y/300=3",
		`{multiply: {by: 'a contains "x" ? 10 ^ (2 / 2) : 1'}}`:        "x/300=10 x/302.5=20 y/300=3",
		`{mask: {where: 'dose == "0.5"'}}`:                             "x/300=1 x/302.5=2",
		`{mask: {where: 'b not in ["300"] or "10" != dilution_x'}}`:    "x/300=1",
		`{mask: {where: 'dose startsWith "0" or len(b) > 3'}}`:         "x/300=1",
		`{mask: {where: 'a == "X"'}}`:                                  "x/300=1 x/302.5=2 y/300=3 !unknown_label",
		`{multiply: {by: "dilution_x * 10000000000 * 10000000000"}}`:   "x/300=1e+21 x/302.5=2e+21 y/300=1.2e+21",
		`{mask: {where: "b % 2 == 0.5 or int(b) % 7 == 0"}}`:           "x/300=1 y/300=3",
		`{multiply: {by: 2}}`:                                          "x/300=2 x/302.5=4 y/300=6",
		`{mask: {where: 'a == "x"'}}, {multiply: {by: age}}`:           "y/300=120",
		`{multiply: {by: age}}`:                                        `data:reshape.preprocess.0|(a "x", b "300")|NaN`,
		`log, {mask: {where: "em < 3"}}`:                               `pipeline:reshape.preprocess.1|"em"|"Dilution_x"`,
		`{mask: {where: "b +"}}`:                                       `pipeline:"b +"`,
		`{mask: {where: "b + 1"}}`:                                     "pipeline:bool",
		`{mask: {where: "dose > 1"}}`:                                  `pipeline:(a "x")`,
		`{mask: {where: "b in 1..1000000000"}}`:                        "pipeline:not allowed",
		`{mask: {where: "let s = a + a; s == a"}}`:                     "pipeline:not allowed",
		`{mask: {where: 'now() > 1'}}`:                                 "pipeline:not allowed",
		`{mask: {where: "b > 0` + strings.Repeat(" + 1", 300) + `"}}`:  "pipeline:limit of 1000",
	} {
		t.Run(problem.Clip(steps), func(t *testing.T) {
			r := readtest.Result{Grid: annotated()}
			_, r.Warnings, r.Err = reshape.Preprocess(t.Context(), r.Grid, options(t, "preprocess: ["+steps+"]").Preprocess)
			r.Expect(t, want)
		})
	}
}

func TestExpressionsAreStoredAndReplayed(t *testing.T) {
	g := annotated()
	text, err := json.Marshal(preprocess(t, g, `{mask: {where: "b > 301"}}, {multiply: {by: dilution_x}}`))
	var stored reshape.Recipe
	check(t, err)
	check(t, json.Unmarshal(text, &stored))
	check(t, stored.Check(stored.Input))
	g = grid("new", "302.5 300", 5, 6)
	g.Axes[0].Annotations = []tensor.Annotation{{Name: "dilution x", Values: []string{"3"}}}
	replayed, _, err := stored.Replay(t.Context(), g, "a")
	if check(t, err); spell(g) != "300=18" || replayed.Inverse(g.Axes)(18, []int{0, 0}) != 6 {
		t.Errorf("got %s", spell(g))
	}
	if got := replayed.Describe(); got[0] != "the cells where b > 301 were treated as missing" {
		t.Errorf("the steps are described as %q", got)
	}
}

func TestImputingFillsWhatWasMasked(t *testing.T) {
	g, raw := annotated(), annotated()
	recipe := preprocess(t, g,
		`{multiply: {by: 2}}, {mask: {where: 'a == "x" and b < 301'}}, {set: {where: 'a == "y" and b < 301', to: 8}}`)
	x, err := g.Tensor()
	check(t, err)
	model := []float64{100, 100, 100, 100}
	if recipe.Imputer(x, raw)(model, 0); !slices.Equal(model, []float64{50, 2, 4, 50}) {
		t.Errorf("got %v", model)
	}
}

func TestNewDataUsesItsOwnControl(t *testing.T) {
	recipe := preprocess(t, grid("blank old", "p r", 1, 2, 11, 22), "{subtract: {a: blank}}")
	for want, g := range map[string]*reshape.Grid{
		"p=5 r=10 []":                    grid("new blank", "p r", 10, 20, 5, 10),
		"p=9 r=18 [control_from_model]":  grid("new", "p r", 10, 20),
		"p=19 r=28 [control_from_model]": grid("new blank", "p r", 20, 30, nan, nan),
	} {
		_, warnings, err := recipe.Replay(t.Context(), g, "a")
		check(t, err)
		codes := []problem.Code{}
		for _, w := range warnings {
			codes = append(codes, w.Code)
		}
		if got := fmt.Sprint(spell(g), " ", codes); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
