package watch

import (
	"cmp"
	"math"
	"regexp"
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
		if !apart[mode] && !NamesBenchmarks(axis.Name) && len(axis.Labels) <= mostMetrics {
			apart[mode] = mixesDirections(inOrder, shape, mode)
		}
	}
	h.subjectMode = subjectMode(h.axes, modes, apart)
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

// mixesDirections reports whether the labels of a mode differ in which way is worse.
func mixesDirections(inOrder []series, shape tensor.Shape, mode int) bool {
	_, stride := shape.Around(mode)
	for i := range inOrder {
		if i/stride%shape[mode] > 0 && inOrder[i-stride].sign != inOrder[i].sign {
			return true
		}
	}
	return false
}

// NamesBenchmarks reports whether an axis's name says that its labels are what is measured.
func NamesBenchmarks(axis string) bool { return benchmarkNames.MatchString(axis) }

var (
	benchmarkNames = regexp.MustCompile(`(?i)^(benchmark|bench|function|test|name)s?$`)
	machineNames   = regexp.MustCompile(`(?i)^(host|machine|runner|node|cpu|platform|os|arch)s?$`)
)

// subjectMode goes by the axes' names, and where those say nothing takes the longest.
func subjectMode(axes tensor.Axes, modes []int, apart []bool) int {
	fitness := func(mode int) int {
		switch axis := axes[mode]; {
		case NamesBenchmarks(axis.Name):
			return 3
		case apart[mode]:
			return 0
		case machineNames.MatchString(axis.Name):
			return 1
		}
		return 2
	}
	return slices.MaxFunc(modes, func(a, b int) int { return cmp.Or(fitness(a)-fitness(b), len(axes[a].Labels)-len(axes[b].Labels)) })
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
