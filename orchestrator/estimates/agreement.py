"""Krippendorff's alpha for nominal labels (Krippendorff 2011), with a 90% interval.

Alpha is 1 less the ratio of observed to expected disagreement. That ratio's variance over items comes from the delta
method, and its bounds from a gamma distribution, with half an unseen disagreement added to the upper one.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaincinv

from orchestrator.arrays import Ints
from orchestrator.questions import Estimate


def krippendorff_alpha(item: Ints, label: Ints) -> Estimate | None:
    """From each answer's item and label, as codes. None unless the items with several answers show two labels."""
    paired = np.bincount(item)[item] > 1
    if len(np.unique(label[paired])) < 2:
        return None
    tally = csr_array((np.ones(paired.sum()), (np.unique(item[paired], return_inverse=True)[1], label[paired])))
    answers, totals = tally.sum(axis=1), tally.sum(axis=0)
    disagreement, count = (answers**2 - (tally * tally).sum(axis=1)) / (answers - 1), totals.sum()
    expected = (count**2 - totals @ totals) / (count - 1)
    ratio, unseen = float(disagreement.sum() / expected), 2 / expected
    influence = (
        disagreement - ratio * (2 * (count * answers - tally @ totals) - expected * answers) / count
    ) / expected
    variance = float(influence.var() * len(answers) ** 2 / max(1, len(answers) - 1))
    least = _gamma_quantile(ratio, variance, 0.05) if variance > 1e-18 else ratio
    most = _gamma_quantile(ratio + unseen / 2, variance + unseen**2 / 2, 0.95)
    return Estimate(1 - ratio, max(-1.0, 1 - most), 1 - least)


def _gamma_quantile(mean: float, variance: float, quantile: float) -> float:
    return float(gammaincinv(mean**2 / variance, quantile) * variance / mean)
