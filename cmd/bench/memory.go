package main

import (
	"context"
	"math"
	"math/rand/v2"
	"os"

	"github.com/tpipe-dev/tpipe/internal/npy"
	"github.com/tpipe-dev/tpipe/pipelines"
)

// memory sets the estimate that check gives against the peak of the run.
func (b *bench) memory() {
	header("Run", "File, MB", "Estimate, MB", "Peak, MB")
	for _, c := range []struct {
		job
		name, settings string
		stored         npy.Type
		missing        float64
	}{
		{at(3, 40, 30, 20), "a small fit", "{rank: 3}", npy.Float64, 0},
		{at(8, 300, 280, 260), "a fit", "{rank: 8}", npy.Float64, 0},
		{at(8, 300, 280, 260), "a fit of float32", "{rank: 8}", npy.Float32, 0},
		{at(5, 300, 280, 260), "rank: auto, split halves and 20 resamples",
			"{rank: auto, validate: {split_half: mode_0, bootstrap: {axis: mode_0, samples: 20}}}", npy.Float64, 0},
		{at(5, 190, 180, 170), "rank: auto with 5% missing", "{rank: auto}", npy.Float64, 0.05},
		{at(2, 1_000_000, 2, 2), "a fit", "{rank: 2}", npy.Float64, 0},
	} {
		random, source := rand.New(rand.NewPCG(3, 3)), c.correlated(0.3, 0.3)
		path := b.saveAs(c.stored, c.shape, func(dst []float64, offset int) {
			source(dst, offset)
			for i := range dst {
				if random.Float64() < c.missing {
					dst[i] = math.NaN()
				}
			}
		})
		overrides := []string{"ingest.path=" + path, "reshape=", "decompose=" + c.settings}
		survey := must(must(pipelines.Load(anyPipeline, overrides...)).Check(context.Background(), pipelines.RunOptions{}))
		peak, _ := peakMemory(b.tpipe(anyPipeline, overrides...))
		row(c.lengths()+", "+c.name, figure(float64(must(os.Stat(path)).Size())/1e6), figure(float64(survey.Memory)/1e6), figure(peak/1e6))
	}
}
