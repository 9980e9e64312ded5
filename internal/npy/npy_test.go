package npy_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	npyio "github.com/sbinet/npyio/npy"
	"github.com/sbinet/npyio/npz"

	"github.com/tpipe-dev/tpipe/internal/npy"
	"github.com/tpipe-dev/tpipe/internal/testkit"
)

// saved returns a reader of an array that npyio wrote.
func saved(t *testing.T, values any) *npy.Reader {
	t.Helper()
	var file bytes.Buffer
	testkit.Check(t, npyio.Write(&file, values))
	r, err := npy.NewReader(&file, int64(file.Len()))
	testkit.Check(t, err)
	return r
}

func TestWhatNpyioWritesIsRead(t *testing.T) {
	for _, values := range []any{
		[]uint8{0, 1}, []uint16{0, 1}, []uint32{0, 1}, []uint64{0, 1}, []int8{0, 1}, []int16{0, 1}, []int32{0, 1}, []int64{0, 1},
		[]float32{0, 1}, []float64{0, 1}, []bool{false, true},
	} {
		if got, err := saved(t, values).Floats(); err != nil || !slices.Equal(got, []float64{0, 1}) {
			t.Errorf("%T gives %v, %v", values, got, err)
		}
	}
}

func TestNpyioReadsWhatIsWritten(t *testing.T) {
	cells := make([]float64, 3*200*100) // more than one block
	for i := range cells {
		cells[i] = math.Sqrt(float64(i))
	}
	var file bytes.Buffer
	out := npy.NewArchiveWriter(&file)
	out.Floats("v", []int{3, 20000}, npy.From(cells))
	out.Axis(npy.Axis{Name: "site", Labels: []string{"é", "東京", "x"}})
	testkit.Check(t, out.Close())

	in, err := npz.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len()))
	testkit.Check(t, err)
	var got []float64
	testkit.Check(t, in.Read("v.npy", &got))
	if !slices.Equal(got, cells) || !slices.Equal(in.Header("v.npy").Descr.Shape, []int{3, 20000}) {
		t.Error("the array changed")
	}
	if labels := in.Header("labels_0.npy").Descr; labels.Type != "<U2" || labels.Shape[0] != 3 {
		t.Errorf("the labels are stored as %v", labels)
	}
}

func TestNumbersAsLabelsKeepTheirDigits(t *testing.T) {
	for want, values := range map[string]any{
		"9007199254740993": []int64{1<<53 + 1}, "18446744073709551615": []uint64{math.MaxUint64},
		"0.1": []float32{0.1}, "2.5e-07": []float64{2.5e-7}, "true": []bool{true},
	} {
		if got, err := saved(t, values).Strings(); err != nil || !slices.Equal(got, []string{want}) {
			t.Errorf("got %q, %v; want %s", got, err, want)
		}
	}
}

func TestReadingCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := npy.Read(ctx, saved(t, []float64{1}), make([]float64, 1), []int{1}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
