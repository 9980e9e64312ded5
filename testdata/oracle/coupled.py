"""A coupled fit in plain NumPy, which the tests follow sweep by sweep.

It reads block0.npy, block1.npy, ... and start0.npy, start1.npy, ... from the working folder, and prints each sweep's R2X.
The arguments are the number of sweeps, and for each block its axes as letters and its scale: 20 abc 1 ad 0.5
"""

import sys

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def design(axes: str, factors: dict[str, Array], weights: Array, without: str) -> Array:
    """Return a column for each component, and a row for each cell of one slice of an axis."""
    others = [axis for axis in axes if axis != without]
    spec = ",".join(axis + "r" for axis in others) + ",r->" + "".join(others) + "r"
    product: Array = np.einsum(spec, *(factors[axis] for axis in others), weights)
    return product.reshape(-1, len(weights))


def solve(rows: list[Array], values: list[Array]) -> Array:
    """Return the least-squares solution over the values that are not missing."""
    a, y = np.vstack(rows), np.concatenate(values)
    return np.asarray(np.linalg.lstsq(a[~np.isnan(y)], y[~np.isnan(y)])[0], dtype=np.float64)


def main() -> None:
    names = sys.argv[2::2]
    blocks = [np.load(f"block{i}.npy") * float(scale) for i, scale in enumerate(sys.argv[3::2])]
    factors = {axis: np.load(f"start{i}.npy") for i, axis in enumerate(sorted(set("".join(names))))}
    ones = np.ones(factors["a"].shape[1])
    weights = [ones * float(scale) for scale in sys.argv[3::2]]
    for _ in range(int(sys.argv[1])):
        for axis, factor in factors.items():
            users = [b for b, axes in enumerate(names) if axis in axes]
            rows = [design(names[b], factors, weights[b], axis) for b in users]
            for i in range(len(factor)):
                factor[i] = solve(rows, [blocks[b].take(i, names[b].index(axis)).ravel() for b in users])
        left = 0.0
        for b, axes in enumerate(names):
            if all("".join(names).count(axis) > 1 for axis in axes):  # no axis of its own can carry its weights
                weights[b] = solve([design(axes, factors, ones, "")], [blocks[b].ravel()])
            left += np.nansum((blocks[b].ravel() - design(axes, factors, ones, "") @ weights[b]) ** 2)
        print(1 - left / sum(np.nansum(x**2) for x in blocks))


if __name__ == "__main__":
    main()
