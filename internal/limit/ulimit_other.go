//go:build !linux

package limit

import "errors"

// fromUlimit finds no limit, since only Linux enforces one on memory.
func fromUlimit() (uint64, error) { return 0, errors.ErrUnsupported }
