"""The peers of the benchmark. `peers.py JOB ARGUMENT...` prints the job's seconds."""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np


def best(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def positive_start(shape: tuple[int, ...], rank: int) -> list[Any]:
    return [np.random.default_rng(n).random((n, rank)) for n in shape]


def baseline_sweep(path: str, rank: str, sweeps: str) -> float:
    import baseline

    x = np.load(path)
    start = positive_start(x.shape, int(rank))
    return best(lambda: baseline.sweeps(x, list(start), int(sweeps))) / int(sweeps)


def baseline_start(path: str, rank: str) -> float:
    import baseline

    x = np.load(path)
    return best(lambda: baseline.svd_start(x, int(rank)))


def tensorly_fit(path: str, rank: int, method: str) -> Callable[..., object]:
    from tensorly import decomposition

    x = np.load(path)
    mask = {"mask": (~np.isnan(x)).astype(float)} if np.isnan(x).any() else {}
    x = np.nan_to_num(x)
    return lambda **options: getattr(decomposition, method)(x, rank, **mask, **options)


def tensorly_sweep(path: str, rank: str, sweeps: str, method: str) -> float:
    """Subtracts a fit of one sweep, so that setting up does not count."""
    fit = tensorly_fit(path, int(rank), method)

    def timed(count: int) -> float:
        return best(lambda: fit(init="random", random_state=0, n_iter_max=count, tol=1e-300), repeats=2)

    return (timed(1 + int(sweeps)) - timed(1)) / int(sweeps)


def tensorly_start(path: str, rank: str, starts: str) -> float:
    """One random start, on average, with the line search and tpipe's limits."""
    fit = tensorly_fit(path, int(rank), "parafac")
    began = time.perf_counter()
    for seed in range(int(starts)):
        fit(init="random", random_state=seed, n_iter_max=2500, tol=1e-8, linesearch=True)
    return (time.perf_counter() - began) / int(starts)


def tensorly_script(path: str, rank: str) -> float:
    """The caller times the whole process."""
    return best(tensorly_fit(path, int(rank), "parafac"), repeats=1)


def baseline_answer(path: str, rank: str, error: str, limit: str) -> float:
    """The time until the share of the sum of squares that is left falls to error, or infinity after limit seconds."""
    import baseline

    x = np.load(path)
    began = time.perf_counter()
    total, factors = float(x.ravel() @ x.ravel()), baseline.svd_start(x, int(rank))
    while time.perf_counter() - began < float(limit):
        if 1 - baseline.sweeps(x, factors, 1) / total <= float(error):
            return time.perf_counter() - began
    return float("inf")


def tensorly_answer(path: str, rank: str, error: str, limit: str) -> float:
    """As baseline_answer, with the line search. The start is random, since TensorLy's SVD start takes longer than the fit."""
    fit = tensorly_fit(path, int(rank), "parafac")
    began, reached = time.perf_counter(), float("inf")

    def stop(_model: object, relative: float) -> bool:
        nonlocal reached
        if relative**2 <= float(error):
            reached = time.perf_counter() - began
        return min(reached, float(limit)) <= time.perf_counter() - began

    fit(init="random", random_state=0, n_iter_max=10**6, tol=1e-300, linesearch=True, callback=stop)
    return reached


def pines_write(path: str) -> float:
    """Writes the Indian Pines hyperspectral image (Baumgardner, Biehl and Landgrebe, 2015), which comes with TensorLy."""
    from tensorly.datasets import load_indian_pines

    np.save(path, np.ascontiguousarray(load_indian_pines().tensor, dtype=float))
    return 0


def tensorly_coupled(shape: str, columns: str, rank: str) -> float:
    """A sweep on a complete tensor and matrix, since TensorLy's coupled fit takes no gaps."""
    from tensorly.decomposition._cmtf_als import coupled_matrix_tensor_3d_factorization as fit

    random = np.random.default_rng(0)
    x = random.random([int(n) for n in shape.split(",")])
    y = random.random((len(x), int(columns)))

    def timed(count: int) -> float:
        return best(lambda: fit(x, y, int(rank), init="random", n_iter_max=count, tol=0), repeats=2)

    return (timed(21) - timed(1)) / 20


def polars_write(path: str, shape: str) -> float:
    """Writes a long table, as CSV and as Parquet, with its rows in random order."""
    import polars as pl

    lengths = [int(n) for n in shape.split(",")]
    random = np.random.default_rng(0)
    index = np.unravel_index(random.permutation(int(np.prod(lengths))), lengths)
    table = pl.DataFrame({"a": index[0], "b": index[1], "c": index[2], "value": random.normal(size=len(index[0]))})
    table = table.with_columns(pl.format(name + "_{}", name).alias(name) for name in "abc")
    table.write_csv(path + ".csv")
    table.write_parquet(path + ".parquet")
    return 0


def polars_load(path: str) -> float:
    import polars as pl

    def load() -> None:
        if path.endswith(".csv"):
            table = pl.read_csv(path, schema_overrides={name: pl.Categorical(name) for name in "abc"})
        else:
            table = pl.read_parquet(path).with_columns(pl.col(name).cast(pl.Categorical(name)) for name in "abc")
        codes = tuple(table[name].to_physical().to_numpy() for name in "abc")
        x = np.full([int(c.max()) + 1 for c in codes], np.nan)
        x[codes] = table["value"].to_numpy()

    return best(load)


def pandas_write(path: str, layout: str) -> float:
    """Writes a million cells: 250,000 rows with three labels and a value, or 10,000 with two labels and 98 values."""
    import pandas as pd

    lengths = {"a": 100, "b": 50, "c": 50} if layout == "long" else {"a": 100, "b": 100, "c": 98}
    index = pd.MultiIndex.from_product(
        [[f"{name}_{i}" for i in range(n)] for name, n in lengths.items()], names=list(lengths)
    )
    table = pd.DataFrame({"value": np.random.default_rng(0).normal(size=len(index))}, index).reset_index()
    if layout == "wide":
        table = table.pivot_table(index=["a", "b"], columns="c", values="value").reset_index()
    table.to_excel(path, index=False)
    return 0


def pandas_load(path: str) -> float:
    import pandas as pd

    def load() -> None:
        table = pd.read_excel(path)
        if "value" not in table:
            table = table.melt(["a", "b"], var_name="c")
        codes = tuple(pd.factorize(table[name])[0] for name in "abc")
        x = np.full([int(c.max()) + 1 for c in codes], np.nan)
        x[codes] = table["value"].to_numpy()

    return best(load, repeats=2)


if __name__ == "__main__":
    print(globals()[sys.argv[1]](*sys.argv[2:]))
