//go:build !noasm

package kernel

// Available returns the kernels that can run here, fastest first.
func Available() []Kernel { return []Kernel{NEON, Go} }

func (k Kernel) run(t *tile, form Form) {
	switch {
	case k == Go:
		t.runGo(form)
	case t.narrow && form == bothWays:
		bothNarrowNEON(t)
	case t.narrow && form == ABt:
		dotNarrowNEON(t)
	case t.narrow:
		mulNarrowNEON(t)
	case form == bothWays:
		bothNEON(t)
	case form == ABt:
		dotNEON(t)
	default:
		mulNEON(t)
	}
}

func (k Kernel) gather(g *gathering) {
	if k == Go {
		g.runGo()
	} else {
		gatherNEON(g)
	}
}

//go:noescape
func mulNEON(t *tile)

//go:noescape
func dotNEON(t *tile)

//go:noescape
func bothNEON(t *tile)

//go:noescape
func gatherNEON(t *gathering)

//go:noescape
func mulNarrowNEON(t *tile)

//go:noescape
func dotNarrowNEON(t *tile)

//go:noescape
func bothNarrowNEON(t *tile)
