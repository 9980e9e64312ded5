package decompose

import (
	"cmp"
	"math"
	"slices"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// canonicalize returns the same model with unit vectors, descending weights and settled signs.
// The sign that is left goes to the first mode that may be negative.
func canonicalize(k kernel.Kernel, f contract.Factors, nonnegative []int) ([]float64, contract.Factors) {
	type component struct {
		weight  float64
		vectors [][]float64
	}
	free := 0
	for free < len(f)-1 && slices.Contains(nonnegative, free) {
		free++
	}
	shape, components := make(tensor.Shape, len(f)), make([]component, f[0].Rows)
	for r := range components {
		c := component{weight: 1}
		for mode := range f {
			v := slices.Clone(f[mode].Row(r))
			c.weight *= k.Normalize(v)
			c.vectors = append(c.vectors, v)
			shape[mode] = len(v)
		}
		for mode, v := range c.vectors {
			if mode != free && leansNegative(v) {
				k.Scale(v, -1, v)
				k.Scale(c.vectors[free], -1, c.vectors[free])
			}
		}
		components[r] = c
	}
	slices.SortStableFunc(components, func(a, b component) int { return cmp.Compare(b.weight, a.weight) })

	weights := make([]float64, len(components))
	normal := contract.NewFactors(shape, len(components))
	for r, c := range components {
		weights[r] = c.weight
		for mode, v := range c.vectors {
			copy(normal[mode].Row(r), v)
		}
	}
	return weights, normal
}

// leansNegative reports whether Σ v·|v| is negative or, on a tie, the first clearly non-zero entry of the
// unit vector v. The plain sum would not do: it is zero along a centered axis.
func leansNegative(v []float64) bool {
	const tie = 1e-6
	lean := 0.0
	for _, entry := range v {
		lean += entry * math.Abs(entry)
	}
	for i := 0; math.Abs(lean) <= tie && i < len(v); i++ {
		lean = v[i]
	}
	return lean < 0
}
