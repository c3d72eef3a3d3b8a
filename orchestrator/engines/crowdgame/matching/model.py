"""Each pair's log-odds, from similarity, structure and the answers on other pairs."""

from abc import ABC, abstractmethod

import numpy as np
from scipy.special import expit

from orchestrator.arrays import Floats, Ints
from orchestrator.engines.crowdgame.matching.candidates import lead
from orchestrator.engines.crowdgame.matching.clusters import agglomerate, components
from orchestrator.engines.crowdgame.matching.features import Comparisons
from orchestrator.engines.crowdgame.matching.partners import (
    judged_tolerance,
    link_count_prior,
    propagate,
    rivalries,
    rivals_features,
    sensitivity,
)
from orchestrator.engines.crowdgame.matching.records import pair_codes
from orchestrator.engines.crowdgame.matching.wording import Wording
from orchestrator.engines.crowdgame.problem import FINAL
from orchestrator.learning.classifier import fit_binary
from orchestrator.votes.model import FIRM_SHIFT, LOOSE_SHIFT

# How far the answers are expected to move the starting model, as standard deviations.
SCALE_SPREAD = 0.5
THRESHOLD_SPREAD = 2.5
FEATURE_SPREAD = 1.25
TOLERANCE_SPREAD = 3.5
# Those hold once answers have put right well over so many labels. A few can't say which weight is to blame.
SURPRISES = 40
ENOUGH_EXAMPLES = 25_000  # answered pairs; past this, an even sample of them teaches the weights
LAPSE = 3.0  # log-odds against a pair being what nothing in its records suggests


class PairModel(ABC):
    """A logistic model that corrects the starting odds. With no answers, it corrects nothing."""

    structure: str  # in words
    shift_spread: float  # as in `Problem`

    def __init__(self, pairs: Comparisons, start: Floats, words: Ints, context: list[Floats]) -> None:
        self.ends, self.start = (pairs.left, pairs.right), start
        self._wording = Wording(words, *self.ends)
        features = np.column_stack([pairs.features, *context]).astype(np.float32)
        # Centred on the doubtful pairs, so that a feature's weight leaves the threshold alone.
        doubt = np.exp(-np.abs(start - start[np.abs(start).argmin()]))
        features -= (doubt @ features / doubt.sum()).astype(np.float32)
        self.design = np.column_stack([features, start.astype(np.float32), np.ones(len(start), np.float32)])
        self.spreads = np.append(np.full(features.shape[1], FEATURE_SPREAD), [SCALE_SPREAD, THRESHOLD_SPREAD])

    def alone(self, evidence: Floats, offset: Floats | float = 0.0, weight: float = 1.0) -> Floats:
        """The log-odds of each pair, taken by itself."""
        asked = _examples(evidence)
        odds, rows = self.start + offset, _row_weights(evidence[asked], weight)
        spreads = self.spreads * _freedom(odds[asked], evidence[asked])
        weights = _fitted(self.design[asked], spreads, evidence[asked], odds[asked], rows)
        odds = self._corrected(odds, weights)
        return odds + self._wording.correction(asked, evidence, odds[asked], rows)

    @abstractmethod
    def log_odds(self, evidence: Floats, offset: Floats, weight: float) -> Floats:
        """As in `Problem`."""

    def ties(self, odds: Floats) -> Ints:
        """As in `Clustered`."""
        return np.arange(len(odds))

    def unclustered(self, evidence: Floats, offset: Floats, weight: float) -> Floats:
        """As in `Clustered`."""
        return self.log_odds(evidence, offset, weight)

    def _corrected(self, odds: Floats, weights: Floats) -> Floats:
        return np.asarray(odds + self.design @ weights.astype(np.float32))


