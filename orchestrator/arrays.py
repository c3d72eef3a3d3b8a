"""The types of NumPy array that the numerical code passes around, and ranking within groups."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Vectors = NDArray[np.float32]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def ranks(group: Ints, score: Floats) -> Ints:
    """Each entry's place within its group, from 0 for the highest score."""
    order = np.lexsort((-score, group))
    counts = np.bincount(group)
    result = np.empty(len(group), np.int64)
    result[order] = np.arange(len(group)) - (np.cumsum(counts) - counts)[group[order]]
    return result
