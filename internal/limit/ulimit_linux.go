package limit

import (
	"fmt"
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// fromUlimit returns what ulimit -v and ulimit -d leave. They count address space, of which the runtime reserves much that it never uses.
func fromUlimit() (uint64, error) {
	const arena = 128 << 20 // the heap's address space grows in steps, and a large array may not fit into what was freed
	text, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return 0, err
	}
	var mapped, resident, data, other uint64
	if _, err := fmt.Sscan(string(text), &mapped, &resident, &other, &other, &other, &data); err != nil {
		return 0, err
	}
	least, page := uint64(math.MaxUint64), uint64(os.Getpagesize())
	for resource, used := range map[int]uint64{unix.RLIMIT_AS: mapped*page + arena, unix.RLIMIT_DATA: data * page} {
		var limit unix.Rlimit
		if unix.Getrlimit(resource, &limit) == nil && limit.Cur != unix.RLIM_INFINITY {
			least = min(least, max(limit.Cur, used)-used+resident*page)
		}
	}
	return least, nil
}
