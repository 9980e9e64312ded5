package pipelines

import (
	"slices"

	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/internal/limit"
)

// memory estimates the bytes that a run needs at its peak.
func (l *loaded) memory() int64 {
	const program = 50 << 20
	cells, copies := int64(l.data.Tensor.Len()), int64(1)
	if slices.ContainsFunc(l.plan.tasks(), func(t validate.Task) bool { return t.Kind != validate.Full }) {
		copies++
	}
	if l.data.Raw != nil {
		copies += 2
	}
	return program + copies*cells*limit.BytesPerCell
}
