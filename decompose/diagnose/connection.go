package diagnose

import (
	"slices"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/top"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// split is two axes whose labels fall into groups that never meet in an observed cell. One group's loadings could then
// be multiplied on one axis and divided on the other, and nothing would change.
type split struct {
	first, second tensor.Axis
	groups        [][]int // of the first axis's slices
}

// findSplit returns nil if the data holds together.
func findSplit(set *tensor.Set, m *decompose.Model) *split {
	for _, b := range set.Blocks {
		// Two slices that are each over half observed have a position in common, so only sparser axes can come apart.
		var sparse []int
		for own, counts := range b.X.Observed() {
			thin := func(count int) bool { return count > 0 && 2*count*len(counts) <= b.X.Len() }
			if slices.ContainsFunc(counts, thin) && !m.Shared(b.Modes[own]) {
				sparse = append(sparse, own)
			}
		}
		for i, first := range sparse {
			for _, second := range sparse[i+1:] {
				if groups := labelGroups(b.X, first, second); len(groups) > 1 {
					return &split{b.X.Axes()[first], b.X.Axes()[second], groups}
				}
			}
		}
	}
	return nil
}

// connection warns of a split.
func connection(s *study) (f Finding) {
	if s.split == nil {
		return f
	}
	first, groups := s.split.first, s.split.groups
	f.doubt("it joins groups of labels whose relative size is unknown", s.all()...)
	f.warn(problem.Disconnected, "The values fall into %d groups that share no label of %q and none of %q: %s never meets what %s does. "+
		"So the groups' sizes cannot be compared. If the labels differ only slightly, put them on one grid with reshape.round; "+
		"otherwise fit each group by itself.", len(groups), first.Name, s.split.second.Name,
		problem.List(first.Take(groups[0]).Labels), problem.List(first.Take(groups[1]).Labels))
	return f
}

// labelGroups returns the slices of the first mode, grouped by being linked through observed cells and the second mode.
func labelGroups(x *tensor.Dense, first, second int) (groups [][]int) {
	shape := x.Shape()
	parent, seen := top.Count(shape[first]+shape[second]), make([]bool, shape[first])
	root := func(i int) int {
		for ; parent[i] != i; i = parent[i] {
			parent[i] = parent[parent[i]]
		}
		return i
	}
	index := make([]int, len(shape))
	for offset := range x.Present(0, x.Len()) {
		shape.Index(index, offset)
		parent[root(shape[first]+index[second])], seen[index[first]] = root(index[first]), true
	}
	positions := map[int]int{}
	for slice, observed := range seen {
		if !observed {
			continue
		}
		at, known := positions[root(slice)]
		if !known {
			at, positions[root(slice)], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], slice)
	}
	return groups
}
