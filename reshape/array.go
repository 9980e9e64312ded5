package reshape

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/limit"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// stack is arrays of one shape, with an axis more for each field of their paths.
type stack struct {
	arrays []ingest.Array
	axes   tensor.Axes
	fields []string // by mode; empty for an axis of the arrays themselves
	bare   []bool   // by mode: nothing labels the axis
}

func buildFromArrays(ctx context.Context, source *ingest.Source, opts Options, side Side) (*Grid, []problem.Warning, error) {
	if opts.Wide != nil || opts.Value != "" || opts.FillDown != nil || opts.Absent != nil {
		return nil, nil, problem.BadSetting("reshape", "value, wide, fill_down and absent are for tables, and %s is an array",
			source.Files[0])
	}
	arrays, err := source.Arrays(ctx)
	if err != nil {
		return nil, nil, err
	}
	s, err := newStack(arrays, opts.Axes)
	if err == nil {
		err = s.relabel(opts, side)
	}
	if err != nil {
		return nil, nil, err
	}
	const fewestNarrow = 1 << 20 // fewer cells stay in the cache, where widening them in every pass is a loss
	narrow := side.Narrow && s.axes.Shape().Cells() >= fewestNarrow &&
		!slices.ContainsFunc(arrays, func(a ingest.Array) bool { return !a.Type.Narrow() })
	if fault := limit.Array(s.axes.Names(), s.axes.Shape(), narrow); fault != nil {
		return nil, nil, fault.At(source.Files[0].String())
	}
	chosen, picks, warnings, err := s.choose(opts, side)
	if err != nil {
		return nil, nil, err
	}
	g := &Grid{Axes: chosen, Input: source.Account()}
	if narrow {
		g.Narrow, err = keep[float32](ctx, s, source, picks, g.Input)
	} else {
		g.Cells, err = keep[float64](ctx, s, source, picks, g.Input)
	}
	return g, warnings, err
}

func newStack(arrays []ingest.Array, names []string) (*stack, error) {
	s, first := &stack{arrays: arrays}, arrays[0]
	if len(arrays) > 1 && len(first.Fields) == 0 {
		for i, a := range arrays {
			arrays[i].Fields = []ingest.Field{{Name: "file", Value: strings.TrimSuffix(filepath.Base(a.Path), filepath.Ext(a.Path))}}
		}
	}
	if fault := limit.Array(nil, first.Shape, first.Type.Narrow()); fault != nil {
		return nil, fault.At(first.String())
	}
	for _, field := range arrays[0].Fields {
		s.axes = append(s.axes, s.fieldAxis(field.Name))
		s.fields = append(s.fields, field.Name)
		s.bare = append(s.bare, false)
	}
	for mode, axis := range tensor.Numbered(first.Shape...) {
		axis.Name = cmp.Or(first.Axes[mode].Name, axis.Name)
		labelled := first.Axes[mode].Labels != nil
		if labelled {
			axis.Labels = first.Axes[mode].Labels
		}
		s.axes = append(s.axes, axis)
		s.fields = append(s.fields, "")
		s.bare = append(s.bare, !labelled)
	}
	if len(names) == 0 {
		return s, nil
	}
	if len(names) != len(s.axes) {
		return nil, problem.BadSetting("reshape.axes", "it names %d axes, and %s gives %d: %s", len(names), first.File, len(s.axes),
			limit.Lengths(s.axes.Names(), s.axes.Shape()))
	}
	return s, s.name(names)
}

func (s *stack) fieldAxis(name string) tensor.Axis {
	axis := tensor.Axis{Name: name}
	for _, a := range s.arrays {
		value, _ := a.Field(name)
		axis.Labels = append(axis.Labels, value)
	}
	slices.Sort(axis.Labels)
	axis.Labels = slices.Compact(axis.Labels)
	return axis
}

// name gives the axes their names. A field of the path goes where its name is; the others keep their order.
func (s *stack) name(names []string) error {
	named := make(tensor.Axes, len(names))
	for mode, name := range names {
		named[mode].Name = name
	}
	placed := make([]int, len(names)) // the old mode, plus one
	for mode, field := range s.fields {
		if at := named.Mode(field); field != "" && at >= 0 {
			placed[at] = mode + 1
		}
	}
	for mode := range s.axes {
		if !slices.Contains(placed, mode+1) {
			placed[slices.Index(placed, 0)] = mode + 1
		}
	}
	fields, bare := slices.Clone(s.fields), slices.Clone(s.bare)
	for mode, old := range placed {
		if own := s.axes.Mode(names[mode]); own >= 0 && own != old-1 && len(s.arrays[0].Axes) > 0 && s.arrays[0].Axes[0].Name != "" {
			return problem.BadSetting("reshape.axes", "the archive has its axes in another order: %s", problem.List(s.axes.Names())).
				WithHint("leave axes out")
		}
		named[mode].Labels = s.axes[old-1].Labels
		s.fields[mode] = fields[old-1]
		s.bare[mode] = bare[old-1]
	}
	s.axes = named
	return nil
}

