package decompose

import (
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/setting"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// MaxRank is the most components that a model may have.
const MaxRank = 256

// Kernel names the kernel that fits run on, or says why TPIPE_KERNEL cannot be honored.
func Kernel() (string, error) {
	k, err := selectKernel()
	return k.String(), err
}

func selectKernel() (kernel.Kernel, error) {
	k, err := kernel.Select()
	if err != nil {
		return k, problem.BadSetting("", "%v", err).WithHint("unset it to get the fastest")
	}
	return k, nil
}

// anyKernel is for work that follows a fit, which has already refused a bad TPIPE_KERNEL.
func anyKernel() kernel.Kernel {
	k, _ := kernel.Select()
	return k
}

func check(set *tensor.Set, jobs []Job) error {
	if err := checkSet(set); err != nil {
		return err
	}
	for _, job := range jobs {
		if err := job.check(set); err != nil {
			return err
		}
	}
	return nil
}

// CheckOrder refuses a number of axes that no method can fit. The caller adds where they came from, and a hint.
func CheckOrder(axes int, coupled bool) *problem.Error {
	if coupled && (axes < 2 || axes > contract.MaxOrder) {
		return problem.BadData("the block has %s, and needs two, three or four", english.Plural(axes, "axis", "axes"))
	}
	if !coupled && (axes < 3 || axes > contract.MaxOrder) {
		return problem.BadData("the tensor has %s, and needs three or four", english.Plural(axes, "axis", "axes"))
	}
	return nil
}

// checkSet refuses data that no method can fit. In a part of a coupled set, any block but the first may be empty.
func checkSet(set *tensor.Set) error {
	for i, b := range set.Blocks {
		if err := CheckOrder(b.X.Order(), set.Coupled()); err != nil {
			return err
		}
		if err := CheckValues(b.X); err != nil && (i == 0 || b.X.Summary().MaxAbs > 0) {
			return err
		}
	}
	return nil
}

// CheckValues refuses a tensor that has nothing to fit.
func CheckValues(x *tensor.Dense) *problem.Error {
	switch s := x.Summary(); {
	case x.Len() == 0:
		return problem.BadData("axis %q has length 0, so there is nothing to fit", x.Axes()[slices.Index(x.Shape(), 0)].Name)
	case s.Missing == x.Len():
		return problem.BadData("every cell is missing, so there is nothing to fit").WithHint("check ingest.missing and reshape.value")
	case s.MaxAbs == 0:
		return problem.BadData("every value is zero, so there is nothing to fit").WithHint("check reshape.value and reshape.preprocess")
	case math.IsInf(s.MaxAbs*float64(x.Len()), 0):
		return problem.BadData("values as large as %.3g overflow when they are summed", s.MaxAbs).
			WithHint("if that value marks a missing one, add it to ingest.missing; otherwise use smaller units")
	}
	return nil
}

func (j Job) check(set *tensor.Set) error {
	shape := set.Axes.Shape()
	switch o := j.Options; {
	case j.Rank < 1 || j.Rank > MaxRank:
		return problem.BadSetting("decompose.rank", "%d is not between 1 and %d", j.Rank, MaxRank)
	case slices.ContainsFunc(o.Nonnegative, func(mode int) bool { return mode < 0 || mode >= len(shape) }):
		return problem.BadSetting("decompose.nonnegative", "%v are not all modes of the tensor", o.Nonnegative)
	case slices.ContainsFunc(o.Unimodal, func(mode int) bool { return !slices.Contains(o.Nonnegative, mode) }):
		return problem.BadSetting("decompose.unimodal", "%v are not all among the nonnegative modes", o.Unimodal)
	case o.From != nil && (!o.From.has(shape, j.Rank) || len(o.From.blocks()) != len(set.Blocks)):
		return problem.BadSetting("decompose.follow", "the model to start from does not have shape %v and rank %d", shape, j.Rank)
	case o.Counts != nil && (o.From == nil || uint(o.Counts.Mode) >= uint(len(shape)) || len(o.Counts.Slices) != shape[o.Counts.Mode]):
		return problem.BadSetting("", "counts need a model to start from, and a number for each slice of their mode")
	case o.HeldOut != nil && (o.From == nil || o.Counts != nil || set.Coupled()):
		return problem.BadSetting("", "held-out cells need a model to start from, one tensor, and no counts")
	case !(o.Ridge >= 0) || math.IsInf(o.Ridge, 0):
		return problem.BadSetting("decompose.ridge", "%v is not a finite number of zero or more", o.Ridge)
	}
	return setting.Check("decompose", j.Options.Settings)
}
