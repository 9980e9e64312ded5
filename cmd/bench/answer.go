package main

import (
	"fmt"
	"math"
	"path/filepath"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/reshape"
)

const (
	patience    = 50   // a peer is cut off after so many times tpipe's time
	closeEnough = 1e-4 // the share by which a peer's error may stay above tpipe's
)

// answer times the default search, and then each peer until it fits as well.
func (b *bench) answer() {
	header("Tensor", "tpipe's fit, s", "BLAS baseline", "TensorLy", "tpipe's whole run, s")
	pines := filepath.Join(b.scratch, "pines.npy")
	b.peer("pines_write", pines)
	for _, rank := range []int{5, 8, 12} {
		b.race(fmt.Sprint("Indian Pines, 145×145×200, rank ", rank), pines, rank)
	}
	for _, c := range []struct {
		job
		cosine float64
	}{{at(8, 210, 170, 190), 0.9}, {at(12, 300, 120, 150), 0.8}, {at(6, 52, 44, 38, 61), 0.9}, {at(8, 400, 400, 400), 0}} {
		b.race(fmt.Sprintf("%s, cosines of %g", c.job, c.cosine), b.save(c.shape, c.correlated(c.cosine, 0.1)), c.rank)
	}
}

func (b *bench) race(name, path string, rank int) {
	x, opts := load(ingest.Options{Path: []string{path}}, reshape.Options{}), decompose.DefaultOptions()
	opts.Search, opts.AutoRidge = true, true
	var found *decompose.Fit
	own := best(timed(func() { found = fit(x, rank, opts) }))
	times := func(job string) string {
		peer := b.peer(job, path, rank, (1-found.R2X())*(1+closeEnough), patience*own)
		if math.IsInf(peer, 1) {
			return "over " + ratio(patience)
		}
		return ratio(peer / own)
	}
	whole := best(timed(func() {
		check(b.tpipe(anyPipeline, "ingest.path="+path, fmt.Sprintf("decompose={rank: %d}", rank)).Run())
	}))
	row(name, figure(own), times("baseline_answer"), times("tensorly_answer"), figure(whole))
}
