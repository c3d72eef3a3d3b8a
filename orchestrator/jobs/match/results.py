"""The matches and the clusters, as they are exported."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, TypeAlias

import numpy as np

from orchestrator.arrays import Bools, Floats, Ints
from orchestrator.engines.crowdgame.matching.clusters import components
from orchestrator.engines.crowdgame.matching.pairs import Pairs
from orchestrator.engines.crowdgame.problem import Labelling, Source
from orchestrator.jobs.match.merging import deduplicated, linked
from orchestrator.jobs.match.tables import Tables
from orchestrator.questions import AnswerLog
from orchestrator.sheets import Sheet

Pair: TypeAlias = tuple[int, int]  # two records' numbers, the lower first

COLUMNS = ("left_id", "right_id", "probability", "source", "yes_answers", "no_answers")
REAL_CHANCE = 0.01  # for a pair that nobody has judged to be in scored_pairs.csv


class Matches:
    """The pairs judged to match. In one table these are all the pairs within each cluster, candidates or not.

    The owner's word on a pair stands, whether or not it is a candidate and whatever its cluster implies.
    """

    def __init__(self, tables: Tables, pairs: Pairs, labelling: Labelling, log: AnswerLog) -> None:
        self.ids, self._pairs, self._labelling = tables.ids, pairs, labelling
        self._tables = tables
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
        rows = self._rows(self._found)
        rows += [(self.ids[one], self.ids[other], 1.0, "owner", 0, 0) for one, other in self._added]
        if (cluster := self._cluster) is None:
            return self._pair_sheets(rows) | linked(self._tables, rows)
        weakest = self._weakest(cluster).round(4)[cluster].tolist()
        rows += [(self.ids[one], self.ids[other], weakest[one], "inferred", 0, 0) for one, other in self._implied()]
        clusters = (cluster + 1).tolist()
        return self._pair_sheets(rows) | {
            "clusters.csv": Sheet(("id", "cluster"), list(zip(self.ids, clusters, strict=True))),
            "deduplicated.csv": deduplicated(self._tables, clusters),
        }

    def _pair_sheets(self, matches: list[tuple[Any, ...]]) -> dict[str, Sheet]:
        """A near miss is a candidate that is no match, but has a real chance or was judged by a person."""
        labelling = self._labelling
        judged = labelling.tally.any(axis=1) | (labelling.source == Source.OWNER)
        near = (self.probabilities([]) <= 0.5) & (judged | (labelling.probability >= REAL_CHANCE))
        scored = sorted([*matches, *self._rows(np.flatnonzero(near))], key=lambda row: -row[2])
        return {"matches.csv": Sheet(COLUMNS, matches), "scored_pairs.csv": Sheet(COLUMNS, scored)}

    def _records(self, which: Ints | Bools) -> Iterator[Pair]:
        return zip(self._pairs.left[which].tolist(), self._pairs.right[which].tolist(), strict=True)

    def _rows(self, which: Ints) -> list[tuple[Any, ...]]:
        labelling = self._labelling
        ids = ([self.ids[at] for at in side[which].tolist()] for side in (self._pairs.left, self._pairs.right))
        sources, (no, yes) = Source.names(labelling.source[which]), labelling.tally[which].T.tolist()
        return list(zip(*ids, labelling.probability[which].round(4).tolist(), sources, yes, no, strict=True))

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
