"""The matches and the clusters, as they are exported."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from orchestrator.engines.crowdgame.matching.clusters import components
from orchestrator.engines.crowdgame.matching.pairs import Pairs
from orchestrator.engines.crowdgame.problem import Labelling, Source
from orchestrator.jobs.match.tables import Tables
from orchestrator.sheets import Sheet

COLUMNS = ("left_id", "right_id", "probability", "source", "yes_answers", "no_answers")


class Matches:
    """The pairs judged to match. In one table these are all the pairs within each cluster, candidates or not."""

    def __init__(self, tables: Tables, pairs: Pairs, labelling: Labelling) -> None:
        self._ids, self._pairs, self._labelling = tables.ids, pairs, labelling
        self._found = np.flatnonzero(labelling.probability > 0.5)
        self._cluster = None
        if tables.right is None:
            self._cluster = components(pairs.left[self._found], pairs.right[self._found], len(tables.ids))

    def __len__(self) -> int:
        if self._cluster is None:
            return len(self._found)
        sizes = np.bincount(self._cluster)
        return int((sizes * (sizes - 1)).sum() // 2)

    def sheets(self) -> dict[str, Sheet]:
        sheets = {"matches.csv": Sheet(COLUMNS, [*self._judged(), *self._implied()])}
        if self._cluster is not None:
            rows = zip(self._ids, (self._cluster + 1).tolist(), strict=True)
            sheets["clusters.csv"] = Sheet(("id", "cluster"), list(rows))
        return sheets

    def _judged(self) -> Iterator[tuple[object, ...]]:
        labelling = self._labelling
        for at in self._found.tolist():
            no, yes = labelling.tally[at].tolist()
            ids = self._ids[self._pairs.left[at]], self._ids[self._pairs.right[at]]
            source = Source(labelling.source[at]).name.lower()
            yield *ids, round(float(labelling.probability[at]), 4), source, yes, no

    def _implied(self) -> Iterator[tuple[object, ...]]:
        """Pairs that only share a cluster. Each is as likely as the cluster's weakest match."""
        if self._cluster is None:
            return
        left, right = self._pairs.left[self._found], self._pairs.right[self._found]
        judged = set(zip(left.tolist(), right.tolist(), strict=True))
        weakest = np.ones(len(self._ids))
        np.minimum.at(weakest, self._cluster[left], self._labelling.probability[self._found])
        members = defaultdict(list)
        for record, cluster in enumerate(self._cluster.tolist()):
            members[cluster].append(record)
        for cluster, records in members.items():
            probability = round(float(weakest[cluster]), 4)
            for one, other in combinations(records, 2):
                if (one, other) not in judged:
                    yield self._ids[one], self._ids[other], probability, "inferred", 0, 0
