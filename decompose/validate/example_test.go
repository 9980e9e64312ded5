package validate_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/reshape"
)

// The stages can be called without a pipeline. The array is simulated from three dyes.
func ExampleFit() {
	ctx := context.Background()
	source, err := ingest.Open(ingest.Options{Path: []string{"../../pipelines/examples/numpy/spectra.npy"}})
	if err != nil {
		log.Fatal(err)
	}
	grid, _, err := reshape.Build(ctx, source, reshape.Options{}, reshape.Side{})
	if err != nil {
		log.Fatal(err)
	}
	x, err := grid.Tensor()
	if err != nil {
		log.Fatal(err)
	}
	opts := validate.DefaultOptions()
	opts.Rank, opts.Ranks = validate.Auto, []int{1, 2, 3, 4, 5}
	result, err := validate.Fit(ctx, x, opts, nil, 0)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("rank %d predicts %.0f%% of hidden %s\n", result.Rank, 100*result.Q2X, result.Holdout)
	// Output: rank 3 predicts 100% of hidden single cells
}
