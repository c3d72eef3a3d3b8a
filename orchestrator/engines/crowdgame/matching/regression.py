"""Bayesian logistic regression on labels that are known only through noisy answers."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from orchestrator.votes.ballots import Floats

MAX_STEPS = 25
SETTLED = 1e-2  # a gain in log-posterior too small for another step


@dataclass(frozen=True)
class Weights:
    """A Gaussian belief about the weights."""

    mean: Floats
    precision: Floats  # the inverse of the covariance

    def variance(self, features: Floats) -> Floats:
        """How unsure each row's log-odds are."""
        root = np.linalg.cholesky(np.linalg.inv(self.precision)).astype(features.dtype)
        return np.asarray(np.square(features @ root).sum(axis=1), float)


def fit(
    prior: Weights,
    features: Floats,
    evidence: Floats,
    offset: Floats | float = 0.0,
    start: Floats | None = None,
) -> Weights:
    """The posterior by Laplace's method. `evidence` is each row's log-likelihood ratio for "yes".

    The true label is summed out, so a row with weak evidence teaches little, and a row with none teaches
    nothing: the model's own guesses never come back to it as labels.
    """
    features = np.asarray(features, float)

    def merit(weights: Floats) -> float:
        odds, moved = features @ weights + offset, weights - prior.mean
        likelihood = np.logaddexp(0, odds + evidence) - np.logaddexp(0, odds)
        return float(likelihood.sum() - moved @ prior.precision @ moved / 2)

    weights = prior.mean if start is None else start
    best = merit(weights)
    for _ in range(MAX_STEPS):
        odds = features @ weights + offset
        before, after = expit(odds), expit(odds + evidence)
        information = np.maximum(before * (1 - before) - after * (1 - after), (after - before) ** 2 / 4)
        precision = prior.precision + (features.T * information) @ features
        step = np.linalg.solve(precision, features.T @ (after - before) - prior.precision @ (weights - prior.mean))
        while (gain := merit(weights + step) - best) < -SETTLED:
            step /= 2
        weights, best = weights + step, best + gain
        if gain < SETTLED:
            break
    return Weights(weights, precision)
