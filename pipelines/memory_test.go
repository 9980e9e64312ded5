package pipelines_test

import (
	"bytes"
	"testing"

	"github.com/tpipe-dev/tpipe/internal/npy"
	"github.com/tpipe-dev/tpipe/internal/testkit"
)

func TestALargeFloat32ArrayIsHeldAsItIs(t *testing.T) {
	t.Parallel()
	x := testkit.Noisy(t, 1, 2, 0, 110, 100, 100)
	cells := x.Storage().Wide
	for i, v := range cells {
		cells[i] = float64(float32(v))
	}
	var narrow bytes.Buffer
	check(t, npy.Write(&narrow, npy.Float32, x.Shape(), npy.From(cells)))
	dir := files{"narrow.npy": narrow.String(), "wide.npy": testkit.NPY(t, x)}.In(t, t.TempDir())
	const fit = "ingest: {path: narrow.npy}\ndecompose: {rank: 2}\nexport: {report: false}"
	held, err := survey(t, dir, fit)
	check(t, err)
	wide, err := survey(t, dir, fit, "ingest.path=wide.npy")
	check(t, err)
	if held.Data.Storage().Narrow == nil || wide.Memory-held.Memory < int64(4*x.Len()) || !identical(held.Data, wide.Data) {
		t.Errorf("the estimates are %d and %d bytes, or the cells differ", held.Memory, wide.Memory)
	}
	if tensorOf(t, dir, fit, "reshape.preprocess=[{center: {across: mode_0}}]").Storage().Narrow != nil {
		t.Error("centered values were rounded to float32")
	}
	first, second := run(t, dir, fit), run(t, dir, fit, "ingest.path=wide.npy", "export.dir=wide")
	near(t, "R2X", float64(first.Fit.R2X), float64(second.Fit.R2X), 1e-12)
}
