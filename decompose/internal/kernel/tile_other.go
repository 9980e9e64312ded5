//go:build noasm || !(amd64 || arm64)

package kernel

// Available returns the kernels that can run here, fastest first.
func Available() []Kernel { return []Kernel{Go} }

func (Kernel) run(t *tile, form Form) { t.runGo(form) }

func (Kernel) gather(g *gathering) { g.runGo() }
