package associate_test

import (
	"testing"

	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/pipelines"
)

// The figures are those of Tan et al., Mol Syst Biol 2021: accuracies for the classes, and otherwise correlations.
func TestPredictsAsWellAsAPublishedStudy(t *testing.T) {
	if testing.Short() {
		t.Skip("it fits a large tensor")
	}
	published := map[string]float64{
		"class.cp": 0.736, "class.nv": 0.749, "class.etuv": 0.527,
		"ADCD": 0.670, "ADCC": 0.611, "ADNP": 0.515, "CD107a": 0.555, "IFNy": 0.576, "MIP1b": 0.641,
	}
	p, err := pipelines.Load(testkit.Shared(t, "../studies/alter/tensor.yaml"), "export.dir="+t.TempDir())
	testkit.Check(t, err)
	o, err := p.Run(t.Context(), pipelines.RunOptions{})
	testkit.Check(t, err)
	mean, worst := 0.0, 0.0
	for _, a := range o.Annotations {
		shortfall := max(0, published[a.Name]-a.Scores[0].Score) // doing better on one makes up for no other
		mean, worst = mean+shortfall/float64(len(published)), max(worst, shortfall)
	}
	t.Logf("the shortfall is %.3f on average, and %.3f at worst", mean, worst)
	if len(o.Annotations) != len(published) || mean > 0.03 || worst > 0.07 {
		t.Errorf("the predictions are %v", o.Annotations)
	}
}
