//go:build !noasm

package kernel

import "golang.org/x/sys/cpu"

// Available returns the kernels that can run here, fastest first.
func Available() []Kernel {
	switch x := &cpu.X86; {
	case !x.HasAVX2 || !x.HasFMA || !x.HasBMI2:
		return []Kernel{Go}
	case !x.HasAVX512F || !x.HasAVX512VL:
		return []Kernel{AVX2, Go}
	}
	return []Kernel{AVX512, AVX2, Go}
}

func (k Kernel) run(t *tile, form Form) {
	switch {
	case k == AVX512 && form == bothWays:
		bothAVX512(t)
	case k == AVX2 && form == bothWays:
		bothAVX2(t)
	case k == AVX512 && form == ABt:
		dotAVX512(t)
	case k == AVX512:
		mulAVX512(t)
	case k == AVX2 && form == ABt:
		dotAVX2(t)
	case k == AVX2:
		mulAVX2(t)
	default:
		t.runGo(form)
	}
}

func (k Kernel) gather(g *gathering) {
	switch k {
	case AVX512:
		gatherAVX512(g)
	case AVX2:
		gatherAVX2(g)
	default:
		g.runGo()
	}
}

//go:noescape
func mulAVX512(t *tile)

//go:noescape
func dotAVX512(t *tile)

//go:noescape
func bothAVX512(t *tile)

//go:noescape
func gatherAVX512(t *gathering)

//go:noescape
func mulAVX2(t *tile)

//go:noescape
func dotAVX2(t *tile)

//go:noescape
func bothAVX2(t *tile)

//go:noescape
func gatherAVX2(t *gathering)
