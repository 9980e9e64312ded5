package diagnose

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

const (
	confidence  = 0.9995
	fewestPeers = 10
)

// Slice judges one slice of the tensor.
type Slice struct {
	Observed int
	R2X      float64
	Leverage float64
	Residual float64 // the root mean square, per degree of freedom
	Limit    float64 // on Residual; NaN if there is none

	OddResidual, OddScores bool
}

// Outlier reports whether the slice is past either limit.
func (s Slice) Outlier() bool { return s.OddResidual || s.OddScores }

// Limit describes the normal slices of an axis. q is a slice's SSE over its observed cells less the rank.
type Limit struct {
	Slices    int     `json:"slices"`
	MeanLogQ  float64 `json:"mean_log_q"`
	SDLogQ    float64 `json:"sd_log_q"`
	FullCells int     `json:"full_cells"` // observed in the fullest of them
}

// bounds computes limits, and keeps the quantiles, which are slow.
type bounds struct {
	rank    int
	student map[int]float64
	chi     map[int]float64
}

func newBounds(rank int) *bounds { return &bounds{rank, map[int]float64{}, map[int]float64{}} }

func remembered(known map[int]float64, freedom int, quantile func(float64) float64) float64 {
	if _, ok := known[freedom]; !ok {
		known[freedom] = quantile(float64(freedom))
	}
	return known[freedom]
}

// logQ returns the limit for a slice with so many observed cells.
func (b *bounds) logQ(l Limit, observed int) float64 {
	t := remembered(b.student, l.Slices-1, func(nu float64) float64 { return distuv.StudentsT{Sigma: 1, Nu: nu}.Quantile(confidence) })
	limit := l.MeanLogQ + t*l.SDLogQ*math.Sqrt(1+1/float64(l.Slices))
	if observed < l.FullCells {
		perFreedom := func(nu float64) float64 { return distuv.ChiSquared{K: nu}.Quantile(confidence) / nu }
		limit += math.Log(remembered(b.chi, observed-b.rank, perFreedom) / remembered(b.chi, l.FullCells-b.rank, perFreedom))
	}
	return limit
}

// leverage returns the limit on aᵀ(AᵀA)⁻¹a for a slice that is not among the peers in A.
func (b *bounds) leverage(peers int) float64 {
	rank, freedom := float64(b.rank), float64(peers-b.rank+1)
	if freedom < 1 || peers < fewestPeers {
		return math.Inf(1)
	}
	return rank / freedom * distuv.F{D1: rank, D2: freedom}.Quantile(confidence)
}

// exact is the residual, relative to the data's size, below which slices differ only by rounding and tolerance.
const exact = 1e-6

// judge fills in a slice's residual test.
func (b *bounds) judge(s *Slice, l *Limit, floor float64) {
	if l == nil || l.Slices < fewestPeers || s.Observed <= b.rank || l.FullCells <= b.rank {
		return
	}
	s.Limit = max(math.Exp(b.logQ(*l, s.Observed)/2), floor) * (1 + exact)
	s.OddResidual = s.Residual > s.Limit
}

func (j *judgedSlices) measure(mode int, leverage func(row []float64) float64) (measured []Slice, floor float64) {
	for i, m := range j.residuals.Slices[mode] {
		s := Slice{
			Observed: m.Observed,
			R2X:      m.R2X(),
			Leverage: leverage(j.model.Factors[mode].RawRowView(i)),
			Residual: math.NaN(),
			Limit:    math.NaN(),
		}
		if m.Observed > j.model.Rank() {
			s.Residual = math.Sqrt(m.SSE/float64(m.Observed-j.model.Rank())) * j.residuals.Unit
		}
		measured = append(measured, s)
	}
	return measured, exact * math.Sqrt(j.residuals.SS/float64(j.residuals.Observed)) * j.residuals.Unit
}

// leverageIn returns the function aᵀ(AᵀA)⁻¹a, and the number of known rows in A.
func leverageIn(a *mat.Dense) (func(row []float64) float64, int) {
	n, rank := a.Dims()
	gram, known := mat.NewSymDense(rank, nil), 0
	for i := range n {
		if !math.IsNaN(a.At(i, 0)) {
			gram.SymRankOne(gram, 1, a.RowView(i))
			known++
		}
	}
	var (
		eigen   mat.EigenSym
		vectors mat.Dense
	)
	if !eigen.Factorize(gram, true) {
		return func([]float64) float64 { return math.NaN() }, known
	}
	eigen.VectorsTo(&vectors)
	directions, values := mat.DenseCopyOf(vectors.T()), eigen.Values(nil)
	return func(row []float64) (sum float64) {
		for e, value := range values {
			if along := floats.Dot(row, directions.RawRowView(e)); value > 1e-12*values[rank-1] {
				sum += along * along / value
			}
		}
		return sum
	}, known
}

// amongPeers tests each slice of a mode against the others, and returns the limit that they all set.
func (j *judgedSlices) amongPeers(mode int) ([]Slice, *Limit) {
	leverage, known := leverageIn(j.model.Factors[mode])
	measured, floor := j.measure(mode, leverage)
	logQ := func(s Slice) float64 { return 2 * math.Log(max(s.Residual, floor)) }
	var (
		logs []float64
		all  Limit
	)
	for _, s := range measured {
		if !math.IsNaN(s.Residual) {
			logs = append(logs, logQ(s))
			all.FullCells = max(all.FullCells, s.Observed)
		}
	}
	if all.Slices = len(logs); all.Slices < fewestPeers {
		return measured, nil
	}
	all.MeanLogQ, all.SDLogQ = stat.MeanStdDev(logs, nil)
	b, n := newBounds(j.model.Rank()), float64(all.Slices)
	most := b.leverage(known - 1)
	for i := range measured {
		s, others, away := &measured[i], all, logQ(measured[i])-all.MeanLogQ
		others.Slices = all.Slices - 1
		others.MeanLogQ = all.MeanLogQ - away/(n-1)
		others.SDLogQ = math.Sqrt(max(0, (n-1)*all.SDLogQ*all.SDLogQ-away*away*n/(n-1)) / (n - 2))
		b.judge(s, &others, floor)
		s.OddScores = s.Leverage > most*(1-s.Leverage) && !math.IsInf(most, 0) // h/(1−h) is its leverage among the others
	}
	return measured, &all
}

// against tests the slices of a mode against those of an earlier model.
func (j *judgedSlices) against(e *Model, mode int) []Slice {
	leverage, known := leverageIn(e.Factors[mode])
	measured, floor := j.measure(mode, leverage)
	b := newBounds(j.model.Rank())
	most := b.leverage(known)
	for i := range measured {
		b.judge(&measured[i], e.Limits[mode], floor)
		measured[i].OddScores = measured[i].Leverage > most
	}
	return measured
}
