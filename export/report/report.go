// Package report draws a result as one HTML page that opens offline, and its figures as SVG files. The page reads well
// as it is; its script adds search, sorting and the values of the marks.
package report

import (
	"cmp"
	"slices"
	"sync"

	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/export/report/internal/chart"
	"github.com/tpipe-dev/tpipe/internal/top"
)

// Input is what the report shows.
type Input struct {
	*diagnose.Findings
	Stem     func(axis string) string // an axis's name in file names
	Settings string
}

// File is the page, or one of its figures. Contents draws it, once, and is safe for concurrent use. So the files can be
// drawn side by side, while the first wait for the disk.
type File struct {
	Name     string // with forward slashes
	Contents func() ([]byte, error)
}

// report is an Input with what several parts of the page need.
type report struct {
	Input
	rankings []ranking // by mode
	views    []*view
	groups   [][]*annotation // by mode
}

// Files returns the page, and then its figures.
func Files(in Input) []File {
	r := &report{Input: in}
	if r.Model != nil {
		for mode := range r.Model.Axes {
			r.rankings = append(r.rankings, newRanking(r.Model.Factors[mode], r.Slices[mode]))
		}
		r.views, r.groups = r.newViews(), r.newAnnotations()
	}
	sections := r.sections()
	files := []File{{"report.html", sync.OnceValues(func() ([]byte, error) { return r.page(sections) })}}
	for _, s := range sections {
		for _, f := range s.Figures {
			if f.Axis != "" {
				f.Name += "_" + r.Stem(f.Axis)
			}
			d := drawing{f, sync.OnceValue(func() chart.SVG { return chart.Draw(f.Title, f.Chart) })}
			s.drawings = append(s.drawings, d)
			files = append(files, File{"plots/" + f.Name + ".svg", func() ([]byte, error) { return d.drawn().Text, nil }})
		}
	}
	return files
}

// sections returns the page's sections, in order: first what a reader asks, and last what only its author needs.
func (r *report) sections() []*section {
	all := []*section{r.data(), r.verdict()}
	if r.Model == nil {
		return slices.Concat(all, r.part(figure.Findings, 2), r.checks(), r.running())
	}
	fit := slices.Concat([]*section{{ID: "slices", Level: 2, Section: figure.Section{Title: "Slices"}}}, r.part(figure.Fit, 3),
		r.besideModel(), r.labelTables())
	components, findings := r.components(), r.part(figure.Findings, 2)
	if r.Projected != "" { // the new slices are the point, and the components are those of the model
		return slices.Concat(all, r.newSlices(), findings, fit, []*section{r.glance()}, components, r.loadings(), r.checks(), r.running())
	}
	return slices.Concat(all, []*section{r.glance()}, components, findings, r.loadings(), fit, r.checks(), r.running())
}

// part returns the checks' own sections that belong to a part.
func (r *report) part(part figure.Part, level int) (sections []*section) {
	for _, s := range r.Sections {
		if s.Part == part {
			sections = append(sections, &section{Section: s, Level: level})
		}
	}
	return sections
}

// sampleMode returns the axis that most likely holds the samples.
func (r *report) sampleMode() int {
	if r.Projected != "" {
		return r.Model.Axes.Mode(r.Projected)
	}
	best := func(mode int) int {
		axis, unordered := r.Model.Axes[mode], 0
		if r.Orders[mode].X == nil {
			unordered = 1
		}
		return min(1, len(axis.Labels)-1) * (1 + unordered + 2*min(1, len(axis.Annotations)))
	}
	return slices.MaxFunc(top.Count(len(r.Model.Axes)), func(a, b int) int { return cmp.Compare(best(a), best(b)) })
}

// doubts returns the reasons why a component cannot be read.
func (r *report) doubts(c int) []string {
	if c >= len(r.Verdict.Components) {
		return nil
	}
	return r.Verdict.Components[c].Reasons
}
