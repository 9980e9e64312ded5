package chart_test

import (
	"encoding/xml"
	"math"
	"strings"
	"testing"

	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/export/report/internal/chart"
)

func TestAnyValuesAndLabelsGiveAWellFormedFigure(t *testing.T) {
	const hostile = `<script>&"`
	for _, values := range [][]float64{{1, 2}, {0, 0}, {-1e300, 1e300}, {1e-310, 2e-310}, {math.NaN(), 3}, {math.NaN(), math.NaN()}} {
		points, marks := make([]figure.Point, len(values)), make([]figure.Mark, len(values))
		for i, v := range values {
			points[i], marks[i] = figure.Point{X: float64(i), Y: v, Label: hostile}, figure.Mark{Value: v}
		}
		labels, cells := []string{hostile, "b"}, &figure.Cells{Rows: 2, Columns: 1, Values: values}
		for _, c := range []figure.Chart{
			figure.Curves{YTitle: hostile, Series: []figure.Series{{Points: points}}},
			figure.Curves{YScale: figure.Log, Series: []figure.Series{{Look: figure.Dots, Points: points}}},
			figure.Marks{Labels: labels, Lanes: []figure.Lane{{Marks: marks}}},
			figure.Heat{Rows: labels, Columns: labels[1:], Panels: []figure.Panel{{Values: cells}}},
		} {
			svg := chart.Draw(hostile, c)
			if err := xml.Unmarshal(svg.Text, new(struct{})); err != nil || svg.Width <= 0 || svg.Height <= 0 {
				t.Errorf("a %T of %v is %d by %d: %v", c, values, svg.Width, svg.Height, err)
			}
			text := string(svg.Text)
			if strings.Contains(text, "<script") || strings.Contains(text, "NaN") || strings.Contains(text, "Inf") {
				t.Errorf("a %T of %v holds markup or a number that is not finite", c, values)
			}
		}
	}
}
