package tensor_test

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

func TestAnAxisKeepsItsAnnotationsInStep(t *testing.T) {
	a := tensor.Axis{Name: "who", Labels: []string{"x", "y", "z"},
		Annotations: []tensor.Annotation{{Name: "arm", Values: []string{"1", "2", "3"}}}}
	got := a.Take(a.Find([]string{"z", "new", "x"}))
	want := tensor.Axis{Name: "who", Labels: []string{"z", "", "x"},
		Annotations: []tensor.Annotation{{Name: "arm", Values: []string{"3", "", "1"}}}}
	if !reflect.DeepEqual(got, want) || !slices.Equal(a.Lacks([]string{"y", "new"}), []string{"new"}) {
		t.Errorf("got %v", got)
	}
	if axes := (tensor.Axes{{Name: "day"}, a}); axes.Mode(" WHO") != 1 || axes.Mode("what") != -1 {
		t.Error("an axis is not found by its name in any case")
	}
}

func TestOffsetsAndIndicesAgree(t *testing.T) {
	axes := tensor.Numbered(2, 3, 4)
	shape, walked, index := axes.Shape(), make([]int, 3), make([]int, 3)
	for offset := range shape.Cells() {
		if shape.Index(index, offset); !slices.Equal(index, walked) || shape.Offset(index...) != offset {
			t.Fatalf("offset %d has the index %v, and the walk is at %v", offset, index, walked)
		}
		shape.Next(walked)
	}
	if got := axes.LabelsAt(23); !slices.Equal(got, []string{"1", "2", "3"}) {
		t.Errorf("the last cell is %v", got)
	}
}

func TestMissingCellsAreKeptApart(t *testing.T) {
	x, err := tensor.New(tensor.Numbered(2, 1, 2), []float64{1, math.NaN(), -3, 5})
	testkit.Check(t, err)
	if s := x.Summary(); s.Missing != 1 || s.Mean != 1 || s.SumSquares != 35 || s.MaxAbs != 5 || !math.IsNaN(x.At(0, 0, 1)) {
		t.Errorf("the summary is %+v", s)
	}
	if got := slices.Collect(x.Present(0, 4)); !slices.Equal(got, []int{0, 2, 3}) {
		t.Errorf("the observed cells are %v", got)
	}
	if got := x.Observed(); !reflect.DeepEqual(got, [][]int{{1, 2}, {3}, {2, 1}}) {
		t.Errorf("the slices have %v cells", got)
	}
	_, err = tensor.New(tensor.Numbered(2, 1, 1), []float64{1, math.Inf(-1)})
	if e, ok := errors.AsType[*tensor.InfiniteError](err); !ok || !slices.Equal(e.Index, []int{1, 0, 0}) {
		t.Errorf("an infinite cell gives %v", err)
	}
}
