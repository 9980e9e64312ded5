package decompose

import "github.com/tpipe-dev/tpipe/reshape/tensor"

// HasCore is a stub.
func HasCore(x tensor.Data) bool { return false }
