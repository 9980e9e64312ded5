package pipelines

import (
	"cmp"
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
	Waiting int    `json:"waiting"` // checks of its share, which need other shards' fits first
	Fits    int    `json:"fits"`    // in the whole study
}

func (s Shard) of(tasks []validate.Task) (share []validate.Task) {
	for i := s.Index - 1; i < len(tasks); i += s.Count {
		share = append(share, tasks[i])
	}
	return share
}

// RunShard does a share of the study's fits and stores them. Run does what is left, and exports.
func (p *Pipeline) RunShard(ctx context.Context, opts RunOptions, shard Shard) (_ *ShardOutcome, err error) {
	switch {
	case shard.Index < 1 || shard.Index > shard.Count || shard.Count > validate.MaxTasks:
		return nil, problem.BadSetting("", "there is no shard %d of %d", shard.Index, shard.Count).
			WithHint("shards count from 1, as in --shard 3/16")
	case p.Decompose == nil:
		return nil, p.places.Locate(problem.BadSetting("decompose", "without it there are no fits to share"))
	case strings.Contains(p.Export.Dir, "{time}"):
		return nil, p.places.Locate(problem.BadSetting("export.dir", "with {time} in it, each shard would have its own folder").
			WithHint("give them all one, with --set export.dir=…"))
	}
	r, err := p.begin(opts, folder.Share)
	if err != nil {
		return nil, err
	}
	defer r.end(&err)
	if current, err := r.current(); current != nil || err != nil {
		return &ShardOutcome{Dir: r.dir, Skipped: true}, err
	}
	l, err := r.load(ctx)
	if err != nil {
		return nil, err
	}
	return r.fitShard(ctx, l, shard)
}

func (r *run) fitShard(ctx context.Context, l *loaded, shard Shard) (*ShardOutcome, error) {
	planned := l.plan
	id, err := r.identity()
	f, err2 := r.folder()
	if err := cmp.Or(err, err2); err != nil {
		return nil, err
	}
	outcome := &ShardOutcome{Dir: r.dir, Fits: len(planned.tasks())}
	store := &redoing{Store: f.Tasks(id.Tasks)}
	for round, tasks := range planned.rounds {
		// A round needs those before it. If few of their fits are lacking, doing them twice is better than waiting.
		own, lacking := shard.of(tasks), slices.DeleteFunc(slices.Concat(planned.rounds[:round]...), store.Has)
		if len(own) == 0 || outcome.Waiting > 0 || len(lacking) > outcome.Stored+len(own) {
			outcome.Waiting += len(own)
			continue
		}
		if err := r.fit(ctx, l, store.ignore(r.Force, own), append(planned.rounds[:round:round], own)...); err != nil {
			return nil, err
		}
		outcome.Stored += len(own)
	}
	return outcome, nil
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
