"""What is believed of each pair, from similarity, structure and the answers on other pairs."""

from abc import ABC, abstractmethod

import numpy as np

from orchestrator.engines.crowdgame.matching.candidates import ranks
from orchestrator.engines.crowdgame.matching.clusters import agglomerate, components
from orchestrator.engines.crowdgame.matching.features import Comparisons
from orchestrator.engines.crowdgame.matching.partners import rivalry, sensitivity, vacancy
from orchestrator.engines.crowdgame.matching.regression import Weights, fit
from orchestrator.engines.crowdgame.matching.starting import P, sharing
from orchestrator.engines.crowdgame.matching.records import pair_codes
from orchestrator.votes.ballots import Floats, Ints

# How far the answers are expected to move the starting model, as standard deviations.
SCALE_SPREAD = P("SS", 0.25)
THRESHOLD_SPREAD = P("TS", 1)
FEATURE_SPREAD = P("FS", 0.5)
TOLERANCE_SPREAD = P("TOS", 1.5)


class PairModel(ABC):
    """A logistic model that corrects the starting odds. With no answers, it corrects nothing."""

    structure: str  # in words

    def __init__(self, pairs: Comparisons, start: Floats, context: list[Floats]) -> None:
        self.ends, self.start = (pairs.left, pairs.right), start
        features = np.column_stack([pairs.features, *context]).astype(np.float32)
        doubt = np.exp(-np.abs(start - start[np.abs(start).argmin()]))
        features -= (doubt @ features / doubt.sum()).astype(np.float32)
        self.design = np.column_stack([features, start.astype(np.float32), np.ones(len(start), np.float32)])
        self.spreads = np.append(np.full(features.shape[1], FEATURE_SPREAD), [SCALE_SPREAD, THRESHOLD_SPREAD])

    def alone(self, evidence: Floats, rule_odds: Floats | float = 0.0) -> Floats:
        """The log-odds of each pair, taken by itself."""
        asked = np.flatnonzero(evidence)
        odds = self.start + rule_odds
        weights = fit(_prior(self.spreads), self.design[asked], evidence[asked], odds[asked])
        return self._corrected(odds, weights.mean)

    @abstractmethod
    def believe(self, evidence: Floats, rule_odds: Floats) -> Floats:
        """As in `Problem`."""

    def ties(self, odds: Floats) -> Ints:
        """As in `Tied`."""
        return np.arange(len(odds))

    def _corrected(self, odds: Floats, weights: Floats) -> Floats:
        return odds + self.design @ weights.astype(np.float32)


class Linking(PairModel):
    """Two tables. How readily a record takes a second partner is learned with the other weights."""

    PASSES = int(P("LP", 3))
    STRICT, RARE, LAX = -60.0, -3.0, 0.0  # log-tolerances

    def __init__(self, pairs: Comparisons, start: Floats, one_to_one: bool | None) -> None:
        start = start * P("ZS", 0.75)
        ends = pairs.left, pairs.right
        leads = [np.tanh(_lead(end, start) / scale) for end in ends for scale in (1, 4)]
        judged = np.clip(P("TM", 2) * np.log(sharing(pairs, start) / P("T0", 0.6)), -7, -0.5)
        self.tolerance = {None: judged, True: np.full(2, self.STRICT), False: np.full(2, self.LAX)}[one_to_one]
        left, right = ("seldom more than one" if rare else "often several" for rare in judged < self.RARE)
        told = {True: "at most one", False: "any number"}
        self.structure = f"{left} for a left record, {right} for a right" if one_to_one is None else told[one_to_one]
        self.tolerance_spread = TOLERANCE_SPREAD if one_to_one is None else 1e-3
        super().__init__(pairs, start + vacancy(ends, start, self.tolerance), leads)

    def believe(self, evidence: Floats, rule_odds: Floats) -> Floats:
        asked = np.flatnonzero(evidence)
        prior = _prior(np.append(self.spreads, [self.tolerance_spread] * 2))
        odds, tolerance, weights = self.start + rule_odds, self.tolerance, prior.mean
        rivals = rivalry(self.ends, odds + evidence, tolerance)
        for _ in range(self.PASSES if len(asked) else 0):
            slope = sensitivity(rivals[:, asked], tolerance).T
            offset = (
                (self.start + rule_odds)[asked] + rivals[:, asked].sum(axis=0) - slope @ (tolerance - self.tolerance)
            )
            weights = fit(prior, np.hstack([self.design[asked], slope]), evidence[asked], offset, weights).mean
            odds = self._corrected(self.start + rule_odds, weights[:-2])
            tolerance = np.minimum(self.tolerance + weights[-2:], self.LAX)
            rivals = rivalry(self.ends, odds + evidence, tolerance, rivals)
        return np.asarray(odds + rivals.sum(axis=0))


class Deduplication(PairModel):
    """One table, whose matches form clusters."""

    structure = "any number, in clusters"

    def __init__(self, pairs: Comparisons, start: Floats) -> None:
        both = np.concatenate([pairs.left, pairs.right])
        leads = np.sort(_lead(both, np.tile(start, 2)).reshape(2, -1), axis=0)
        super().__init__(pairs, start, list(np.tanh(leads / 4)))

    def believe(self, evidence: Floats, rule_odds: Floats) -> Floats:
        return agglomerate(*self.ends, self.alone(evidence, rule_odds), evidence) - evidence

    def ties(self, odds: Floats) -> Ints:
        left, right = self.ends
        records = int(right.max()) + 1
        cluster = components(left[odds > 0], right[odds > 0], records)
        joins = pair_codes(cluster[left], cluster[right], records) + 1j * odds.round(6)
        return np.unique(joins, return_inverse=True)[1]


def _prior(spreads: Floats) -> Weights:
    return Weights(np.zeros(len(spreads)), np.diag(spreads**-2.0))


def _lead(record: Ints, odds: Floats) -> Floats:
    """How far each pair is ahead of its record's best other candidate."""
    rank = ranks(record, odds)
    top = np.full((2, record.max() + 1), odds.min())
    top[rank[rank < 2], record[rank < 2]] = odds[rank < 2]
    return np.asarray(odds - top[(rank == 0).astype(int), record])
