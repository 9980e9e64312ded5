package validate

import (
	"cmp"
	"runtime"

	"github.com/tpipe-dev/tpipe/decompose"
)

// Memory estimates the bytes that the study takes at its peak, beyond the data itself, if it is run with some effort.
func (s *Study) Memory(effort Effort) int64 {
	threads, data := cmp.Or(effort.Threads, runtime.GOMAXPROCS(0)), int64(8*s.set.Len())
	var standard, kept, peak int64
	if s.set.Len() <= standardCells {
		standard = data
	}
	for _, tasks := range s.Rounds() {
		concurrency, size, each := s.batching(tasks, threads, effort.OneAtATime)
		for batch := range batches(tasks, size) {
			if batch[0].Part == 0 && batch[0].Start == 0 { // the other parts and starts are like these
				peak = max(peak, int64(concurrency)*s.batchMemory(batch, each))
			}
		}
	}
	for _, n := range s.set.Axes.Shape() { // the fits that are read back to be compared
		kept += int64(8 * n * s.LargestRank() * (4 + 2*len(s.ranks) + s.samples))
	}
	return standard + kept + peak
}

// batchMemory estimates what one batch takes, with its copy of a part of the data.
func (s *Study) batchMemory(batch []Task, threads int) int64 {
	const perHalvedCell = 8 + 8 + 8 // a copy, another for the cells that it hides, and the index of its gaps
	cells, jobs := int64(s.set.Len()), make([]decompose.Job, len(batch))
	for i, t := range batch {
		jobs[i] = decompose.Job{Rank: cmp.Or(t.Rank, s.LargestRank()), Options: s.options()}
		if o := &jobs[i].Options; t.Kind == Full || t.Kind == Half {
			o.Search, o.CoreRank = s.search, s.LargestRank()
		} else if o.From = (&decompose.Model{}); t.Kind != Resample {
			o.LineSearch = decompose.Anderson
		}
	}
	switch batch[0].Kind {
	case Half:
		return int64(s.set.Blocks[0].X.Storage().Bytes()/2) + decompose.Memory(s.set, jobs, threads)
	case Fold, CellHalf:
		return perHalvedCell*cells + decompose.Memory(s.set, jobs, threads)
	case SliceDeal:
		jobs[0].Options.LineSearch = s.opts.LineSearch // its parts are mostly far smaller than the whole
		return 8*int64(min(decompose.LargestCopy(s.set), s.set.Len()/2)) + decompose.Memory(s.set, jobs[:1], threads)
	case Resample:
		if s.set.Len() <= decompose.LargestCopy(s.set) {
			return 8*cells + decompose.Memory(s.set, jobs, threads)
		}
	}
	return decompose.Memory(s.set, jobs, threads)
}
