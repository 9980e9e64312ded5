package validate

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Earlier is a model from another run, to follow or to project onto.
type Earlier struct {
	Axes        tensor.Axes
	Model       *decompose.Model
	Limits      []*Limit // by mode; nil where there were too few slices
	Nonnegative []int
}

// Comparison sets a result against the earlier model.
type Comparison struct {
	Match   float64   // the factor match, over the labels that both have; NaN under Project
	Matches []float64 // by component
	Changes []Change
}

// Change is the labels that came and went on one axis.
type Change struct {
	Axis string   `json:"axis"`
	New  []string `json:"new"`
	Gone []string `json:"gone"`
}

// Changes compares the labels of axes that have the same names.
func (e *Earlier) Changes(axes tensor.Axes) (changes []Change) {
	for mode, axis := range axes {
		old := e.Axes[mode]
		c := Change{axis.Name, append([]string{}, old.Lacks(axis.Labels)...), append([]string{}, axis.Lacks(old.Labels)...)}
		if len(c.New)+len(c.Gone) > 0 {
			changes = append(changes, c)
		}
	}
	return changes
}

// CheckAxes refuses axes other than the model's, or with nothing in common. setting is the one that names the model.
func (e *Earlier) CheckAxes(setting string, axes tensor.Axes, projected string) error {
	if !slices.EqualFunc(e.Axes.Names(), axes.Names(), strings.EqualFold) {
		return problem.BadSetting(setting, "the model has the axes %s, and the data %s", problem.List(e.Axes.Names()), problem.List(axes.Names())).
			WithHint("give reshape.axes the same names in the same order")
	}
	var foreign []int
	for mode, axis := range axes {
		if mode != axes.Mode(projected) && len(e.Axes[mode].Lacks(axis.Labels)) == len(axis.Labels) {
			foreign = append(foreign, mode)
		}
	}
	if len(foreign) > 1 || len(foreign) == 1 && projected != "" {
		mode := foreign[len(foreign)-1]
		return problem.BadData("axis %q has no label in common with the model of %s", axes[mode].Name, setting).
			WithHint("the model has %s, and the data %s", problem.List(e.Axes[mode].Labels), problem.List(axes[mode].Labels))
	}
	return nil
}

func (s *Study) resolveEarlier() error {
	switch {
	case s.opts.Method != Project && s.earlier == nil:
		return nil
	case s.opts.Method != Project:
		return s.earlier.CheckAxes("decompose.follow", s.x.Axes(), "")
	case s.earlier == nil:
		return problem.BadSetting("decompose.model", "method: project needs the result folder of a fit")
	}
	mode, err := modeOf(s.x.Axes(), "axis", s.opts.Axis)
	if err == nil {
		err = s.earlier.CheckAxes("decompose.model", s.x.Axes(), s.opts.Axis)
	}
	if err != nil {
		return err
	}
	s.x = s.modelled(mode)
	if s.x.Summary().Missing == s.x.Len() {
		return problem.BadData("every cell that the model knows is missing, so there is nothing to score")
	}
	return nil
}

// modelled hides the cells that have a label for which the model has no row, apart from the projected mode.
func (s *Study) modelled(projected int) *tensor.Dense {
	factors, shape, index := s.earlier.on(s.x.Axes()).Factors, s.x.Shape(), make([]int, s.x.Order())
	var lacking []int
	for mode, f := range factors {
		if mode != projected && math.IsNaN(mat.Sum(f)) {
			lacking = append(lacking, mode)
		}
	}
	if lacking == nil {
		return s.x
	}
	return s.x.Hide(func(offset int) bool {
		shape.Index(index, offset)
		return slices.ContainsFunc(lacking, func(mode int) bool { return math.IsNaN(factors[mode].At(index[mode], 0)) })
	})
}

// on returns the model with a row for each of the axes' labels, which is NaN for one that it has not seen.
func (e *Earlier) on(axes tensor.Axes) *decompose.Model {
	m := e.Model
	for mode, axis := range axes {
		m = takeRows(m, mode, e.Axes[mode].Find(axis.Labels))
	}
	return m
}

func (s *Study) inEarlierOrder(fit *decompose.Fit) *decompose.Fit {
	arranged := *fit
	arranged.Model = *Pair(s.earlier.on(s.x.Axes()), &fit.Model).arrange(&fit.Model, s.nonnegative)
	return &arranged
}

// project scores the slices of one axis on the fixed factors of the others, in the earlier model's scale.
func (s *Study) project(threads int) *decompose.Fit {
	mode, m := s.x.Axes().Mode(s.opts.Axis), s.earlier.on(s.x.Axes())
	scores := decompose.Scores(s.x, m, mode, slices.Contains(s.earlier.Nonnegative, mode))
	scores.Apply(func(_, r int, v float64) float64 {
		if m.Weights[r] == 0 {
			return 0 * v
		}
		return v / m.Weights[r]
	}, scores)
	m.Factors[mode] = scores
	return &decompose.Fit{Model: *m, Residuals: decompose.Measure(s.x, m, threads), Stop: decompose.Converged}
}

func (s *Study) compare(fit *decompose.Fit) *Comparison {
	c := &Comparison{Match: math.NaN(), Changes: s.earlier.Changes(s.x.Axes())}
	if s.opts.Method != Project {
		p := Pair(s.earlier.on(s.x.Axes()), &fit.Model)
		c.Match, c.Matches = p.Match, p.Matches
	}
	return c
}
