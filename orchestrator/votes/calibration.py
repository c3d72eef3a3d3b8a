"""A model's prior may be too sure, or lean one way. The workers should not take the blame for that."""

import numpy as np

from orchestrator.arrays import Floats
from orchestrator.votes.matrix import normalised

SLOPE_VARIANCE = 0.25  # about 1
SHIFT_VARIANCE = 1.0  # of each class's, about 0
LONGEST_STEP = 0.25
LEAST_CHANCE = 1e-5  # that a prior short of gold may give a class
IMPOSSIBLE = -1e9  # the log of no chance at all, in a form that is safe to add and subtract


class Calibration:
    """Multiplies the log of a prior by one slope, and shifts each class. Gold stays as it is."""

    def __init__(self, prior: Floats) -> None:
        self._open = np.flatnonzero(prior.max(1) < 1)
        self._claimed = np.ascontiguousarray(np.log(np.maximum(prior[self._open].T, LEAST_CHANCE)))
        self._chances = normalised(self._claimed)[0]
        self._change = np.zeros(1 + prior.shape[1])  # to the slope, then to each shift
        self._precision = np.diag([1 / SLOPE_VARIANCE] + [1 / SHIFT_VARIANCE] * prior.shape[1])
        self.log_prior = np.ascontiguousarray(np.where(prior.T == 1, 0, IMPOSSIBLE))
        self.log_prior[:, self._open] = self._claimed

    def update(self, belief: Floats) -> None:
        """One Newton step of a logistic regression of the belief, by class and item, on the prior."""
        chances = self._chances
        surprise = belief[:, self._open] - chances
        centred = self._claimed - (chances * self._claimed).sum(0)
        gradient = np.append((surprise * centred).sum(), surprise.sum(1)) - self._precision @ self._change
        cross = (chances * centred).sum(1, keepdims=True)
        curvature = np.block(
            [[(chances * centred**2).sum(), cross.T], [cross, np.diag(chances.sum(1)) - chances @ chances.T]]
        )
        step = np.linalg.solve(curvature + self._precision, gradient)
        self._change += step / max(1, np.abs(step).max() / LONGEST_STEP)
        scores = (1 + self._change[0]) * self._claimed + self._change[1:, None]
        self._chances, log_total = normalised(scores)
        self.log_prior[:, self._open] = scores - log_total
