"""Bias-corrected temperature scaling (Alexandari, Kundaje and Shrikumar, 2020), with a lapse rate.

A prior may be too sure, favour a class, or lapse: know nothing of some items, however sure it is of them. It is
refitted with the annotators, so that they don't take the blame. Arrays are indexed by class and item.
"""

import numpy as np
from scipy.special import expit, logit, softmax

from orchestrator.arrays import Floats

SHIFT_TAILS = 2  # degrees of freedom: a prior is seldom far out, but it may expect a class that isn't there
LAPSE, LAPSE_SPREAD = 0.01, 1.7  # the spread is of its log-odds


class Calibration:
    """The parameters are the logarithm of a factor on the scores, the lapse's log-odds, and each class's shift.

    Where the prior lapses, an item's class is drawn from the `base_rates`. One column of `scores` may serve all
    items, and then `assumed` more items are spread evenly over the classes.
    """

    def __init__(
        self, scores: Floats, base_rates: Floats, shift_spread: float, factor_spread: float, assumed: float = 0.0
    ) -> None:
        self._assumed = assumed / len(scores)
        self._scores, self._base_rates, classes = scores - scores.mean(0), base_rates[:, None], len(scores)
        self._precision = np.array([factor_spread, LAPSE_SPREAD, *[shift_spread / 2] * classes]) ** -2
        self.values = np.zeros(2 + classes)
        self.least, self.most = np.array([-3, -5, *[-30] * classes]), np.array([2, 6, *[30] * classes])

    def curvature(self, items: float) -> Floats:
        """Roughly, of the log-posterior along each parameter."""
        classes = len(self._scores)
        return np.asarray(self._precision + items / 10 * np.array([1, self.lapse, *[1 / classes] * classes]))

    @property
    def factor(self) -> float:
        return float(np.exp(self.values[0]))

    @property
    def lapse(self) -> float:
        return float(expit(logit(LAPSE) + self.values[1]))

    @property
    def shift(self) -> Floats:
        return np.asarray(self.values[2:] - self.values[2:].mean())

    def chances(self) -> Floats:
        self._scaled = softmax(self.factor * self._scores + self.shift[:, None], axis=0)
        self._chances = (1 - self.lapse) * self._scaled + self.lapse * self._base_rates
        return np.asarray(self._chances)

    def log_prior(self, posterior: Floats) -> tuple[float, Floats]:
        """The log-prior and the log-posterior's gradient, given the posterior that followed from `chances`."""
        if self._scores.shape[1] == 1:
            posterior = posterior.sum(1, keepdims=True, dtype=float) + self._assumed
        scaled, lapse, shift, ratio = self._scaled, self.lapse, self.shift, posterior / self._chances
        surprise = (1 - lapse) * scaled * (ratio - (scaled * ratio).sum(0))
        by_factor = self.factor * (surprise * self._scores).sum()
        by_lapse = lapse * (1 - lapse) * (ratio * (self._base_rates - scaled)).sum()
        pull, size = self._precision[:2] * self.values[:2], self._precision[2:] * shift**2
        power = (SHIFT_TAILS + 1) * (len(shift) - 1) / len(shift)
        by_shift = surprise.sum(1) - power * self._precision[2:] * shift / (SHIFT_TAILS + size)
        cost = power * np.log1p(size / SHIFT_TAILS).sum() + pull @ self.values[:2]
        assumed = self._assumed * np.log(self._chances[:, 0]).sum()
        return assumed - cost / 2, np.append([by_factor, by_lapse] - pull, by_shift - by_shift.mean())

    def rival_starts(self, shares: Floats) -> list[Floats]:
        """Values at which the prior, and not the annotators, would be to blame for these shares of the classes."""
        shift, lapsing = matching_shift(self._scores, shares), np.zeros(len(self.values))
        lapsing[1] = 3
        return [lapsing] * (self._scores.shape[1] > 1) + [np.append([0, 0], shift)] * bool(np.ptp(shift) > 2)


def matching_shift(scores: Floats, shares: Floats) -> Floats:
    """What to add to each class's scores for them to expect these shares, by iterative scaling."""
    shift = np.zeros(len(shares))
    for _ in range(20):
        shift += np.log(shares / softmax(scores + shift[:, None], axis=0).mean(1))
    return shift
