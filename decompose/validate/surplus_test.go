package validate_test

import (
	"testing"

	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// In faint noise, a fit with a component too many writes two real ones as three, and the halves agree on all of them.
func TestAComponentTooManyIsNeverReadable(t *testing.T) {
	simulation(t)
	for seed := range 36 {
		random := testkit.Random(seed)
		shape := []tensor.Shape{{30, 24, 18}, {12, 10, 9, 8}, {300, 20, 12}}[seed%3]
		m := testkit.Plant(random, shape, 2+seed%4, []float64{0.5, 0.8}[seed/3%2])
		x := testkit.Observe(t, random, m, []float64{0.01, 0.05}[seed/6%2]*testkit.Size(t, m), 0.05*float64(seed/12))
		if r := study(t, x, options(validate.Count(m.Rank()))); !r.Readable() {
			t.Errorf("seed %d: the true rank has the reproducibility %.2f", seed, r.Reproducibility)
		}
		if r := study(t, x, options(validate.Count(m.Rank()+1))); r.Readable() {
			t.Errorf("seed %d: one more has the reproducibility %.2f", seed, r.Reproducibility)
		}
	}
}
