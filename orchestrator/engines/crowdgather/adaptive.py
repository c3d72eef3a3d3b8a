"""The default strategy: fill a round greedily by expected new entities per cent, allowing for overlap."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from orchestrator.arrays import Floats
from orchestrator.engines.crowdgather.domain import Node
from orchestrator.engines.crowdgather.forecast import Forecast
from orchestrator.engines.crowdgather.queries import Menu, Query, Shape
from orchestrator.questions import Prices

LEAST_GAIN = 0.1  # entities; a query that should bring fewer is not worth a person's time


@dataclass(frozen=True)
class Choice:
    query: Query
    gain: float
    cost: float


class Planner:
    """Gains only fall as queries are added, so a node is looked at again only when it tops the heap."""

    def __init__(self, forecast: Forecast, menu: Menu, prices: Prices, least_cost: float = 0.0) -> None:
        """`least_cost` is what an answer is worth when answers will run out before the money does."""
        self._forecast = forecast
        self._costs = np.maximum(_costs(forecast, menu, prices), least_cost)
        rates = np.where(forecast.gains >= LEAST_GAIN, forecast.gains / self._costs, 0).max(1)
        self._heap = [(-rate, row) for row, rate in enumerate(rates.tolist()) if rate > 0]
        heapq.heapify(self._heap)

    def expect(self, queries: Sequence[Query]) -> None:
        """Allow for queries that are still out."""
        shapes = np.array(self._forecast.shapes)
        for query in queries:
            nearest = int(np.abs(shapes - query.shape).sum(1).argmin())
            self._forecast.expect(self._forecast.row[query.node], nearest)

    def choices(self, money: float) -> Iterator[Choice]:
        """The best query, then the best given that one, and so on while `money` lasts."""
        while self._heap:
            _, row = heapq.heappop(self._heap)
            gains, costs = self._forecast.gains_now(row), self._costs[row]
            rates = np.where((gains >= LEAST_GAIN) & (costs <= money), gains / costs, 0)
            shape = int(rates.argmax())
            if rates[shape] == 0:
                continue
            heapq.heappush(self._heap, (-rates[shape], row))
            if self._heap[0][1] == row:
                self._forecast.expect(row, shape)
                money -= costs[shape]
                yield Choice(self._forecast.query(row, shape), float(gains[shape]), float(costs[shape]))


def _costs(forecast: Forecast, menu: Menu, prices: Prices) -> Floats:
    """A timed exclude list may be shorter than its shape says. At the paper's prices it may not."""
    alike: dict[tuple[int, ...], Node] = {}
    cost = cache(lambda node, k, excluded: menu.cost(node, Shape(k, excluded), prices))

    @cache
    def row(node: Node, seen: int) -> list[float]:
        return [
            np.inf if menu.paper_prices and seen < excluded else cost(node, k, min(excluded, seen))
            for k, excluded in forecast.shapes
        ]

    nodes = [alike.setdefault(menu.domain.depths(node), node) for node in forecast.nodes]
    return np.array([row(node, seen) for node, seen in zip(nodes, forecast.seen.tolist(), strict=True)])
