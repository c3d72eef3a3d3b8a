"""A Dirichlet-multinomial tree for the share of all entities, seen or not, that lies under each node.

Each value splits its entities among its children by a Dirichlet draw, whose mean grows with a child's number of
leaves. The evidence for a split is the distinct entities from queries that left it open. How closely splits follow
the leaves is learned for each level, so one country's regions say what to expect of another's. Attributes are
taken to be independent here; `population` corrects that where the answers disagree.
"""

from itertools import product
from math import prod

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaln, softmax

from orchestrator.arrays import Floats, Ints
from orchestrator.engines.crowdgather.domain import Hierarchy
from orchestrator.engines.crowdgather.resolution.entities import EntitySet

# The hypotheses for a level: the power of a child's leaves, and the Dirichlet weight of an average child.
POWERS, WEIGHTS = np.array(list(product([0.5, 1.0, 1.5], [0.1, 0.25, 0.6, 1.5, 4, 12]))).T
LOG_PRIOR = -2 * (POWERS - 1) ** 2 - np.log(WEIGHTS) ** 2 / 4

MOST_CELLS = 20_000  # up to here every combination of leaves is listed; beyond it they are sampled
ROOT_PROBES, NODE_PROBES = 6000, 12


class Shares:
    def __init__(self, entity_set: EntitySet) -> None:
        self._domain, fixed = entity_set.domain, entity_set.least_fixed
        trees = enumerate(self._domain.hierarchies)
        self._fits = [_fit(tree, entity_set.places[:, at], fixed[:, at]) for at, tree in trees]

    def of(self, nodes: Ints) -> Floats:
        return prod((share[nodes[:, at]] for at, (share, _) in enumerate(self._fits)), start=np.ones(len(nodes)))

    def variance(self, nodes: Ints) -> Floats:
        """Of the log of each share."""
        return sum((spread[nodes[:, at]] for at, (_, spread) in enumerate(self._fits)), start=np.zeros(len(nodes)))

    def largest(self, count: int) -> Ints:
        """The nodes with the greatest shares, found one attribute at a time."""
        nodes, shares = np.zeros((1, 0), np.int64), np.ones(1)
        for share, _ in self._fits:
            values = np.argsort(-share, kind="stable")[:count]
            # The i-th best node with the j-th best value is beaten by i * j others.
            partners = np.minimum(len(values), count // np.arange(1, len(nodes) + 1))
            node = np.repeat(np.arange(len(nodes)), partners)
            value = values[np.arange(len(node)) - np.repeat(partners.cumsum() - partners, partners)]
            best = np.argsort(-shares[node] * share[value], kind="stable")[:count]
            nodes, shares = np.column_stack([nodes[node], value])[best], (shares[node] * share[value])[best]
        return nodes

    def blocks(self, nodes: Ints, rng: np.random.Generator) -> tuple[csr_array, Floats]:
        """Cut the domain into blocks that the nodes don't split: which nodes hold each block, and its share.

        In a large domain they come from probes of every node, weighted by multiple importance sampling.
        """
        leaves = [tree.leaves.tolist() for tree in self._domain.hierarchies]
        if prod(map(len, leaves)) <= MOST_CELLS:
            cells = self._domain.array(list(product(*leaves)))
            members, shares = self._domain.members(nodes, cells), self.of(cells)
        else:
            probes = np.where(nodes.any(1), NODE_PROBES, ROOT_PROBES)
            members = self._domain.members(nodes, self._probe(np.repeat(nodes, probes, axis=0), rng))
            shares = 1 / (members.T @ (probes / self.of(nodes)))
        _, first, block = np.unique(members.T @ rng.random(len(nodes)), return_index=True, return_inverse=True)
        return members[:, first], np.bincount(block, shares).astype(float)

    def _probe(self, nodes: Ints, rng: np.random.Generator) -> Ints:
        """A leaf cell under each node, drawn by share."""
        cells = nodes.copy()
        for at, (tree, (share, _)) in enumerate(zip(self._domain.hierarchies, self._fits, strict=True)):
            first, last = tree.leaves.searchsorted([nodes[:, at], tree.end[nodes[:, at]]])
            edges = np.concatenate([[0], share[tree.leaves].cumsum()])
            leaf = edges.searchsorted(rng.uniform(edges[first], edges[last])) - 1
            cells[:, at] = tree.leaves[leaf.clip(first, last - 1)]
        return cells


def _fit(tree: Hierarchy, values: Ints, fixed: Ints) -> tuple[Floats, Floats]:
    """Each value's posterior mean share, and the variance of its log."""
    share, variance, leaves = np.ones(len(tree)), np.zeros(len(tree)), tree.total(tree.leaves)
    for depth in range(1, tree.depth.max() + 1):
        level = np.flatnonzero(tree.depth == depth)
        _, starts, family, siblings = np.unique(tree.parent[level], True, True, True)
        seen = tree.total(values[fixed < depth])[level]
        total = np.add.reduceat(seen, starts)
        base = leaves[level] ** POWERS[:, None]
        strength = WEIGHTS[:, None] * siblings
        alpha = base * (strength / np.add.reduceat(base, starts, axis=1))[:, family]
        fit = (gammaln(alpha[:, seen > 0] + seen[seen > 0]) - gammaln(alpha[:, seen > 0])).sum(1)
        posterior = softmax(LOG_PRIOR + fit + (gammaln(strength) - gammaln(strength + total)).sum(1))
        whole = (strength + total)[:, family]
        part = (alpha + seen) / whole
        mean, square = posterior @ part, posterior @ (part * (alpha + seen + 1) / (whole + 1))
        share[level] = share[tree.parent[level]] * mean
        variance[level] = variance[tree.parent[level]] + np.log(square / mean**2).clip(0)
    return share, variance
