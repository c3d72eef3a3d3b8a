"""Latent semantic analysis (Deerwester et al., 1990), which lets answers speak for texts with no word in common."""

import numpy as np
from scipy.sparse import csr_array

from orchestrator.arrays import Vectors
from orchestrator.learning.hashing import chunks
from orchestrator.learning.word_vectors import truncated_svd, unit_rows

ITEMS_TO_LEARN_FROM = 30_000
COLUMNS = 30_000  # the commonest


def topics(wording: csr_array, fitted: int) -> Vectors:
    """A unit vector for each item, learned from the first `fitted`.

    The strongest direction says only what all texts share, and is left out.
    """
    sample = wording[: fitted : 1 + fitted // ITEMS_TO_LEARN_FROM]
    counts = np.bincount(sample.indices)
    common = np.argsort(-counts, kind="stable")[: min(COLUMNS, np.count_nonzero(counts))]
    idf = np.log(sample.shape[0] / counts[common])

    def weighted(rows: csr_array) -> csr_array:
        rare = csr_array((rows[:, common] > 0) * idf)
        return csr_array(rare / np.sqrt(rare.power(2).sum(axis=1) + 1e-9)[:, None])

    directions = truncated_svd(weighted(sample).T)[0][:, 1:]
    return np.concatenate([unit_rows(weighted(wording[rows]) @ directions) for rows in chunks(wording.shape[0])])
