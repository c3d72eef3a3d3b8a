"""The expected gain of each query (CrowdGather, Section 3), predicted from our own population model.

A query's gain is the number of new entities that it brings, given the queries that are planned before it.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from copy import copy
from itertools import islice, product
from math import prod
from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.special import gammaln, ndtri, softmax

from orchestrator.arrays import Bools, Floats, Ints
from orchestrator.engines.crowdgather.adaptive.sizes import Sizes
from orchestrator.engines.crowdgather.domain import Node
from orchestrator.engines.crowdgather.glances import Rating
from orchestrator.engines.crowdgather.queries import Query, QuerySpace
from orchestrator.engines.crowdgather.resolution.entities import EntitySet
from orchestrator.engines.crowdgather.responses import OWNER
from orchestrator.engines.crowdgather.richness.estimate import LEAST_HIDDEN, RichnessEstimate
from orchestrator.engines.crowdgather.richness.population import CLASSES

CANDIDATES = 500  # nodes by share, and as many by entities seen, besides a few for each node already queried
MOST_LEVELS = 200  # combinations of depths at which to count the entities seen
SIZE_SCORES = ndtri((np.arange(7) + 0.5) / 7)  # a node's size is uncertain, so its gain is a mean over these
INTERACTION = np.array([0.3, 0.7, 1.5, 4, 12])  # gamma shapes: how far joint nodes may stray from independence
LOW_YIELD_SHARE = 0.25  # of the rows asked for


class ExpectedGains:
    """Gains for the nodes worth considering (rows) and the query space's shapes (columns)."""

    def __init__(
        self, richness: RichnessEstimate, query_space: QuerySpace, pending: Sequence[Query], ratings: Sequence[Rating]
    ) -> None:
        self.richness, self.query_space, self.pending, self.ratings = richness, query_space, pending, ratings
        entity_set, shares, population = richness.entity_set, richness.shares, richness.population
        self._entity_set, self.shapes = entity_set, query_space.shapes
        include = [query.node for query in pending]
        count = CANDIDATES + 2 * len(population.nodes)
        self.sizes = Sizes(richness, ratings) if entity_set.domain.hierarchies else None
        include += self.sizes.largest(count) if self.sizes else []
        largest = _nodes(shares.largest(count))
        self.nodes = list(
            dict.fromkeys([*_nodes(population.nodes), *include, *largest, *_most_seen(entity_set, count)])
        )
        self.row = {node: at for at, node in enumerate(self.nodes)}
        nodes, queried = entity_set.domain.array(self.nodes), len(population.nodes)

        members, block_shares = shares.blocks(nodes, richness.rng())
        sizes, unseen = population.blocks(members[:queried], block_shares)
        self._ranked = np.argsort(-population.classes @ np.log(population.popularity), kind="stable")
        self._inside = entity_set.domain.members(nodes, entity_set.places[self._ranked]).sorted_indices()
        self.seen = np.diff(self._inside.indptr)
        probed = shares.of(nodes) / (members @ block_shares)  # corrects the noise of sampled blocks
        joint = ((nodes > 0).sum(1) > 1) & (np.arange(len(nodes)) >= queried)
        fair = np.isin(np.arange(len(nodes)), [self.row[node] for node in largest])
        mean, variance = _interaction(self.seen, probed * (members @ (sizes - unseen.sum(1))), joint, fair)

        self._discounts = self._low_yield_discounts()
        self._members, self._unseen = self._behind_claims(members, unseen, population.total * shares.of(nodes))
        new = self._members @ self._unseen
        variance = 1 / (1 / (variance + shares.variance(nodes) + 1e-9) + self._repeats())
        variance += np.log1p(1 / (new.sum(1) + 1))
        self._sizes = (probed * mean)[:, None] * np.exp(
            np.outer(np.sqrt(variance), SIZE_SCORES) - variance[:, None] / 2
        )
        tried = entity_set.domain.members(nodes, nodes[:queried]).sum(1) > 0
        self.untried = ~tried & ((nodes > 0).sum(1) == 1)
        """The nodes of one attribute with no query at or under them, whose size is taken from `sizes`."""
        if self.sizes:
            modelled = (members @ sizes)[self.untried, None]
            self._sizes[self.untried] = self.sizes.quantiles(nodes[self.untried], len(SIZE_SCORES)) / modelled
        self._detection = _detection(population.popularity)
        self._stops = self._stopping_times(new @ self._detection, population.classes[self._ranked] @ self._detection)
        self.initial = self._gains(slice(None), new)

    def copy(self) -> Self:
        """One whose expectations are its own."""
        twin = copy(self)
        twin._unseen = self._unseen.copy()
        return twin

    def current(self, row: int) -> Floats:
        """One row of `initial`, less what the queries expected so far will take from it."""
        return self._gains(slice(row, row + 1), self._unseen[self._blocks(row)].sum(0, keepdims=True)).ravel()

    def expect(self, row: int, shape: int) -> None:
        """Count on that query's answer."""
        reached = np.mean(
            [_between(self._detection, np.full(len(CLASSES), stop)) for stop in self._stops[row, shape]], 0
        )
        self._unseen[self._blocks(row)] *= 1 - reached

    def query(self, row: int, shape: int) -> Query:
        """It excludes the entities most likely to come up again."""
        k, excluded = self.shapes[shape]
        likeliest = self._inside.indices[self._inside.indptr[row] : self._inside.indptr[row + 1]][:excluded]
        return Query(self.nodes[row], k, self._entity_set.mentions(self._ranked[likeliest]))

    def unexplored(self) -> Floats:
        """For each node, the share of its unseen entities that lie in narrower places of which nothing is known."""
        blind = self.untried & (self.seen == 0)
        unseen, holders = self._unseen.sum(1), self._members.T @ blind.astype(float)
        inner = np.where(blind, self._members @ (unseen * (holders > 1)), self._members @ (unseen * (holders > 0)))
        shares: Floats = inner / (self._members @ unseen + 1e-9)
        return shares

    def _blocks(self, row: int) -> Ints | slice:
        blocks: Ints = self._members.indices[self._members.indptr[row] : self._members.indptr[row + 1]]
        return blocks if len(blocks) < len(self._unseen) else slice(None)

    def _gains(self, rows: slice, unseen: Floats) -> Floats:
        found = _between(unseen @ self._detection, self._stops[rows]) * self._sizes[rows, None, :]
        gains: Floats = found.mean(2) * self._discounts[rows, None]
        return gains

    def _stopping_times(self, new: Floats, old: Floats) -> Floats:
        """For each node, shape and size: how far along the detection curve the list is full."""
        rank = np.arange(self._inside.nnz) - np.repeat(self._inside.indptr[:-1], self.seen)
        lengths, inside, stops = self._usual_lengths(), self._inside, {}
        for excluded in {shape.excluded for shape in self.shapes}:
            allowed = csr_array((rank >= excluded, inside.indices, inside.indptr), inside.shape)
            named = self._sizes[:, :, None] * new[:, None, :] + (allowed @ old)[:, None, :]
            for shape in (shape for shape in self.shapes if shape.excluded == excluded):
                after = (named < lengths[shape.k]).sum(2).clip(1, named.shape[2] - 1)[:, :, None]
                low, high = (np.take_along_axis(named, at, 2) for at in (after - 1, after))
                stops[shape] = (after - 1 + ((lengths[shape.k] - low) / (high - low + 1e-12)).clip(0, 1))[:, :, 0]
        return np.stack([stops[shape] for shape in self.shapes], axis=1)

    def _usual_lengths(self) -> Floats:
        """For each k, the rows that a worker gives before giving up (Kaplan and Meier's estimate)."""
        most = max(shape.k for shape in self.shapes)
        tried, gave_up = np.ones(most), np.zeros(most)
        for sample in self._entity_set.samples:
            typed = sample.response.typed
            stuck = typed < min(sample.response.query.k, most) and not sample.exhaustive
            if sample.response.worker != OWNER:
                tried[: typed + stuck] += 1
                gave_up[typed : typed + stuck] += 1
        return np.concatenate([[0], np.cumprod(1 - gave_up / tried).cumsum()])

    def _repeats(self) -> Floats:
        """How often each node's own queries have named an entity again. That is what shows its size."""
        found: defaultdict[Node, list[int]] = defaultdict(list)
        for sample in self._entity_set.samples:
            found[sample.node] += sample.found
        return np.array([len(found[node]) - len(set(found[node])) for node in self.nodes], dtype=float)

    def _low_yield_discounts(self) -> Floats:
        """Entities that nobody can name are not worth asking for, however many there may be.

        After n short lists in a row, a good one has a chance of about 1/n (Laplace's rule of succession).
        """
        runs: Counter[Node] = Counter()
        for sample in self._entity_set.samples:
            short = len(sample.found) < LOW_YIELD_SHARE * sample.response.query.k and not sample.exhaustive
            runs[sample.node] = runs[sample.node] + 1 if short else 0
        return np.array([1 / max(1, runs[node]) for node in self.nodes])

    def _behind_claims(self, members: csr_array, unseen: Floats, usual_sizes: Floats) -> tuple[csr_array, Floats]:
        """Give each closed node a block of what it holds if the claim is false, and discount it by that chance."""
        false_claims = self.richness.exhaustion.false_claims
        rows = np.array([self.row[node] for node in false_claims], dtype=np.int64)
        self._discounts[rows] *= list(false_claims.values())
        hidden = np.maximum(usual_sizes[rows] - self.seen[rows], LEAST_HIDDEN)
        own = csr_array((np.ones(len(rows)), (rows, np.arange(len(rows)))), shape=(len(self.nodes), len(rows)))
        return hstack([members, own], format="csr"), np.vstack([unseen, np.outer(hidden, CLASSES)])


