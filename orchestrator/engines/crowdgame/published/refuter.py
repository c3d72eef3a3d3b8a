"""The rule refuter's move (Section 4.2): the tuples whose checks would most lower the objective.

The worth of one more check depends on how the checks already in the batch turn out. Those outcomes are kept as
weighted scenarios. Each choice splits every scenario in two, which is exact; once there are `SCENARIOS` of them,
each draws one outcome instead, so the work never grows exponentially.
"""

import heapq
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from orchestrator.arrays import Floats, Ints
from orchestrator.engines.crowdgame.parameters import Beta
from orchestrator.engines.crowdgame.problem import Rules
from orchestrator.engines.crowdgame.rules import best, estimate

SCENARIOS = 16
# The criterion is not submodular, so a gain may have grown. This many of the most promising tuples are weighed
# afresh for each choice, and more, up to the second number, while any left could still win.
FEWEST_WEIGHED, MOST_WEIGHED = 10, 30


@dataclass(frozen=True)
class AcceptedRules:
    """The accepted rules, and the checks that each has passed and failed."""

    rules: Rules
    passed: Floats
    refuted: Floats
    prior: Beta
    threshold: float

    def margin(self, rules: Ints, more_refuted: Floats) -> Floats:
        """Rules x scenarios: how far each estimate would stand above the threshold. Below it a rule is dropped."""
        precision = estimate(self.prior, self.passed[rules, None], self.refuted[rules, None] + more_refuted)
        return np.maximum(precision - self.threshold, 0)


def refute(
    accepted: AcceptedRules, chance: Floats, unchecked: Ints, count: int, random: np.random.Generator
) -> list[tuple[int, float]]:
    """Up to `count` of the `unchecked` tuples, chosen greedily, each with the expected impact that it adds.

    `chance` is each tuple's probability of "yes": it refutes a "no" rule with that chance, and else a "yes" rule.
    """
    outcomes = _Outcomes(accepted, chance)
    promise = outcomes.promise()[unchecked]
    shortlist = np.argsort(-promise, kind="stable")[: min(count * MOST_WEIGHED, np.count_nonzero(promise))]
    heap = list(zip((-promise[shortlist]).tolist(), unchecked[shortlist].tolist(), strict=True))
    chosen: list[tuple[int, float]] = []
    while heap and len(chosen) < count:
        weighed: list[tuple[float, int]] = []
        while heap and (len(weighed) < FEWEST_WEIGHED or (len(weighed) < MOST_WEIGHED and heap[0] < weighed[0])):
            _, candidate = heapq.heappop(heap)
            heapq.heappush(weighed, (-outcomes.impact(candidate), candidate))
        impact, winner = heapq.heappop(weighed)
        chosen.append((winner, -impact))
        outcomes.check(winner, random)
        for entry in weighed:
            heapq.heappush(heap, entry)
    return chosen


class _Outcomes:
    """The rules' margins in each scenario."""

    def __init__(self, accepted: AcceptedRules, chance: Floats) -> None:
        rules = accepted.rules
        self._accepted, self._refuting = accepted, np.stack([chance, 1 - chance])
        # For each label, tuples x rules.
        self._covering = [csr_array(rules.covers.multiply((rules.label == label)[:, None]).T) for label in (0, 1)]
        for covering in self._covering:
            covering.eliminate_zeros()
        marks = np.random.default_rng(0).integers(2**48, size=len(rules))
        self._fingerprint = [covering @ marks for covering in self._covering]  # the same for the same rules
        self._weight, self._refuted = np.ones(1), np.zeros((len(rules), 1))
        self._margin = accepted.margin(np.arange(len(rules)), self._refuted)
        self._reaches: dict[tuple[int, int], tuple[Ints, Ints, Ints]] = {}

    def promise(self) -> Floats:
        """A quick forecast of each tuple's `impact`: each rule's fall, on its share of the tuples where it is best."""
        rules, margin = self._accepted.rules, self._margin[:, 0]
        rule, covered = rules.covers.nonzero()
        cell = rules.label[rule] * rules.covers.shape[1] + covered
        leads = margin[rule] == best(rules, margin).ravel()[cell]
        share = np.bincount(rule, leads / np.bincount(cell, leads)[cell], len(rules))
        fall = margin - self._accepted.margin(np.arange(len(rules)), self._refuted + 1)[:, 0]
        stake = fall * (share + 1 / np.maximum(rules.coverage, 1))  # never 0: an outdone rule may yet come to lead
        return np.asarray(sum(self._refuting[label] * (self._covering[label] @ stake) for label in (0, 1)))

    def impact(self, candidate: int) -> float:
        """The expected fall in the objective from checking this tuple too (Equations 6 and 7)."""
        total = 0.0
        for label in (0, 1):
            if len(hit := self._rules_on(label, candidate)):
                rivals, starts, sizes = self._reach(label, candidate)
                margin = self._margin[hit]
                before = np.maximum.reduceat(self._margin[rivals], starts)
                self._margin[hit] = self._accepted.margin(hit, self._refuted[hit] + 1)
                after = np.maximum.reduceat(self._margin[rivals], starts)
                self._margin[hit] = margin
                total += self._refuting[label, candidate] * (sizes @ (before - after) @ self._weight)
        return float(total)

    def check(self, chosen: int, random: np.random.Generator) -> None:
        chance, scenarios = self._refuting[0, chosen], len(self._weight)
        if scenarios < SCENARIOS:
            answer = np.repeat([0, 1], scenarios)
            self._weight = np.outer([1 - chance, chance], self._weight).ravel()
            self._refuted, self._margin = np.tile(self._refuted, 2), np.tile(self._margin, 2)
        else:
            answer = (random.random(scenarios) < chance).astype(int)
        for label in (0, 1):
            hit = self._rules_on(label, chosen)
            self._refuted[hit] += answer != label
            self._margin[hit] = self._accepted.margin(hit, self._refuted[hit])

    def _rules_on(self, label: int, at: int) -> Ints:
        covering = self._covering[label]
        return np.asarray(covering.indices[covering.indptr[at] : covering.indptr[at + 1]])

    def _reach(self, label: int, at: int) -> tuple[Ints, Ints, Ints]:
        """The tuples that share a rule with this one, in groups that the same rules cover.

        Returns the groups' rules laid end to end, where each group starts among them, and the groups' sizes.
        """
        if (label, at) not in self._reaches:
            tuples = np.unique(np.concatenate([self._accepted.rules.covered(r) for r in self._rules_on(label, at)]))
            _, first, sizes = np.unique(self._fingerprint[label][tuples], return_index=True, return_counts=True)
            groups = self._covering[label][tuples[first]]
            self._reaches[label, at] = groups.indices, groups.indptr[:-1], sizes
        return self._reaches[label, at]
