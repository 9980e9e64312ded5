package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/internal/label"
)

// group is the slices that share an annotation, or a range of a numeric one.
type group struct {
	name   string
	slices []int
}

func (in Input) groups() figure.Section {
	s := figure.Section{
		Title: "Groups",
		Lead:  "Loadings by annotation. The dot is a group's median, the thick line its middle half, and the thin line its range.",
	}
	for mode, axis := range in.Model.Axes {
		for n, a := range axis.Annotations {
			groups := groupsOf(a.Values)
			for _, b := range in.batches() {
				f := figure.Marks{Title: "loading"}
				for _, g := range groups {
					f.Labels = append(f.Labels, fmt.Sprintf("%s (n = %d)", g.name, len(g.slices)))
				}
				for _, c := range b.components {
					f.Lanes = append(f.Lanes, in.groupLane(mode, c, groups))
				}
				s.AddFor(axis.Name, fmt.Sprintf("groups%d%s", n+1, b.name), axis.Name+" by "+a.Name+b.titled, "", f)
			}
		}
	}
	return s
}

func (in Input) groupLane(mode, c int, groups []group) figure.Lane {
	lane := figure.Lane{Key: componentKey(c), Look: figure.Dots}
	for _, g := range groups {
		var values []float64
		for _, i := range g.slices {
			values = append(values, in.Model.Factors[mode].At(i, c))
		}
		values = slices.DeleteFunc(values, math.IsNaN)
		slices.Sort(values)
		mark := figure.Mark{Value: math.NaN()}
		if n := len(values); n > 0 {
			quantile := func(p float64) float64 { return stat.Quantile(p, stat.Empirical, values, nil) }
			mark = figure.Mark{
				Value: (values[(n-1)/2] + values[n/2]) / 2,
				Thin:  [2]float64{values[0], values[n-1]},
				Thick: [2]float64{quantile(0.25), quantile(0.75)},
			}
		}
		lane.Marks = append(lane.Marks, mark)
	}
	return lane
}

func groupsOf(values []string) []group {
	const fewNumbers, most = 8, 20
	members := map[string][]int{}
	for i, value := range values {
		members[value] = append(members[value], i)
	}
	var numbers, others []group
	for _, value := range slices.SortedFunc(maps.Keys(members), label.Compare) {
		if _, ok := label.Number(value); ok {
			numbers = append(numbers, group{value, members[value]})
		} else {
			others = append(others, group{cmp.Or(value, "none given"), members[value]})
		}
	}
	slices.SortStableFunc(numbers, func(a, b group) int {
		x, _ := label.Number(a.name)
		y, _ := label.Number(b.name)
		return cmp.Compare(x, y)
	})
	if len(numbers) > fewNumbers {
		numbers = ranges(numbers)
	}
	if len(others) > most {
		slices.SortStableFunc(others, func(a, b group) int { return len(b.slices) - len(a.slices) })
		rest := group{name: fmt.Sprintf("%d others", len(others)-most+1)}
		for _, g := range others[most-1:] {
			rest.slices = append(rest.slices, g.slices...)
		}
		others = append(others[:most-1], rest)
	}
	return append(numbers, others...)
}

// ranges merges sorted numeric groups into a few of like size.
func ranges(groups []group) (merged []group) {
	const parts = 5
	total, seen, first := 0, 0, 0
	for _, g := range groups {
		total += len(g.slices)
	}
	var members []int
	for i, g := range groups {
		members = append(members, g.slices...)
		seen += len(g.slices)
		if seen*parts >= (len(merged)+1)*total || i == len(groups)-1 {
			if first < i {
				g.name = groups[first].name + " to " + g.name
			}
			merged = append(merged, group{g.name, members})
			members = nil
			first = i + 1
		}
	}
	return merged
}
