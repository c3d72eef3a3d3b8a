"""The matches and the clusters, as they are exported."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import TypeAlias

import numpy as np

from orchestrator.arrays import Bools, Floats, Ints
from orchestrator.engines.crowdgame.matching.clusters import components
from orchestrator.engines.crowdgame.matching.pairs import Pairs
from orchestrator.engines.crowdgame.problem import Labelling, Source
from orchestrator.jobs.match.tables import Tables
from orchestrator.questions import NO_ANSWERS, AnswerLog
from orchestrator.sheets import Sheet

Pair: TypeAlias = tuple[int, int]  # two records' numbers, the lower first

COLUMNS = ("left_id", "right_id", "probability", "source", "yes_answers", "no_answers")


class Matches:
    """The pairs judged to match. In one table these are all the pairs within each cluster, candidates or not.

    The owner's word on a pair stands, whether or not it is a candidate and whatever its cluster implies.
    """

    def __init__(self, tables: Tables, pairs: Pairs, labelling: Labelling, log: AnswerLog = NO_ANSWERS) -> None:
        self.ids, self._pairs, self._labelling = tables.ids, pairs, labelling
        self._found = np.flatnonzero(labelling.probability > 0.5)
        outside = {pairs.records(each): label for each, label in log.final.items() if pairs.index(each) is None}
        self._added = [pair for pair, label in outside.items() if label]
        self._refused = {pair for pair, label in outside.items() if not label}
        self._refused.update(self._records((labelling.source == Source.OWNER) & (labelling.probability < 0.5)))
        self._cluster = None
        if tables.right is None:
            ends = np.array([*self._records(self._found), *self._added], np.int64).reshape(-1, 2)
            self._cluster = components(ends[:, 0], ends[:, 1], len(tables.ids))

    def __len__(self) -> int:
        if (cluster := self._cluster) is None:
            return len(self._found) + len(self._added)
        sizes = np.bincount(cluster)
        refused = sum(cluster[one] == cluster[other] for one, other in self._refused)
        return int((sizes * (sizes - 1)).sum() // 2 - refused)

    def outside(self) -> list[Pair]:
        """The matches that are no candidates."""
        if (cluster := self._cluster) is None:
            return self._added
        candidates = set(self._records(cluster[self._pairs.left] == cluster[self._pairs.right]))
        return [*self._added, *(pair for pair in self._implied() if pair not in candidates)]

    def probabilities(self, others: Sequence[Pair]) -> Floats:
        """For each candidate and then some other pairs: above a half for just those that are exported."""
        probability = np.concatenate([self._labelling.probability, np.zeros(len(others))])
        if (cluster := self._cluster) is not None:
            ends = np.array(others, np.int64).reshape(-1, 2)
            left, right = np.append(self._pairs.left, ends[:, 0]), np.append(self._pairs.right, ends[:, 1])
            implied = (cluster[left] == cluster[right]) & (probability <= 0.5)
            implied[: self._pairs.size] &= self._labelling.source != Source.OWNER
            probability[implied] = self._weakest(cluster)[cluster[left[implied]]]
        return probability

    def sheets(self) -> dict[str, Sheet]:
        rows = [*self._judged(), *((self.ids[one], self.ids[other], 1.0, "owner", 0, 0) for one, other in self._added)]
        if (cluster := self._cluster) is None:
            return {"matches.csv": Sheet(COLUMNS, rows)}
        weakest = self._weakest(cluster).round(4)[cluster].tolist()
        rows += [(self.ids[one], self.ids[other], weakest[one], "inferred", 0, 0) for one, other in self._implied()]
        clusters = zip(self.ids, (cluster + 1).tolist(), strict=True)
        return {"matches.csv": Sheet(COLUMNS, rows), "clusters.csv": Sheet(("id", "cluster"), list(clusters))}

    def _records(self, which: Ints | Bools) -> Iterator[Pair]:
        return zip(self._pairs.left[which].tolist(), self._pairs.right[which].tolist(), strict=True)

    def _judged(self) -> Iterator[tuple[object, ...]]:
        labelling = self._labelling
        for at in self._found.tolist():
            no, yes = labelling.tally[at].tolist()
            ids = self.ids[self._pairs.left[at]], self.ids[self._pairs.right[at]]
            source = Source(labelling.source[at]).name.lower()
            yield *ids, round(float(labelling.probability[at]), 4), source, yes, no

    def _weakest(self, cluster: Ints) -> Floats:
        """The probability of each cluster's weakest match, which is that of the pairs that it implies."""
        weakest = np.ones(len(self.ids))
        np.minimum.at(weakest, cluster[self._pairs.left[self._found]], self._labelling.probability[self._found])
        return weakest

    def _implied(self) -> Iterator[Pair]:
        """Pairs that only share a cluster."""
        assert self._cluster is not None
        decided, members = {*self._records(self._found), *self._added, *self._refused}, defaultdict(list)
        for record, cluster in enumerate(self._cluster.tolist()):
            members[cluster].append(record)
        return (pair for records in members.values() for pair in combinations(records, 2) if pair not in decided)
