package decompose

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/solve"
	"github.com/tpipe-dev/tpipe/internal/top"
)

// start is where a fit begins.
type start struct {
	contract.Factors
	maySitOnSaddle bool
	unsolved       []int // modes to solve before the first sweep, such as those with slices that the model to start from lacks
}

func (a *als) newStart() *start {
	d := a.data
	s := &start{Factors: contract.NewFactors(d.shape, a.rank)}
	for mode, f := range s.Factors {
		for r := range a.rank {
			a.random.unit(f.Row(r), a.nonnegative[mode])
		}
	}
	if a.opts.From != nil {
		s.unsolved = d.fromModel(s.Factors, a.opts.From, a.nonnegative)
		return s
	}
	if a.opts.Start == 0 {
		a.fromSVD(s)
	}
	for _, b := range d.blocks {
		scaled := s.Factors[b.scaleMode].Data // only the constrained and the shared solves see the scale
		a.kernel.Scale(scaled, math.Sqrt(b.summary.SumSquares/float64(a.rank)), scaled)
		if d.coupled() { // a shared factor can serve all blocks only once each has weighed the components for itself
			s.unsolved = append(s.unsolved, b.scaleMode)
		}
	}
	return s
}

// fromSVD replaces random vectors with the leading singular ones, as far as those are usable. Each mode takes them
// from the first block that has it.
func (a *als) fromSVD(s *start) {
	anyTied := false
	for mode, f := range s.Factors {
		m := a.data.modes[mode]
		if m.axis == noAxis || mode == 0 && !a.nonnegative[mode] && !a.data.coupled() {
			continue // the first mode is solved from the others alone
		}
		b, own := a.data.blocks[m.uses[0].block], m.uses[0].own
		values, vectors := b.leading(a.kernel, a.pool, own, a.rank+1)
		for r := 0; r < min(a.rank, len(values)) && usable(values, r); r++ {
			if basis := b.bases[own]; basis.Data != nil {
				a.kernel.Mul(f.Slice(r, r+1), vectors.Slice(r, r+1), basis)
			} else {
				for slice, v := range vectors.Row(r) {
					f.Set(r, b.row(own, slice), v)
				}
			}
			anyTied = anyTied || tied(values, r)
		}
	}
	s.maySitOnSaddle = a.opts.Ridge == 0 && len(a.opts.Nonnegative) == 0 && !a.data.coupled()
	if anyTied {
		s.perturb(a.random)
	}
	for mode, f := range s.Factors {
		for r := 0; a.nonnegative[mode] && r < a.rank; r++ {
			makeNonnegative(a.kernel, f.Row(r))
		}
	}
}

// usable reports whether a squared singular value stands clear of the Gram matrix's rounding.
func usable(values []float64, r int) bool { return values[r] > 1e-13*values[0] }

// tied reports whether a squared singular value equals the next, which leaves its vector arbitrary.
func tied(values []float64, r int) bool {
	return r+1 < len(values) && values[r]-values[r+1] <= 1e-9*values[r]+1e-14*values[0]
}

// makeNonnegative keeps the larger of v's positive and negative parts.
func makeNonnegative(k kernel.Kernel, v []float64) {
	k.Normalize(v)
	if leansNegative(v) {
		k.Scale(v, -1, v)
	}
	clip(v)
	k.Normalize(v)
}

func clip(v []float64) {
	for i := range v {
		v[i] = solve.Clip(v[i])
	}
}

