package pipelines_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/pipelines"
)

func TestFilesOfOtherPrograms(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	testkit.Python(t, dir, testkit.Repository("testdata", "writers", "write.py"))
	want := arrayIn(t, dir, "expected.npy")
	entries, err := os.ReadDir(dir)
	check(t, err)
	if len(entries) < 80 {
		t.Fatalf("only %d files were written", len(entries))
	}
	for _, entry := range entries {
		t.Run(entry.Name(), func(t *testing.T) {
			overrides := []string{"ingest.path=" + entry.Name()}
			if strings.HasPrefix(filepath.Ext(entry.Name()), ".np") {
				overrides = append(overrides, "reshape.value=")
			}
			got := tensorOf(t, dir, long, overrides...)
			if !slices.Equal(got.Shape(), want.Shape()) {
				t.Fatalf("the shape is %v", got.Shape())
			}
			for i := range want.Len() {
				if got.IsMissing(i) != want.IsMissing(i) || math.Abs(got.Cell(i)-want.Cell(i)) > 0 {
					t.Fatalf("cell %v is %v, want %v", got.Axes().LabelsAt(i), got.Cell(i), want.Cell(i))
				}
			}
		})
	}
}

func TestParquetCorners(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	testkit.Python(t, dir, "-c", `
import datetime, numpy as np, pyarrow as pa, pyarrow.parquet as pq
def write(name, a, v): pq.write_table(pa.table({"a": a, "b": ["p", "p"], "c": [True, True], "v": v}), name + ".parquet")
write("null", ["x", "y"], pa.nulls(2))
write("subnormal", np.array([0.1, 2], "f4"), np.array([2**-24, -2**-15], "f2"))
write("large", [datetime.date(1969, 12, 31), datetime.date(2024, 2, 29)], np.array([2**63, 2**64 - 2048], "u8"))
write("inexact", ["x", "y"], np.array([1, 2**53 + 1], "i8"))
open("cut.parquet", "wb").write(open("large.parquet", "rb").read()[:-9])`)
	for name, want := range map[string]string{"subnormal": "0.1=5.960464478e-08 2=-3.051757812e-05", "large": "1969-12-31=9.223372037e+18 2024-02-29=1.844674407e+19"} {
		if got := spell(tensorOf(t, dir, long, "ingest.path="+name+".parquet")); got != want {
			t.Errorf("%s gives %s, want %s", name, got, want)
		}
	}
	_, err := survey(t, dir, long, "ingest.path=null.parquet")
	refused(t, err, problem.Data, "no values")
	_, err = survey(t, dir, long, "ingest.path=cut.parquet")
	refused(t, err, problem.Data, "cut.parquet")
	_, err = pipelines.Conversion{In: filepath.Join(dir, "inexact.parquet"), Out: filepath.Join(dir, "x.npy")}.Run(t.Context())
	refused(t, err, problem.Data, "9007199254740993")
}

func TestPythonReadsTheResults(t *testing.T) {
	t.Parallel()
	dir := files{"x.npy": testkit.NPY(t, testkit.Noisy(t, 1, 2, 0.1, 3, 5, 6, 4))}.In(t, t.TempDir())
	const pipeline = `{ingest: {path: x.npy}, reshape: {axes: [a, b, c, d], labels: {a: [é, "=1", 東京]}}, decompose: {rank: 2}, export: {arrays: [reconstruction, residuals, imputed, tensor]}}`
	run(t, dir, pipeline)
	run(t, dir, pipeline, "export.format=parquet", "export.dir=parquet")
	testkit.Python(t, dir, "-c", `
import io, json, numpy as np, pandas as pd, polars as pl, tensorly as tl
m, x = np.load("results/model.npz"), np.load("x.npy")
model, seen = tl.cp_to_tensor((m["weights"], [m[f"factor_{i}"] for i in range(4)])), ~np.isnan(x)
assert list(m["axes"]) == list("abcd") and list(m["labels_0"]) == ["é", "=1", "東京"]
for name, want in dict(tensor=x, reconstruction=model, residuals=x - model, imputed=np.where(seen, x, model)).items():
    np.testing.assert_allclose(np.load(f"results/{name}.npy"), want, atol=1e-12)
saved = io.BytesIO()
np.save(saved, np.load("results/tensor.npy"))
assert saved.getvalue() == open("results/tensor.npy", "rb").read()
r2x = 1 - np.nansum((x - model) ** 2) / np.nansum(x**2)
assert abs(json.load(open("results/diagnostics.json"))["fit"]["r2x"] - r2x) < 1e-12
text, packed = pd.read_csv("results/factors/a.csv", float_precision="round_trip"), pl.read_parquet("parquet/factors/a.parquet")
assert list(text["a"]) == ["é", "'=1", "東京"] and list(packed["a"]) == list(m["labels_0"])
assert (text.values[:, 1:] == m["factor_0"]).all() and (packed[:, 1:].to_numpy() == m["factor_0"]).all()
for name in ["trace", "slices"]:
    text, packed = pl.read_csv(f"results/{name}.csv", schema_overrides={"label": pl.String}), pl.read_parquet(f"parquet/{name}.parquet")
    assert text.drop("label", strict=False).equals(packed.drop("label", strict=False)), name`)
}
