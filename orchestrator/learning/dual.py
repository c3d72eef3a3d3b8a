"""The regression of `classifier` in its dual form, for far more features than rows (Zhu and Hastie, 2005).

The best weights are a sum of the rows, so the search is for a coefficient on each row, by conjugate gradients.
Arrays are indexed by row, fit and class, in single precision.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.sparse import csr_array, issparse

from orchestrator.arrays import Bools, Floats, Vectors

STEPS = 30
NEGLIGIBLE = -18.0  # log-odds: products of smaller chances would underflow, which is slow
LONGEST_STEP = 3.0  # in any score: further out, the curvature is no guide
# A gain in log-posterior, for each row and bit of its label, below which two steps running end the search.
ENOUGH = 1e-3


def fit_dual(
    blocks: Sequence[csr_array | Vectors], evidence: Floats, offset: Floats, kept: Bools, shared: Floats
) -> tuple[Vectors, Vectors]:
    """The coefficients, and the weights of the `shared` features by feature and fit.

    A block's weights are its transpose times the coefficients. `kept` has the rows of each fit as a column.
    """
    rows, classes = evidence.shape
    shape, mask = (rows, kept.shape[1], classes), kept[..., None].astype(np.float32)
    common, logs = shared.astype(np.float32), evidence - evidence.max(1, keepdims=True)
    likelihood = np.exp(np.maximum(logs, 2 * NEGLIGIBLE), dtype=np.float32)[:, None]
    scores = np.broadcast_to(offset[:, None], shape).astype(np.float32)
    kernel = _kernel(blocks, columns=shape[1] * classes)
    coefficients, direction, moved, last = (np.zeros(shape, np.float32) for _ in range(4))
    weights, turn, last_pull = (np.zeros((len(common), shape[1]), np.float32) for _ in range(3))
    last_size, gains = np.full(shape[1], np.inf, np.float32), [np.inf]
    for _ in range(STEPS):
        before = np.exp(np.maximum(scores - scores.max(2, keepdims=True), NEGLIGIBLE))
        before, after = _shares(before), _shares(before * likelihood)
        surprise = (after - before) * mask
        # A class's weight has variance 1/2, which gives 1 to the log-odds between two.
        ascent, pull = (
            np.asarray(surprise / 2 - coefficients, np.float32),
            np.einsum("src,rfc->sf", common, surprise) - weights,
        )
        effect = kernel(ascent.reshape(rows, -1)).reshape(shape)
        size = 2 * _dot(ascent, effect) + (pull**2).sum(0)
        momentum = np.maximum(size - 2 * _dot(last, effect) - (last_pull * pull).sum(0), 0) / last_size
        direction, moved = ascent + momentum[:, None] * direction, effect + momentum[:, None] * moved
        turn, last, last_pull, last_size = pull + momentum * turn, ascent, pull, size + 1e-9
        change = moved + np.einsum("src,sf->rfc", common, turn)
        slope = 2 * _dot(direction, effect) + (turn * pull).sum(0)
        bend = np.maximum(_variance(change, before) - _variance(change, after), 0) * kept
        step = slope / (2 * _dot(direction, moved) + (turn**2).sum(0) + bend.sum(0) + 1e-9)
        step /= np.maximum(np.abs(step) * np.maximum(change.max(0), -change.min(0)).max(1) / LONGEST_STEP, 1)
        coefficients += step[:, None] * direction
        scores += step[:, None] * change
        weights += step * turn
        gains.append((step * slope).max())
        if max(gains[-2:]) < ENOUGH * rows * np.log2(classes):
            break
    return coefficients, weights


def _kernel(blocks: Sequence[csr_array | Vectors], columns: int) -> Callable[[Vectors], Vectors]:
    """Multiplication by the rows' inner products. These are worth working out only for many columns."""
    pairs = [(block, block.T) for block in blocks]
    if blocks[0].shape[0] > 15 * columns:
        return lambda values: np.asarray(sum(block @ (transposed @ values) for block, transposed in pairs))
    products = (block @ transposed for block, transposed in pairs)
    gram = sum(csr_array(each).toarray() if issparse(each) else each for each in products)
    return lambda values: np.asarray(gram @ values)


def _shares(weights: Vectors) -> Vectors:
    return np.asarray(weights / np.einsum("rfc->rf", weights)[..., None])


def _dot(first: Vectors, second: Vectors) -> Vectors:
    return np.asarray(np.einsum("rfc,rfc->f", first, second))


def _variance(values: Vectors, chances: Vectors) -> Vectors:
    weighted = values * chances
    return np.asarray(np.einsum("rfc,rfc->rf", weighted, values) - np.einsum("rfc->rf", weighted) ** 2)
