"""Record what the NumPy oracle does on small seeded tensors, for decompose's tests.

python record.py FOLDER_WITH_REFERENCE_PY OUT.json
"""

import importlib
import json
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

SWEEPS = 24


class Case(NamedTuple):
    name: str
    shape: tuple[int, ...]
    rank: int
    missing: float = 0.0
    fibers: bool = False  # whole fibers along the first mode are missing


CASES = [
    Case("order 3", (13, 9, 11), 4),
    Case("order 3, long first mode", (70, 4, 5), 3),
    Case("order 3, long middle mode", (4, 70, 5), 3),
    Case("order 3, long last mode", (5, 4, 70), 3),
    Case("order 4", (7, 6, 5, 8), 4),
    Case("order 3, some missing", (13, 9, 11), 3, 0.15),
    Case("order 3, most missing", (14, 12, 11), 2, 0.7),
    Case("order 4, some missing", (7, 6, 5, 8), 3, 0.2),
    Case("order 4, missing fibers", (6, 7, 5, 6), 5, 0.2, fibers=True),
]


def make(case: Case, rng: np.random.Generator) -> npt.NDArray[np.float64]:
    """Correlated components in noise, which keep ALS busy for all the sweeps."""
    x = np.zeros(case.shape)
    for _ in range(case.rank + 1):
        component = np.ones(())
        for n in case.shape:
            component = np.multiply.outer(component, rng.normal(0.8, 1, n))
        x += component
    x = np.round(x + 0.2 * x.std() * rng.normal(size=case.shape), 2)
    hidden = rng.random(case.shape[1:] if case.fibers else case.shape) < case.missing
    return np.where(hidden, np.nan, x)


def main() -> None:
    sys.dont_write_bytecode = True
    sys.path.insert(0, sys.argv[1])
    oracle = importlib.import_module("reference")
    rng = np.random.default_rng(1)
    lines = []
    for case in CASES:
        while True:
            x = make(case, rng)
            trace = oracle.cp_als(x, case.rank, SWEEPS, tolerance=0)[1]
            # Once a fit has settled, rounding alone decides the line search.
            if abs(trace[-1].r2x - trace[-2].r2x) > 1e-9:
                break
        record = {
            "name": case.name,
            "shape": case.shape,
            "rank": case.rank,
            "trace": [vars(sweep) for sweep in trace],
            "lambda": [] if case.missing else oracle.power(x, SWEEPS)[1],
            "cells": [None if np.isnan(v) else v for v in x.ravel().tolist()],
        }
        lines.append(json.dumps(record, separators=(",", ":")))
    Path(sys.argv[2]).write_text("[\n" + ",\n".join(lines) + "\n]\n")


if __name__ == "__main__":
    main()
