package reshape

import (
	"slices"

	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
)

// measures follows what the kept values measure, so that numbers in different units never share a column, or a cell.
type measures struct {
	byColumn map[string]sighting // the first unit of each value column
	distinct []ingest.Measure
	file     *ingest.File // of the last batch
	bare     []bool       // by column of that file: a bare number has been checked
	// For a benchmark format, by axis and slot: one more than the metric's place in distinct, or mixed.
	bySlot [][]int32
}

type sighting struct {
	unit   string
	stated bool
	place  ingest.Spot
}

const mixed = -1

func (m *measures) add(e *entries, axes []*axis) *problem.Error {
	if m.byColumn == nil {
		m.byColumn, m.bySlot = map[string]sighting{}, make([][]int32, len(axes))
	}
	width := int32(len(e.ValueNames))
	if m.file == nil || e.Before == 0 {
		m.file, m.bare = new(e.File), make([]bool, width)
	}
	if len(e.Measured) == 0 && !slices.Contains(m.bare, false) {
		return nil
	}
	met, unmet := make([]int32, width), width // by column: one more than the code that was checked last
	for _, entry := range e.valued {
		column, code := entry%width, int32(0)
		if len(e.Measured) > 0 {
			code = int32(e.Measured[entry])
		} else if unmet == 0 {
			break
		}
		if measure := e.Measures[code]; measure.Metric != "" {
			m.addMetric(m.number(measure), axes, entry)
		} else if met[column] != code+1 && (code != 0 || e.values[entry] != 0) { // zero needs no unit
			if met[column], unmet = code+1, unmet-1; code == 0 && m.bare[column] {
				continue
			}
			m.bare[column] = m.bare[column] || code == 0
			if err := m.addUnit(e, entry, measure); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *measures) number(measure ingest.Measure) int32 {
	if !slices.Contains(m.distinct, measure) {
		m.distinct = append(m.distinct, measure)
	}
	return int32(slices.Index(m.distinct, measure))
}

func (m *measures) addMetric(metric int32, axes []*axis, entry int32) {
	for mode, a := range axes {
		m.bySlot[mode] = padded(m.bySlot[mode], len(a.used), 0)
		if known := &m.bySlot[mode][a.slots[a.codes[entry]]]; *known == 0 {
			*known = metric + 1
		} else if *known != metric+1 {
			*known = mixed
		}
	}
}

// addUnit refuses a second unit in a column. A file with no row of units may stand beside one that has it.
func (m *measures) addUnit(e *entries, entry int32, measure ingest.Measure) *problem.Error {
	row, name := int(entry)/len(e.ValueNames), e.ValueNames[int(entry)%len(e.ValueNames)]
	if len(m.byColumn) == 0 {
		m.byColumn = make(map[string]sighting, len(e.ValueNames))
	}
	first, seen := m.byColumn[name]
	switch m.number(ingest.Measure{Unit: measure.Unit}); {
	case !seen || first.unit == "" && measure.Stated:
		m.byColumn[name] = sighting{measure.Unit, measure.Stated, ingest.Spot{File: m.file, Line: e.Line(row)}}
	case first.unit != measure.Unit && (measure.Unit != "" || !first.stated):
		spell := func(unit string) string {
			if unit == "" {
				return "no unit"
			}
			if unit == "s" {
				return "a unit of time"
			}
			return "the unit " + problem.Quote(unit)
		}
		return problem.BadData("column %s: this value has %s, and the one at %s has %s", problem.Quote(name), spell(measure.Unit),
			first.place, spell(first.unit)).At(e.place(entry)).WithHint("correct the value, or give the whole column one unit")
	}
	return nil
}

// describe records the values' unit, and the metrics for which lower is worse. Several metrics need an axis that tells them apart.
func (m *measures) describe(g *Grid, axes []*axis) error {
	var metrics []string
	for _, measure := range m.distinct {
		if measure.Metric != "" {
			metrics = append(metrics, measure.Metric)
		}
	}
	differs := func(other ingest.Measure) bool { return other.Unit != m.distinct[0].Unit }
	if len(m.distinct) > 0 && !slices.ContainsFunc(m.distinct, differs) {
		g.Unit = m.distinct[0].Unit
	}
	mode := m.metricMode(axes, "metric")
	if mode < 0 && len(metrics) > 1 {
		mode = m.metricMode(axes, "benchmark")
	}
	switch {
	case mode < 0 && len(metrics) > 1:
		return problem.BadSetting("reshape.where", "the rows have several metrics, which no axis tells apart: %s", problem.List(metrics)).
			WithHint("keep one, as in where: {metric: %s}, or add metric to reshape.axes", metrics[0])
	case mode < 0 || len(metrics) == 0:
		g.LowerIsWorse = len(metrics) == 1 && m.distinct[0].LowerIsWorse
		return nil
	}
	a, lower := axes[mode], &g.Axes[mode].LowerIsWorse
	for slot, metric := range m.bySlot[mode] {
		if metric > 0 && m.distinct[metric-1].LowerIsWorse {
			*lower = append(*lower, a.labels[a.used[slot]])
		}
	}
	slices.Sort(*lower)
	return nil
}

// metricMode returns an axis that comes from a column, and whose slices each have one metric. Otherwise it returns -1.
func (m *measures) metricMode(axes []*axis, column string) int {
	for mode, a := range axes {
		if label.Fold(a.root().name) == column && m.bySlot != nil && !slices.Contains(m.bySlot[mode], mixed) {
			return mode
		}
	}
	return -1
}
