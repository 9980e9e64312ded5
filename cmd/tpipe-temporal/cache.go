package main

import (
	"maps"
	"sync"
	"time"

	"github.com/tpipe-dev/tpipe/pipelines"
)

// cache loads a study once for all the batches of it that a worker runs.
type cache struct {
	mutex   sync.Mutex
	entries map[pipelines.Ref]*entry
	idle    *time.Timer
}

type entry struct {
	load  func() (*pipelines.Prepared, error)
	users int
}

func (c *cache) use(ref pipelines.Ref, load func() (*pipelines.Prepared, error), work func(*pipelines.Prepared) error) error {
	e := c.enter(ref, load)
	p, err := e.load()
	defer c.leave(ref, e, err != nil)
	if err != nil {
		return err
	}
	return work(p)
}

func (c *cache) enter(ref pipelines.Ref, load func() (*pipelines.Prepared, error)) *entry {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.entries == nil {
		c.entries = map[pipelines.Ref]*entry{}
	}
	if c.entries[ref] == nil {
		maps.DeleteFunc(c.entries, isIdle) // their memory is not counted
		c.entries[ref] = &entry{load: sync.OnceValues(load)}
	}
	c.entries[ref].users++
	return c.entries[ref]
}

func (c *cache) leave(ref pipelines.Ref, e *entry, failed bool) {
	const keepFor = 5 * time.Minute
	c.mutex.Lock()
	defer c.mutex.Unlock()
	e.users--
	if failed && c.entries[ref] == e {
		delete(c.entries, ref)
	}
	if c.idle != nil {
		c.idle.Stop()
	}
	c.idle = time.AfterFunc(keepFor, c.dropIdle)
}

func isIdle(_ pipelines.Ref, e *entry) bool { return e.users == 0 }

func (c *cache) dropIdle() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	maps.DeleteFunc(c.entries, isIdle)
}
