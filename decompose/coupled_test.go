package decompose_test

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

func TestACoupledFitFollowsNumPy(t *testing.T) {
	const rank, sweeps = 3, 12
	for seed, layout := range [][]string{{"abc", "ad"}, {"abc", "ad", "ab"}, {"abcd", "ae", "dbf"}} {
		random, args := testkit.Random(seed), []string{testkit.Repository("testdata", "oracle", "coupled.py"), strconv.Itoa(sweeps)}
		shape := tensor.Shape{15, 6, 7, 8, 5, 4}[:slices.Max([]byte(strings.Join(layout, "")))-'a'+1]
		truth, start := testkit.Plant(random, shape, rank, 0.3), testkit.Plant(random, shape, rank, 0)
		set, files := &tensor.Set{Axes: tensor.Numbered(shape...)}, testkit.Files{}
		for i, axes := range layout {
			block := tensor.Block{Name: axes, Scale: 1 / float64(i+1)}
			part := &decompose.Model{Weights: []float64{30, 20, 10 * float64(i+1)}}
			for _, axis := range axes {
				block.Modes, part.Factors = append(block.Modes, int(axis-'a')), append(part.Factors, truth.Factors[axis-'a'])
			}
			x := testkit.Observe(t, random, part, 0.2, 0)
			block.X = x.Hide(func(offset int) bool { return axes[0] == 'a' && offset/x.Shape()[1:].Cells() == i }) // each lacks a subject
			set.Blocks, args = append(set.Blocks, block), append(args, axes, fmt.Sprint(block.Scale))
			start.Blocks = append(start.Blocks, decompose.Block{Modes: block.Modes, Weights: []float64{1, 1, 1}, Scale: block.Scale})
			files[fmt.Sprintf("block%d.npy", i)] = testkit.NPY(t, block.X)
		}
		for mode, f := range start.Factors {
			files[fmt.Sprintf("start%d.npy", mode)] = testkit.NPY(t, tensor.Unlabelled(tensor.Shape{shape[mode], rank}, f.RawMatrix().Data))
		}
		lines := strings.Fields(testkit.Python(t, files.In(t, t.TempDir()), args...))
		got := fit(t, set, rank, sweepsFrom(start, sweeps))
		for i := range sweeps {
			if want, err := strconv.ParseFloat(lines[i], 64); err != nil || math.Abs(got.Trace[i].R2X-want) > 1e-9 {
				t.Fatalf("%v, sweep %d: R2X is %.12f, and NumPy's %s", layout, i+1, got.Trace[i].R2X, lines[i])
			}
		}
	}
}
