"""Precision and recall without ground truth, from the probabilities of the labels.

The probabilities give the number of wrong "yes" and wrong "no" labels to expect. Each count is uncertain twice
over: by chance, and because the probabilities may all be off in the same direction. The second part is a
log-normal factor, wide for a model that nobody has checked and narrower as answers come in.
"""

import numpy as np

from orchestrator.arrays import Floats
from orchestrator.questions import Estimate

DRAWS = 4_000
UNCHECKED_SPREAD, CHECKED_SPREAD = 1.2, 0.7  # of the logarithm of that factor
HALF_CHECKED = 200  # answers


def precision_and_recall(chance: Floats, answers: int) -> dict[str, Estimate]:
    """Each with its 90% interval. Recall is among the tuples: it knows of nothing that is not one."""
    random = np.random.default_rng(0)
    yes = chance > 0.5
    unchecked = HALF_CHECKED / (HALF_CHECKED + answers)
    spread = CHECKED_SPREAD + (UNCHECKED_SPREAD - CHECKED_SPREAD) * unchecked

    def mistakes(doubts: Floats) -> Floats:
        expected = random.gamma(doubts.sum() + 0.5, size=DRAWS) * random.lognormal(0, spread, DRAWS)
        return -len(doubts) * np.expm1(-expected / max(1, len(doubts)))

    right, missed = yes.sum() - mistakes(1 - chance[yes]), mistakes(chance[~yes])
    if not yes.any():
        return dict.fromkeys(("precision", "recall"), Estimate(0.0, 0.0, 1.0))
    return {"precision": _interval(right / yes.sum()), "recall": _interval(right / (right + missed + 1e-9))}


def _interval(draws: Floats) -> Estimate:
    low, middle, high = np.quantile(draws, [0.05, 0.5, 0.95])
    return Estimate(round(float(middle), 3), float(np.floor(low * 1e3) / 1e3), float(np.ceil(high * 1e3) / 1e3))
