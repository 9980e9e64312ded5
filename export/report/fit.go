package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/export/report/internal/chart"
	"github.com/tpipe-dev/tpipe/ingest/problem"
)

func bars(title string, values []float64, name func(c int) string) chart.Marks {
	f := chart.Marks{Title: title, Lanes: []chart.Lane{{Key: chart.Key{Color: chart.Colors[0]}}}}
	for c, v := range values {
		f.Labels = append(f.Labels, name(c))
		f.Lanes[0].Marks = append(f.Lanes[0].Marks, chart.Mark{Value: v})
	}
	return f
}

func (in Input) weights() section {
	s := section{Title: "Weights", Lead: "A weight is a component's size, in the units of the fitted values."}
	s.add(
		"weights",
		"Weight and share",
		"In brackets, each component's share of the model's sum of squares. One below 0 or above 100% is being cancelled by another.",
		bars("weight", in.Study.Fit.Weights,
			func(c int) string { return fmt.Sprintf("component %d (%.1f%%)", c+1, 100*in.Study.Shares[c]) }),
	)
	return s
}

func (in Input) comparison() section {
	s := section{Title: "Against the earlier model", Lead: "Components and slices are matched by label."}
	c := in.Study.Comparison
	if c == nil {
		return s
	}
	if c.Matches != nil {
		s.add("match", "Factor match", "1 is the same pattern on every axis, over the labels that both models have.",
			bars("match", c.Matches, func(i int) string { return fmt.Sprintf("component %d (%.3f)", i+1, c.Matches[i]) }))
	}
	t := table{Title: "Labels that came and went", Head: []string{"Axis", "New", "Gone"}}
	for _, change := range c.Changes {
		t.Rows = append(t.Rows, []string{change.Axis, problem.List(change.New), problem.List(change.Gone)})
	}
	if t.Rows != nil {
		s.Tables = append(s.Tables, t)
	}
	return s
}

func (in Input) ranks() section {
	const floor = -0.2
	r := in.Study
	s := section{Title: "Ranks"}
	if r.Ranks == nil {
		return s
	}
	s.Lead = fmt.Sprintf("R2X always rises with the rank. Q2X, measured on hidden %s, stops rising when components begin to fit noise.",
		r.Holdout)
	fitted := chart.Series{Key: chart.Key{Name: "R2X", Color: chart.Faint}}
	predicted := chart.Series{Key: chart.Key{Name: "Q2X", Color: chart.Colors[0]}}
	degenerate := chart.Series{Key: chart.Key{Name: "degenerate (×)", Color: chart.Alarm}, Look: chart.Crosses}
	chosen := chart.Series{Key: chart.Key{Name: "this model (○)", Color: chart.Ink}, Look: chart.Rings}
	t := table{
		Title: "Each rank's best fit",
		Head:  []string{"Rank", "R2X", "Q2X", "Standard error", "Core consistency", "Stability", "Degenerate"},
	}
	for _, score := range r.Ranks {
		x := float64(score.Rank)
		q := chart.Point{
			X:    x,
			Y:    max(score.Q2X, floor),
			Low:  max(score.Q2X-score.Q2XError, floor),
			High: min(max(score.Q2X+score.Q2XError, floor), 1),
		}
		fitted.Points = append(fitted.Points, chart.Point{X: x, Y: score.R2X})
		predicted.Points = append(predicted.Points, q)
		row := []string{
			strconv.Itoa(score.Rank),
			number(score.R2X),
			number(score.Q2X),
			number(score.Q2XError),
			number(score.CoreConsistency),
			number(score.Stability),
			"no",
		}
		if score.Degenerate {
			degenerate.Points = append(degenerate.Points, chart.Point{X: x, Y: q.Y})
			row[len(row)-1] = "yes"
		}
		if score.Rank == r.Rank {
			chosen.Points = []chart.Point{{X: x, Y: q.Y}}
		}
		t.Rows = append(t.Rows, row)
	}
	s.add(
		"ranks",
		"R2X and Q2X by rank",
		fmt.Sprintf("The band is one standard error. Q2X is cut off at %v.", floor),
		chart.Curves{
			XTitle: "rank",
			YTitle: "share explained",
			XScale: chart.Whole,
			Series: []chart.Series{fitted, predicted, degenerate, chosen},
		},
	)
	s.Tables = []table{t}
	return s
}

