"""Lazy greedy selection (Minoux) under a budget: fill a round by expected new entities per cent.

Each query that is chosen lowers the gains of those that overlap it.
"""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from orchestrator.arrays import Floats
from orchestrator.engines.crowdgather.adaptive.gains import ExpectedGains
from orchestrator.engines.crowdgather.domain import Node
from orchestrator.engines.crowdgather.queries import Query, QuerySpace, Shape
from orchestrator.questions import Prices

LEAST_GAIN = 0.1  # entities; a query that should bring fewer is not worth a person's time


@dataclass(frozen=True)
class RankedQuery:
    query: Query
    gain: float
    cost: float
    row: int
    shape: int

    @property
    def rate(self) -> float:
        return self.gain / self.cost


class Planner:
    """Gains only fall as queries are added, so a node is looked at again only when it tops the heap."""

    def __init__(
        self,
        expected_gains: ExpectedGains,
        prices: Prices,
        least_cost: float = 0.0,
        given: Sequence[RankedQuery] = (),
        weights: Floats | None = None,
    ) -> None:
        """`least_cost` is what an answer is worth when answers will run out before the money does.

        The `given` queries count as planned already. `weights` scale each node's gain in the ranking.
        """
        self._weights = np.ones(len(expected_gains.nodes)) if weights is None else weights
        self._expected_gains = expected_gains.copy()
        self.costs = np.maximum(_costs(expected_gains, expected_gains.query_space, prices), least_cost)
        rates = (
            np.where(expected_gains.initial >= LEAST_GAIN, expected_gains.initial / self.costs, 0).max(1)
            * self._weights
        )
        self._heap = [(-rate, row) for row, rate in enumerate(rates.tolist()) if rate > 0]
        heapq.heapify(self._heap)
        shapes = np.array(expected_gains.shapes)
        for query in expected_gains.pending:  # allow for those that are still out
            nearest = int(np.abs(shapes - query.shape).sum(1).argmin())
            self._expected_gains.expect(expected_gains.row[query.node], nearest)
        for choice in given:
            self._expected_gains.expect(choice.row, choice.shape)

    def choices(self, money: float) -> Iterator[RankedQuery]:
        """The best query, then the best given that one, and so on while `money` lasts."""
        while self._heap:
            _, row = heapq.heappop(self._heap)
            gains, costs = self._expected_gains.current(row), self.costs[row]
            rates = np.where((gains >= LEAST_GAIN) & (costs <= money), gains / costs, 0) * self._weights[row]
            shape = int(rates.argmax())
            if rates[shape] == 0:
                continue
            heapq.heappush(self._heap, (-rates[shape], row))
            if self._heap[0][1] == row:
                self._expected_gains.expect(row, shape)
                money -= costs[shape]
                query = self._expected_gains.query(row, shape)
                yield RankedQuery(query, float(gains[shape]), float(costs[shape]), row, shape)


def _costs(expected_gains: ExpectedGains, query_space: QuerySpace, prices: Prices) -> Floats:
    """A timed exclude list may be shorter than its shape says. At the paper's prices it may not."""
    alike: dict[tuple[int, ...], Node] = {}
    cost = cache(lambda node, k, excluded: query_space.cost(node, Shape(k, excluded), prices))

    @cache
    def row(node: Node, seen: int) -> list[float]:
        return [
            np.inf if query_space.paper_prices and seen < excluded else cost(node, k, min(excluded, seen))
            for k, excluded in expected_gains.shapes
        ]

    nodes = [alike.setdefault(query_space.domain.depths(node), node) for node in expected_gains.nodes]
    return np.array([row(node, seen) for node, seen in zip(nodes, expected_gains.seen.tolist(), strict=True)])
