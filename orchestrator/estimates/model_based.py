"""Mistakes counted without ground truth, from the probabilities of the labels.

The count that they imply is uncertain three times over: by chance; because they may all be off in the same direction,
by a log-normal factor that narrows as answers come in; and because the whole crowd may share an error. No vote shows
that last part, so no number of answers narrows it. Nor can votes show that the model's doubt is founded, so the lower
bound takes any part of it to be needless.
"""

import numpy as np

from orchestrator.estimates.population import SIMULATIONS, Mistakes

UNCHECKED_SPREAD, CHECKED_SPREAD = 1.2, 0.7  # of the logarithm of that factor
HALF_CHECKED = 200  # answers
SHARED = 0.3, 2.5  # a beta distribution for the share of rows lost to a shared error: median 0.03, 1 in 20 above 0.46


def mistakes(expected: float, rows: float, at_risk: float, answers: int, random: np.random.Generator) -> Mistakes:
    """Among some `rows`, of which a shared error could reach `at_risk`."""
    spread = CHECKED_SPREAD + (UNCHECKED_SPREAD - CHECKED_SPREAD) * HALF_CHECKED / (HALF_CHECKED + answers)
    seen = random.gamma(expected + 0.5, size=SIMULATIONS) * random.lognormal(0, spread, SIMULATIONS)
    seen = -rows * np.expm1(-seen / max(1, rows))
    few = np.floor(seen * random.random(SIMULATIONS))
    return Mistakes(expected, few, seen + random.beta(*SHARED, SIMULATIONS) * np.minimum(at_risk, rows - seen))
