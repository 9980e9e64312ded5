"""`write` saves labelled arrays of many types, and prints their names. `check` compares them with what came back."""

import sys

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from pyarrow import feather

VALUES = ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "?"]
LABELS = [
    np.array(["z", "1.0", "A", "a", "2024/01/02"]),
    np.array([2**53 + 1, -3, 2**53]),
    np.array([2**64 - 1, 7], "u8"),
    np.array([200, 3], "u1"),
    np.array([0.3, 0.1], "f4"),
    np.array([0.1 + 0.2, 0.3, 1e-7]),
    np.array([True, False]),
    np.array(["2024-03-01", "1969-12-31"], "M8[D]"),
    np.array(["2024-03", "2023-12"], "M8[M]"),
    np.array(["2024-03-01T12:00:01", "2024-03-01T00:00:00"], "M8[s]"),
    np.array(["2024-03-01T12:00:00.000000001", "1960-01-01T00:00:00.5"], "M8[ns]"),
    np.array([1500, 20], "m8[ms]"),
]

if sys.argv[1] == "write":
    for i, (kind, labels) in enumerate(zip(VALUES, LABELS)):
        x = (np.random.default_rng(i).random((len(labels), 3)) * 100).astype(kind)
        if x.dtype.kind == "f":
            x[0, 1] = np.nan
        np.savez(f"x{i}.npz", level=x, axes=["a", "b"], labels_0=labels, labels_1=["c", "a", "b"])
        print(f"x{i}")
    frame = pd.DataFrame({"day": [2, 2, 10, 10], "site": ["p", "q"] * 2, "level": np.array([0.1, 2, 3, 4], "f4")})
    frame.set_index(["day", "site"]).to_parquet("frame.parquet")
    pd.DataFrame({"a": ["x", "y"], "v": [1, 2**53 + 1]}).to_parquet("inexact.parquet")
else:
    for i in range(len(VALUES)):
        original = np.load(f"x{i}.npz")
        for extension, read in {"parquet": pq.read_table, "arrow": feather.read_table}.items():
            table, back = read(f"x{i}.{extension}"), np.load(f"x{i}.{extension}.npz")
            np.testing.assert_array_equal(table["level"].to_numpy(), original["level"].ravel(), strict=True)
            if original["labels_0"].dtype.kind != "m":
                assert (table["a"].to_numpy()[::3] == original["labels_0"]).all(), table
            for key in original:
                np.testing.assert_array_equal(back[key], original[key], strict=True)
    back = np.load("frame.npz")
    np.testing.assert_array_equal(back["level"], np.array([[0.1, 2], [3, 4]], "f4"), strict=True)
    np.testing.assert_array_equal(back["labels_0"], np.array([2, 10]), strict=True)
