"""Bayesian logistic regression on labels that are known only through noisy answers."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from orchestrator.arrays import Floats

MAX_STEPS = 25
SETTLED = 1e-2  # a gain in log-posterior too small for another step


@dataclass(frozen=True)
class Prior:
    """A normal belief about each weight."""

    mean: Floats
    spread: Floats


def fit(
    prior: Prior,
    features: Floats,
    evidence: Floats,
    offset: Floats | float = 0.0,
    start: Floats | None = None,
) -> Floats:
    """The most probable weights, by Newton's method. `evidence` is each row's log-likelihood ratio for "yes".

    The true label is summed out, so a row with weak evidence teaches little, and a row with none teaches
    nothing: the model's own guesses never come back to it as labels.
    """
    features, stiffness = np.asarray(features, float), prior.spread**-2.0

    def merit(weights: Floats) -> float:
        odds, moved = features @ weights + offset, weights - prior.mean
        likelihood = np.logaddexp(0, odds + evidence) - np.logaddexp(0, odds)
        return float(likelihood.sum() - stiffness @ moved**2 / 2)

    weights = prior.mean if start is None else start
    best = merit(weights)
    for _ in range(MAX_STEPS):
        odds = features @ weights + offset
        before, after = expit(odds), expit(odds + evidence)
        information = np.maximum(before * (1 - before) - after * (1 - after), (after - before) ** 2 / 4)
        slope = features.T @ (after - before) - stiffness * (weights - prior.mean)
        step = np.linalg.solve(np.diag(stiffness) + (features.T * information) @ features, slope)
        while (gain := merit(weights + step) - best) < -SETTLED:
            step /= 2
        weights, best = weights + step, best + gain
        if gain < SETTLED:
            break
    return weights
