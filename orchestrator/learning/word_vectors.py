"""Word vectors learned from the user's own text, so that nothing is downloaded.

They factorise the positive pointwise mutual information between words and their neighbours, which is what
word2vec does implicitly (Levy and Goldberg, 2014). Words that stand in the same places end up close.
"""

import numpy as np
from scipy.sparse import coo_array, csr_array

from orchestrator.arrays import Floats, Ints, Vectors

DIMENSIONS = 48
WINDOW = 2  # words on either side
SMOOTHING = 0.75  # flattens the neighbours' frequencies, or rare ones would dominate
POWER_STEPS = 3


def embed(sequence: Ints, words: int) -> Vectors:
    """A unit vector for each word, given all the text as word codes, with -1 for a gap."""
    steps = range(1, WINDOW + 1)
    before = np.concatenate([sequence[:-step] for step in steps])
    after = np.concatenate([sequence[step:] for step in steps])
    both = (before >= 0) & (after >= 0)
    before, after = before[both], after[both]
    cells = np.append(before, after), np.append(after, before + words)  # the two sides count apart
    counts = coo_array((np.ones(2 * len(before)), cells), shape=(words, 2 * words)).tocsr().tocoo()
    neighbours = counts.sum(axis=0) ** SMOOTHING
    expected = counts.sum(axis=1)[counts.row] * neighbours[counts.col] / max(neighbours.sum(), 1)
    counts.data = np.maximum(np.log(counts.data / expected), 0)
    directions, strengths = truncated_svd(counts.tocsr())
    return unit_rows(directions * np.sqrt(strengths))


def unit_rows(vectors: Floats | Vectors) -> Vectors:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9), np.float32)


def truncated_svd(matrix: csr_array) -> tuple[Floats, Floats]:
    """The leading left singular vectors and their values, strongest first (Halko, Martinsson and Tropp, 2011)."""
    from sklearn.utils.extmath import randomized_svd  # slow to import, and needed only to prepare data

    if not matrix.nnz:
        return np.zeros((matrix.shape[0], 1)), np.zeros(1)
    vectors, values, _ = randomized_svd(matrix, DIMENSIONS, n_oversamples=0, n_iter=POWER_STEPS, random_state=0)
    return vectors, values
