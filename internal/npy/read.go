package npy

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"syscall"
	"unsafe"

	"github.com/x448/float16"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/limit"
)

const blockCells = 1 << 15

// Strides returns the step of each axis in row-major order.
func Strides(shape []int) []int {
	strides, step := make([]int, len(shape)), 1
	for mode, n := range slices.Backward(shape) {
		strides[mode], step = step, step*n
	}
	return strides
}

// Floats reads the whole of a small array, in row-major order.
func (a *Reader) Floats() ([]float64, error) {
	if err := limit.Cells(nil, a.Shape); err != nil {
		return nil, err
	}
	cells := make([]float64, a.Len())
	return cells, Read(context.Background(), a, cells, Strides(a.Shape))
}

// Read puts the element with index i at dst[Σ i·strides].
func Read[T float32 | float64](ctx context.Context, a *Reader, dst []T, strides []int) error {
	to := a.newCursor(strides)
	inOrder := slices.Equal(to.strides, Strides(to.shape))
	if wide, ok := any(dst).([]float64); ok && inOrder {
		return a.blocks(ctx, wide, nil)
	}
	return a.blocks(ctx, nil, func(cells []float64) error {
		if inOrder {
			dst = dst[narrow(dst, cells):]
			return nil
		}
		for _, v := range cells {
			dst[to.next()] = T(v)
		}
		return nil
	})
}

func narrow[T float32 | float64](dst []T, cells []float64) int {
	dst = dst[:len(cells)]
	for i, v := range cells {
		dst[i] = T(v)
	}
	return len(cells)
}

// Each visits the element with index i with the offset Σ i·strides, and stops at the first error.
func (a *Reader) Each(ctx context.Context, strides []int, visit func(offset int, v float64) error) error {
	to := a.newCursor(strides)
	return a.blocks(ctx, nil, func(cells []float64) (err error) {
		for i := 0; i < len(cells) && err == nil; i++ {
			err = visit(to.next(), cells[i])
		}
		return err
	})
}

// blocks reads the elements in the order of the file: for take or, if that is nil, straight into dst.
func (a *Reader) blocks(ctx context.Context, dst []float64, take func([]float64) error) error {
	if a.decoder() == nil {
		return a.notNumbers()
	}
	raw := make([]byte, min(blockCells, a.Len())*a.width)
	block := make([]float64, min(blockCells, a.Len()))
	for done := 0; done < a.Len(); done += blockCells {
		cells := block[:min(blockCells, a.Len()-done)]
		if take == nil {
			cells = dst[done:][:len(cells)]
		}
		err := cmp.Or(context.Cause(ctx), a.readBlock(cells, raw))
		if err == nil && take != nil {
			err = take(cells)
		}
		if err != nil {
			return err
		}
	}
	if a.long.foreign() {
		return problem.BadData("the array holds long doubles of 128 bits, as ARM has them, and only those of x86 can be read").
			WithHint("save it with x.astype(float)")
	}
	return a.finish()
}

// finish reads past the last element, which makes an archive verify its checksum.
func (a *Reader) finish() error {
	if _, err := a.body.Read(make([]byte, 1)); err != nil && !errors.Is(err, io.EOF) {
		return readError(err)
	}
	return nil
}

func readError(err error) error {
	if _, system := errors.AsType[syscall.Errno](err); system {
		return err
	}
	return damaged("%v", err)
}

// cursor walks a strided destination in the order of the file.
type cursor struct {
	shape, strides, index []int
	offset                int
}

func (a *Reader) newCursor(strides []int) *cursor {
	c := &cursor{shape: slices.Clone(a.Shape), strides: slices.Clone(strides), index: make([]int, len(strides))}
	if a.fortran {
		slices.Reverse(c.shape)
		slices.Reverse(c.strides)
	}
	return c
}

func (c *cursor) next() int {
	offset := c.offset
	for mode := len(c.shape) - 1; mode >= 0; mode-- {
		c.offset += c.strides[mode]
		c.index[mode]++
		if c.index[mode] < c.shape[mode] {
			break
		}
		c.offset -= c.shape[mode] * c.strides[mode]
		c.index[mode] = 0
	}
	return offset
}

var bigHost = binary.NativeEndian.Uint16([]byte{0, 1}) == 1

func asBytes(cells []float64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(cells))), len(cells)*8)
}

func swapEach(raw []byte, width int) {
	for element := range slices.Chunk(raw, width) {
		slices.Reverse(element)
	}
}

func (a *Reader) readBlock(cells []float64, raw []byte) error {
	native := a.kind == 'f' && a.width == 8
	raw = raw[:len(cells)*a.width]
	if native {
		raw = asBytes(cells)
	}
	if _, err := io.ReadFull(a.body, raw); err != nil {
		return readError(err)
	}
	if a.big != bigHost {
		swapEach(raw, a.width)
	}
	if !native && !a.decoder()(cells, raw) && a.Exact {
		return problem.BadData("the array holds a value of type %s that a float64 would round", a.descr).
			WithHint("round it yourself first, with x.astype(float)")
	}
	return nil
}

// decoder returns the function that widens elements and reports whether all stayed exact, or nil if there is none.
func (a *Reader) decoder() func(dst []float64, raw []byte) bool {
	switch a.Type {
	case "b1", "u1":
		return widen[uint8]
	case "u2":
		return widen[uint16]
	case "u4":
		return widen[uint32]
	case "u8":
		return widen[uint64]
	case "i1":
		return widen[int8]
	case "i2":
		return widen[int16]
	case "i4":
		return widen[int32]
	case "i8":
		return widen[int64]
	case "f2":
		return widenHalf
	case "f4":
		return widen[float32]
	case "f8":
		return widen[float64]
	case "f16":
		return a.long.narrow
	}
	return nil
}

func widen[T uint8 | uint16 | uint32 | uint64 | int8 | int16 | int32 | int64 | float32 | float64](dst []float64, raw []byte) bool {
	exact := true
	for i, v := range unsafe.Slice((*T)(unsafe.Pointer(&raw[0])), len(dst)) {
		if dst[i] = float64(v); math.Abs(dst[i]) >= 1<<53 && (T(dst[i]) != v || T(dst[i]/2) != v/2) {
			exact = false // halving catches a conversion that saturates
		}
	}
	return exact
}

func widenHalf(dst []float64, raw []byte) bool {
	for i := range dst {
		dst[i] = float64(float16.Frombits(binary.NativeEndian.Uint16(raw[2*i:])).Float32())
	}
	return true
}
