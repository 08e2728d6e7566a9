"""What the Python tests of the analyses share."""

import h5py
import numpy as np


def kabsch(x, y, weights):
    """The RMSD after the best proper rotation."""
    weights = weights / weights.sum()
    x, y = x - weights @ x, y - weights @ y
    u, _, vt = np.linalg.svd((x.T * weights) @ y)
    u[:, 2] *= np.linalg.det(u @ vt)
    return np.sqrt(weights @ ((x @ u @ vt - y) ** 2).sum(1))


def largest_dataset(path):
    """The matrix or the grid of a result file."""
    with h5py.File(path) as file:
        return max(file.values(), key=lambda dataset: dataset.size)[:]
