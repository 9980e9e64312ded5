package limit

import (
	"runtime/debug"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"

	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// ProgramBytes is the code and its own data, which the garbage collector does not manage.
const ProgramBytes = 35 << 20

// memory is read once, since Collect changes the runtime's own figure.
var memory = sync.OnceValue(func() int64 {
	least := uint64(min(1<<46, debug.SetMemoryLimit(-1)))
	for _, provider := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup, fromUlimit} {
		if bytes, err := provider(); err == nil {
			least = min(least, bytes)
		}
	}
	return int64(least / 10 * 9)
})

// Memory returns the bytes that a run may use: nine tenths of the least of the machine's, the container's, ulimit's and GOMEMLIMIT.
func Memory() int64 { return memory() }

// Collect has garbage collected before the process grows past some bytes, or past Memory. It is for main packages only.
func Collect(bytes int64) {
	debug.SetMemoryLimit(max(min(bytes, Memory())-ProgramBytes, ProgramBytes))
}

// Reserve is Collect for a run that has loaded its data. A large heap is then mostly cells, which cost the collector
// nothing to look at, so it need not double between collections. A small one may grow up to the limit, since
// collecting every few megabytes would take a tenth of a short run.
func Reserve(bytes int64) {
	const large, growth, smallGrowth = 110 << 20, 30, 400
	if Collect(bytes - bytes/16); bytes > large { // the collector overshoots a little
		debug.SetGCPercent(growth)
	} else {
		debug.SetGCPercent(smallGrowth)
	}
}

// Bytes refuses a need that is past the memory available.
func Bytes(what string, needed float64) *problem.Error {
	if needed <= float64(Memory()) {
		return nil
	}
	return problem.BadData("%s would need %s of memory, and %s is available", what, Size(needed), Size(float64(Memory())))
}

// Size spells a number of bytes.
func Size(bytes float64) string { return humanize.SIWithDigits(bytes, 1, "B") }
