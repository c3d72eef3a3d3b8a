"""Two tables in which a record seldom has a second partner, by belief propagation.

Each partner after a record's first multiplies the odds of the whole matching by that table's `tolerance`:
near 0 for "at most one", 1 for no limit. A pair is then only as likely as its rivals let it be.
"""

import numpy as np

from orchestrator.votes.ballots import Floats, Ints

import os
from scipy.special import expit

P = lambda k, v: float(os.environ.get(k, v))
VACANCY_PASSES = int(P("VP", 3))
SWEEPS = 12
MAX_ODDS = 30.0  # log-odds beyond which rounding would spoil a sum with one term taken out


def rivalry(ends: tuple[Ints, Ints], odds: Floats, log_tolerance: Floats, start: Floats | None = None) -> Floats:
    """What its rivals add to each pair's log-odds: a row for its left record and a row for its right."""
    messages = np.zeros((2, len(odds))) if start is None else start.copy()
    for _ in range(SWEEPS):
        for side, record in enumerate(ends):
            claim = np.log1p(np.exp(np.minimum(odds + messages[1 - side], MAX_ODDS) + log_tolerance[side]))
            others = np.minimum(claim - np.bincount(record, claim)[record], 0)
            messages[side] = -np.log(np.exp(others) - np.expm1(others) * np.exp(-log_tolerance[side]))
    return messages


def sensitivity(messages: Floats, log_tolerance: Floats) -> Floats:
    """How fast each message moves with its log-tolerance: the chance that a rival holds the record anyway."""
    return np.asarray(np.expm1(-messages) / np.expm1(-np.minimum(log_tolerance, -1e-3))[:, None]).clip(0, 1)


def vacancy(ends: tuple[Ints, Ints], odds: Floats, log_tolerance: Floats) -> float:
    """What every pair's log-odds gain, to make up for what rivalry takes from the average pair.

    When nine records in ten have found a partner, the rest have few others left to be confused with, and a
    weaker likeness will do. This is the prior on the number of links in Bayesian record linkage.
    """
    gain, messages = 0.0, None
    for _ in range(VACANCY_PASSES):
        messages = rivalry(ends, odds + gain, log_tolerance, messages)
        chance, gain = expit(odds + gain + messages.sum(axis=0)), 0.0
        for record, tolerance in zip(ends, np.exp(log_tolerance), strict=True):
            partners = np.bincount(record, chance)[np.bincount(record) > 0]
            taken = np.minimum(partners, 1).sum() / (len(partners) + 1) * P("VM", 1)
            gain -= np.log(1 - taken + tolerance * taken)
    return gain