def _nodes(array: Ints) -> list[Node]:
    return list(map(tuple, array.tolist()))


def _most_seen(entity_set: EntitySet, count: int) -> list[Node]:
    """The nodes where most entities were seen. Where attributes go together, shares alone would miss them."""
    trees = entity_set.domain.hierarchies
    if len(trees) < 2 or prod(len(tree.columns) + 1 for tree in trees) > MOST_LEVELS:
        return []
    levels = islice(product(*(range(len(tree.columns) + 1) for tree in trees)), 1, None)
    lifted = np.vstack([entity_set.domain.lift(entity_set.places, depths) for depths in levels])
    lifted = lifted[(lifted >= 0).all(1)]
    _, first, seen = np.unique(entity_set.domain.codes(lifted), return_index=True, return_counts=True)
    best = np.argsort(-seen, kind="stable")[:count]
    return _nodes(lifted[first[best[seen[best] > 1]]])


def _interaction(seen: Ints, expected: Floats, joint: Bools, fair: Bools) -> tuple[Floats, Floats]:
    """A gamma-Poisson factor on each joint node's size: its mean, and the variance of its log.

    The gamma's shape is learned from the `fair` nodes, which were not picked for what was seen in them.
    """
    shape, count, mean = INTERACTION[:, None], seen[joint & fair], expected[joint & fair]
    fit = gammaln(shape + count) - gammaln(shape) + shape * np.log(shape) - (shape + count) * np.log(shape + mean)
    alpha = np.exp(softmax(fit.sum(1)) @ np.log(INTERACTION))
    return np.where(joint, (alpha + seen) / (alpha + expected), 1), joint * np.log1p(1 / (alpha + seen))


def _detection(popularity: Floats) -> Floats:
    """The chance that an entity of each class (a row) comes to mind, at times from 0 to nearly for ever."""
    logs = -np.log(popularity)
    times = np.exp(np.sort([*logs[::2], *np.linspace(logs.min() - 8, logs.max() + 3, 20)]))
    detection: Floats = -np.expm1(-np.outer(popularity, [0, *times]))
    return detection


def _between(curves: Floats, positions: Floats) -> Floats:
    """Each row of `curves`, read at that row's fractional positions."""
    flat = positions.reshape(len(curves), -1)
    before = np.minimum(flat.astype(int), curves.shape[1] - 2)
    rows = np.arange(len(curves))[:, None]
    low, high = curves[rows, before], curves[rows, before + 1]
    read: Floats = (low + (flat - before) * (high - low)).reshape(positions.shape)
    return read
