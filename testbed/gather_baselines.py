"""The policies that gathering is compared with: the paper's baselines, GSExact and the oracle.

Each asks one query a round of a flawless crowd, at the paper's prices, and returns the entities that it found.
"""

import heapq
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from types import SimpleNamespace

import numpy as np
from scipy.optimize import brentq

from orchestrator.engines.crowdgather.domain import Node
from orchestrator.engines.crowdgather.engine import Gatherer
from orchestrator.engines.crowdgather.published.bandit import Bandit
from orchestrator.engines.crowdgather.published.estimators import ESTIMATORS
from orchestrator.engines.crowdgather.queries import PAPER_SHAPES, QuerySpace, Shape
from orchestrator.engines.crowdgather.resolution.entities import Sample
from orchestrator.engines.crowdgather.responses import Response
from orchestrator.money import Fees
from orchestrator.questions import KINDS, Prices, Proposal, Situation, Summary
from orchestrator.simulation.worlds import World

NO_FEE = Prices(dict.fromkeys(KINDS, 1 / 3), Fees.flat(0))  # $12 an hour


@dataclass(frozen=True)
class Unwatched:
    """`adaptive` without the estimates that each round makes for `status`. They change no decision."""

    engine: Gatherer

    def propose(self, situation: Situation) -> Proposal:
        return self.engine.adaptive(self.engine.expected_gains(situation.log), situation, Summary("", 0))


class Trial:
    """A budget, and the entities found with it."""

    def __init__(self, world: World, budget: float, seed: int, paper_prices: bool = True) -> None:
        self.world, self.money, self.rng = world, budget, np.random.default_rng(seed)
        self.query_space = QuerySpace(world.domain, paper_prices)
        self.mentions = np.zeros(len(world.entities), dtype=int)
        self._inside: dict[Node, np.ndarray] = {}

    @property
    def found(self) -> int:
        return int(np.count_nonzero(self.mentions))

    def cost(self, node: Node, shape: Shape) -> float:
        return self.query_space.cost(node, shape, NO_FEE)

    def pool(self, node: Node, shape: Shape, *, likeliest: bool = False) -> np.ndarray:
        """What the query could bring, once entities that were seen are excluded: at random, or the likeliest."""
        if node not in self._inside:
            self._inside[node] = self.world.inside(node)
        inside = self._inside[node]
        seen = np.flatnonzero(self.mentions[inside])
        order = np.argsort(-self.world.popularity[inside[seen]]) if likeliest else self.rng.permutation(len(seen))
        return np.delete(inside, seen[order[: shape.excluded]])

    def draw(self, pool: np.ndarray, k: int) -> np.ndarray:
        delays = self.rng.exponential(size=len(pool)) / self.world.popularity[pool]
        return pool[np.argpartition(delays, k)[:k]] if len(pool) > k else pool

    def take(self, node: Node, shape: Shape, drawn: np.ndarray) -> None:
        self.money -= self.cost(node, shape)
        self.mentions[drawn] += 1

    def follow(self, nodes: Iterator[Node], shape: Shape | None = None) -> int:
        """Query each node in turn, with the given shape or a random one, until one can't be afforded."""
        for node in nodes:
            chosen = shape or PAPER_SHAPES[self.rng.integers(len(PAPER_SHAPES))]
            if self.cost(node, chosen) > self.money:
                break
            self.take(node, chosen, self.draw(self.pool(node, chosen), chosen.k))
        return self.found


def rand(trial: Trial) -> int:
    trees = trial.world.domain.hierarchies
    return trial.follow(iter(lambda: tuple(int(trial.rng.integers(len(tree))) for tree in trees), None))


def rand_leaves(trial: Trial) -> int:
    trees = trial.world.domain.hierarchies
    return trial.follow(iter(lambda: tuple(int(trial.rng.choice(tree.leaves)) for tree in trees), None))


def breadth_first(trial: Trial) -> int:
    def nodes() -> Iterator[Node]:
        domain = trial.world.domain
        while True:
            waiting, met = deque([domain.root]), set()
            while waiting:
                yield waiting[0]
                children = [child for child in domain.children(waiting.popleft()) if child not in met]
                met.update(children)
                waiting.extend(children)

    return trial.follow(nodes())


def root_only(trial: Trial) -> int:
    return trial.follow(iter(lambda: trial.world.domain.root, None), Shape(20, 0))


class _Flawless:
    """What the bandit reads of an entity set. A flawless crowd's needs no merging, which is the slowest step."""

    def __init__(self, trial: Trial, samples: list[Sample]) -> None:
        self.domain, self.samples, self.seen = trial.world.domain, samples, np.flatnonzero(trial.mentions)
        self.entities = [SimpleNamespace(mentions=count) for count in trial.mentions[self.seen].tolist()]
        self.inside = lambda nodes: self.domain.members(nodes, trial.world.places[self.seen])
        self.mentions = lambda numbers: tuple(self.seen[list(numbers)])


