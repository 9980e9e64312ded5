// Package report draws a result as one HTML page that opens offline, and its figures as SVG files.
package report

import (
	"bytes"
	_ "embed"
	"html/template"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/export/report/internal/chart"
	"github.com/tpipe-dev/tpipe/internal/limit"
)

// Input is what the report shows.
type Input struct {
	*diagnose.Findings
	Stem     func(axis string) string // an axis's name in file names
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
	Sections []section
}

type section struct {
	figure.Section
	Drawings []*drawing
}

type drawing struct {
	figure.Figure
	Width int
	SVG   template.HTML // empty if the page has no room for it
}

//go:embed page.html
var pageText string

// Draw returns the page and its figures.
func Draw(in Input) ([]byte, []Plot, error) {
	p, sections := page{Input: in, Shape: limit.Lengths(in.Tensor.Axes, in.Tensor.Shape)}, in.Sections
	if in.Model != nil {
		sections = append([]figure.Section{in.factors(), in.groups(), in.weights()}, sections...)
	}
	var drawings []*drawing
	for _, s := range sections {
		first := len(drawings)
		for _, f := range s.Figures {
			if f.Axis != "" {
				f.Name += "_" + in.Stem(f.Axis)
			}
			drawings = append(drawings, &drawing{Figure: f})
		}
		if len(s.Figures)+len(s.Tables) > 0 {
			p.Sections = append(p.Sections, section{s, drawings[first:]})
		}
	}
	plots := drawAll(drawings)
	layout, err := template.New("").Parse(pageText)
	if err != nil {
		return nil, nil, err
	}
	var out bytes.Buffer
	err = layout.Execute(&out, p)
	return out.Bytes(), plots, err
}

func drawAll(figures []*drawing) []Plot {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	plots := make([]Plot, len(figures))
	for i, f := range figures {
		group.Go(func() error {
			drawn := chart.Draw(f.Title, f.Chart)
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
