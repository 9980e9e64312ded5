package pattern

import (
	"strings"
	"testing"
)

func TestMatch(t *testing.T) {
	dated := func(text string) (*Pattern, error) { return Fixed(text, map[string]string{"date": `\d{4}`}), nil }
	for _, c := range []struct {
		compile             func(string) (*Pattern, error)
		pattern, text, want string
	}{
		{Glob, "D_{donor}_R?.[ct]sv", "D_a_b_R1.tsv", "a_b"},
		{Glob, "[!x]{n}.csv", "x1.csv", "no"},
		{Glob, "{a}_*.csv", "p_q_r.csv", "p"},
		{Split, "{a}_{b}", "IgG_S", "IgG|S"},
		{Split, "{a}_{b}", "IgG_S_1", "no"},
		{Split, "{a}_*", "IgG_S_1", "IgG"},
		{Split, "{a}::{b}?", "x:y::z?", "x:y|z"},
		{Split, "{a}::{b}", "x::y::z", "no"},
		{Split, `^(x|y)(?P<n>\d+)`, "y12z", "12"},
		{dated, "out*/{date}/{other}", "out*/2024/{other}", "2024"},
		{dated, "out/{date}", "out/old", "no"},
	} {
		p, err := c.compile(c.pattern)
		if err != nil {
			t.Fatal(err)
		}
		got := "no"
		if fields, ok := p.Match(c.text); ok {
			got = strings.Join(fields, "|")
		}
		if got != c.want {
			t.Errorf("%s on %s gives %s, want %s", c.pattern, c.text, got, c.want)
		}
	}
}

func TestANameMayMatchInTwoWays(t *testing.T) {
	p, _ := Glob("{a}_{b}.csv")
	if got := strings.Join(p.Rival("x_y_z.csv"), "|"); got != "x_y|z" || p.Rival("x_y.csv") != nil {
		t.Errorf("the rival is %q", got)
	}
	if _, err := Split("{a}{b}"); err == nil {
		t.Error("two fields with nothing between them were accepted")
	}
}

func TestFill(t *testing.T) {
	if got := Fill("{date}/{Date}/{date}", map[string]string{"date": "1"}); got != "1/{Date}/1" {
		t.Error(got)
	}
}
