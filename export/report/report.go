// Package report draws a result as one HTML page that opens offline, and its figures as SVG files.
package report

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/export/report/internal/chart"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/limit"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Input is what the report shows.
type Input struct {
	Tensor   *tensor.Dense
	Study    *validate.Result
	Stems    []string // each axis's name in file names
	Warnings []problem.Warning
	Notes    []string
	Unmet    []string // requirements
	Settings string
}

// Plot is a figure as a file.
type Plot struct {
	Name string
	SVG  []byte
}

type page struct {
	Input
	Shape    string
	Verdict  verdict
	Sections []section
}

type section struct {
	Title, Lead string
	Figures     []*figure
	Tables      []table
}

type figure struct {
	Name, Title, Caption string
	chart                interface{ Draw() chart.SVG }
	Width                int
	SVG                  template.HTML // empty if the page has no room for it
}

type table struct {
	Title string
	Head  []string
	Rows  [][]string
}

func (s *section) add(name, title, caption string, c interface{ Draw() chart.SVG }) {
	s.Figures = append(s.Figures, &figure{Name: name, Title: title, Caption: caption, chart: c})
}

//go:embed page.html
var pageText string

// Draw returns the page and its figures.
func Draw(in Input) ([]byte, []Plot, error) {
	p := page{Input: in, Shape: limit.Lengths(in.Tensor.Axes().Names(), in.Tensor.Shape()), Verdict: in.verdict()}
	p.Sections = slices.DeleteFunc(
		[]section{
			in.comparison(),
			in.factors(),
			in.groups(),
			in.weights(),
			in.spectrum(),
			in.ranks(),
			in.convergence(),
			in.residuals(),
			in.missing(),
		},
		func(s section) bool { return len(s.Figures)+len(s.Tables) == 0 },
	)
	var figures []*figure
	for _, s := range p.Sections {
		figures = append(figures, s.Figures...)
	}
	plots := drawAll(figures)
	layout, err := template.New("").Parse(pageText)
	if err != nil {
		return nil, nil, err
	}
	var out bytes.Buffer
	err = layout.Execute(&out, p)
	return out.Bytes(), plots, err
}

func drawAll(figures []*figure) []Plot {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	plots := make([]Plot, len(figures))
	for i, f := range figures {
		group.Go(func() error {
			drawn := f.chart.Draw()
			f.Width, plots[i] = drawn.Width, Plot{f.Name, drawn.Text}
			return nil
		})
	}
	_ = group.Wait()
	room := 4 << 20 // so that the page can still be mailed
	for i, f := range figures {
		if size := len(plots[i].SVG); size <= room {
			f.SVG, room = template.HTML(plots[i].SVG), room-size // the library has escaped the labels
		}
	}
	return plots
}

func number(v float64) string {
	if math.IsNaN(v) {
		return "–"
	}
	return fmt.Sprintf("%.4g", v)
}

func percent(share float64) string {
	if share > 0.9995 && share < 1-1e-9 {
		return "over 99.9%"
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}
