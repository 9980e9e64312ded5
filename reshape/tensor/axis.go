package tensor

import "strconv"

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
	Name        string
	Labels      []string
	Kind        Kind
	Annotations []Annotation
}

// Annotation is a column that describes an axis's slices, with one value per label.
type Annotation struct {
	Name   string
	Values []string
}

// Numbered returns the axes mode_0, mode_1… with the labels 0, 1, 2….
func Numbered(shape ...int) []Axis {
	axes := make([]Axis, len(shape))
	for mode, n := range shape {
		labels := make([]string, n)
		for i := range labels {
			labels[i] = strconv.Itoa(i)
		}
		axes[mode] = Axis{Name: "mode_" + strconv.Itoa(mode), Labels: labels, Kind: Number}
	}
	return axes
}

// Take returns the axis with only the given slices, in that order.
func (a Axis) Take(slices []int) Axis {
	taken := Axis{Name: a.Name, Labels: pick(a.Labels, slices), Kind: a.Kind}
	for _, note := range a.Annotations {
		taken.Annotations = append(taken.Annotations, Annotation{note.Name, pick(note.Values, slices)})
	}
	return taken
}

func pick(values []string, indices []int) []string {
	picked := make([]string, len(indices))
	for i, index := range indices {
		picked[i] = values[index]
	}
	return picked
}
