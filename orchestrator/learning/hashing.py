"""Feature hashing (Weinberger et al., 2009), on arrays of integer keys.

scikit-learn's FeatureHasher takes one string at a time, and measured five times as slow on 100,000 items.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from orchestrator.arrays import Floats, Ints

COLUMN_BITS = 24
CHUNK = 20_000  # items described at once
_STIR = -0x61C8864680B583EB  # 2**64 over the golden ratio, as a signed number


@dataclass(frozen=True)
class Family:
    """Features of one kind: which item has which, and how strongly. Repeats add up, to at most 1."""

    spread: float  # the standard deviation of their weights, before any answer
    item: Ints
    key: Ints
    strength: Floats | float = 1.0


def joint(*keys: Ints | int) -> Ints:
    """One key for several, in order."""
    mixed = np.ones(1, np.int64)
    for key in keys:
        mixed = (mixed + key) * _STIR
        mixed ^= mixed >> 29
    return mixed


def chunks(items: int) -> list[Ints]:
    return np.array_split(np.arange(items), 1 + items // CHUNK)


def hashed(items: int, describe: Callable[[Ints], Iterable[Family]], fitted: int | None = None) -> csr_array:
    """Items x features. `describe` gets some of the items, and numbers them from 0.

    What fewer than two of the first `fitted` items have is left out.
    """
    parts, counts = [], np.zeros(2**COLUMN_BITS, np.int32)
    for rows in chunks(items):
        part = csr_array((len(rows), len(counts)), dtype=np.float32)
        for number, family in enumerate(describe(rows)):
            part += _matrix(family, number, part.shape)
        counted = len(rows) if fitted is None else np.count_nonzero(rows < fitted)
        np.add.at(counts, part.indices[: part.indptr[counted]], np.int32(1))
        parts.append(part)
    shared = np.flatnonzero(counts > 1)
    column = counts
    column[:], column[shared] = -1, np.arange(len(shared))
    return _stacked(parts, column, len(shared))


def _matrix(family: Family, number: int, shape: tuple[int, int]) -> csr_array:
    column = joint(number, family.key) % shape[1]
    strength = np.broadcast_to(np.float32(family.strength), column.shape)
    matrix = csr_array((strength, (family.item.astype(np.int32), column.astype(np.int32))), shape=shape)
    matrix.data = np.minimum(matrix.data, 1) * np.float32(family.spread)
    return matrix


def _stacked(parts: list[csr_array], column: Ints, width: int) -> csr_array:
    """The parts are used up one by one, so that there are never two whole copies."""
    most = sum(part.nnz for part in parts)
    data, indices, starts = np.empty(most, np.float32), np.empty(most, np.int32), [np.zeros(1, np.int32)]
    while parts:
        part, filled = parts.pop(0), starts[-1][-1]
        part.indices = column[part.indices]
        part.data[part.indices < 0] = 0
        part.eliminate_zeros()
        data[filled : filled + part.nnz], indices[filled : filled + part.nnz] = part.data, part.indices
        starts.append(filled + part.indptr[1:])
    indptr = np.concatenate(starts)
    return csr_array((data[: indptr[-1]], indices[: indptr[-1]], indptr), shape=(len(indptr) - 1, width))
