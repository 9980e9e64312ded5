package pipelines_test

import (
	"testing"

	"github.com/tpipe-dev/tpipe/internal/testkit"
)

func TestPythonReadsTheResults(t *testing.T) {
	t.Parallel()
	dir := files{"x.npy": testkit.NPY(t, testkit.Noisy(t, 1, 2, 0.1, 3, 5, 6, 4))}.In(t, t.TempDir())
	const pipeline = `{ingest: {path: x.npy}, reshape: {axes: [a, b, c, d], labels: {a: [é, "=1", 東京]}},
decompose: {rank: 2}, export: {arrays: [reconstruction, residuals, imputed, tensor]}}`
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
