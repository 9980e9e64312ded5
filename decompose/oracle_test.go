package decompose

import (
	"encoding/json"
	"math"
	"os"
	"testing"

	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// recording is what the NumPy oracle did on a tensor; see testdata/oracle/record.py.
type recording struct {
	Name   string
	Shape  tensor.Shape
	Rank   int
	Trace  []Sweep
	Lambda []float64
	Cells  []*float64
}

func recordings(t *testing.T) []recording {
	text, err := os.ReadFile("../testdata/oracle/traces.json")
	if err != nil {
		t.Fatal(err)
	}
	var all []recording
	if err := json.Unmarshal(text, &all); err != nil || len(all) == 0 {
		t.Fatal("no recordings: ", err)
	}
	return all
}

func (r recording) tensor(t *testing.T) *tensor.Dense {
	return build(t, r.Shape, func(index []int) float64 {
		if v := r.Cells[r.Shape.Offset(index...)]; v != nil {
			return *v
		}
		return math.NaN()
	})
}

func TestCPFollowsTheOracle(t *testing.T) {
	for _, r := range recordings(t) {
		t.Run(r.Name, func(t *testing.T) {
			x := r.tensor(t)
			tolerance := 1e-8
			if x.Summary().Missing > 0 {
				tolerance = 1e-7
			}
			onEachKernel(t, func(t *testing.T) {
				fit := mustCP(t, x, r.Rank, exactly(len(r.Trace)))
				for i, want := range r.Trace {
					got := fit.Trace[i]
					if !near(got.R2X, want.R2X, tolerance) || !near(got.Step, want.Step, 1e-14) || got.Accepted != want.Accepted {
						t.Fatalf("sweep %d: got %+v, want %+v", i+1, got, want)
					}
				}
				expect(t, "R2X from the residuals", fit.R2X(), r.Trace[len(r.Trace)-1].R2X, tolerance)
			})
		})
	}
}

func TestPowerFollowsTheOracle(t *testing.T) {
	for _, r := range recordings(t) {
		if len(r.Lambda) == 0 {
			continue
		}
		t.Run(r.Name, func(t *testing.T) {
			onEachKernel(t, func(t *testing.T) {
				fit := mustPower(t, r.tensor(t), exactly(len(r.Lambda)-1))
				for i, want := range r.Lambda {
					expect(t, "λ", fit.Trace[i].Lambda, want, 1e-9*math.Abs(want))
				}
			})
		})
	}
}