// fromModel copies a model over f, and returns the modes in which it lacks slices, the one that lacks most first.
// A vector that would be zero stays as it was.
func (d *data) fromModel(f contract.Factors, m *Model, nonnegative []bool) (unsolved []int) {
	given, lacking := contract.NewFactors(d.shape, m.Rank()), make([]float64, len(f))
	for mode := range given {
		lacking[mode] = float64(d.importFactor(given[mode].Matrix, m, mode)) / float64(f[mode].Cols)
		if lacking[mode] > 0 {
			unsolved = append(unsolved, mode)
		}
	}
	for _, b := range d.blocks {
		// Only the weights' proportions matter if the units have changed beyond all measure.
		weights, unit, norm := m.blocks()[b.index].Weights, b.unit, math.Sqrt(b.summary.SumSquares)
		if largest := floats.Norm(weights, math.Inf(1)); largest > 0 && math.Abs(math.Log10(largest/unit/norm)) > 6 {
			unit = largest / norm
		}
		for r, weight := range weights {
			row := given[b.scaleMode].Row(r)
			d.kernel.Scale(row, weight/unit, row)
		}
	}
	for mode := range given {
		for r := range m.Rank() {
			v := given[mode].Row(r)
			if nonnegative[mode] && slices.Min(v) < 0 {
				makeNonnegative(d.kernel, v)
			}
			if d.kernel.Dot(v, v) > 0 {
				copy(f[mode].Row(r), v)
			}
		}
	}
	slices.SortStableFunc(unsolved, func(a, b int) int { return cmp.Compare(lacking[b], lacking[a]) })
	return unsolved
}

// perturb moves every vector a little, off any saddle.
func (s *start) perturb(random random) {
	s.maySitOnSaddle = false
	for _, f := range s.Factors {
		nudge := make([]float64, f.Cols)
		for r := range f.Rows {
			v := f.Row(r)
			random.unit(nudge, false)
			random.kernel.AddScaled(v, 0.01*math.Sqrt(random.kernel.Dot(v, v)), nudge)
		}
	}
}

// begin makes the start the current model.
func (a *als) begin(s *start) {
	a.current.CopyFrom(s.Factors)
	for mode := range s.Factors {
		a.changed(a.current, mode)
	}
	a.vanished, a.columnNorms = false, slices.Repeat([]float64{1}, a.rank)
	for _, mode := range s.unsolved {
		a.solve(mode)
		a.normalizeColumns(mode)
		for r, length := range a.columnNorms { // back where it came from, to leave a whole model
			row := a.current.Factors[mode].Row(r)
			a.kernel.Scale(row, length, row)
			a.columnNorms[r] = 1
		}
		a.changed(a.current, mode)
	}
	if a.opts.From != nil {
		a.score = a.evaluate(a.current) // sets the first sweep's weight of a missing cell
	}
}

// random draws the vectors of one fit.
type random struct {
	*rand.Rand
	kernel kernel.Kernel
}

func newRandom(k kernel.Kernel, opts Options) random {
	var seed [32]byte
	binary.LittleEndian.PutUint64(seed[:], opts.Seed)
	binary.LittleEndian.PutUint64(seed[8:], uint64(opts.Start))
	return random{rand.New(rand.NewChaCha8(seed)), k}
}

// unit fills v with a random unit vector.
func (r random) unit(v []float64, nonnegative bool) {
	for i := range v {
		v[i] = r.NormFloat64()
		if nonnegative {
			v[i] = math.Abs(v[i])
		}
	}
	r.kernel.Normalize(v)
}

// When most cells are missing, a component of the SVD start often locks on to a few large cells, and a real one
// is never found. A fit with components to spare rarely misses one, so its heaviest make a second start.

func (d *data) needsOverfactoredRestart(job Job) bool {
	o := job.Options
	return 4*d.blocks[0].summary.Missing > 3*d.cells() && o.Start == 0 && o.From == nil && o.Tolerance > 0
}

// restartOverfactored returns the fit from that start if it is clearly better than the first.
func (f fitter) restartOverfactored(job Job, first *Fit) (*Fit, error) {
	const spare, clearly = 3, 1e-4
	job.Options.Progress = nil
	wide := Job{min(job.Rank+spare, MaxRank), job.Options}
	wide.Options.MaxSweeps = min(2*filledSweeps, job.Options.MaxSweeps)
	rough, err := f.fit(wide)
	if err != nil {
		return nil, err
	}
	job.Options.From = rough.Pick(top.Count(job.Rank))
	second, err := f.fit(job)
	if err != nil {
		return nil, err
	}
	best, other := first, second
	if second.Loss < first.Loss*(1-clearly) {
		best, other = second, first
	}
	best.Seconds.Start += other.Seconds.Start + other.Seconds.Iterate + rough.Seconds.Start + rough.Seconds.Iterate
	return best, nil
}
