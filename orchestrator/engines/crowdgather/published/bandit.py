"""CrowdGather as published: Algorithms 1 and 2, a bandit over queries that widens from the root."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, partial
from math import inf, log, sqrt
from typing import TypeAlias

import numpy as np

from orchestrator.engines.crowdgather.domain import Node
from orchestrator.engines.crowdgather.published import estimators
from orchestrator.engines.crowdgather.queries import PAPER_SHAPES, Query, QuerySpace, Shape
from orchestrator.engines.crowdgather.resolution.entities import EntitySet
from orchestrator.engines.crowdgather.responses import OWNER
from orchestrator.questions import Json, Prices

Action: TypeAlias = tuple[Node, Shape]

LEAST_VARIANCE = 0.01  # the c of Section 4.1


class Bandit:
    """One round of Algorithm 1. The action set passes from round to round as `memory`."""

    def __init__(
        self,
        entity_set: EntitySet,
        query_space: QuerySpace,
        estimator: estimators.Estimator,
        prices: Prices,
        pending: Sequence[Query],
    ) -> None:
        self._entity_set, self._estimator = entity_set, estimator
        self._cost = cache(partial(query_space.cost, prices=prices))
        asked = [sample.response.query for sample in entity_set.samples if sample.response.worker != OWNER]
        self._chosen = Counter((query.node, query.shape) for query in [*asked, *pending])
        self._draws: Counter[Node] = Counter()  # ordered and not yet in
        for query in pending:
            self._draws[query.node] += query.k
        self._mentions = np.array([max(entity.mentions, 1) for entity in entity_set.entities], dtype=np.int64)
        self._inside: dict[Node, list[int]] = {}
        self._counts: dict[Node, tuple[int, ...]] = {}
        self._actions: list[Action] = []

    @property
    def memory(self) -> Json:
        return [[list(node), *shape] for node, shape in self._actions]

    def plan(self, memory: Json, money: float, allowance: float, rng: np.random.Generator) -> list[Query]:
        """One query, and more while they cost less than `allowance` in all."""
        self._restore(memory)
        queries: list[Query] = []
        spent = 0.0
        while self._actions and (not queries or spent < allowance):
            action = self._best(money - spent) or (None if queries else self._best(inf))
            if action is None:
                break
            node, shape = action
            exclude = rng.choice(self._inside[node], shape.excluded, replace=False) if shape.excluded else ()
            queries.append(Query(node, shape.k, self._entity_set.mentions(exclude)))
            spent += self._cost(*action)
            self._chosen[action] += 1
            self._draws[node] += shape.k
        self._actions = list(dict.fromkeys([*self._actions, *self._below(query.node for query in queries)]))
        return queries

    def _restore(self, memory: Json) -> None:
        """Algorithm 2, and the negative answers of Section 3.4.

        When those leave no action, it starts again from the root, trusting only claims that were made twice.
        """
        claims = Counter(sample.node for sample in self._entity_set.samples if sample.exhaustive)
        remembered = [(tuple(node), Shape(k, excluded)) for node, k, excluded in memory or ()]
        afresh = [(self._entity_set.domain.root, shape) for shape in PAPER_SHAPES]
        twice = [node for node, count in claims.items() if count > 1]
        actions = self._possible(remembered, list(claims)) or self._possible(afresh, twice)
        bounds = [self._bounds(action) for action in actions]
        threshold = max((low for low, _ in bounds), default=0)
        self._actions = [action for action, (_, high) in zip(actions, bounds, strict=True) if high >= threshold]

    def _below(self, nodes: Iterable[Node]) -> list[Action]:
        children = (child for node in dict.fromkeys(nodes) for child in self._entity_set.domain.children(node))
        return [(child, shape) for child in children for shape in PAPER_SHAPES]

    def _possible(self, actions: Sequence[Action], closed: Sequence[Node]) -> list[Action]:
        """Those that are under no closed node, and have enough entities to exclude."""
        domain, nodes = self._entity_set.domain, list(dict.fromkeys(node for node, _ in actions))
        shut = domain.members(domain.array(closed), domain.array(nodes)).sum(0)
        inside = self._entity_set.inside(domain.array(nodes))
        for at, node in enumerate(nodes):
            self._inside[node] = inside.indices[inside.indptr[at] : inside.indptr[at + 1]].tolist()
            self._counts[node] = tuple(np.sort(self._mentions[self._inside[node]]).tolist())
        still_open = {node for node, claims in zip(nodes, shut, strict=True) if not claims}
        return [
            (node, shape) for node, shape in actions if node in still_open and shape.excluded <= len(self._inside[node])
        ]

    def _best(self, money: float) -> Action | None:
        """Of two equal rates, the larger query."""
        affordable = (action for action in self._actions if self._cost(*action) <= money)
        return max(affordable, key=lambda action: (round(self._bounds(action)[1], 9), action[1].k), default=None)

    def _bounds(self, action: Action) -> tuple[float, float]:
        """r - sigma and r + sigma (Eq. 16), for each cent."""
        node, shape = action
        gain, variance = estimators.gain(self._estimator, self._counts[node], *shape, self._draws[node])
        sigma = sqrt(max(variance, LEAST_VARIANCE) * log(self._chosen.total() + 1) / (self._chosen[action] + 1))
        cost = self._cost(*action)
        return (gain - sigma) / cost, (gain + sigma) / cost
