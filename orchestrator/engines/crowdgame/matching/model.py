"""What is believed of each pair, from similarity, structure and the answers on other pairs."""

from abc import ABC, abstractmethod

import numpy as np

from orchestrator.arrays import Floats, Ints
from orchestrator.engines.crowdgame.matching.candidates import lead
from orchestrator.engines.crowdgame.matching.clusters import agglomerate, components
from orchestrator.engines.crowdgame.matching.features import Comparisons
from orchestrator.engines.crowdgame.matching.partners import judged_tolerance, link_count_prior, propagate, sensitivity
from orchestrator.engines.crowdgame.matching.records import pair_codes
from orchestrator.learning.regression import Prior, fit

# How far the answers are expected to move the starting model, as standard deviations.
SCALE_SPREAD = 0.25
THRESHOLD_SPREAD = 1.0
FEATURE_SPREAD = 0.5
TOLERANCE_SPREAD = 1.5
USUAL_EVIDENCE = 0.7  # on an answered pair, for which those hold
LONGEST_LEASH = 2.5


class PairModel(ABC):
    """A logistic model that corrects the starting odds. With no answers, it corrects nothing."""

    structure: str  # in words

    def __init__(self, pairs: Comparisons, start: Floats, context: list[Floats]) -> None:
        self.ends, self.start = (pairs.left, pairs.right), start
        features = np.column_stack([pairs.features, *context]).astype(np.float32)
        # Centred on the doubtful pairs, so that a feature's weight leaves the threshold alone.
        doubt = np.exp(-np.abs(start - start[np.abs(start).argmin()]))
        features -= (doubt @ features / doubt.sum()).astype(np.float32)
        self.design = np.column_stack([features, start.astype(np.float32), np.ones(len(start), np.float32)])
        self.spreads = np.append(np.full(features.shape[1], FEATURE_SPREAD), [SCALE_SPREAD, THRESHOLD_SPREAD])

    def alone(self, evidence: Floats, rule_odds: Floats | float = 0.0) -> Floats:
        """The log-odds of each pair, taken by itself."""
        asked = np.flatnonzero(evidence)
        odds = self.start + rule_odds
        weights = fit(_prior(self.spreads, evidence[asked]), self.design[asked], evidence[asked], odds[asked])
        return self._corrected(odds, weights)

    @abstractmethod
    def log_odds(self, evidence: Floats, rule_odds: Floats) -> Floats:
        """As in `Problem`."""

    def ties(self, odds: Floats) -> Ints:
        """As in `Tied`."""
        return np.arange(len(odds))

    def untied(self, evidence: Floats) -> Floats:
        """As in `Tied`."""
        return self.log_odds(evidence, np.zeros(len(evidence)))

    def _corrected(self, odds: Floats, weights: Floats) -> Floats:
        return np.asarray(odds + self.design @ weights.astype(np.float32))


class Linking(PairModel):
    """Two tables. How readily a record takes a second partner is learned with the other weights."""

    PASSES = 3
    TEMPERING = (
        0.75  # the starting odds were fitted to tell a partner from its rivals, and propagation now does that too
    )
    STRICT, RARE, LAX = -60.0, -3.0, 0.0  # log-tolerances

    def __init__(self, pairs: Comparisons, start: Floats, one_to_one: bool | None) -> None:
        start = start * self.TEMPERING
        ends = pairs.left, pairs.right
        leads = [np.tanh(lead(end, start) / scale) for end in ends for scale in (1, 4)]
        judged = judged_tolerance(ends, start)
        self.tolerance = {None: judged, True: np.full(2, self.STRICT), False: np.full(2, self.LAX)}[one_to_one]
        left, right = ("seldom more than one" if rare else "often several" for rare in judged < self.RARE)
        told = {True: "at most one", False: "any number"}
        self.structure = f"{left} for a left record, {right} for a right" if one_to_one is None else told[one_to_one]
        self.tolerance_spread = TOLERANCE_SPREAD if one_to_one is None else 1e-3
        super().__init__(pairs, start + link_count_prior(ends, start, self.tolerance), leads)

    def log_odds(self, evidence: Floats, rule_odds: Floats) -> Floats:
        asked = np.flatnonzero(evidence)
        prior = _prior(np.append(self.spreads, [self.tolerance_spread] * 2), evidence[asked])
        start, tolerance, weights = self.start + rule_odds, self.tolerance, prior.mean
        odds, messages = start, propagate(self.ends, start + evidence, tolerance)
        for _ in range(self.PASSES if len(asked) else 0):
            # The messages are taken as linear in the tolerances, which makes them two more weights.
            slope = sensitivity(messages[:, asked], tolerance).T
            offset = start[asked] + messages[:, asked].sum(axis=0) - slope @ (tolerance - self.tolerance)
            weights = fit(prior, np.hstack([self.design[asked], slope]), evidence[asked], offset, weights)
            odds = self._corrected(start, weights[:-2])
            tolerance = np.minimum(self.tolerance + weights[-2:], self.LAX)
            messages = propagate(self.ends, odds + evidence, tolerance, messages)
        return np.asarray(odds + messages.sum(axis=0))


class Deduplication(PairModel):
    """One table, whose matches form clusters."""

    structure = "any number, in clusters"

    def __init__(self, pairs: Comparisons, start: Floats) -> None:
        both = np.concatenate([pairs.left, pairs.right])
        leads = np.sort(lead(both, np.tile(start, 2)).reshape(2, -1), axis=0)
        super().__init__(pairs, start, list(np.tanh(leads / 4)))

    def log_odds(self, evidence: Floats, rule_odds: Floats) -> Floats:
        return agglomerate(*self.ends, self.alone(evidence, rule_odds), evidence) - evidence

    def untied(self, evidence: Floats) -> Floats:
        return agglomerate(*self.ends, self.alone(evidence), np.zeros(len(evidence)))

    def ties(self, odds: Floats) -> Ints:
        """Pairs that the same join unites, or would, lie between the same clusters and have the same odds."""
        left, right = self.ends
        records = int(right.max()) + 1
        cluster = components(left[odds > 0], right[odds > 0], records)
        joins = pair_codes(cluster[left], cluster[right], records) + 1j * odds.round(6)  # two keys, one sort
        return np.unique(joins, return_inverse=True)[1]


def _prior(spreads: Floats, evidence: Floats) -> Prior:
    """Weak answers get a shorter leash: thousands of them add up, and so would the smallest bias in them."""
    leash = np.clip(np.abs(evidence).clip(0, 10).mean() / USUAL_EVIDENCE, 1e-3, LONGEST_LEASH) if len(evidence) else 1
    return Prior(np.zeros(len(spreads)), spreads * leash)
