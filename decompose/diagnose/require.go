package diagnose

import (
	"fmt"
	"math"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Require holds conditions on a result.
type Require struct {
	// The least R2X.
	R2X *float64 `json:"r2x,omitempty" jsonschema:"maximum=1"`
	// Whether the fit must have converged.
	Converged bool `json:"converged,omitempty"`
	// The most slices that may be outliers. It is not met if there were too few slices to test any or, under
	// `project`, if a new slice lacks most of its cells.
	Outliers *int `json:"outliers,omitempty" jsonschema:"minimum=0"`
	// The least reproducibility that any component may have. 0.5 is the least that can be read, and 0.8 is good.
	Reproducibility *float64 `json:"reproducibility,omitempty" jsonschema:"minimum=0,maximum=1"`
	// The least factor match with the model of `decompose.follow`. The first run under `previous` meets it.
	Match *float64 `json:"match,omitempty" jsonschema:"minimum=0,maximum=1"`
	// The most regressions that `watch` may find. It is not met if the newest run lost most of its values, or has too few runs before it.
	Regressions *int `json:"regressions,omitempty" jsonschema:"minimum=0"`
	// The largest share of cells that may be missing: in the newest run under `watch`, in any new slice under `project`, and
	// otherwise in the whole tensor.
	Missing *float64 `json:"missing,omitempty" jsonschema:"minimum=0,maximum=1"`
}

// Requirement is a condition, judged.
type Requirement struct {
	Name    string `json:"name"`
	Met     bool   `json:"met"`
	Message string `json:"message"`
}

func (r Require) judge(d *Diagnostics) []Requirement {
	judged := []Requirement{}
	add := func(name string, met bool, format string, args ...any) {
		judged = append(judged, Requirement{name, met, fmt.Sprintf(format, args...)})
	}
	if r.R2X != nil && d.Fit != nil {
		add("r2x", float64(d.Fit.R2X) >= *r.R2X, "R2X is %.6g, and must be at least %v", d.Fit.R2X, *r.R2X)
	}
	if r.Converged && d.Fit != nil {
		add("converged", d.Fit.Stop == decompose.Converged, "the fit ended as %s after %d sweeps", d.Fit.Stop, d.Fit.Sweeps)
	}
	if r.Outliers != nil && d.untested == "" {
		add("outliers", len(d.Outliers) <= *r.Outliers, "%d found, and %d allowed%s", len(d.Outliers), *r.Outliers, worstOutlier(d))
	} else if r.Outliers != nil {
		add("outliers", false, "%s", d.untested)
	}
	if r.Reproducibility != nil && d.Fit != nil {
		judged = append(judged, leastReproducible(d.Fit.Reproducibility, *r.Reproducibility))
	}
	if r.Match != nil && d.Comparison != nil {
		match := d.Comparison.Match
		if match == nil {
			match = new(tensor.Float(math.NaN()))
		}
		add("match", float64(*match) >= *r.Match, "the factor match with the earlier model is %.4g, and must be at least %v",
			*match, *r.Match)
	}
	if r.Regressions != nil {
		judged = append(judged, judgeRegressions(d, *r.Regressions))
	}
	if r.Missing != nil {
		judged = append(judged, judgeMissing(d, *r.Missing))
	}
	return judged
}

func worstOutlier(d *Diagnostics) string {
	if len(d.Outliers) == 0 {
		return ""
	}
	o := d.Outliers[0]
	text := fmt.Sprintf("; the worst is %s %q", o.Axis, o.Label)
	if top := o.TopContributor(); top != nil {
		text += fmt.Sprintf(", most of all in %s %q", top.Axis, top.Label)
	}
	return text
}

// Unmet returns a line for each condition that is not met.
func (d *Diagnostics) Unmet() (lines []string) {
	for _, r := range d.Require {
		if !r.Met {
			lines = append(lines, fmt.Sprintf("require.%s is not met: %s", r.Name, r.Message))
		}
	}
	return lines
}
