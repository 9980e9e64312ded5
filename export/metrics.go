package export

import (
	"io"
	"slices"
	"strconv"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/export/folder"
	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// gauges are metric families whose samples name their result folder, so that pipelines can share a collector.
type gauges struct {
	dir      string
	families []*dto.MetricFamily
}

// family starts a gauge, and returns the function that adds a sample with a label, or with none.
func (g *gauges) family(name, help, label string) func(labelValue string, value float64) {
	f := &dto.MetricFamily{Name: new("tpipe_" + name), Help: &help, Type: dto.MetricType_GAUGE.Enum()}
	g.families = append(g.families, f)
	return func(labelValue string, value float64) {
		labels := []*dto.LabelPair{{Name: new("dir"), Value: &g.dir}}
		if label != "" {
			labels = append(labels, &dto.LabelPair{Name: &label, Value: &labelValue})
		}
		f.Metric = append(f.Metric, &dto.Metric{Label: labels, Gauge: &dto.Gauge{Value: &value}})
	}
}

func (g *gauges) set(name, help string, value float64) { g.family(name, help, "")("", value) }

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

func metricsFile(d *diagnose.Diagnostics, run *Run, dir string) folder.File {
	g := &gauges{dir: dir}
	g.set("last_run_timestamp_seconds", "When the run that wrote this result began.", float64(run.Started.Unix()))
	g.set("duration_seconds", "How long it took.", run.Seconds.Total)
	g.set("cells", "Cells of the tensor.", float64(d.Tensor.Shape.Cells()))
	g.set("missing_cells", "Cells with no value.", float64(d.Tensor.Missing))
	g.set("sound", "1 if the verdict is sound.", oneIf(d.Verdict.Level == problem.Sound))
	g.set("warnings", "Warnings in diagnostics.json.", float64(len(d.Warnings)))
	g.set("requirements_unmet", "Conditions under require that are not met.", float64(len(d.Unmet())))
	if d.Fit != nil {
		g.fit(d)
	}
	if d.Watch != nil {
		g.watch(d)
	}
	return folder.File{Name: "metrics.prom", Volatile: true, Write: func(w io.Writer) error {
		for _, f := range g.families {
			if _, err := expfmt.MetricFamilyToText(w, f); err != nil {
				return err
			}
		}
		return nil
	}}
}

func (g *gauges) fit(d *diagnose.Diagnostics) {
	g.set("rank", "Components of the model.", float64(d.Fit.Rank))
	g.set("r2x", "Share of the sum of squares that the model explains.", float64(d.Fit.R2X))
	g.set("sweeps", "Sweeps of the fit.", float64(d.Fit.Sweeps))
	if d.Fit.Stop != "" {
		g.set("converged", "1 if the fit converged.", oneIf(d.Fit.Stop == decompose.Converged))
	}
	g.set("degenerate", "1 if components cancel each other.", oneIf(d.Fit.Degenerate))
	g.set("outliers", "Slices past an outlier limit.", float64(len(d.Outliers)))
	if d.Fit.Reproducibility != nil {
		g.set("reproducibility", "That of the least reproducible component.", float64(slices.Min(d.Fit.Reproducibility)))
	}
	if d.Fit.Q2X != nil {
		g.set("q2x", "R2X on hidden cells.", float64(*d.Fit.Q2X))
	}
	if d.Comparison != nil && d.Comparison.Match != nil {
		g.set("match", "Factor match with the model that was followed.", float64(*d.Comparison.Match))
	}
	weight := g.family("component_weight", "Weight of each component.", "component")
	for c, w := range d.Fit.Weights {
		weight(strconv.Itoa(c+1), float64(w))
	}
}
