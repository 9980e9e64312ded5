package decompose

import (
	"slices"
	"strings"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Labelled is a model with the labels of its rows, so that another run can follow it or project onto it.
type Labelled struct {
	*Model
	Axes        tensor.Axes
	Nonnegative []int
}

// On returns the model with a row for each of the axes' labels, which is NaN for one that it has not seen.
func (e *Labelled) On(axes tensor.Axes) *Model {
	m := e.Model
	for mode, axis := range axes {
		m = m.TakeRows(mode, e.Axes[mode].Find(axis.Labels))
	}
	return m
}

// Change is the labels that came and went on one axis.
type Change struct {
	Axis string   `json:"axis"`
	New  []string `json:"new"`
	Gone []string `json:"gone"`
}

// Changes compares the labels of two lists of the same axes.
func Changes(before, after tensor.Axes) []Change {
	changes := []Change{}
	for mode, axis := range after {
		old := before[mode]
		c := Change{axis.Name, append([]string{}, old.Lacks(axis.Labels)...), append([]string{}, axis.Lacks(old.Labels)...)}
		if len(c.New)+len(c.Gone) > 0 {
			changes = append(changes, c)
		}
	}
	return changes
}

// CheckAxes refuses axes other than the model's, or with nothing in common. setting is the one that names the model,
// and projected the axis whose labels are expected to be new, if there is one.
func (e *Labelled) CheckAxes(setting string, axes tensor.Axes, projected string) error {
	if !slices.EqualFunc(e.Axes.Names(), axes.Names(), strings.EqualFold) {
		return problem.BadSetting(setting, "the model has the axes %s, and the data %s", problem.List(e.Axes.Names()),
			problem.List(axes.Names())).WithHint("give reshape.axes the same names in the same order")
	}
	var foreign []int
	for mode, axis := range axes {
		if mode != axes.Mode(projected) && len(e.Axes[mode].Lacks(axis.Labels)) == len(axis.Labels) {
			foreign = append(foreign, mode)
		}
	}
	if len(foreign) > 1 || len(foreign) == 1 && projected != "" {
		mode := foreign[len(foreign)-1]
		return problem.BadData("axis %q has no label in common with the model of %s", axes[mode].Name, setting).
			WithHint("the model has %s, and the data %s", problem.List(e.Axes[mode].Labels), problem.List(axes[mode].Labels))
	}
	return nil
}
