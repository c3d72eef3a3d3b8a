"""Whether there is any evidence that annotators err. Without it, no answer is overturned.

The evidence is that they disagree with one another or with a final label, or that they contradict an independent
prior where it is surest. The last is a Bayes factor: a prior's own errors thin out as it grows surer, and people's
slips don't (the lapse rate of a psychometric function; Wichmann and Hill, 2001).
"""

from functools import cache

import numpy as np
from scipy.special import expit, logsumexp, ndtr

from orchestrator.arrays import Floats, Ints
from orchestrator.votes.annotations import Annotations
from orchestrator.votes.calibration import LAPSE, LAPSE_SPREAD

CONVINCING = np.log(5)
SUREST = 12  # log-odds
FACTORS, SHIFTS = np.array([0.5, 0.75, 1, 1.5]), np.arange(-24, 25)
LAPSES = np.array([1e-4, 0.005, 0.02, 0.05, 0.1, 0.2, 0.4])


def agreements(annotations: Annotations, final: Ints) -> int | None:
    """How often an answer has been borne out by another or by a final label. None if any two disagree."""
    tally = annotations.tally()
    tally[final >= 0, final[final >= 0]] += 1
    return None if (np.count_nonzero(tally, axis=1) > 1).any() else int(tally.sum() - np.count_nonzero(tally))


def contradict(annotations: Annotations, scores: Floats, base_rates: Floats) -> bool:
    """`scores` are the prior's logarithms. Each class is tested against the rest, and each item counts once."""
    tally = annotations.tally()
    scores, said = scores[tally.any(1)], tally[tally.any(1)].argmax(1)
    logs, curves = _curves()
    for label in range(1 if annotations.classes == 2 else 0, annotations.classes):
        odds = scores[:, label] - logsumexp(np.delete(scores, label, 1), 1)
        cell = np.rint(odds.clip(-SUREST, SUREST) + SUREST).astype(int) * 2 + (said == label)
        fit = logs @ np.bincount(cell, minlength=logs.shape[-1])
        own = np.outer(_own_lapses(base_rates[label]), _own_lapses(1 - base_rates[label]))
        if logsumexp(fit, b=curves / own.size) - logsumexp(fit, b=curves * own) > CONVINCING:
            return True
    return False


@cache
def _curves() -> tuple[Floats, Floats]:
    """On a grid of curves: the log-chance of no and yes at each log-odds, and each curve's weight."""
    factor, shift, low, high, odds = np.ix_(FACTORS, SHIFTS, LAPSES, LAPSES, np.arange(-SUREST, SUREST + 1))
    yes = low + (1 - low - high) * expit(factor * odds + shift)
    logs = np.log(np.stack([1 - yes, yes], -1)).reshape(*yes.shape[:-1], -1)
    curves = (np.exp(-2 * np.log(factor) ** 2) / (1 + shift**2))[..., 0]
    return logs, curves


def _own_lapses(base_rate: float) -> Floats:
    """The chance that each of `LAPSES` is the prior's own, toward a class as common as this."""
    below = ndtr((np.log(LAPSES[1:] / 2 / base_rate) - np.log(LAPSE)) / LAPSE_SPREAD)
    return np.asarray(np.diff(below, prepend=0, append=1))
