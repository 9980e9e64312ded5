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

// The kinds of task. The first two start from nothing, and the others from a full fit.
const (
	Full      Kind = "full"     // all of it
	Half      Kind = "half"     // half of the axis that the options name
	Fold      Kind = "fold"     // all but the hidden cells of one fold
	Sample    Kind = "sample"   // all but a sample of cells, which stands in for the folds of a large tensor
	CellHalf  Kind = "cellhalf" // one half of one deal of the cells
	SliceDeal Kind = "deal"     // both halves of every deal of an axis, where cells would be too many or too few
	Resample  Kind = "resample" // a bootstrap sample, from the chosen model
)

// Task is one fit, or one search. Its outcome depends on the study and the kernel alone.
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
	Fit             *decompose.Fit   // nil if the part had nothing to fit
	Hidden          decompose.Misfit // of a Fold, over its hidden cells
	Q2X, Q2XError   float64          // of a Sample
	Reproducibility []float64        // of a SliceDeal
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
