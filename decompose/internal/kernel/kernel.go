// Package kernel multiplies matrices where they lie, without packing them. The assembly
// computes one tile; blocking and threading are left to the callers.
//
// A cell of a product has the same bits whatever other rows and columns are computed with it.
// That is what makes results independent of how the work is shared out.
package kernel

//go:generate go run -C gen .

import (
	"fmt"
	"os"
	"strings"
)

// Kernel is one implementation of the products.
type Kernel uint8

// The kernels. Go is the plain twin that the others are tested against.
const (
	Go Kernel = iota
	NEON
	AVX2
	AVX512
)

// limits holds the largest tiles that gen writes code for.
var limits = [...]struct {
	name                                       string
	lanes, mulHeight, dotHeight, gatherVectors int
}{
	Go:     {"go", 1, 4, 4, 1 << 20},
	NEON:   {"neon", 2, 12, 6, 15},
	AVX2:   {"avx2", 4, 6, 3, 7},
	AVX512: {"avx512", 8, 12, 6, 15},
}

func (k Kernel) String() string { return limits[k].name }

// Lanes returns the number of cells in a vector.
func (k Kernel) Lanes() int { return limits[k].lanes }

// Select returns the kernel that TPIPE_KERNEL names, or else the fastest that can run here.
func Select() (Kernel, error) {
	name := os.Getenv("TPIPE_KERNEL")
	var names []string
	for _, k := range Available() {
		if name == "" || strings.EqualFold(name, k.String()) {
			return k, nil
		}
		names = append(names, k.String())
	}
	return Go, fmt.Errorf("TPIPE_KERNEL is %q, but this machine runs only %s", name, strings.Join(names, ", "))
}
