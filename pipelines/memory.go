package pipelines

import (
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/internal/limit"
)

// What a run takes besides its tensors and its fits. The figures are measured by the memory group of cmd/bench.
const (
	smallThings = 40 << 20 // with room for garbage between collections
	// perLabel covers a label's text and its place in the tables that find, sort, judge, draw and write it.
	perLabel     = 330
	perLoading   = 48
	perValueRead = 14 // a table's values are held until all its labels are known
)

// memory estimates the bytes that the run takes at its peak. Reading, fitting and exporting come one after another.
func (l *loaded) memory(threads int) int64 {
	var held, labels, rank int64
	for _, b := range l.data.Blocks() {
		if held += int64(b.Tensor.Storage().Bytes() + b.Tensor.Len()/8); b.Raw != nil {
			held += 8 * int64(len(b.Raw.Cells))
		}
	}
	for _, n := range l.data.Set().Axes.Shape() {
		labels += int64(n)
	}
	fitting := l.plan.perCell * int64(l.data.Set().Len())
	if study := l.plan.study; study != nil {
		fitting, rank = study.Memory(validate.Effort{Threads: threads, OneAtATime: l.oneAtATime}), int64(study.LargestRank())
	}
	stages := max(l.values*perValueRead+labels*perLabel, fitting+labels*perLabel/4, labels*(perLabel+rank*perLoading))
	return limit.ProgramBytes + smallThings + held + stages + (held+stages)/10
}

func (r *run) budget(l *loaded) error {
	l.oneAtATime = l.memory(r.Threads) > limit.Memory()
	needed := l.memory(r.Threads)
	if err := limit.Bytes("the run", float64(needed)); err != nil {
		return err.WithHint("keep fewer labels with reshape.where, lower the rank, or ask for fewer checks and arrays; " +
			"an .npy of float32 takes half the memory")
	}
	if r.Reserve != nil {
		r.Reserve(needed)
	}
	return nil
}
