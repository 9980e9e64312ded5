package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/tpipe-dev/tpipe/decompose/associate"
	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/internal/top"
)

// loadings sets all the components side by side.
func (r *report) loadings() []*section {
	s := &section{ID: "loadings", Level: 2, Short: "Loadings"}
	s.Title, s.Lead = "All loadings", "The same loadings as above, with the components side by side."
	for mode := range r.Model.Axes {
		if r.Orders[mode].X != nil {
			r.addCurves(s, mode)
		}
		if r.Orders[mode].X == nil || r.Fit.Rank > mostViews {
			r.addHeatMaps(s, mode)
		}
	}
	weights := figure.ByComponent("weight", r.Model.Weights, figure.Number)
	weights.Labels = r.columnNames()
	s.Add("weights", "Weight of each component", r.crosses(), weights)
	return []*section{s}
}

func (r *report) columnNames() (names []string) {
	for c := range r.Fit.Rank {
		if names = append(names, strconv.Itoa(c+1)); len(r.doubts(c)) > 0 {
			names[c] += "×"
		}
	}
	return names
}

// crosses explains the marks of columnNames, if there are any.
func (r *report) crosses() string {
	if slices.ContainsFunc(top.Count(r.Fit.Rank), func(c int) bool { return len(r.doubts(c)) > 0 }) {
		return "× marks a component that cannot be read. "
	}
	return ""
}

// addCurves draws as many components in a figure as there are colors for.
func (r *report) addCurves(s *section, mode int) {
	axis, all := r.Model.Axes[mode], top.Count(min(r.Fit.Rank, mostViews))
	for components := range slices.Chunk(all, figure.Palette) {
		curves := figure.Curves{XTitle: axis.Name, YTitle: "loading", XScale: r.Orders[mode].Scale, Zero: true}
		for i, c := range components {
			key := figure.Key{Name: "component " + r.columnNames()[c], Color: figure.Color(i)}
			curves.Series = append(curves.Series, figure.Series{Key: key, Points: r.curve(mode, c)})
		}
		f := figure.Figure{Name: "curves", Axis: axis.Name, Title: "Loadings along " + axis.Name, Caption: r.crosses(), Chart: curves}
		if first, last := components[0]+1, components[len(components)-1]+1; len(components) < len(all) {
			f.Name, f.Set, f.Choice = fmt.Sprintf("curves-%d-%d", first, last), "curves "+axis.Name, fmt.Sprintf("%d to %d", first, last)
			if first == last {
				f.Choice = strconv.Itoa(first)
			}
		}
		s.Figures = append(s.Figures, f)
	}
}

// addHeatMaps draws an axis's loadings in several orders. The most telling comes first.
func (r *report) addHeatMaps(s *section, mode int) {
	const mostCells, mostOrders, fewestClustered = 6000, 4, 8
	axis, rows := r.Model.Axes[mode], r.rankings[mode].leading(min(figure.MostCells, max(figure.MostRows, mostCells/r.Fit.Rank)))
	caption := r.crosses()
	if len(rows) < len(axis.Labels) {
		caption += fmt.Sprintf("These are %d of the %s labels: those that lead a component, and others evenly spaced. ", len(rows),
			figure.Count(len(axis.Labels)))
	}
	if len(rows) > figure.MostRows {
		caption += "Only some labels are written out."
	}
	var first *figure.Strip
	add := func(name, choice string, order []int, strip *figure.Strip) {
		s.Figures = append(s.Figures, figure.Figure{
			Name: name, Axis: axis.Name, Title: "Loadings of " + axis.Name + ", " + choice, Caption: caption, Set: "heat " + axis.Name,
			Choice: choice, Chart: r.heatMap(mode, rows, order, strip),
		})
	}
	for _, a := range r.telling(mode, mostOrders) {
		strip, order := a.strip(rows)
		add(fmt.Sprintf("factors-by%d", a.position+1), "by "+a.Name, order, strip)
		first = cmp.Or(first, strip)
	}
	if len(rows) >= fewestClustered {
		add("factors-similar", "by similarity", similarOrder(r.Model.Factors[mode], rows), first)
	}
	add("factors", "in order", top.Count(len(rows)), first)
}

// telling returns the first few annotations of an axis that form groups, those with the strongest associations first.
func (r *report) telling(mode, most int) (found []*annotation) {
	var ranked []*annotation
	for _, a := range r.Associations {
		if a.Mode == mode && len(ranked) < most && !slices.Contains(ranked, r.annotation(mode, a.Annotation)) {
			ranked = append(ranked, r.annotation(mode, a.Annotation))
		}
	}
	for _, a := range append(ranked, r.groups[mode][:min(len(r.groups[mode]), 2*most)]...) {
		v := associate.Read(a.Annotation, a.rows[:min(len(a.rows), 200)])
		grouping := slices.Contains(ranked, a) || len(v.Levels) > 1 && len(v.Levels) < min(len(v.Rows), 2*figure.Colors)
		if grouping && len(found) < most && !slices.Contains(found, a) {
			found = append(found, a)
		}
	}
	return found
}

// strip returns the group of each of some rows, and the order of those by the annotation.
func (a *annotation) strip(rows []int) (strip *figure.Strip, order []int) {
	v := associate.Read(a.Annotation, rows)
	names, groups := groupsOf(v)
	strip, values := &figure.Strip{Title: a.Name, Groups: slices.Repeat([]int{len(names)}, len(rows))}, make([]float64, len(rows))
	for g, name := range names {
		if strip.Keys = append(strip.Keys, figure.Key{Name: name, Color: figure.Color(g)}); v.Kind != associate.Groups {
			strip.Keys[g].Color = figure.Ramp + figure.Color(1+g*(figure.Steps-2)/max(1, len(names)-1))
		}
	}
	if len(v.Rows) < len(rows) {
		strip.Keys = append(strip.Keys, figure.Key{Name: "not given", Color: figure.Faint})
	}
	for i, row := range v.Rows {
		at, _ := slices.BinarySearch(rows, row)
		strip.Groups[at], values[at] = groups[i], v.Values[i]
	}
	order = top.Count(len(rows))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Or(strip.Groups[a]-strip.Groups[b], cmp.Compare(values[a], values[b])) })
	return strip, order
}

// heatMap draws some rows of a factor. order and the strip are by position in rows.
func (r *report) heatMap(mode int, rows, order []int, strip *figure.Strip) figure.Heat {
	axis, cells := r.Model.Axes[mode], figure.NewCells(len(rows), r.Fit.Rank)
	f := figure.Heat{Columns: r.columnNames(), RowTitle: axis.Name, ColumnTitle: "component", ValueTitle: "loading"}
	if f.Panels = []figure.Panel{{Values: cells}}; strip != nil {
		f.Strip = &figure.Strip{Title: strip.Title, Keys: strip.Keys}
	}
	for line, at := range order {
		f.Rows = append(f.Rows, axis.Labels[rows[at]])
		if copy(cells.Values[line*cells.Columns:], r.Model.Factors[mode].RawRowView(rows[at])); strip != nil {
			f.Strip.Groups = append(f.Strip.Groups, strip.Groups[at])
		}
	}
	return f
}
