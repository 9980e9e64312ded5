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

// On returns the model with a row for each of the data's labels, which is NaN for one that it has not seen.
func (e *Labelled) On(x tensor.Data) *Model {
	m := e.Model
	for mode, axis := range x.Set().Axes {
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

// CheckAxes refuses data whose axes or blocks are not the model's. setting is the one that names the model, and
// projected the axis whose labels are expected to be new, if there is one.
func (e *Labelled) CheckAxes(setting string, set *tensor.Set, projected string) error {
	if err := CheckSameAxes(setting, e.Axes, set.Axes, projected); err != nil {
		return err
	}
	if !slices.EqualFunc(e.blocks(), set.Blocks, func(own Block, given tensor.Block) bool { return slices.Equal(own.Modes, given.Modes) }) {
		return problem.BadSetting(setting, "the model's blocks have other axes than the data's").
			WithHint("give couple the same blocks as the pipeline that fitted the model")
	}
	return nil
}

// CheckSameAxes refuses axes that have other names than a model's, or nothing in common with them.
func CheckSameAxes(setting string, known, axes tensor.Axes, projected string) error {
	if !slices.EqualFunc(known.Names(), axes.Names(), strings.EqualFold) {
		return problem.BadSetting(setting, "the model has the axes %s, and the data %s", problem.List(known.Names()),
			problem.List(axes.Names())).WithHint("give reshape.axes the same names in the same order")
	}
	var foreign []int
	for mode, axis := range axes {
		if mode != axes.Mode(projected) && len(known[mode].Lacks(axis.Labels)) == len(axis.Labels) {
			foreign = append(foreign, mode)
		}
	}
	if len(foreign) > 1 || len(foreign) == 1 && projected != "" {
		mode := foreign[len(foreign)-1]
		return problem.BadData("axis %q has no label in common with the model of %s", axes[mode].Name, setting).
			WithHint("the model has %s, and the data %s", problem.List(known[mode].Labels), problem.List(axes[mode].Labels))
	}
	return nil
}

// Block returns the ordinary model of one of the tensors that the model stands for.
func (e *Labelled) Block(block int) *Labelled {
	b := e.blocks()[block]
	own := &Labelled{Model: &Model{Weights: b.Weights}}
	for _, mode := range b.Modes {
		own.Axes, own.Factors = append(own.Axes, e.Axes[mode]), append(own.Factors, e.Factors[mode])
	}
	return own
}
