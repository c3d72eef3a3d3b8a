"""Krippendorff's alpha for nominal labels (Krippendorff 2011), with a 90% interval.

Alpha is 1 less the ratio of observed to expected disagreement. That ratio's variance over items comes from the delta
method, and its bounds from a gamma distribution. The upper one adds half an unseen disagreement, and the lower one an
unseen agreement on the rarest label, of which a small sample often shows none.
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
    item, label = (np.unique(each[paired], return_inverse=True)[1] for each in (item, label))
    ratio, variance, unseen = _ratio(item, label)
    most = _gamma_quantile(ratio + unseen / 2, variance + unseen**2 / 2, 0.95)
    new_item, rarest = item.max() + 1, np.bincount(label).argmin()
    kinder, variance, _ = _ratio(np.append(item, [new_item] * 2), np.append(label, [rarest] * 2))
    least = _gamma_quantile(kinder, variance, 0.05) if variance > 1e-18 else kinder
    return Estimate(1 - ratio, max(-1.0, 1 - most), 1 - min(least, ratio))


def _ratio(item: Ints, label: Ints) -> tuple[float, float, float]:
    """Observed over expected disagreement, its variance, and what one more disagreeing pair would add to it."""
    tally = csr_array((np.ones(len(item)), (item, label)))
    answers, totals = tally.sum(axis=1), tally.sum(axis=0)
    disagreement, count = (answers**2 - (tally * tally).sum(axis=1)) / (answers - 1), totals.sum()
    expected = (count**2 - totals @ totals) / (count - 1)
    ratio = float(disagreement.sum() / expected)
    influence = disagreement - ratio * (2 * (count * answers - tally @ totals) - expected * answers) / count
    return ratio, float((influence / expected).var() * len(answers) ** 2 / max(1, len(answers) - 1)), 2 / expected


def _gamma_quantile(mean: float, variance: float, quantile: float) -> float:
    return float(gammaincinv(mean**2 / variance, quantile) * variance / mean)
