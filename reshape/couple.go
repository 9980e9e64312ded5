package reshape

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
	"github.com/tpipe-dev/tpipe/internal/limit"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Couple gives each axis that several grids have the same labels and annotations in all of them, in place. A grid
// has missing cells for the labels that it lacked. names are the grids' for messages. Every grid must be linked to the
// first through shared axes, and have a label in common with another on each of those, apart from the axis loose.
func Couple(grids []*Grid, names []string, loose string) error {
	var axes tensor.Axes
	users := map[int][]int{} // by axis: the grids that have it
	for i, g := range grids {
		for _, mode := range axes.Add(g.Axes) {
			users[mode] = append(users[mode], i)
		}
	}
	if i := unlinked(len(grids), users); i >= 0 {
		return problem.BadSetting("couple."+names[i], "its axes are %s, and it shares none with the main tensor, whose axes are %s",
			problem.List(grids[i].Axes.Names()), problem.List(grids[0].Axes.Names())).
			WithHint("give the axis that they have in common one name in both; ingest.columns renames a column")
	}
	for mode, axis := range axes {
		var versions []tensor.Axis
		for _, i := range users[mode] {
			versions = append(versions, grids[i].Axes[grids[i].Axes.Mode(axis.Name)])
		}
		merged, err := mergeAxes(versions)
		if at := isolated(versions); at >= 0 && axes.Mode(loose) != mode {
			err = problem.BadData("axis %q has no label in common with the other blocks", axis.Name).
				WithHint("this block has %s, and another %s; reshape.rename changes labels", problem.List(versions[at].Labels),
					problem.List(versions[(at+1)%len(versions)].Labels))
			err.Setting = "couple." + names[users[mode][at]]
		}
		if err != nil {
			return err
		}
		axes[mode] = merged
	}
	for _, g := range grids {
		if err := g.adopt(axes); err != nil {
			return err
		}
	}
	return nil
}

// adopt aligns a grid to the axes of the same names, and takes them as its own.
func (g *Grid) adopt(axes tensor.Axes) *problem.Error {
	own := slices.Clone(g.Axes)
	for mode := range own {
		own[mode] = axes[axes.Mode(own[mode].Name)]
	}
	if err := limit.Cells(own.Names(), own.Shape()); err != nil {
		return err
	}
	g.Cells, g.Axes = g.Align(own).Cells, own
	return nil
}

// unlinked returns a grid that no chain of shared axes links to the first, or -1.
func unlinked(grids int, users map[int][]int) int {
	linked := make([]bool, grids)
	linked[0] = true
	for range grids {
		for _, sharing := range users {
			if slices.ContainsFunc(sharing, func(i int) bool { return linked[i] }) {
				for _, i := range sharing {
					linked[i] = true
				}
			}
		}
	}
	return slices.Index(linked, false)
}

// isolated returns the last version of a shared axis that has no label in common with any other, or -1.
func isolated(versions []tensor.Axis) int {
	for i := len(versions) - 1; i > 0; i-- {
		others := slices.Delete(slices.Clone(versions), i, i+1)
		meets := func(other tensor.Axis) bool { return len(other.Lacks(versions[i].Labels)) < len(versions[i].Labels) }
		if !slices.ContainsFunc(others, meets) {
			return i
		}
	}
	return -1
}

// mergeAxes returns the axis with the labels and annotations of all its versions. The first one's order stands, and if
// that is the sorted one, the labels that it lacks go in their places.
func mergeAxes(versions []tensor.Axis) (tensor.Axis, *problem.Error) {
	merged := versions[0]
	if len(versions) == 1 {
		return merged, nil
	}
	merged.Labels, merged.Annotations = slices.Clone(merged.Labels), nil
	spellings := map[string]string{}
	for _, text := range merged.Labels {
		spellings[label.Fold(text)] = text
	}
	for _, other := range versions[1:] {
		for _, text := range merged.Lacks(other.Labels) {
			if known, ok := spellings[label.Fold(text)]; ok && other.Lacks([]string{known}) != nil {
				return merged, problem.BadData("axis %q has the label %s in one block and %s in another, which differ only by case",
					merged.Name, problem.Quote(known), problem.Quote(text)).WithHint("spell them alike with reshape.rename")
			}
			merged.Labels, spellings[label.Fold(text)] = append(merged.Labels, text), text
		}
		if other.Kind != merged.Kind {
			merged.Kind = tensor.Category
		}
	}
	if compare := compareAs(merged.Kind); slices.IsSortedFunc(versions[0].Labels, compare) {
		slices.SortStableFunc(merged.Labels, compare)
	}
	for _, version := range versions {
		merged.Annotations = mergeAnnotations(merged.Annotations, version.Take(version.Find(merged.Labels)).Annotations)
	}
	return merged, nil
}

func compareAs(kind tensor.Kind) func(a, b string) int {
	switch kind {
	case tensor.Number:
		return func(a, b string) int {
			x, _ := label.Number(a)
			y, _ := label.Number(b)
			return cmp.Compare(x, y)
		}
	case tensor.Date:
		return strings.Compare
	}
	return label.Compare
}

// mergeAnnotations adds the annotations that are new, and fills the blanks of the others.
func mergeAnnotations(have, more []tensor.Annotation) []tensor.Annotation {
	for _, a := range more {
		at := slices.IndexFunc(have, func(own tensor.Annotation) bool { return label.Fold(own.Name) == label.Fold(a.Name) })
		if at < 0 {
			have = append(have, a)
			continue
		}
		for i, value := range a.Values {
			have[at].Values[i] = cmp.Or(have[at].Values[i], value)
		}
	}
	return have
}
