package diagnose

import (
	"fmt"
	"strings"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// spike says whether the component of a power iteration stands clear of the noise.
func spike(s *study) Finding {
	spike := s.Fit.Spike
	f := Finding{Section: spectra(spike, s.set.Axes), Record: func(d *Diagnostics) { d.Fit.SpikeSummary = summarizeSpike(spike) }}
	switch {
	case !spike.Testable:
		f.untested("The tensor is too small to tell a signal from noise.")
	case spike.Detected:
		f.claim("A signal stands clear of the noise.")
	default:
		f.doubt("it does not stand clear of the noise", 0)
		f.warn(problem.NotDetected, "No signal stands clear of the noise, so the vectors may be noise too. "+
			"Do not read them; collect more data.")
	}
	if spike.Update == decompose.Sequential {
		f.warn(problem.SequentialUpdate, "The simultaneous update did not settle, so the vectors were renewed one at a time. "+
			"The signal is weak or tied: check detected and strength.")
	}
	return f
}

func summarizeSpike(spike *decompose.Spike) *SpikeSummary {
	summary := &SpikeSummary{
		Lambda: tensor.Float(spike.Lambda), Residual: tensor.Float(spike.Residual), Sigma: tensor.Float(spike.Sigma),
		Strength: tensor.Float(spike.Strength), Update: spike.Update,
		ExpectedError: tensor.Floats[tensor.Float](spike.ExpectedError),
	}
	if spike.Testable {
		summary.Detected = &spike.Detected
	}
	for _, spectrum := range spike.Spectra {
		summary.Eigenvalues = append(summary.Eigenvalues, tensor.Float(spectrum.Centered))
		summary.Gaps = append(summary.Gaps, tensor.Float(spectrum.Gap))
	}
	return summary
}

func spectra(spike *decompose.Spike, axes tensor.Axes) figure.Section {
	s := figure.Section{Title: "Signal and noise", Lead: "Each figure shows the strongest patterns along one axis (its singular values), " +
		"against the most that noise could reach (the edge). A pattern above the edge on every axis is a signal. Uneven noise lifts " +
		"the edge, so a signal under it still counts as detected if its size is beyond what chance gives."}
	var errors []string
	for mode, spectrum := range spike.Spectra {
		name := axes[mode].Name
		values := figure.Series{Key: figure.Key{Name: "singular value"}}
		for i, v := range spectrum.Singular {
			values.Points = append(values.Points, figure.Point{X: float64(i + 1), Y: v})
		}
		edge := figure.Series{Key: figure.Key{Name: "noise edge", Color: figure.Alarm}, Look: figure.Dashed}
		edge.Points = []figure.Point{{X: 1, Y: spectrum.Edge}}
		s.AddFor(name, "spectrum", "Signal and noise along "+name, "", figure.Curves{
			XTitle: "position", YTitle: "singular value", XScale: figure.Whole, Zero: true, Series: []figure.Series{values, edge},
		})
		if spike.ExpectedError != nil {
			errors = append(errors, fmt.Sprintf("%s %.2g", name, spike.ExpectedError[mode]))
		}
	}
	t := figure.Table{Title: "The signal", Head: []string{"Measure", "Value"}, Rows: [][]string{
		{"λ, its size", figure.Number(spike.Lambda)},
		{"σ, the noise", figure.Number(spike.Sigma)},
		{"ω, its strength; well above 1 is strong", figure.Number(spike.Strength)},
	}}
	if errors != nil {
		t.Rows = append(t.Rows, []string{"Expected error of each vector (sine of the angle)", strings.Join(errors, ", ")})
	}
	s.Tables = []figure.Table{t}
	return s
}