// relabel applies reshape.labels.
func (s *stack) relabel(opts Options, side Side) error {
	for _, name := range sortedKeys(opts.Labels) {
		mode, labels := s.axes.Mode(name), opts.Labels[name].List
		if opts.Labels[name].File != "" {
			labels = side.Labels[name]
		}
		switch setting := "reshape.labels." + name; {
		case mode < 0:
			return NoSuchAxis(setting, name, s.axes.Names())
		case s.fields[mode] != "":
			return problem.BadSetting(setting, "the paths label this axis").WithHint("change its labels with rename")
		case len(labels) != len(s.axes[mode].Labels):
			return problem.BadSetting(setting, "there are %d labels for an axis of length %d", len(labels), len(s.axes[mode].Labels)).
				WithHint("give one for each slice, with no header line")
		}
		s.axes[mode].Labels, s.bare[mode] = labels, false
	}
	return nil
}

// choose passes each axis's labels through the plan, as a table of one column.
// It returns the axes that come out, and the slice of the stack behind each of their slices.
func (s *stack) choose(opts Options, side Side) (tensor.Axes, [][]int, []problem.Warning, error) {
	for known := newLearned(); ; {
		p, err := newPlan(opts, s.axes.Names(), side, known)
		if err != nil {
			return nil, nil, nil, err
		}
		kept, err := s.filter(p)
		if err == nil && p.retype() {
			continue
		}
		if err == nil {
			err = p.checkTypes()
		}
		if err != nil {
			return nil, nil, nil, err
		}
		f := p.pendingLast()
		if f == nil {
			axes, picks, err := s.finish(p, kept)
			return axes, picks, p.warnings(), err
		}
		mode := slices.IndexFunc(p.axes, func(a *axis) bool { return f.column.from(a.root()) })
		if _, err := p.learnLast(f, f.mark(nil, kept[mode])); err != nil {
			return nil, nil, nil, err
		}
	}
}

// filter returns the slices that where keeps, by mode.
func (s *stack) filter(p *plan) ([][]int32, error) {
	for _, c := range p.all {
		if mode := s.axes.Mode(c.root().name); mode < 0 {
			return nil, NoSuchAxis("reshape", c.root().name, s.axes.Names())
		} else if !c.from(p.axes[mode].root()) {
			return nil, problem.BadSetting("reshape",
				"split and join can describe one axis of an array, but not replace it or span several")
		}
	}
	kept := make([][]int32, len(s.axes))
	for mode, a := range p.axes {
		root := a.root()
		for _, text := range s.axes[mode].Labels {
			root.codes = append(root.codes, root.code(text))
		}
		for _, n := range a.notes {
			if !n.from(root) {
				return nil, problem.BadSetting("reshape.annotate", "%q does not describe axis %q", n.name, a.name)
			}
		}
		filters := slices.DeleteFunc(slices.Clone(p.filters), func(f *filter) bool { return !f.column.from(root) })
		kept[mode] = p.evaluate(descendants(p.all, root), filters, make([]int32, len(root.codes)))
	}
	return kept, nil
}

func descendants(columns []*column, root *column) []*column {
	return slices.DeleteFunc(slices.Clone(columns), func(c *column) bool { return !c.from(root) })
}

func (s *stack) finish(p *plan, kept [][]int32) (axes tensor.Axes, picks [][]int, err error) {
	for mode, a := range p.axes {
		where := fmt.Sprintf("%s, axis %s", s.arrays[0].File, problem.Quote(a.name))
		if _, fault := admit(descendants(p.required, a.root()), []*axis{a}, kept[mode]); fault != nil {
			return nil, nil, fault.At(where)
		}
		for i, slice := range kept[mode] {
			if int(a.slots[a.codes[slice]]) != i {
				return nil, nil, problem.BadData("two slices have the label %s", problem.Quote(a.at(int(slice)))).
					At(where).
					WithHint("give each its own")
			}
		}
		if len(kept[mode]) == 0 {
			return nil, nil, problem.BadData("the axis has length 0, so there are no values").
				At(where).
				WithHint("check the array, and reshape.where")
		}
		axis, slots, err := a.finish(s.axes[mode].Name, s.fields[mode] != "")
		if err != nil {
			return nil, nil, err
		}
		if _, renamed := byName(p.Rename, a.name); s.bare[mode] && !renamed {
			axis.Kind = tensor.Category // positions say nothing about distance
		}
		for i, slot := range slots {
			slots[i] = int(kept[mode][slot])
		}
		axes, picks = append(axes, axis), append(picks, slots)
	}
	return axes, picks, nil
}
