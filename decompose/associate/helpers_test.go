package associate

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

var check = testkit.Check

// cohort is samples whose loadings are skewed, correlated, and alike within a subject.
type cohort struct {
	factor  *mat.Dense
	subject []int
	axis    tensor.Axis
}

// newCohort gives each subject from one to so many samples.
func newCohort(random *rand.Rand, subjects, most, rank int) *cohort {
	c, cells := &cohort{}, []float64(nil)
	for s := range subjects {
		own, common := make([]float64, rank), random.NormFloat64()
		for r := range own {
			own[r] = 0.5*common + random.ExpFloat64()
		}
		for range 1 + random.IntN(most) {
			c.subject, c.axis.Labels = append(c.subject, s), append(c.axis.Labels, strconv.Itoa(len(c.subject)))
			for r, v := range own {
				cells = append(cells, float64(r+1)*(v+0.3*random.NormFloat64())/10)
			}
		}
	}
	c.factor = mat.NewDense(len(c.subject), rank, cells)
	return c
}

func (c *cohort) annotate(name string, value func(i int) string) {
	a := tensor.Annotation{Name: name}
	for i := range c.subject {
		a.Values = append(a.Values, value(i))
	}
	c.axis.Annotations = append(c.axis.Annotations, a)
}

// bySubject draws a value for the first sample of each subject, and repeats it for the others.
func (c *cohort) bySubject(value func(i int) string) func(i int) string {
	last := ""
	return func(i int) string {
		if i == 0 || c.subject[i] != c.subject[i-1] {
			last = value(i)
		}
		return last
	}
}

func (c *cohort) nameSubjects() {
	c.annotate("who", func(i int) string { return "s" + strconv.Itoa(c.subject[i]) })
}

func (c *cohort) examine(t testing.TB, opts Options) *Result {
	t.Helper()
	r, err := Examine(t.Context(), c.axis, c.factor, opts)
	check(t, err)
	return r
}

func text(v float64) string { return strconv.FormatFloat(v, 'g', -1, 64) }

// planted adds two groups, three groups and a number, which follow the first two components.
func (c *cohort) planted(random *rand.Rand, each func(func(int) string) func(int) string) {
	signal := func(i int) float64 { return 10*c.factor.At(i, 0) - 4*c.factor.At(i, 1) + random.NormFloat64() }
	c.annotate("two", each(func(i int) string { return strconv.FormatBool(signal(i) > 0.5) }))
	c.annotate("three", each(func(i int) string { return string(rune('a' + min(max(int(signal(i)+1.3), 0), 2))) }))
	c.annotate("number", each(func(i int) string { return text(1000 + signal(i)) }))
}

func bySample(value func(int) string) func(int) string { return value }
