package chart

import (
	"math"
	"slices"
	"strconv"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
)

// place returns where a value lies on the axis. The library's own logarithmic axis misplaces its title.
func place(s figure.Scale, v float64) float64 {
	if s == figure.Log {
		return math.Log10(v)
	}
	return v
}

// span is the range of some values.
type span struct{ low, high float64 }

func emptySpan() span { return span{math.Inf(1), math.Inf(-1)} }

func (s *span) add(values ...float64) {
	for _, v := range values {
		if finite(v) {
			s.low, s.high = min(s.low, v), max(s.high, v)
		}
	}
}

// fit sets an axis to show a span with a little room around it.
func (s span) fit(a *plot.Axis, scale figure.Scale) {
	if s.low > s.high {
		s = span{1, 1}
	}
	if scale == figure.Log && s.high-s.low < 2 {
		s = span{math.Floor(s.low), math.Floor(s.high) + 1}
	}
	room := s.high/30 - s.low/30
	if size := max(math.Abs(s.low), math.Abs(s.high)); room <= 1e-11*size {
		room = size / 10
		if size == 0 || scale != figure.Linear {
			room = 1
		}
	}
	a.Min = s.low - room
	a.Max = s.high + room
	a.Tick.Marker = plot.TickerFunc(func(low, high float64) []plot.Tick { return ticks(scale, low, high) })
}

func spell(v float64, digits int) string {
	if size := math.Abs(v); size >= 1e-3 && size < 1e7 {
		v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64)
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return strconv.FormatFloat(v+0, 'g', digits, 64)
}

// ticks lie on multiples of 1, 2 or 5. The library's own fail in extreme units, and on a range that is nearly empty.
func ticks(s figure.Scale, low, high float64) (ticks []plot.Tick) {
	switch s {
	case figure.Time:
		return dates(low, high)
	case figure.Log:
		return decades(low, high)
	}
	least := high/6 - low/6
	if s == figure.Whole {
		least = max(least, 1)
	}
	unit := math.Pow(10, math.Floor(math.Log10(least)))
	steps := []float64{unit, 2 * unit, 5 * unit, 10 * unit, math.Inf(1)}
	step := steps[max(0, slices.IndexFunc(steps, func(step float64) bool { return step >= least }))]
	for i := range 7 {
		if v := (math.Ceil(low/step) + float64(i)) * step; v <= high {
			ticks = append(ticks, plot.Tick{Value: v, Label: spell(v, 13)})
		}
	}
	return ticks
}

func decades(low, high float64) (ticks []plot.Tick) {
	first, last := math.Ceil(low), math.Floor(high)
	for power := last; power >= first; power -= math.Ceil((last - first + 1) / 7) {
		ticks = append(ticks, plot.Tick{Value: power, Label: spell(math.Pow(10, power), 1)})
	}
	return ticks
}

func dates(low, high float64) (ticks []plot.Tick) {
	const day, count = 86400, 4
	unit, layout := 1.0, time.TimeOnly
	switch {
	case high-low >= 2*day:
		unit, layout = day, time.DateOnly
	case high-low >= 3*3600:
		unit, layout = 3600, "Jan 2 15:04"
	case high-low >= 180:
		unit, layout = 60, "Jan 2 15:04"
	}
	step := math.Ceil((high-low)/count/unit) * unit
	for v := math.Ceil(low/unit) * unit; v <= high; v += step {
		ticks = append(ticks, plot.Tick{Value: v, Label: time.Unix(int64(v), 0).UTC().Format(layout)})
	}
	return ticks
}

const longestLabel = 330

// labelAxis puts every nth label on an axis that runs from -0.5 to count - 0.5, and returns the width of the longest.
func labelAxis(a *plot.Axis, labels []string, nth int, position func(i int) float64, room vg.Length) (widest vg.Length) {
	var ticks plot.ConstantTicks
	for i := 0; i < len(labels); i += nth {
		label := shorten(labels[i], room)
		ticks = append(ticks, plot.Tick{Value: position(i), Label: label})
		widest = max(widest, textWidth(label))
	}
	a.Tick.Marker, a.Width, a.Padding = ticks, 0, 1
	return widest
}
