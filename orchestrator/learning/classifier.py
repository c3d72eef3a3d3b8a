"""Multinomial logistic regression on labels that are known only through a likelihood (Raykar et al., 2010).

The true label is summed out, so a row with weak evidence teaches little and a row with none teaches nothing: the
classifier's own guesses never come back to it as labels. Every weight has a standard normal prior on the log-odds
between two classes, so a feature's scale says how much it is expected to matter.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import helmert, solve_triangular
from scipy.optimize import minimize
from scipy.sparse import csr_array, issparse

from orchestrator.arrays import Bools, Floats, Ints

STEPS = 40


class Weights(NamedTuple):
    by_class: Floats  # by feature, fit and class
    shared: Floats  # by feature and fit


def fit(
    design: Floats | csr_array,
    evidence: Floats,
    offset: Floats,
    weight: Floats | Bools | float = 1.0,
    shared: Floats | None = None,
) -> Weights:
    """The most probable weights.

    `evidence` is each row's log-likelihood by class, and `offset` is added to its scores. `weight` multiplies the
    rows' log-likelihoods. Give it a column for each of several fits, such as the folds of a cross-validation.
    `shared` features, by feature, row and class, have one weight for all classes (McFadden's conditional logit).
    """
    rows, classes = evidence.shape
    weights = np.broadcast_to(np.asarray(weight, float), (rows, np.shape(weight)[-1] if np.ndim(weight) else 1))
    shared = np.zeros((0, rows, classes)) if shared is None else shared
    contrasts = helmert(classes) / np.sqrt(2)  # only differences between classes matter
    shape = design.shape[1], weights.shape[1], classes - 1
    whitening = None if issparse(design) else _whitening(design, weights.mean(1))
    transposed = csr_array(design.T) if issparse(design) else design.T
    likelihood, offsets = np.exp(evidence - evidence.max(1, keepdims=True)).T[..., None], offset.T[..., None]
    by_cell = shared.transpose(2, 1, 0).reshape(rows * classes, len(shared))

    def unpacked(flat: Floats) -> tuple[Floats, Floats]:
        matrix, common = np.split(flat, [np.prod(shape)])
        matrix = matrix.reshape(shape[0], -1)
        return matrix if whitening is None else whitening @ matrix, common.reshape(-1, shape[1])

    def loss(flat: Floats) -> tuple[float, Floats]:
        matrix, common = unpacked(flat)
        scores = np.tensordot(contrasts, (design @ matrix).reshape(rows, *shape[1:]), (0, 2)) + offsets
        scores += (by_cell @ common).reshape(scores.shape)
        before = np.exp(scores - scores.max(0)) + 1e-200
        after = before * likelihood
        totals = before.sum(0), after.sum(0)
        surprise = weights * (after / totals[1] - before / totals[0])
        gradient = matrix - transposed @ np.tensordot(surprise, contrasts, (0, 1)).reshape(rows, -1)
        gradient = gradient if whitening is None else whitening.T @ gradient
        cost = ((matrix**2).sum() + (common**2).sum()) / 2 - (weights * np.log(totals[1] / totals[0])).sum()
        return cost, np.append(gradient, common - by_cell.T @ surprise.reshape(-1, shape[1]))

    best = np.zeros(np.prod(shape) + len(shared) * shape[1])
    if rows:
        options = {"maxiter": STEPS, "ftol": 1e-4, "maxcor": 5}
        best = minimize(loss, best, jac=True, method="L-BFGS-B", options=options).x
    matrix, common = unpacked(best)
    return Weights(matrix.reshape(shape) @ contrasts, common)


def fit_binary(
    design: Floats | csr_array, evidence: Floats, offset: Floats, weight: Floats | Bools | float = 1.0
) -> Floats:
    """The same in log-odds of "yes", by feature and fit."""
    return np.diff(fit(design, two_classes(evidence), two_classes(offset), weight).by_class)[..., 0]


def two_classes(log_odds: Floats) -> Floats:
    """Log-odds as scores for "no" and "yes"."""
    return np.column_stack([-log_odds / 2, log_odds / 2])


def label_evidence(labels: Ints, classes: int, strength: float) -> Floats:
    """Labels (-1 for none) as log-likelihoods, each that much higher for its own class than for the others."""
    return np.asarray(-strength * ((labels[:, None] != np.arange(classes)) & (labels[:, None] >= 0)))


def _whitening(design: Floats, weights: Floats) -> Floats:
    """Dense features tend to be correlated. A search in these coordinates needs far fewer steps."""
    identity = np.eye(design.shape[1])
    curvature = identity + (design.T * weights) @ design / 16
    return np.asarray(solve_triangular(np.linalg.cholesky(curvature), identity, lower=True).T)
