"""Word vectors learned from the user's own text, so that nothing is downloaded.

They factorise the positive pointwise mutual information between words and their neighbours, which is what
word2vec does implicitly (Levy and Goldberg, 2014). Words that stand in the same places end up close.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array

from orchestrator.arrays import Floats, Ints

Vectors = NDArray[np.float32]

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
    directions, strengths = factorise(counts.tocsr())
    return unit_rows(directions * np.sqrt(strengths))


def unit_rows(vectors: Floats | Vectors) -> Vectors:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9), np.float32)


def factorise(matrix: csr_array) -> tuple[Floats, Floats]:
    """The leading left singular vectors and their values, weakest first, by a randomised decomposition."""
    basis = np.random.default_rng(0).normal(size=(matrix.shape[0], DIMENSIONS))
    for _ in range(POWER_STEPS):
        basis = np.linalg.qr(matrix @ (matrix.T @ basis))[0]
    projected = matrix.T @ basis
    squares, turn = np.linalg.eigh(projected.T @ projected)
    return basis @ turn, np.sqrt(np.abs(squares))
