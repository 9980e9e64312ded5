package diagnose

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/top"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Portrait is a component in plain words.
type Portrait struct {
	Traits []Trait // one for each axis, and one for its significant associations if it has any
	Peaks  [][]int // by mode: on an ordered axis, the labels that its trait names
}

// Trait is one thing about a component, such as "receptor" and "high for IgG1 and IgG3".
type Trait struct{ Subject, Text string }

// Order says where the labels of an ordered axis lie. X is nil for labels that are only names.
type Order struct {
	X     []float64
	Scale figure.Scale
}

// portraits describes each component. It comes after the associations.
func portraits(m *Model) Finding {
	return Finding{Keep: func(all *Findings) {
		for mode, axis := range m.Axes {
			all.Orders = append(all.Orders, orderOf(axis, m.Factors[mode]))
		}
		for c := range m.Rank() {
			p := Portrait{Peaks: make([][]int, len(m.Axes))}
			for mode, axis := range m.Axes {
				column, trait := profile{axis, m.Factors[mode], c}, Trait{Subject: problem.Clip(axis.Name)}
				switch {
				case m.hardlyOn(mode, c):
					trait.Text = "it has almost no part in this block"
				case all.Orders[mode].X != nil:
					trait.Text, p.Peaks[mode] = column.curve()
				default:
					trait.Text = column.leaders()
				}
				if len(axis.Labels) > 1 {
					p.Traits = append(p.Traits, trait)
				}
			}
			if names := goesWith(all.Associations, c); names != "" {
				p.Traits = append(p.Traits, Trait{"goes with", names})
			}
			all.Portraits = append(all.Portraits, p)
		}
	}}
}

// hardlyOn reports whether a coupled component is negligible in every block that has a mode. Its loadings there mean little.
func (m *Model) hardlyOn(mode, c int) bool {
	return m.Blocks != nil && !slices.ContainsFunc(m.Blocks, func(b decompose.Block) bool {
		return slices.Contains(b.Modes, mode) && math.Abs(b.Weights[c]) > 0.03*floats.Norm(b.Weights, 2)
	})
}

// orderOf lets the loadings settle what the labels leave open: many numbers may be ids, and an array's unlabelled axis
// may be a spectrum.
func orderOf(axis tensor.Axis, factor *mat.Dense) Order {
	const few, many = 12, 40
	n, rank := factor.Dims()
	smooth := slices.ContainsFunc(top.Count(rank), func(c int) bool { return profile{axis, factor, c}.smooth() })
	if axis.Kind == tensor.Number && n > many && !smooth {
		return Order{}
	}
	if xs, scale := figure.Positions(axis); xs != nil || axis.Kind != tensor.Category || !smooth || n < few {
		return Order{xs, scale}
	}
	xs := make([]float64, n)
	for i, text := range axis.Labels {
		if xs[i] = float64(i); text != strconv.Itoa(i) {
			return Order{}
		}
	}
	return Order{xs, figure.Whole}
}

// profile is one component's loadings on one axis.
type profile struct {
	axis      tensor.Axis
	factor    *mat.Dense
	component int
}

func (p profile) at(i int) float64 {
	raw := p.factor.RawMatrix()
	return raw.Data[i*raw.Stride+p.component]
}

// smooth reports whether neighbors' loadings are far closer than chance would have them.
func (p profile) smooth() bool {
	var n, sum, squares, steps float64
	for i := 1; i < min(len(p.axis.Labels), 20_000); i++ {
		if v, step := p.at(i), p.at(i)-p.at(i-1); !math.IsNaN(step) {
			n, sum, squares, steps = n+1, sum+v, squares+v*v, steps+step*step
		}
	}
	return steps < 0.5*(squares-sum*sum/n) // a correlation of 0.75
}

// extremes returns the positions of the highest and the lowest loading, and the larger of their sizes.
func (p profile) extremes() (highest, lowest int, size float64) {
	high, low := math.Inf(-1), math.Inf(1)
	for i := range p.axis.Labels {
		v := p.at(i)
		if v > high {
			highest, high = i, v
		}
		if v < low {
			lowest, low = i, v
		}
	}
	return highest, lowest, max(high, -low)
}

