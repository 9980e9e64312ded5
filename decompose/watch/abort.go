package watch

import "github.com/tpipe-dev/tpipe/decompose/internal/pool"

// A watch has dozens of loops, and each needs the one before to be whole. So the first error, which is nearly always the end of
// the context, unwinds straight to Run, as errors do inside encoding/json.
type abort struct{ error }

func abortOn(err error) {
	if err != nil {
		panic(abort{err})
	}
}

// catchAbort must be deferred.
func catchAbort(err *error) {
	switch caught := recover().(type) {
	case nil:
	case abort:
		*err = caught.error
	default:
		panic(caught)
	}
}

// workers is a pool whose loops either finish or abort the watch.
type workers struct{ *pool.Pool }

func (w workers) each(n int, worthSharing bool, task pool.Task) {
	w.Each(n, worthSharing && n > 0, task)
	abortOn(w.Err())
}