def published(strategy: str, trial: Trial) -> int:
    """The engine's own Algorithms 1 and 2."""
    samples, memory = [], None
    while True:
        bandit = Bandit(_Flawless(trial, samples), trial.query_space, ESTIMATORS[strategy], NO_FEE, [])
        queries = bandit.plan(memory, trial.money, 0, trial.rng)
        if not queries or trial.cost(queries[0].node, queries[0].shape) > trial.money:
            return trial.found
        query, memory = queries[0], bandit.memory
        drawn = trial.draw(np.setdiff1d(trial.pool(query.node, Shape(query.k, 0)), query.exclude), query.k)
        trial.take(query.node, query.shape, drawn)
        samples.append(Sample(Response("worker", query, (), len(drawn)), (), (), exhaustive=len(drawn) < query.k))


def gs_exact(trial: Trial) -> int:
    """Algorithm 1, choosing after it has seen every available query's draw."""
    domain = trial.world.domain
    nodes = {domain.root: None}
    while True:
        actions = [action for action in product(nodes, PAPER_SHAPES) if trial.cost(*action) <= trial.money]
        best, chosen = 0.0, None
        for node, shape in sorted(actions, key=lambda action: -action[1].k / trial.cost(*action)):
            if shape.k / trial.cost(node, shape) <= best:
                break
            drawn = trial.draw(trial.pool(node, shape), shape.k)
            if (rate := np.sum(trial.mentions[drawn] == 0) / trial.cost(node, shape)) > best:
                best, chosen = rate, (node, shape, drawn)
        if chosen is None:
            return trial.found
        trial.take(*chosen)
        nodes |= dict.fromkeys(domain.children(chosen[0]))


def oracle(trial: Trial) -> int:
    """Greedy on expected new entities per dollar over every populated node, knowing each popularity but no draw.

    An entity's chance of being drawn is Rosén's approximation for successive sampling. A stale rate bounds the
    true one, except that an exclude list improves as more is seen; so each shape keeps a bound that only falls.
    """
    shapes = trial.query_space.shapes
    heap = [
        (-min(shape.k, size) / costs[at], node, shape)
        for node, size, costs in _populated(trial)
        for at, shape in enumerate(shapes)
    ]
    heapq.heapify(heap)
    while heap:
        best, chosen, looked_at = 0.0, None, []
        while heap and -heap[0][0] > best:
            _, node, shape = heapq.heappop(heap)
            if (cost := trial.cost(node, shape)) <= trial.money:
                pool = trial.pool(node, shape, likeliest=True)
                new = trial.mentions[pool] == 0
                rate = _inclusion(trial.world.popularity[pool], shape.k)[new].sum() / cost
                looked_at.append((-(min(shape.k, new.sum()) / cost if shape.excluded else rate), node, shape))
                if rate > best:
                    best, chosen = rate, (node, shape, pool)
        if chosen is None:
            break
        node, shape, pool = chosen
        trial.take(node, shape, trial.draw(pool, shape.k))
        for item in looked_at:
            heapq.heappush(heap, item)
    return trial.found


def _populated(trial: Trial, most: int = 4000) -> Iterator[tuple[Node, int, list[float]]]:
    """The fullest nodes, each with its size and its cost for each shape. $100 buys too few queries to need more."""
    domain, places = trial.world.domain, trial.world.places
    levels = product(*(range(len(tree.columns) + 1) for tree in domain.hierarchies))
    lifted = np.vstack([domain.lift(places, depths) for depths in levels])
    lifted = lifted[(lifted >= 0).all(1)]
    _, first, sizes = np.unique(domain.codes(lifted), return_index=True, return_counts=True)
    for at in np.argsort(-sizes)[:most]:
        node = tuple(lifted[first[at]].tolist())
        yield node, sizes[at], [trial.cost(node, shape) for shape in trial.query_space.shapes]


def _inclusion(weights: np.ndarray, k: int) -> np.ndarray:
    if len(weights) <= k:
        return np.ones(len(weights))
    low, high = np.log(k / weights.sum()), np.log(50 / weights.min())
    log_time = brentq(lambda log_t: -np.expm1(-weights * np.exp(log_t)).sum() - k, low, high, xtol=1e-3)
    return -np.expm1(-weights * np.exp(log_time))


BASELINES: dict[str, Callable[[Trial], int]] = {
    "Rand": rand,
    "RandL": rand_leaves,
    "BFS": breadth_first,
    "Root only": root_only,
    **{strategy: partial(published, strategy) for strategy in ESTIMATORS},
    "GSExact": gs_exact,
    "Oracle": oracle,
}
