package pipelines_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/tpipe-dev/tpipe/pipelines"
)

func ExamplePipeline_Run() {
	dir, err := os.MkdirTemp("", "results")
	if err != nil {
		log.Fatal(err)
	}
	p, err := pipelines.Load("examples/numpy/pipeline.yaml", "export.dir="+dir)
	if err != nil {
		log.Fatal(err)
	}
	outcome, err := p.Run(context.Background(), pipelines.RunOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v at rank %d: R2X %.3f\n", outcome.Tensor.Shape, outcome.Fit.Rank, outcome.Fit.R2X)
	_ = os.RemoveAll(dir)
	// Output: [8 31 16] at rank 3: R2X 1.000
}

// Check gives the tensor that a pipeline would fit, for use with the other packages.
func ExamplePipeline_Check() {
	p, err := pipelines.Load("examples/assay/pipeline.yaml")
	if err != nil {
		log.Fatal(err)
	}
	survey, err := p.Check(context.Background(), pipelines.RunOptions{})
	if err != nil {
		log.Fatal(err)
	}
	antigens := survey.Data.Axes()[1]
	fmt.Println(antigens.Name, antigens.Labels)
	// Output: antigen [Flu N RBD S S2]
}
