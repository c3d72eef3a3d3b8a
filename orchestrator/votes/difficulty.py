"""Hard items fool many workers at once, so their answers are worth less than independent ones.

An item is hard, ordinary or easy. Counts and rates are indexed by worker, label, true class and that level.
"""

import numpy as np
from scipy.special import ndtr, ndtri

from orchestrator.arrays import Floats
from orchestrator.votes.annotations import shares

LEVELS = np.sqrt(3) * np.array([-1, 0, 1])  # with their shares, Gauss and Hermite's stand-in for a normal
LEVEL_SHARES = np.array([1, 4, 1]) / 6
SUREST = 1 - 1e-6

CROWD_LEVEL_WEIGHT = 2  # in answers: the crowd's own record on a level soon outweighs the formula
WORKER_LEVEL_WEIGHT = 20  # in answers for each wrong label: only a busy worker's record does


def normal_points(count: int) -> tuple[Floats, Floats]:
    """Gauss and Hermite's stand-in for a standard normal: that many points, and their shares."""
    points, weights = np.polynomial.hermite_e.hermegauss(count)
    return points, weights / weights.sum()


def by_level(rates: Floats, activity: Floats, shared_error: float) -> Floats:
    """Spread each worker's rates over the levels, keeping their mean.

    `shared_error` is the item's part in the variance of a probit model. It is smaller for workers who are
    nearer to chance than the crowd is, because an item can't mislead someone who doesn't read it.
    """
    classes = rates.shape[1]
    right = np.einsum("wzz->wz", rates)[:, :, None]
    edge = np.maximum(right.sum(1, keepdims=True) - 1, 1e-3)
    shared = shared_error * np.minimum(edge / np.average(edge.ravel(), weights=activity), 1) ** 2
    wrong = ndtr(-(ndtri(right) + np.sqrt(shared) * LEVELS) / np.sqrt(1 - shared))
    wrong = np.clip(wrong * (1 - right) / (wrong @ LEVEL_SHARES)[:, :, None], 1 - SUREST, SUREST)
    spread: Floats = rates[..., None] * (wrong / (1 - right))[:, None]
    spread[:, range(classes), range(classes)] = 1 - wrong
    return spread


def levelled(counts: Floats, spread: Floats) -> Floats:
    """The counts as they would be if every worker had met the levels in their usual shares.

    Hard items are asked again more often, so raw counts would make everyone look worse than they are.
    """
    answers = counts.sum(1, keepdims=True)
    usual: Floats = (counts - answers * spread).sum(3) + answers.sum(3) * (spread @ LEVEL_SHARES)
    return usual


def as_recorded(rates: Floats, counts: Floats) -> Floats:
    """Let the levels become whatever kinds of item the answers show: first the crowd's, then each worker's.

    This is the idea of subtypes in Li, Rubinstein and Cohn's EBCC (ICML 2019). Without it, a cluster of
    items that misleads the same workers is taken for another class.
    """
    expected = (rates * counts.sum(1, keepdims=True)).sum(0)
    crowd = shares(rates * ((counts.sum(0) + CROWD_LEVEL_WEIGHT) / (expected + CROWD_LEVEL_WEIGHT)))
    return shares(counts + WORKER_LEVEL_WEIGHT * (rates.shape[1] - 1) * crowd)