func (in Input) convergence() section {
	r := in.Study
	s := section{Title: "Convergence", Lead: fmt.Sprintf("The fit converged at sweep %d.", r.Fit.Sweeps)}
	if r.Fit.Stop != decompose.Converged {
		s.Lead = fmt.Sprintf("The fit was stopped at sweep %d, before it had converged.", r.Fit.Sweeps)
	}
	progress := chart.Series{Key: chart.Key{Color: chart.Colors[0]}}
	switch r.Method {
	case validate.Power:
		for _, sweep := range r.Fit.Trace {
			progress.Points = append(progress.Points, chart.Point{X: float64(sweep.Number), Y: max(sweep.Residual, 1e-16)})
		}
		s.add("convergence", "Distance from a fixed point", "A straight line is geometric convergence.",
			chart.Curves{XTitle: "sweep", YTitle: "KKT residual", XScale: chart.Whole, YScale: chart.Log, Series: []chart.Series{progress}})
	case validate.CP:
		in.addSweeps(&s, progress)
	}
	if r.Starts != nil && !(r.Starts.ReachedBest == r.Starts.Count && r.Starts.Match > 0.99) { // else it is one dot
		starts := chart.Series{Key: chart.Key{Color: chart.Colors[0]}, Look: chart.Dots}
		for i, r2x := range r.Starts.R2X {
			starts.Points = append(starts.Points, chart.Point{X: float64(r.Starts.Matches[i]), Y: math.Round(float64(r2x)*1e6) / 1e6})
			starts.Points[i].X = math.Round(starts.Points[i].X*1e3) / 1e3
		}
		s.add("starts", "Where the starts ended",
			"A dot for each start. One that is high but to the left fits about as well with other components.",
			chart.Curves{XTitle: "factor match with this model", YTitle: "R2X", Series: []chart.Series{starts}})
	}
	return s
}

func (in Input) addSweeps(s *section, progress chart.Series) {
	kept := chart.Series{Key: chart.Key{Name: "kept", Color: chart.Colors[0]}, Look: chart.Dots}
	rejected := chart.Series{Key: chart.Key{Name: "rejected (×)", Color: chart.Alarm}, Look: chart.Crosses}
	before := 0.0
	for _, sweep := range in.Study.Fit.Trace {
		x := float64(sweep.Number)
		progress.Points = append(progress.Points, chart.Point{X: x, Y: max(math.Abs(sweep.R2X-before), 1e-16)})
		before = sweep.R2X
		if sweep.Accepted {
			kept.Points = append(kept.Points, chart.Point{X: x, Y: sweep.Step})
		} else if sweep.Step != 0 {
			rejected.Points = append(rejected.Points, chart.Point{X: x, Y: sweep.Step})
		}
	}
	s.add("convergence", "Change in R2X", "A long level stretch is a swamp, which often comes with degenerate components.",
		chart.Curves{XTitle: "sweep", YTitle: "change per sweep", XScale: chart.Whole, YScale: chart.Log, Series: []chart.Series{progress}})
	if len(kept.Points)+len(rejected.Points) > 0 {
		s.add("line_search", "Line search", "How far past a sweep the search looked, and whether that fitted better.",
			chart.Curves{XTitle: "sweep", YTitle: "step", XScale: chart.Whole, Zero: true, Series: []chart.Series{kept, rejected}})
	}
}

func (in Input) spectrum() section {
	s, spike := section{Title: "Signal and noise"}, in.Study.Fit.Spike
	if spike == nil {
		return s
	}
	s.Lead = "The leading singular values of each unfolding, against the most that its noise could reach. One above the edge on every axis is a signal. " +
		"Uneven noise lifts the edge, so a signal under it still counts as detected if λ is beyond what chance gives."
	var errors []string
	for mode, spectrum := range spike.Spectra {
		name := in.Tensor.Axes()[mode].Name
		values := chart.Series{Key: chart.Key{Name: "singular value", Color: chart.Colors[0]}}
		for i, v := range spectrum.Singular {
			values.Points = append(values.Points, chart.Point{X: float64(i + 1), Y: v})
		}
		edge := chart.Series{
			Key:    chart.Key{Name: "noise edge", Color: chart.Alarm},
			Look:   chart.Dashed,
			Points: []chart.Point{{X: 1, Y: spectrum.Edge}},
		}
		s.add(
			"spectrum_"+in.Stems[mode],
			name,
			"",
			chart.Curves{
				XTitle: "position",
				YTitle: "singular value",
				XScale: chart.Whole,
				Zero:   true,
				Series: []chart.Series{values, edge},
			},
		)
		if spike.ExpectedError != nil {
			errors = append(errors, fmt.Sprintf("%s %.2g", name, spike.ExpectedError[mode]))
		}
	}
	t := table{Title: "The spike", Head: []string{"Measure", "Value"}, Rows: [][]string{
		{
			"λ, its size",
			number(spike.Lambda),
		},
		{"σ, the noise", number(spike.Sigma)},
		{"ω, its strength; well above 1 is strong", number(spike.Strength)},
	}}
	if errors != nil {
		t.Rows = append(t.Rows, []string{"Expected error of each vector (sine of the angle)", strings.Join(errors, ", ")})
	}
	s.Tables = []table{t}
	return s
}
