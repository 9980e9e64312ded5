package pipelines

import (
	"context"
	"slices"

	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/export"
	"github.com/tpipe-dev/tpipe/internal/limit"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Survey is what a run would work on.
type Survey struct {
	*export.Diagnostics
	Data   *tensor.Dense `json:"-"` // after preprocessing
	Fits   int           `json:"fits"`
	Memory int64         `json:"memory_bytes"` // at the peak, roughly
}

// Check reads and preprocesses the data, and checks the settings against it. It fits and writes nothing.
func (p *Pipeline) Check(ctx context.Context, opts RunOptions) (_ *Survey, err error) {
	defer func() { err = p.places.Locate(err) }()
	j, err := p.newJob(opts)
	if err == nil {
		err = j.open()
	}
	if err == nil {
		err = j.load(ctx)
	}
	if err != nil {
		return nil, err
	}
	d := export.Diagnose(&export.Result{Tensor: j.data.Tensor, Warnings: j.data.Warnings})
	return &Survey{Diagnostics: d, Data: j.data.Tensor, Fits: len(j.tasks()), Memory: j.memory()}, nil
}

// memory estimates the bytes that a run needs at its peak.
func (j *job) memory() int64 {
	const program = 50 << 20
	cells, copies := int64(j.data.Tensor.Len()), int64(1)
	if slices.ContainsFunc(j.tasks(), func(t validate.Task) bool { return t.Kind != validate.Full }) {
		copies++
	}
	if j.data.Raw != nil {
		copies += 2
	}
	return program + copies*cells*limit.BytesPerCell
}
