"""The errors that a group shares, as signal detection theory has them (Green and Swets, 1966).

Each item's true class leads the others by a margin, which is the same for everyone in the group:

    signal + the group's bias toward that class + slope x the item's covariate for it + logistic noise

Above 0 the item comes across as its true class, and below 0 it fools everyone. The margin's size is its clarity.
Arrays are indexed by true class, level of margin and value of the covariate.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from orchestrator.arrays import Floats
from orchestrator.votes.annotators import CLARITY

_BETWEEN = (CLARITY[1:] + CLARITY[:-1]) / 2
EDGES = np.concatenate([-_BETWEEN[::-1], [0], _BETWEEN])[:, None]


class Expectation(NamedTuple):
    """The prior, in log-odds. The spreads of signal and noise are of their logarithms."""

    signal: float
    signal_spread: float
    noise: float
    noise_spread: float
    bias_spread: float


ANCHORED = Expectation(2.0, 1.0, 0.7, 0.5, 1.4)
# With no prior for the items, one class and much noise would explain any answers, so this is firmer.
UNANCHORED = Expectation(2.0, 0.6, 0.7, 0.7, 0.5)
UNANIMOUS = 0.02  # the share of groups whose errors are nearly all shared: their signal and noise are both far larger
UNANIMOUS_SCALE = 10.0
SLOPE, SLOPE_SPREAD = 1.0, 2.0
# Most people get the plainest cases of every class right. Without this, "no matches" could be a crowd that says no.
PLAIN_MARGIN, PLAIN_SPREAD = 0.5, 0.5


class Perception:
    """The parameters are log-signal, log-noise, the slope, and a bias for each class."""

    def __init__(self, classes: int, plainest: Floats | None, usual: Expectation) -> None:
        """`plainest` is the covariate of each class's plain cases, if the items have one."""
        covariate = plainest is not None
        self._classes, self._plainest = classes, np.zeros(classes) if plainest is None else plainest
        self.values = self._usual = np.array([*np.log([usual.signal, usual.noise]), SLOPE * covariate, *[0] * classes])
        spreads = [usual.signal_spread, usual.noise_spread, SLOPE_SPREAD, *[usual.bias_spread] * classes]
        self._precision = np.array(spreads) ** -2
        self.unanimous = self._usual + np.log(UNANIMOUS_SCALE) * (np.arange(len(self._usual)) < 2)
        self.least = np.array([-4, -2.5, 0, *[-15] * classes])
        self.most = np.array([4, 3, 15 * covariate, *[15] * classes])

    def curvature(self, items: float) -> Floats:
        """Roughly, of the log-posterior along each parameter."""
        each = np.repeat([0.3, 0.1, 0.03, 0.05 / self._classes], [1, 1, 1, self._classes])
        return np.asarray(self._precision + items * each)

    @property
    def signal(self) -> float:
        return float(np.exp(self.values[0]))

    @property
    def noise(self) -> float:
        return float(np.exp(self.values[1]))

    @property
    def slope(self) -> float:
        return float(self.values[2])

    @property
    def margin(self) -> Floats:
        """The usual margin of each class, at a covariate of 0."""
        return np.asarray(self.signal + self.values[3:] - self.values[3:].mean())

    def chances(self, covariate: Floats) -> Floats:
        """Of each level of margin, from the most misleading to the clearest, at these values of the covariate."""
        self._covariate = covariate
        self._scores = (EDGES - (self.margin[:, None] + self.slope * covariate)[:, None]) / self.noise
        self._below = expit(self._scores)
        return np.asarray(np.diff(self._below, axis=1, prepend=0, append=1) + 1e-9)

    def log_prior(self, by_chance: Floats) -> tuple[float, Floats]:
        """The log-prior and the log-posterior's gradient, given the log-likelihood's by the last `chances`."""
        by_score = -np.diff(by_chance, axis=1) * self._below * (1 - self._below)
        by_margin = -by_score.sum(1) / self.noise
        short = np.maximum(PLAIN_MARGIN - self.margin - self.slope * self._plainest, 0) / PLAIN_SPREAD
        by_class = by_margin.sum(1) + short / PLAIN_SPREAD
        by_slope = (by_margin * self._covariate).sum() + short @ self._plainest / PLAIN_SPREAD
        by_noise = -(by_score * self._scores).sum()
        gradient = np.array([by_class.sum() * self.signal, by_noise, by_slope, *(by_class - by_class.mean())])
        moved = self.values - np.array([self._usual, self.unanimous])
        logs = np.log([1 - UNANIMOUS, UNANIMOUS]) - moved**2 @ self._precision / 2
        total = np.logaddexp(*logs)
        return total - short @ short / 2, gradient - self._precision * (np.exp(logs - total) @ moved)