class Linking(PairModel):
    """Two tables. How readily a record takes a second partner is learned with the other weights."""

    shift_spread = FIRM_SHIFT  # most pairs are decided by their rivals, wherever the threshold lies
    PASSES = 3
    TEMPERING = 0.75  # the starting odds were fitted to tell a partner from its rivals, which propagation does too
    STRICT, RARE, LAX = -60.0, -3.0, 0.0  # log-tolerances

    def __init__(self, pairs: Comparisons, start: Floats, words: Ints, one_to_one: bool | None, copies: Ints) -> None:
        start = start * self.TEMPERING
        ends = pairs.left, pairs.right
        leads = [np.tanh(lead(end, start) / scale) for end in ends for scale in (1, 4)]
        self.rivalries = ends if one_to_one else rivalries(ends, start, copies)
        judged = judged_tolerance(ends, start)
        self.tolerance = {None: judged, True: np.full(2, self.STRICT), False: np.full(2, self.LAX)}[one_to_one]
        left, right = ("seldom more than one" if rare else "often several" for rare in judged < self.RARE)
        told = {True: "at most one", False: "any number"}
        self.structure = f"{left} for a left record, {right} for a right" if one_to_one is None else told[one_to_one]
        self.tolerance_spread = TOLERANCE_SPREAD if one_to_one is None else 1e-3
        super().__init__(pairs, start + link_count_prior(ends, start, self.tolerance), words, leads)

    def log_odds(self, evidence: Floats, offset: Floats, weight: float) -> Floats:
        asked = _examples(evidence)
        rows = _row_weights(evidence[asked], weight)
        start, tolerance = self.start + offset, self.tolerance
        odds, messages = start, propagate(self.rivalries, start + evidence, tolerance)
        freedom = _freedom((start + messages.sum(axis=0))[asked], evidence[asked])
        spreads = freedom * np.append(self.spreads, [self.tolerance_spread] * 2)
        weights = np.zeros(len(spreads))
        for turn in range(self.PASSES if len(asked) else 0):
            # The messages are taken as linear in the weights, and in the tolerances, which makes them two more.
            rivals = rivals_features(self.rivalries, odds + evidence, tolerance, messages, self.design, asked)
            design = np.hstack([self.design[asked] - rivals, sensitivity(messages[:, asked], tolerance).T])
            weights[-2:] = tolerance - self.tolerance
            fixed = odds[asked] + messages[:, asked].sum(axis=0) - design @ weights
            weights = _fitted(design, spreads, evidence[asked], fixed, rows)
            odds = self._corrected(start, weights[:-2])
            if turn == self.PASSES - 1:
                odds += self._wording.correction(asked, evidence, fixed + design @ weights, rows)
            tolerance = np.minimum(self.tolerance + weights[-2:], self.LAX)
            messages = propagate(self.rivalries, odds + evidence, tolerance, messages)
        return np.asarray(odds + messages.sum(axis=0))


class Deduplication(PairModel):
    """One table, whose matches form clusters."""

    structure = "any number, in clusters"
    shift_spread = LOOSE_SHIFT  # nothing in one table shows whether a fair likeness is a spoilt copy or a look-alike

    def __init__(self, pairs: Comparisons, start: Floats, words: Ints) -> None:
        both = np.concatenate([pairs.left, pairs.right])
        leads = np.sort(lead(both, np.tile(start, 2)).reshape(2, -1), axis=0)
        super().__init__(pairs, start, words, list(np.tanh(leads / 4)))

    def log_odds(self, evidence: Floats, offset: Floats, weight: float) -> Floats:
        return agglomerate(*self.ends, self.alone(evidence, offset, weight), evidence) - evidence

    def unclustered(self, evidence: Floats, offset: Floats, weight: float) -> Floats:
        return agglomerate(*self.ends, self.alone(evidence, offset, weight), np.zeros(len(evidence)))

    def ties(self, odds: Floats) -> Ints:
        """Pairs that the same join unites, or would, lie between the same clusters and have the same odds."""
        left, right = self.ends
        records = int(right.max()) + 1
        cluster = components(left[odds > 0], right[odds > 0], records)
        joins = pair_codes(cluster[left], cluster[right], records) + 1j * odds.round(6)  # two keys, one sort
        return np.unique(joins, return_inverse=True)[1]


def _examples(evidence: Floats) -> Ints:
    """The pairs to learn from, which include all the owner's."""
    asked = np.flatnonzero(evidence)
    return np.union1d(asked[:: 1 + len(asked) // ENOUGH_EXAMPLES], asked[np.abs(evidence[asked]) >= FINAL])


def _fitted(design: Floats, spreads: Floats, evidence: Floats, odds: Floats, rows: Floats) -> Floats:
    """The weights. Some pairs defy any weights, so even a certain label is only so much evidence on those."""
    return np.asarray(spreads * fit_binary(design * spreads, evidence.clip(-LAPSE, LAPSE), odds, rows)[:, 0])


def _row_weights(evidence: Floats, weight: float) -> Floats:
    """The owner's labels teach in full, whatever the crowd is worth."""
    return np.where(np.abs(evidence) >= FINAL, 1.0, weight)[:, None]


def _freedom(odds: Floats, evidence: Floats) -> float:
    """A factor on the spreads, from how far the answers move their own pairs' starting probabilities in all."""
    surprises = np.abs(expit(odds + evidence) - expit(odds)).sum()
    return float(np.sqrt(surprises / (surprises + SURPRISES)))
