package watch

import (
	"math"
	"slices"
	"strings"

	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// layout arranges the series. One axis holds the subjects, such as benchmarks, which share their noise. Each combination of
// labels on the remaining axes, such as a host and a metric, is a setup.
type layout struct {
	runs, setups int
	groups       []group // from the widest
}

// group is a set of setups that one change can cover: a single one, all with one label, or all.
type group struct {
	setups []int
	family int // has a bit for each axis that the group spans
}

const families = 4

// history is the newest runs of a tensor, as one series for each subject and setup.
type history struct {
	layout
	axes        tensor.Axes // with only those runs
	runMode     int
	subjectMode int
	setupModes  []int
	pooled      bool // subjects measure the same thing, so that they can share noise and changes
	series      []series
}

type series struct {
	values []float64 // in the input's units
	logs   []float64
	transform
}

// transform takes logarithms, and turns them over where lower is worse. Below the knee it goes on as a straight line, so that
// zero and negative values have a place too.
type transform struct{ knee, sign float64 }

func newTransform(values []float64, lowerIsWorse bool) transform {
	t, largest, negative := transform{math.MaxFloat64, 1}, 0.0, false
	for _, v := range observed(values) {
		if largest, negative = max(largest, math.Abs(v)), negative || v < 0; v > 0 {
			t.knee = min(t.knee, v)
		}
	}
	switch {
	case largest == 0:
		t.knee = 1
	case negative:
		t.knee = largest
	case !slices.Contains(values, 0):
		t.knee /= 2 // a level may lie below every value
	}
	if lowerIsWorse {
		t.sign = -1
	}
	return t
}

func (t transform) apply(v float64) float64 {
	if v < t.knee {
		return t.sign * (v/t.knee - 1)
	}
	return t.sign * (math.Log(v) - math.Log(t.knee))
}

func (t transform) invert(y float64) float64 {
	if y *= t.sign; y < 0 {
		return t.knee * (1 + y)
	}
	return math.Exp(y + math.Log(t.knee))
}

func newHistory(pool workers, x *tensor.Dense, o Options) *history {
	h := &history{axes: slices.Clone(x.Axes()), runMode: x.Axes().Mode(o.Axis)}
	all := x.Shape()[h.runMode]
	h.runs = min(all, o.Window)
	h.axes[h.runMode] = h.axes[h.runMode].Take(span(all-h.runs, all))

	lowerIsWorse, _ := o.lowerIsWorse(x.Axes())
	shape := slices.Clone(x.Shape())
	shape[h.runMode] = 1
	_, stride := x.Shape().Around(h.runMode)
	inOrder := make([]series, shape.Cells())
	pool.each(len(inOrder), len(inOrder) > 1<<8, func(_, i int) {
		index, s := make([]int, len(shape)), &inOrder[i]
		shape.Index(index, i)
		first := x.Shape().Offset(index...) + (all-h.runs)*stride
		s.values, s.logs = make([]float64, h.runs), make([]float64, h.runs)
		for run := range s.values {
			s.values[run] = x.Cell(first + run*stride)
		}
		s.transform = newTransform(s.values, lowerIsWorse(index))
		for run, v := range s.values {
			s.logs[run] = s.apply(v)
		}
	})
	h.arrange(inOrder, shape)
	return h
}

func span(from, to int) (positions []int) {
	for i := from; i < to; i++ {
		positions = append(positions, i)
	}
	return positions
}

// arrange chooses the axis of subjects, and sorts the series by subject and setup.
func (h *history) arrange(inOrder []series, shape tensor.Shape) {
	var modes []int
	apart := make([]bool, len(shape))
	for mode, axis := range h.axes {
		if mode == h.runMode {
			continue
		}
		// No finding spans values of different kinds.
		modes, apart[mode] = append(modes, mode), strings.EqualFold(axis.Name, "metric")
		for a, b := range neighbors(inOrder, shape, mode) {
			apart[mode] = apart[mode] || a.sign != b.sign && len(axis.Labels) <= mostMetrics
		}
	}
	h.subjectMode = subjectMode(inOrder, shape, modes, apart)
	h.pooled = !apart[h.subjectMode]
	h.setupModes = slices.DeleteFunc(modes, func(mode int) bool { return mode == h.subjectMode })
	h.setups = len(inOrder) / shape[h.subjectMode]
	for i := range inOrder {
		h.series = append(h.series, inOrder[shape.Offset(h.index(i)...)])
	}

	for family := 1<<len(h.setupModes) - 1; family >= 0; family-- {
		h.addGroups(family, apart)
	}
}

// mostMetrics is the longest axis that is taken for one of metrics, because its labels differ in which way is worse.
const mostMetrics = 8

func (h *history) addGroups(family int, apart []bool) {
	for bit, mode := range h.setupModes {
		if family>>bit&1 == 1 && (apart[mode] || len(h.axes[mode].Labels) == 1) {
			return
		}
	}
	places := map[[2]int]int{}
	for setup := range h.setups {
		var key [2]int
		for bit, mode := range h.setupModes {
			if family>>bit&1 == 0 {
				key[bit] = h.index(setup)[mode]
			}
		}
		if _, known := places[key]; !known {
			places[key], h.groups = len(h.groups), append(h.groups, group{family: family})
		}
		h.groups[places[key]].setups = append(h.groups[places[key]].setups, setup)
	}
}

// index returns the position of a series on each axis, with 0 for that of the runs.
func (h *history) index(series int) []int {
	index := make([]int, len(h.axes))
	for _, mode := range slices.Backward(h.setupModes) {
		n := len(h.axes[mode].Labels)
		index[mode], series = series%n, series/n
	}
	index[h.subjectMode] = series
	return index
}

// neighbors yields the pairs of series that lie next to each other along a mode.
func neighbors(inOrder []series, shape tensor.Shape, mode int) func(yield func(a, b *series) bool) {
	_, stride := shape.Around(mode)
	return func(yield func(a, b *series) bool) {
		for i := range inOrder {
			if i/stride%shape[mode] > 0 && !yield(&inOrder[i-stride], &inOrder[i]) {
				return
			}
		}
	}
}

// subjectMode returns the longest axis, unless the labels of another that is nearly as long share clearly more of their noise.
func subjectMode(inOrder []series, shape tensor.Shape, modes []int, apart []bool) int {
	const nearly, clearly = 4, 0.1
	modes = slices.Clone(modes)
	if alike := slices.DeleteFunc(slices.Clone(modes), func(mode int) bool { return apart[mode] }); len(alike) > 0 {
		modes = alike
	}
	slices.SortStableFunc(modes, func(a, b int) int { return shape[b] - shape[a] })
	agreement := func(mode int) float64 {
		sum, n := 0.0, 1.0
		for a, b := range neighbors(inOrder, shape, mode) {
			for run := 1; run < len(a.logs); run++ {
				if product := (a.logs[run] - a.logs[run-1]) * (b.logs[run] - b.logs[run-1]); product != 0 && !missing(product) {
					sum, n = sum+math.Copysign(1, product), n+1
				}
			}
		}
		return sum / n
	}
	best := modes[0]
	for _, mode := range modes[1:] {
		if shape[mode] >= fewestSubjects && nearly*shape[mode] >= shape[modes[0]] && agreement(mode) > agreement(best)+clearly {
			best = mode
		}
	}
	return best
}

// fewestSubjects is the least number in which a majority can outvote a change to one.
const fewestSubjects = 3

func (h *history) subjects() int { return len(h.series) / h.setups }

// logs returns a copy of every series's logarithms.
func (h *history) logs() [][]float64 {
	logs := make([][]float64, len(h.series))
	for i, s := range h.series {
		logs[i] = slices.Clone(s.logs)
	}
	return logs
}
