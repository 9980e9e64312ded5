package pipelines

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/export/folder"
	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// Shard is one of several equal shares of a study, counted from 1.
type Shard struct{ Index, Count int }

// ShardOutcome says what a shard stored.
type ShardOutcome struct {
	Dir     string `json:"dir"`
	Skipped bool   `json:"skipped"` // the folder already holds the result
	Stored  int    `json:"stored"`  // of its share
	Waiting int    `json:"waiting"` // resamples of its share, which need other shards' fits first
	Fits    int    `json:"fits"`    // in the whole study
}

func (s Shard) of(tasks []validate.Task) (share []validate.Task) {
	for i := s.Index - 1; i < len(tasks); i += s.Count {
		share = append(share, tasks[i])
	}
	return share
}

// RunShard does a share of the study's fits and stores them. Run does what is left, and exports.
func (p *Pipeline) RunShard(ctx context.Context, opts RunOptions, shard Shard) (*ShardOutcome, error) {
	switch {
	case shard.Index < 1 || shard.Index > shard.Count || shard.Count > validate.MaxTasks:
		return nil, problem.BadSetting("", "there is no shard %d of %d", shard.Index, shard.Count).
			WithHint("shards count from 1, as in --shard 3/16")
	case p.Decompose == nil:
		return nil, p.places.Locate(problem.BadSetting("decompose", "without it there are no fits to share"))
	case strings.Contains(p.Export.Dir, "{time}"):
		return nil, p.places.Locate(
			problem.BadSetting("export.dir", "with {time} in it, each shard would have its own folder").
				WithHint("give them all one, with --set export.dir=…"),
		)
	}
	var result ShardOutcome
	current, err := p.withData(ctx, opts, folder.Share, func(j *job, f *folder.Folder) (_ *Outcome, err error) {
		result, err = j.fitShard(ctx, f, shard)
		return nil, err
	})
	if current != nil {
		result = ShardOutcome{Dir: current.Dir, Skipped: true}
	}
	return &result, err
}

func (j *job) fitShard(ctx context.Context, f *folder.Folder, shard Shard) (ShardOutcome, error) {
	rounds := j.rounds
	own := shard.of(rounds[0])
	result := ShardOutcome{Dir: j.dir, Stored: len(own), Fits: len(slices.Concat(rounds...))}
	id, err := j.identify()
	if err != nil {
		return result, err
	}
	store := &redoing{Store: f.Tasks(id.Tasks)}
	if err := j.fit(ctx, store.ignore(j.Force, own), own); err != nil || len(rounds) == 1 {
		return result, err
	}
	// Resamples start from the chosen model. If few fits stand between, doing them twice is better than waiting.
	resamples := shard.of(rounds[1])
	lacking := slices.DeleteFunc(slices.Clone(rounds[0]), store.Has)
	if len(resamples) == 0 || len(lacking) > len(own)+len(resamples) {
		result.Waiting = len(resamples)
		return result, nil
	}
	result.Stored += len(resamples)
	return result, j.fit(ctx, store.ignore(j.Force, resamples), lacking, resamples)
}

// redoing is a store that lacks some tasks until they are put again.
type redoing struct {
	validate.Store
	ignored sync.Map
}

func (s *redoing) ignore(force bool, tasks []validate.Task) *redoing {
	for i := 0; force && i < len(tasks); i++ {
		s.ignored.Store(tasks[i], true)
	}
	return s
}

func (s *redoing) Has(t validate.Task) bool {
	_, ignored := s.ignored.Load(t)
	return !ignored && s.Store.Has(t)
}

func (s *redoing) Put(t validate.Task, o *validate.Outcome) error {
	s.ignored.Delete(t)
	return s.Store.Put(t, o)
}
