package diagnose

import (
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/decompose/pca"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/top"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// unfolded compares the model with PCA. The rows are an axis that every block has: the longest with annotations, since
// those mark the samples, or else the longest.
func unfolded(ctx context.Context, s *study, threads int) (f Finding, err error) {
	modes := slices.DeleteFunc(top.Count(len(s.set.Axes)), func(mode int) bool {
		return slices.ContainsFunc(s.set.Blocks, func(b tensor.Block) bool { return !slices.Contains(b.Modes, mode) })
	})
	if len(modes) == 0 {
		f.cite("It was not compared with PCA, since no axis is shared by all the blocks.")
		return f, nil
	}
	best := top.K(1, len(modes), func(i int) float64 {
		axis := s.set.Axes[modes[i]]
		return float64(min(1, len(axis.Annotations))*s.set.Len() + len(axis.Labels))
	})
	c, err := pca.Compare(ctx, s.set, &s.Fit.Model, s.R2X, modes[best[0]], threads)
	if c == nil {
		return f, err
	}
	f.Record = func(d *Diagnostics) { d.Fit.PCA = c }
	bars := figure.Marks{Title: "R2X", LabelTitle: "model (parameters)", Lanes: []figure.Lane{{}}}
	add := func(name string, parameters int, r2x float64) {
		bars.Labels = append(bars.Labels, fmt.Sprintf("%s (%s)", name, figure.Count(parameters)))
		bars.Lanes[0].Marks = append(bars.Lanes[0].Marks, figure.Mark{Value: r2x, Note: figure.Percent(r2x)})
	}
	add("this model", c.Parameters, s.R2X)
	var clauses []string
	for _, fit := range c.Fits {
		add(fmt.Sprintf("PCA of rank %d", fit.Components), fit.Parameters, float64(fit.R2X))
		clauses = append(clauses, fmt.Sprintf("%s with %s (%s)", figure.Percent(float64(fit.R2X)), figure.Count(fit.Parameters),
			english.Plural(fit.Components, "component", "")))
	}
	lead := fmt.Sprintf("This model explains %s with %s parameters. PCA of the same values, with a row for each %s, explains %s.",
		figure.Percent(s.R2X), figure.Count(c.Parameters), problem.Clip(c.Axis), english.WordSeries(clauses, "and"))
	if c.Fits[0].Parameters > c.Parameters {
		lead += " No PCA is as small as this model."
	}
	if c.Sampled {
		lead += " The data is large, so PCA's figures are estimated from a random sample of its rows and columns."
	}
	f.Section = figure.Section{Part: figure.Checks, Title: "Against PCA", Lead: lead}
	f.Section.Add("pca", "This model, and the PCA models nearest in size", "", bars)
	return f, nil
}
