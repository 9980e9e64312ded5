package tensor

import (
	"slices"
	"strconv"
	"strings"
)

// Kind is what an axis's labels spell, which decides how they sort and plot.
type Kind int

// The kinds of axis.
const (
	Category Kind = iota
	Number        // every label parses with strconv.ParseFloat
	Date          // every label is an ISO 8601 date, or date and time
)

// Axis names one mode of a tensor and labels its slices.
type Axis struct {
	Name        string       `json:"name"`
	Labels      []string     `json:"labels"`
	Kind        Kind         `json:"-"`
	Annotations []Annotation `json:"-"`
	// LowerIsWorse lists the labels that are metrics such as throughput, where the input's format says so.
	LowerIsWorse []string `json:"-"`
}

// Annotation is a column that describes an axis's slices, with one value per label.
type Annotation struct {
	Name   string
	Values []string
}

// Numbered returns the axes mode_0, mode_1… with the labels 0, 1, 2….
func Numbered(shape ...int) Axes {
	axes := make([]Axis, len(shape))
	for mode, n := range shape {
		labels := make([]string, n)
		for i := range labels {
			labels[i] = strconv.Itoa(i)
		}
		axes[mode] = Axis{Name: "mode_" + strconv.Itoa(mode), Labels: labels}
	}
	return axes
}

// Find returns the position in a of each label, or -1 for one that it lacks.
func (a Axis) Find(labels []string) []int {
	positions := make(map[string]int, len(a.Labels))
	for i, label := range a.Labels {
		positions[label] = i + 1
	}
	found := make([]int, len(labels))
	for i, label := range labels {
		found[i] = positions[label] - 1
	}
	return found
}

// Lacks returns those of the labels that a does not have.
func (a Axis) Lacks(labels []string) (lacking []string) {
	for i, position := range a.Find(labels) {
		if position < 0 {
			lacking = append(lacking, labels[i])
		}
	}
	return lacking
}

// Axes are the axes of one tensor.
type Axes []Axis

// Names returns the name of each axis.
func (axes Axes) Names() []string {
	names := make([]string, len(axes))
	for mode, axis := range axes {
		names[mode] = axis.Name
	}
	return names
}

// Shape returns the length of each axis.
func (axes Axes) Shape() Shape {
	shape := make(Shape, len(axes))
	for mode, axis := range axes {
		shape[mode] = len(axis.Labels)
	}
	return shape
}

// Mode returns the position of the axis with a name, in any case, or -1.
func (axes Axes) Mode(name string) int {
	return slices.IndexFunc(axes, func(a Axis) bool { return strings.EqualFold(a.Name, strings.TrimSpace(name)) })
}

// LabelsAt returns the labels of the cell at an offset.
func (axes Axes) LabelsAt(offset int) []string {
	index, labels := make([]int, len(axes)), make([]string, len(axes))
	axes.Shape().Index(index, offset)
	for mode, i := range index {
		labels[mode] = axes[mode].Labels[i]
	}
	return labels
}

// Take returns the axis with only the given slices, in that order. A slice of -1 gets empty text.
func (a Axis) Take(slices []int) Axis {
	taken := Axis{Name: a.Name, Labels: pick(a.Labels, slices), Kind: a.Kind, LowerIsWorse: a.LowerIsWorse}
	for _, note := range a.Annotations {
		taken.Annotations = append(taken.Annotations, Annotation{note.Name, pick(note.Values, slices)})
	}
	return taken
}

func pick(values []string, indices []int) []string {
	picked := make([]string, len(indices))
	for i, index := range indices {
		if index >= 0 {
			picked[i] = values[index]
		}
	}
	return picked
}
