package decompose

import (
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
	"github.com/tpipe-dev/tpipe/decompose/internal/team"
)

// When most cells are missing, a component of the SVD start often locks on to a few large cells, and a real one
// is never found. A fit with components to spare rarely misses one, so its heaviest make a second start.

func (d *data) needsSecondOpinion(job Job) bool {
	o := job.Options
	return 4*d.Missing > 3*d.x.Len() && o.Start == 0 && o.From == nil && o.Tolerance > 0
}

// secondOpinion returns the fit from that start if it is clearly better than the first.
func (d *data) secondOpinion(t *team.Team, passer contract.Passer, job Job, first *Fit) (*Fit, error) {
	const spare, clearly = 3, 1e-4
	began := time.Now()
	job.Options.Progress = nil
	wide := Job{min(job.Rank+spare, MaxRank), job.Options}
	wide.Options.MaxSweeps = min(2*filledSweeps, job.Options.MaxSweeps)
	rough, err := d.fit(t, passer, wide, began)
	if err != nil {
		return nil, err
	}
	job.Options.From = rough.heaviest(job.Rank)
	second, err := d.fit(t, passer, job, began)
	if err != nil {
		return nil, err
	}
	best, other := first, second
	if second.Loss < first.Loss*(1-clearly) {
		best, other = second, first
	}
	best.Seconds.Start += other.Seconds.Start + other.Seconds.Iterate
	return best, nil
}

// heaviest returns the first components of a model in normal form.
func (m *Model) heaviest(rank int) *Model {
	kept := &Model{Weights: m.Weights[:rank]}
	for mode, n := range m.Shape() {
		kept.Factors = append(kept.Factors, mat.DenseCopyOf(m.Factors[mode].Slice(0, n, 0, rank)))
	}
	return kept
}
