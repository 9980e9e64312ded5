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
	switch k {
	case AVX512:
		t.runAVX512(form)
	case AVX2:
		t.runAVX2(form)
	default:
		t.runGo(form)
	}
}

func (t *tile) runAVX512(form Form) {
	switch {
	case t.narrow && form == bothWays:
		bothNarrowAVX512(t)
	case t.narrow && form == ABt:
		dotNarrowAVX512(t)
	case t.narrow:
		mulNarrowAVX512(t)
	case form == bothWays:
		bothAVX512(t)
	case form == ABt:
		dotAVX512(t)
	default:
		mulAVX512(t)
	}
}

func (t *tile) runAVX2(form Form) {
	switch {
	case t.narrow && form == bothWays:
		bothNarrowAVX2(t)
	case t.narrow && form == ABt:
		dotNarrowAVX2(t)
	case t.narrow:
		mulNarrowAVX2(t)
	case form == bothWays:
		bothAVX2(t)
	case form == ABt:
		dotAVX2(t)
	default:
		mulAVX2(t)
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

//go:noescape
func mulNarrowAVX512(t *tile)

//go:noescape
func dotNarrowAVX512(t *tile)

//go:noescape
func bothNarrowAVX512(t *tile)

//go:noescape
func mulNarrowAVX2(t *tile)

//go:noescape
func dotNarrowAVX2(t *tile)

//go:noescape
func bothNarrowAVX2(t *tile)
