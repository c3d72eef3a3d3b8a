"""Multinomial logistic regression on labels that are known only through a likelihood (Raykar et al., 2010).

The true label is summed out, so a row with weak evidence teaches little and a row with none teaches nothing: the
classifier's own guesses never come back to it as labels. Every weight has a standard normal prior on the log-odds
between two classes, so a feature's scale says how much it is expected to matter.
"""

import numpy as np
from scipy.linalg import helmert, solve_triangular
from scipy.optimize import minimize
from scipy.sparse import csr_array, issparse

from orchestrator.arrays import Bools, Floats

STEPS = 40


def fit(design: Floats | csr_array, evidence: Floats, offset: Floats, weight: Floats | Bools | float = 1.0) -> Floats:
    """The most probable weights, by feature, fit and class.

    `evidence` is each row's log-likelihood by class, and `offset` is added to its scores. `weight` multiplies the
    rows' log-likelihoods. Give it a column for each of several fits, such as the folds of a cross-validation.
    """
    rows, classes = evidence.shape
    weights = np.broadcast_to(np.asarray(weight, float), (rows, np.shape(weight)[-1] if np.ndim(weight) else 1))
    contrasts = helmert(classes) / np.sqrt(2)  # only differences between classes matter
    shape = design.shape[1], weights.shape[1], classes - 1
    whitening = None if issparse(design) else _whitening(design, weights.mean(1))
    transposed = csr_array(design.T) if issparse(design) else design.T
    likelihood, offsets = np.exp(evidence - evidence.max(1, keepdims=True)).T[..., None], offset.T[..., None]

    def unpacked(flat: Floats) -> Floats:
        matrix = flat.reshape(shape[0], -1)
        return matrix if whitening is None else whitening @ matrix

    def loss(flat: Floats) -> tuple[float, Floats]:
        matrix = unpacked(flat)
        scores = np.tensordot(contrasts, (design @ matrix).reshape(rows, *shape[1:]), (0, 2)) + offsets
        before = np.exp(scores - scores.max(0)) + 1e-200
        after = before * likelihood
        totals = before.sum(0), after.sum(0)
        surprise = np.tensordot(weights * (after / totals[1] - before / totals[0]), contrasts, (0, 1))
        gradient = matrix - transposed @ surprise.reshape(rows, -1)
        gradient = gradient if whitening is None else whitening.T @ gradient
        return (matrix**2).sum() / 2 - (weights * np.log(totals[1] / totals[0])).sum(), gradient.ravel()

    best = np.zeros(np.prod(shape))
    if rows:
        options = {"maxiter": STEPS, "ftol": 1e-4, "maxcor": 5}
        best = minimize(loss, best, jac=True, method="L-BFGS-B", options=options).x
    return np.asarray(unpacked(best).reshape(shape) @ contrasts)


def fit_binary(
    design: Floats | csr_array, evidence: Floats, offset: Floats, weight: Floats | Bools | float = 1.0
) -> Floats:
    """The same in log-odds of "yes", by feature and fit."""
    return np.diff(fit(design, two_classes(evidence), two_classes(offset), weight))[..., 0]


def two_classes(log_odds: Floats) -> Floats:
    """Log-odds as scores for "no" and "yes"."""
    return np.column_stack([-log_odds / 2, log_odds / 2])


def _whitening(design: Floats, weights: Floats) -> Floats:
    """Dense features tend to be correlated. A search in these coordinates needs far fewer steps."""
    identity = np.eye(design.shape[1])
    curvature = identity + (design.T * weights) @ design / 16
    return np.asarray(solve_triangular(np.linalg.cholesky(curvature), identity, lower=True).T)
