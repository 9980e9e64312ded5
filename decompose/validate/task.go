package validate

import (
	"fmt"
	"sync"

	"github.com/tpipe-dev/tpipe/decompose"
)

// MaxTasks is the most fits that a study may have.
const MaxTasks = 1_000_000

// Kind is the part of the data that a task fits.
type Kind string

// The kinds of task.
const (
	Full     Kind = "full"     // all of it
	Fold     Kind = "fold"     // all but the hidden cells
	Half     Kind = "half"     // half of an axis
	Resample Kind = "resample" // a bootstrap sample, from the chosen model
)

// Task is one fit. Its outcome depends on the study and the kernel alone.
type Task struct {
	Kind              Kind
	Part, Rank, Start int
}

// String returns a name that is unique in the study, and safe for a file.
func (t Task) String() string {
	return fmt.Sprintf("%s-%d-rank%d-start%d", t.Kind, t.Part, t.Rank, t.Start)
}

// Outcome is what combining needs of a finished task.
type Outcome struct {
	Fit    *decompose.Fit
	Hidden decompose.Misfit // of a Fold, over its hidden cells
}

// Store keeps outcomes. It must be safe for concurrent use.
type Store interface {
	Has(Task) bool
	Get(Task) (*Outcome, error)
	Put(Task, *Outcome) error
}

// Memory is a Store that lasts as long as the process.
type Memory struct{ outcomes sync.Map }

// Has implements Store.
func (m *Memory) Has(t Task) bool {
	_, ok := m.outcomes.Load(t)
	return ok
}

// Get implements Store.
func (m *Memory) Get(t Task) (*Outcome, error) {
	if o, ok := m.outcomes.Load(t); ok {
		return o.(*Outcome), nil
	}
	return nil, fmt.Errorf("task %s has not been run", t)
}

// Put implements Store.
func (m *Memory) Put(t Task, o *Outcome) error {
	m.outcomes.Store(t, o)
	return nil
}