// level returns the words for loadings that are all alike, or "".
func level(high, low, size float64) string {
	switch {
	case !(size > 0):
		return "zero for all"
	case high-low < 0.4*size && high > 0:
		return "about the same for all"
	case high-low < 0.4*size:
		return "about the same for all, and below zero"
	}
	return ""
}

// leaders names the labels with the largest loadings of each sign.
func (p profile) leaders() string {
	const named, leading = 3, 0.5
	highest, lowest, size := p.extremes()
	if words := level(p.at(highest), p.at(lowest), size); words != "" {
		return words
	}
	var clauses []string
	for side, sign := range []float64{1, -1} {
		count, names := 0, []string(nil)
		for _, i := range top.K(named+1, len(p.axis.Labels), func(i int) float64 {
			if v := sign * p.at(i); v >= leading*size {
				count++
				return v
			}
			return math.NaN()
		}) {
			names = append(names, figure.Listed(p.axis.Labels[i]))
		}
		if count == len(p.axis.Labels) {
			return []string{"high", "low"}[side] + " for all, and most for " + english.WordSeries(names[:min(2, count-1)], "and")
		}
		if count > named+1 {
			names[named] = figure.Count(count-named) + " more"
		}
		if count > 0 {
			clauses = append(clauses, []string{"high for ", "low for "}[side]+english.WordSeries(names, "and"))
		}
	}
	return strings.Join(clauses, "; ")
}

// curve says where the loadings of an ordered axis peak, or else where they are highest and lowest.
func (p profile) curve() (words string, named []int) {
	highest, lowest, size := p.extremes()
	if words := level(p.at(highest), p.at(lowest), size); words != "" {
		return words, nil
	}
	var clauses []string
	name := func(verb string, positions ...int) {
		var labels []string
		for _, i := range positions {
			labels = append(labels, figure.Listed(p.axis.Labels[i]))
		}
		clauses, named = append(clauses, verb+" at "+english.WordSeries(labels, "and")), append(named, positions...)
	}
	for side, extreme := range []int{highest, lowest} {
		sign := float64(1 - 2*side)
		if sign*p.at(extreme) < 0.5*size {
			continue
		}
		var peaks []int
		smooth := p.smooth()
		if smooth {
			peaks = p.peaks(sign, size)
		}
		if inside := extreme > 0 && extreme < len(p.axis.Labels)-1; !inside || !smooth {
			name([]string{"highest", "lowest"}[side], extreme)
		} else if !slices.Contains(peaks, extreme) {
			peaks = slices.Sorted(slices.Values(append(peaks, extreme)))
		}
		if peaks != nil {
			name([]string{"peaks", "dips"}[side], peaks...)
		}
	}
	return strings.Join(clauses, "; "), named
}

// peaks returns, in order, the highest few tops from which the curve falls clearly on both sides. The axis's end may cut
// the last one short, so half the fall is enough there.
func (p profile) peaks(sign, size float64) (peaks []int) {
	const most, fall = 3, 0.25
	var all []int
	summit, floor, last := -1, math.Inf(1), len(p.axis.Labels)-1
	for i := range p.axis.Labels {
		switch v := sign * p.at(i); {
		case summit < 0 && v > floor+fall*size, summit >= 0 && v > sign*p.at(summit):
			summit = i
		case summit < 0 && v < floor:
			floor = v
		case summit >= 0 && v < sign*p.at(summit)-fall*size, summit >= 0 && i == last && v < sign*p.at(summit)-fall*size/2:
			all, summit, floor = append(all, summit), -1, v
		}
	}
	for _, i := range top.K(most, len(all), func(i int) float64 { return sign * p.at(all[i]) }) {
		if sign*p.at(all[i]) > fall*size {
			peaks = append(peaks, all[i])
		}
	}
	slices.Sort(peaks)
	return peaks
}

// goesWith names the strongest of a component's significant associations.
func goesWith(strongest []Association, c int) string {
	const most = 2
	var names []string
	count := 0
	for _, a := range strongest {
		if a.Component != c || !a.Significant() {
			continue
		}
		if count++; count <= most {
			names = append(names, fmt.Sprintf("%s (%s)", problem.Clip(a.Annotation), a.Direction()))
		}
	}
	if count > most {
		names = append(names, strconv.Itoa(count-most)+" more")
	}
	return english.WordSeries(names, "and")
}
