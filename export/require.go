package export

import (
	"fmt"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/validate"
)

// Require holds conditions on a result.
type Require struct {
	// The least R2X.
	R2X *float64 `json:"r2x,omitempty" jsonschema:"maximum=1"`
	// Whether the fit must have converged.
	Converged bool `json:"converged,omitempty"`
	// The most slices that may be outliers. It is not met if there were too few slices to test any.
	Outliers *int `json:"outliers,omitempty" jsonschema:"minimum=0"`
	// The least factor match with the model of `decompose.follow`. The first run under `previous` meets it.
	Match *float64 `json:"match,omitempty" jsonschema:"minimum=0,maximum=1"`
}

// Requirement is a condition, judged.
type Requirement struct {
	Name    string `json:"name"`
	Met     bool   `json:"met"`
	Message string `json:"message"`
}

func (r Require) judge(s *validate.Result) (judged []Requirement) {
	add := func(name string, met bool, format string, args ...any) {
		judged = append(judged, Requirement{name, met, fmt.Sprintf(format, args...)})
	}
	if r.R2X != nil {
		add("r2x", s.R2X >= *r.R2X, "R2X is %.6g, and must be at least %v", s.R2X, *r.R2X)
	}
	if r.Converged {
		add("converged", s.Fit.Stop == decompose.Converged, "the fit ended as %s after %d sweeps", s.Fit.Stop, s.Fit.Sweeps)
	}
	if r.Outliers != nil && s.Judged {
		add("outliers", len(s.Outliers) <= *r.Outliers, "%d found, and %d allowed%s", len(s.Outliers), *r.Outliers, worstOutlier(s))
	} else if r.Outliers != nil {
		add("outliers", false, "there were too few slices to test any for outliers")
	}
	if r.Match != nil && s.Comparison != nil {
		add("match", s.Comparison.Match >= *r.Match, "the factor match with the earlier model is %.4g, and must be at least %v",
			s.Comparison.Match, *r.Match)
	}
	return judged
}

func worstOutlier(s *validate.Result) string {
	if len(s.Outliers) == 0 {
		return ""
	}
	o := s.Outliers[0]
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
