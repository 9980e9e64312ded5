package reshape

import (
	"fmt"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Step is one step of preprocessing. Exactly one field is set.
type Step struct {
	// Subtracts a control from every other slice of its axis, and then drops it. `{sample: PBS}` subtracts the blank called PBS
	// from each sample.
	Subtract map[string]string `json:"subtract,omitempty"`
	// Raises the values below `min` to it, and lowers those above `max`.
	Clip *Clip `json:"clip,omitempty"`
	// Takes the logarithm to base 10.
	Log10 *Log `json:"log10,omitempty" form:"word"`
	// Takes the logarithm to base 2.
	Log2 *Log `json:"log2,omitempty" form:"word"`
	// Takes the natural logarithm.
	Log *Log `json:"log,omitempty" form:"word"`
	// Subtracts the mean across an axis. With `across: sample`, each measured feature gets a mean of 0 over the samples.
	Center *Center `json:"center,omitempty"`
	// Divides each slice of an axis by its size. With `within: marker`, bright and dim markers count equally in the fit.
	Scale *Scale `json:"scale,omitempty"`
	// Gives each slice of an axis a mean of 0 and a standard deviation of 1 (dividing by n, not by n − 1).
	ZScore *ZScore `json:"zscore,omitempty"`
	// Drops the slices of an axis that are mostly missing.
	Drop *Drop `json:"drop,omitempty"`
	// Makes cells missing, such as those that scattered light spoils in a spectrum.
	Mask *Mask `json:"mask,omitempty"`
	// Gives cells a value that is known beforehand, whether they were measured or not.
	Set *Set `json:"set,omitempty"`
	// Multiplies each cell by a factor, such as its sample's dilution.
	Multiply *Multiply `json:"multiply,omitempty"`
}

// operation is what a kind of step does.
type operation interface {
	// check refuses settings that do not suit a tensor with these axes.
	check(axes tensor.Axes) *problem.Error
	// apply changes the pass's grid, and keeps what it measured in the record.
	apply(p *pass, record *Applied) *problem.Error
	// inverse returns what undoes the step in a tensor with these axes, or nil if nothing can.
	inverse(record Applied, axes tensor.Axes) cellFunc
	// describe says what was done, as a clause in the past tense.
	describe(record Applied) string
}

// cellFunc gives a new value to the cell at an index.
type cellFunc func(v float64, index []int) float64

// operations returns one for each field that is set.
func (s Step) operations() (all []operation) {
	for axis, control := range s.Subtract {
		all = append(all, subtract{axis, control})
	}
	for _, kind := range []struct {
		set bool
		operation
	}{
		{s.Clip != nil, s.Clip}, {s.Log10 != nil, base10(s.Log10)}, {s.Log2 != nil, base2(s.Log2)}, {s.Log != nil, baseE(s.Log)},
		{s.Center != nil, s.Center}, {s.Scale != nil, s.Scale}, {s.ZScore != nil, s.ZScore}, {s.Drop != nil, s.Drop},
		{s.Mask != nil, s.Mask}, {s.Set != nil, s.Set}, {s.Multiply != nil, s.Multiply},
	} {
		if kind.set {
			all = append(all, kind.operation)
		}
	}
	return all
}

// operation returns what the step does. The step must have passed check.
func (s Step) operation() operation { return s.operations()[0] }

func (s Step) check(position int, axes tensor.Axes) error {
	if len(s.operations()) != 1 {
		return blame(position, problem.BadSetting("", "a step does exactly one thing").WithHint("start each with its own dash"))
	}
	return blame(position, s.operation().check(axes))
}

// blame names the step that an error comes from.
func blame(position int, fault *problem.Error) error {
	if fault == nil {
		return nil
	}
	fault.Setting = fmt.Sprintf("reshape.preprocess.%d", position)
	return fault
}
