package diagnose

import (
	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// followed sets a fit against the model that it followed.
func followed(s *study) Finding {
	if s.Earlier == nil {
		return Finding{}
	}
	p := decompose.Pair(s.Earlier.On(s.set), &s.Fit.Model)
	f := comparison(&Comparison{measured(p.Match), tensor.Floats[tensor.Float](p.Matches), decompose.Changes(s.Earlier.Axes, s.set.Axes)})
	f.cite("It matches the earlier model to %.3f.", p.Match)
	if s.Fit.Forgone > 0 {
		f.cite("Other components would fit better by %.2g of R2X. Noise alone gives as much, so the earlier ones were kept.", s.Fit.Forgone)
	}
	f.Section.Add("match", "Match with the earlier model", "1 is the same pattern on every axis, over the labels that both models have.",
		figure.ByComponent("factor match", p.Matches, figure.Number))
	if p.Match < agreement {
		f.warn(problem.ModelChanged, "The components differ from the earlier model's (factor match %.2f), so their numbers may no "+
			"longer mean the same. Look at the factors.", p.Match)
	}
	return f
}

// comparison lists the labels that came and went since an earlier model.
func comparison(c *Comparison) Finding {
	f := Finding{Record: func(d *Diagnostics) { d.Comparison = c }}
	f.Section = figure.Section{Title: "Against the earlier model", Lead: "Components and slices are matched by label."}
	t := figure.Table{Title: "Labels that came and went", Head: []string{"Axis", "New", "Gone"}}
	for _, change := range c.Labels {
		t.Rows = append(t.Rows, []string{change.Axis, problem.List(change.New), problem.List(change.Gone)})
	}
	if t.Rows != nil {
		f.Section.Tables = []figure.Table{t}
	}
	return f
}
