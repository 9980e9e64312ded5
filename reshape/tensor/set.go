package tensor

import "slices"

// Data is what a model is fitted to: a *Dense, or a *Set of tensors that share axes.
type Data interface{ Set() *Set }

// Set is one or more tensors, called blocks, that are fitted together. Like a Dense, it never changes.
type Set struct {
	Axes   Axes // of all the blocks, each once
	Blocks []Block
}

// Block is one tensor of a set. It has every label of its axes, and is missing where it has no data for one.
type Block struct {
	Name  string
	X     *Dense
	Modes []int   // the position of each of its axes in the set
	Scale float64 // multiplies its values wherever blocks are weighed against each other
}

// MainBlock is the name of the first block.
const MainBlock = "main"

// Set returns the set whose only block is x.
func (x *Dense) Set() *Set {
	modes := make([]int, x.Order())
	for mode := range modes {
		modes[mode] = mode
	}
	return &Set{x.axes, []Block{{MainBlock, x, modes, 1}}}
}

// Set implements Data.
func (s *Set) Set() *Set { return s }

// Coupled reports whether there are several blocks.
func (s *Set) Coupled() bool { return len(s.Blocks) > 1 }

// Len returns the number of cells in all the blocks, missing ones included.
func (s *Set) Len() (cells int) {
	for _, b := range s.Blocks {
		cells += b.X.Len()
	}
	return cells
}

// Missing returns the number of missing cells in all the blocks.
func (s *Set) Missing() (cells int) {
	for _, b := range s.Blocks {
		cells += b.X.summary.Missing
	}
	return cells
}

// Observed counts the observed cells of every slice over all the blocks, by mode and then by slice.
func (s *Set) Observed() [][]int {
	counts := make([][]int, len(s.Axes))
	for mode, n := range s.Axes.Shape() {
		counts[mode] = make([]int, n)
	}
	for _, b := range s.Blocks {
		for own, slices := range b.X.Observed() {
			for i, count := range slices {
				counts[b.Modes[own]][i] += count
			}
		}
	}
	return counts
}

// Map returns the set with each block's tensor replaced by one of the same axes.
func (s *Set) Map(replace func(block int, x *Dense) *Dense) *Set {
	mapped := &Set{s.Axes, slices.Clone(s.Blocks)}
	for i, b := range s.Blocks {
		mapped.Blocks[i].X = replace(i, b.X)
	}
	return mapped
}

// Take returns the set with only the given slices of a mode, in that order. It copies the blocks that have the mode.
func (s *Set) Take(mode int, picked []int) *Set {
	taken := s.Map(func(block int, x *Dense) *Dense {
		if own := slices.Index(s.Blocks[block].Modes, mode); own >= 0 {
			return x.Take(own, picked)
		}
		return x
	})
	taken.Axes = slices.Clone(s.Axes)
	taken.Axes[mode] = s.Axes[mode].Take(picked)
	return taken
}

// Standardized returns the same set with each block stored in its StandardOrder. Its modes keep their numbers.
func (s *Set) Standardized() *Set {
	standard := &Set{s.Axes, slices.Clone(s.Blocks)}
	for i, b := range s.Blocks {
		order := b.X.StandardOrder()
		standard.Blocks[i].X, standard.Blocks[i].Modes = b.X.Transpose(order), make([]int, len(order))
		for own, from := range order {
			standard.Blocks[i].Modes[own] = b.Modes[from]
		}
	}
	return standard
}

// Add appends those of more whose names are new, and returns the position of each.
func (axes *Axes) Add(more Axes) (modes []int) {
	for _, axis := range more {
		mode := axes.Mode(axis.Name)
		if mode < 0 {
			mode, *axes = len(*axes), append(*axes, axis)
		}
		modes = append(modes, mode)
	}
	return modes
}
