package kernel

import (
	"unsafe"

	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Cells is a matrix that lies in a tensor's storage, in either precision. It serves as the B of a product.
type Cells struct {
	Matrix          // without Data, if the cells are narrow
	Narrow *float32 // the first of them
}

// CellsAt returns the matrix that begins at an offset. It panics unless the last cell exists too.
func CellsAt(storage *tensor.Storage, offset, rows, cols, stride int) Cells {
	if storage.Narrow == nil {
		return Cells{Matrix: Matrix{storage.Wide[offset:], rows, cols, stride}}
	}
	_ = storage.Narrow[offset+(rows-1)*stride+cols-1]
	return Cells{Matrix{nil, rows, cols, stride}, &storage.Narrow[offset]}
}

// Address returns where the cells begin, or nil for the zero value.
func (c *Cells) Address() unsafe.Pointer {
	if c.Narrow != nil {
		return unsafe.Pointer(c.Narrow)
	}
	return unsafe.Pointer(unsafe.SliceData(c.Data))
}

// Widen copies len(dst) cells from an offset on.
func (k Kernel) Widen(dst []float64, storage *tensor.Storage, offset int) {
	if storage.Narrow == nil || len(dst) == 0 {
		copy(dst, storage.Wide[min(offset, len(storage.Wide)):])
		return
	}
	b := CellsAt(storage, offset, 1, len(dst), len(dst))
	k.Do(&Product{Dst: Vector(dst), A: Vector([]float64{1}), B: b.Matrix, Narrow: b.Narrow})
}
