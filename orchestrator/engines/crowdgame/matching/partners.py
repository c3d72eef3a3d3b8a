"""Loopy belief propagation for matchings (Bayati, Shah and Sharma, 2008): a record seldom has a second partner.

Each partner after a record's first multiplies the odds of the whole matching by that table's `tolerance`:
near 0 for "at most one", 1 for no limit. A pair is then only as likely as its rivals let it be.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from orchestrator.arrays import Floats, Ints
from orchestrator.engines.crowdgame.matching.candidates import lead

Ends = tuple[Ints, Ints]  # the left and the right record of each pair

PRIOR_PASSES = 3
CLEAR_ODDS, CLEAR_LEAD = 1.0, 2.0
USUALLY_SHARED = 0.6  # of clear choices, where records take any number of partners
JUDGED_RANGE = -7.0, -0.5  # neither so strict nor so lax that the answers could not change it
SWEEPS = 12
MAX_ODDS = 30.0  # log-odds beyond which rounding would spoil a sum with one term taken out


def propagate(ends: Ends, odds: Floats, log_tolerance: Floats, start: Floats | None = None) -> Floats:
    """What its rivals add to each pair's log-odds: a row for its left record and a row for its right."""
    messages = np.zeros((2, len(odds))) if start is None else start.copy()
    for _ in range(SWEEPS):
        for side, record in enumerate(ends):
            _, others = _claims(record, odds + messages[1 - side], log_tolerance[side])
            messages[side] = _message(others, log_tolerance[side])
    return messages


def rivalries(ends: Ends, odds: Floats, copies: Ints) -> Ends:
    """The ends by which pairs compete. Where both tables repeat a row, its copies must not crowd each other out.

    So if a record and its best candidate both have copies, one such pair competes, and each other gets its own end.
    """
    repeated = np.bincount(copies)[copies] > 1
    both = repeated[ends[0]] & repeated[ends[1]]
    if not both.any():
        return ends

    def freed(record: Ints, other: Ints) -> Ints:
        _, first, group = np.unique(record * len(copies) + copies[other], return_index=True, return_inverse=True)
        repeats = both & np.isin(group, group[lead(record, odds) >= 0])
        repeats[first] = False
        return np.where(repeats, len(copies) + repeats.cumsum(), record)

    return freed(*ends), freed(*ends[::-1])


def judged_tolerance(ends: Ends, odds: Floats) -> Floats:
    """Each table's log-tolerance, from how often two records of the other make the same clear choice in it.

    Look-alikes cause a few such collisions even where no record has two partners, so the share is squared.
    """
    shares = []
    for chosen, chooser in (ends, ends[::-1]):
        clear = chosen[(odds > CLEAR_ODDS) & (lead(chooser, odds) > CLEAR_LEAD)]
        shares.append((len(clear) - len(np.unique(clear)) + 1) / (len(clear) + 5))
    return np.asarray(np.clip(2 * np.log(np.array(shares) / USUALLY_SHARED), *JUDGED_RANGE))


def sensitivity(messages: Floats, log_tolerance: Floats) -> Floats:
    """How fast each message moves with its log-tolerance: the chance that a rival holds the record anyway."""
    return np.asarray(np.expm1(-messages) / np.expm1(-np.minimum(log_tolerance, -1e-3))[:, None]).clip(0, 1)


def rivals_features(
    ends: Ends, odds: Floats, log_tolerance: Floats, messages: Floats, features: Floats, pairs: Ints
) -> Floats:
    """For each of `pairs`, how fast its messages fall with each feature's weight.

    A weight that raises a pair's odds raises its rivals' too. As in a conditional logit, what counts is how the pair
    differs from the rivals that might hold its records.
    """
    total = np.zeros((len(pairs), features.shape[1]))
    for side, record in enumerate(ends):
        claim, others = _claims(record, odds + messages[1 - side], log_tolerance[side])
        share, others = -np.expm1(-claim), others[pairs]
        near = np.flatnonzero(np.isin(record, record[pairs]))
        by_record = csr_array((share[near], (record[near], np.arange(len(near))))) @ features[near]
        rate = np.exp(others + _message(others, log_tolerance[side])) * np.expm1(-log_tolerance[side])
        total += rate[:, None] * (by_record[record[pairs]] - share[pairs, None] * features[pairs])
    return total


def link_count_prior(ends: Ends, odds: Floats, log_tolerance: Floats) -> float:
    """What every pair's log-odds gain, to make up for what the messages take from the average pair.

    When nine records in ten have found a partner, the rest have few others left to be confused with, and a
    weaker likeness will do. This is the prior on the number of links in Bayesian record linkage.
    """
    gain, messages = 0.0, None
    for _ in range(PRIOR_PASSES):
        messages = propagate(ends, odds + gain, log_tolerance, messages)
        chance, gain = expit(odds + gain + messages.sum(axis=0)), 0.0
        for record, tolerance in zip(ends, np.exp(log_tolerance), strict=True):
            partners = np.bincount(record, chance)[np.bincount(record) > 0]
            taken = np.minimum(partners, 1).sum() / (len(partners) + 1)
            gain -= np.log(1 - taken + tolerance * taken)
    return gain


def _claims(record: Ints, odds: Floats, log_tolerance: float) -> tuple[Floats, Floats]:
    """Each pair's claim on its record, and minus the sum of its rivals' claims."""
    claim = np.log1p(np.exp(np.minimum(odds, MAX_ODDS) + log_tolerance))
    return claim, np.minimum(claim - np.bincount(record, claim)[record], 0)


def _message(others: Floats, log_tolerance: float) -> Floats:
    return np.asarray(-np.log(np.exp(others) - np.expm1(others) * np.exp(-log_tolerance)))
