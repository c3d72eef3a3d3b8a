"""A proportion from a weighted sample: Wilson's interval on Kish's effective sample size."""

from collections.abc import Sequence
from math import sqrt

from orchestrator.questions import Estimate

Z = 1.645  # for 90%


def proportion(sample: Sequence[tuple[bool, float]]) -> Estimate:
    """Each member is an outcome, and how many it stands for."""
    total = sum(weight for _, weight in sample)
    value = sum(weight for outcome, weight in sample if outcome) / total
    slack = Z**2 * sum(weight**2 for _, weight in sample) / total**2
    middle, half = value + slack / 2, sqrt(slack * max(0, value * (1 - value)) + slack**2 / 4)
    return Estimate(value, max(0, middle - half) / (1 + slack), (middle + half) / (1 + slack), basis="review")
