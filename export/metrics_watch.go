package export

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/decompose/watch"
)

func (g *gauges) watch(d *diagnose.Diagnostics) {
	const mostSeries = 100 // each is a time series in the collector
	g.set("regressions", "Recent changes for the worse that still hold.", float64(d.Watch.Regressions))
	g.set("series_tested", "Series of the newest run that could be tested.", float64(d.Watch.Tested))
	g.set("newest_missing_ratio", "Share of the recent runs' series that the newest run lacks.", float64(d.Watch.Missing))
	counts, changes := map[watch.Kind]float64{}, map[string]float64{}
	for _, c := range d.Changes {
		if c.Recent {
			counts[c.Kind]++
		}
		var labels []string
		for _, axis := range d.Tensor.Axes {
			if text, named := c.Labels[axis]; named {
				labels = append(labels, axis+"="+text)
			}
		}
		name := cmp.Or(strings.Join(labels, ","), "all")
		if earlier, known := changes[name]; c.Regression && known {
			changes[name] = (1+earlier)*(1+float64(c.Change)) - 1
		} else if c.Regression && len(changes) < mostSeries {
			changes[name] = float64(c.Change)
		}
	}
	count := g.family("recent_changes", "Changes of each kind that began in the recent runs.", "kind")
	for _, kind := range []watch.Kind{watch.Step, watch.Drift, watch.Spike, watch.Gone, watch.New} {
		count(string(kind), counts[kind])
	}
	if len(changes) > 0 {
		size := g.family("regression_change_ratio", "Relative change of what regressed: 0.13 is 13% higher.", "series")
		for _, name := range slices.Sorted(maps.Keys(changes)) {
			size(name, changes[name])
		}
	}
}
