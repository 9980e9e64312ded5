package reshape

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/ingest/account"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/npy"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// keep reads a stack, applies the markers of missing values and the choice of slices, and accounts for what each leaves out.
func keep[T tensor.Cell](ctx context.Context, s *stack, source *ingest.Source, picks [][]int, in *account.Input) ([]T, error) {
	cells, err := readStack[T](ctx, s, source)
	if err != nil {
		return nil, err
	}
	for _, a := range s.arrays {
		for _, other := range a.Others {
			in.LeaveNamed(account.OtherArray, other, a.Brief().String())
		}
	}
	in.Values = observed(cells, source.Cores())
	recount := func(reason account.Reason) {
		left := observed(cells, source.Cores())
		in.Leave(reason, int(in.Values-left), s.arrays[0].Brief().String)
		in.Values = left
	}
	if len(source.Missing) > 0 || source.MissingMask != "" {
		if err := ingest.Blank(ctx, source, cells, s.axes.Shape()); err != nil {
			return nil, err
		}
		recount(account.Missing)
	}
	all := len(cells)
	if cells = pickCells(cells, s.axes.Shape(), picks); len(cells) < all {
		recount(account.Filtered)
	}
	return cells, nil
}

// observed counts the cells that are not missing.
func observed[T tensor.Cell](cells []T, threads int) int64 {
	var (
		total atomic.Int64
		group sync.WaitGroup
	)
	for part := range slices.Chunk(cells, len(cells)/threads+1) {
		group.Go(func() {
			n := 0
			for _, v := range part {
				if !math.IsNaN(float64(v)) {
					n++
				}
			}
			total.Add(int64(n))
		})
	}
	group.Wait()
	return total.Load()
}

func readStack[T tensor.Cell](ctx context.Context, s *stack, source *ingest.Source) ([]T, error) {
	cells, strides := tensor.AllocOf[T](s.axes.Shape().Cells()), npy.Strides(s.axes.Shape())
	if len(s.arrays) > 1 {
		setMissing(cells) // a combination of fields may have no file
	}
	owners := map[int]ingest.File{}
	for _, a := range s.arrays {
		offset, own := 0, []int{}
		for mode, field := range s.fields {
			if value, _ := a.Field(field); field != "" {
				slice, _ := slices.BinarySearch(s.axes[mode].Labels, value)
				offset += slice * strides[mode]
			} else {
				own = append(own, strides[mode])
			}
		}
		if other, taken := owners[offset]; taken {
			return nil, problem.BadSetting("ingest.path", "nothing tells %s from %s", other, a.File).
				WithHint("put a {name} where their paths differ")
		}
		owners[offset] = a.File
		if err := ingest.ReadArray(ctx, source, a, cells[offset:], own); err != nil {
			return nil, err
		}
	}
	return cells, nil
}
