package report_test

import (
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"math"
	"path"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/export/report"
	"github.com/tpipe-dev/tpipe/internal/studytest"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/reshape"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

var check = testkit.Check

// relabelled returns a tensor's data under other labels, with a function applied to each cell, and then the steps.
func relabelled(t testing.TB, x *tensor.Dense, cell func(v float64, offset int) float64, change func(tensor.Axes),
	steps ...reshape.Step) *diagnose.Data {
	g := &reshape.Grid{Axes: tensor.Numbered(x.Shape()...), Cells: make([]float64, x.Len())}
	for i := range g.Cells {
		g.Cells[i] = cell(x.Cell(i), i)
	}
	change(g.Axes)
	recipe, _, err := reshape.Preprocess(t.Context(), g, steps)
	check(t, err)
	x, err = g.Tensor()
	check(t, err)
	return &diagnose.Data{Tensor: x, Recipe: recipe}
}

func same(v float64, _ int) float64 { return v }

// named gives an axis a name, and labels that are a letter and a number.
func named(axis *tensor.Axis, name string) {
	axis.Name = name
	for i := range axis.Labels {
		axis.Labels[i] = fmt.Sprintf("%c%d", name[0], i)
	}
}

func annotate(axis *tensor.Axis, name string, value func(i int) string) {
	a := tensor.Annotation{Name: name}
	for i := range axis.Labels {
		a.Values = append(a.Values, value(i))
	}
	axis.Annotations = append(axis.Annotations, a)
}

// quick is one short fit.
func quick(rank validate.Count) validate.Options {
	opts := validate.DefaultOptions()
	opts.Rank, opts.MaxSweeps, opts.Starts, opts.Ridge = rank, 15, 1, 0
	return opts
}

func atRank(rank validate.Count) validate.Options {
	opts := validate.DefaultOptions()
	opts.Rank = rank
	return opts
}

func judged(t testing.TB, data *diagnose.Data, opts validate.Options) *diagnose.Findings {
	t.Helper()
	return studytest.Judge(t, data, opts, nil)
}

// result is a report, with the findings behind it.
type result struct {
	*diagnose.Findings
	page  string
	plots map[string]string
}

var notFinite = regexp.MustCompile(`\b(NaN|Inf)\b|%!`)

// drawn checks what must hold of every report: its size, and that each figure is well formed and has a name of its own.
func drawn(t testing.TB, found *diagnose.Findings) result {
	t.Helper()
	axes := found.Data.Set().Axes
	stem := func(axis string) string { return strconv.Itoa(axes.Mode(axis)) }
	files := report.Files(report.Input{Findings: found, Stem: stem, Settings: axes[0].Name})
	page, err := files[0].Contents()
	check(t, err)
	r := result{found, string(page), map[string]string{}}
	for _, plot := range files[1:] {
		contents, err := plot.Contents()
		check(t, err)
		text := string(contents)
		plot.Name = strings.TrimSuffix(path.Base(plot.Name), ".svg")
		if r.plots[plot.Name] != "" || !strings.Contains(text, "<g data-heading=''><g") {
			t.Errorf("%s is there twice, or has no title", plot.Name)
		}
		r.plots[plot.Name] = text
		for in := xml.NewDecoder(strings.NewReader(text)); err == nil; {
			_, err = in.Token()
		}
		if !errors.Is(err, io.EOF) {
			t.Errorf("%s: %v", plot.Name, err)
		}
	}
	if words := r.text(); len(page) >= 5e6 || notFinite.MatchString(words) {
		at := append(notFinite.FindStringIndex(words), 0)[0]
		t.Errorf("the page has %d bytes, and says %q", len(page), words[max(0, at-80):min(len(words), at+20)])
	}
	return r
}

var (
	unread = regexp.MustCompile(`(?s)<style>.*?</style>|<script.*`)
	tags   = regexp.MustCompile(`<[^>]*>`)
)

func textOf(markup string) string {
	return strings.Join(strings.Fields(html.UnescapeString(tags.ReplaceAllString(unread.ReplaceAllString(markup, ""), " "))), " ")
}

// text returns the page's words, as a browser with no script has them.
func (r result) text() string { return textOf(r.page) }

// says checks that some text has each of the phrases, in their order.
func says(t testing.TB, text string, phrases ...string) {
	t.Helper()
	rest := text
	for _, phrase := range phrases {
		_, after, found := strings.Cut(rest, phrase)
		if !found {
			t.Fatalf("%q is missing from, or comes too early in:\n%.1500s", phrase, rest)
		}
		rest = after
	}
}

// cohort is 100 subjects in two groups, which differ in the first component. The values are logged before the fit, and
// one cell of s17 is far too high.
func cohort(t testing.TB) result {
	random := testkit.Random(1)
	m := testkit.Plant(random, []int{100, 9, 6}, 2, 0)
	data := relabelled(t, testkit.Observe(t, random, m, 0.05, 0), func(v float64, offset int) float64 {
		if offset == 17*54+2*6+3 {
			return 123456
		}
		return 50 * math.Pow(10, v/2)
	}, func(axes tensor.Axes) {
		for mode, name := range []string{"subject", "marker", "day"} {
			named(&axes[mode], name)
		}
		annotate(&axes[0], "status", func(i int) string { return map[bool]string{true: "ill", false: "well"}[m.Factors[0].At(i, 0) > 0] })
		annotate(&axes[0], "age", func(i int) string { return strconv.Itoa(20 + i*37%50) })
	}, reshape.Step{Log10: &reshape.Log{}}, reshape.Step{Center: &reshape.Center{Across: "subject"}})
	data.Sources = []diagnose.Source{{Value: "level", Unit: "pg/ml", Files: []string{"plate.csv"}}}
	return drawn(t, judged(t, data, atRank(2)))
}
