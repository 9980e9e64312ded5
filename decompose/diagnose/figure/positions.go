package figure

import (
	"math"
	"regexp"
	"slices"

	"github.com/tpipe-dev/tpipe/internal/label"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// identifies matches the axes whose numbers are names. A line through those would suggest a trend.
var identifies = regexp.MustCompile(`(?i)(^|[^a-z])(id|donor|patient|subject|participant|sample|mouse|animal|plate|well|host)s?($|[^a-z])`)

// Positions returns where an axis's labels lie, or nil if they are only categories.
func Positions(axis tensor.Axis) (xs []float64, scale Scale) {
	if axis.Kind == tensor.Category || len(axis.Labels) < 3 || axis.Kind == tensor.Number && identifies.MatchString(axis.Name) {
		return nil, scale
	}
	scale = Whole
	for _, text := range axis.Labels {
		x, ok := label.Number(text)
		if axis.Kind == tensor.Date {
			date, isDate := label.Date(text, "")
			x, ok, scale = float64(date.Unix()), isDate, Time
		} else if x != math.Trunc(x) {
			scale = Linear
		}
		if !ok {
			return nil, scale
		}
		xs = append(xs, x)
	}
	// Doses and sizes come in steps of a factor, which puts their median near the low end.
	sorted := slices.Sorted(slices.Values(xs))
	if low, high := sorted[0], sorted[len(xs)-1]; scale != Time && low > 0 && high >= 30*low && sorted[(len(xs)-1)/2] < high/5 {
		scale = Log
	}
	return xs, scale
}
