"""How many entities each value of an attribute holds: a hierarchical model, solved by belief propagation on a grid.

A value holds a logistic-normal fraction of its parent's entities, whose mean follows its number of leaves. The
evidence is of three kinds. A list at the value gives its size if it ran out, and otherwise a lower bound. The places
given in broader lists follow size and fame together, so their counts are negative binomial. And there are the ratings.
The spread of sizes and that of fame are learned for each level, so what the lists found in some countries says what
to expect of those that nobody has mentioned.
"""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import expit, gammainc, gammaln, logit, ndtr, ndtri, softmax

from orchestrator.arrays import Floats, Ints
from orchestrator.engines.crowdgather.adaptive.raters import Raters, worth
from orchestrator.engines.crowdgather.domain import ANY, Node
from orchestrator.engines.crowdgather.glances import Rating
from orchestrator.engines.crowdgather.responses import OWNER
from orchestrator.engines.crowdgather.richness.estimate import RichnessEstimate

STEP = 0.5
LOG_SIZES = np.arange(-2, 12, STEP)  # the first stands for all below it too
SIZES = np.exp(LOG_SIZES)
FRACTIONS = np.exp(np.arange(-10, STEP, STEP))  # of the parent; so does this first

# The hypotheses for a level: the deviation of a fraction's logit, and the gamma shape of fame.
SPREADS, FAMES = np.array([0.4, 0.8, 1.2, 1.6, 2.1, 2.7]), np.array([0.4, 1, 3, 10])
LOG_PRIOR = -(np.log(SPREADS[:, None] / 1.2) ** 2) * 2 - np.log(FAMES / 2) ** 2 / 4
TOTAL_DEVIATION = 1.0  # of the log
SWEEPS = 2  # and one more with ratings
MOST_WEIGHED = 4000  # values of one level, for the hypotheses
TINY = 1e-12


class Sizes:
    """The posterior of every node that fixes one attribute, over `SIZES`."""

    def __init__(self, richness: RichnessEstimate, ratings: Sequence[Rating]) -> None:
        entity_set, total = richness.entity_set, richness.population.total
        self._trees = [_Tree(richness, at) for at in range(len(entity_set.domain.hierarchies))]
        self._starts = np.cumsum([0, *map(len, entity_set.domain.hierarchies)])
        given = [rating for rating in ratings if rating.band is not None]
        self.raters = Raters(given, SIZES)
        rated = self._rows(entity_set.domain.array([rating.node for rating in given]))
        counts = np.bincount(rated)[rated].astype(float)
        whole = np.exp(-(((LOG_SIZES - np.log(total)) / TOTAL_DEVIATION) ** 2) / 2)
        for _ in range(SWEEPS + bool(given)):
            each, said = self.raters.likelihoods() ** (worth(counts) / counts)[:, None], self._ones()
            np.multiply.at(said, rated, each)
            parts = zip(self._trees, np.split(said, self._starts[1:-1]), strict=True)
            self._posterior = np.vstack([tree.sweep(whole, part) for tree, part in parts])
            self.raters.learn(_normalised(self._posterior[rated] / each))

    def of(self, nodes: Ints) -> Floats:
        return self._posterior[self._rows(nodes)]

    def quantiles(self, nodes: Ints, count: int) -> Floats:
        """So many sizes for each node, all equally likely."""
        posterior, levels = self.of(nodes), (np.arange(count) + 0.5) / count
        below = posterior.cumsum(1)
        cell = (below[:, :, None] < levels).sum(1)
        short = (np.take_along_axis(below, cell, 1) - levels) / np.take_along_axis(posterior, cell, 1)
        sizes: Floats = np.exp(LOG_SIZES[cell] + STEP * (0.5 - short))
        return sizes

    def largest(self, count: int) -> list[Node]:
        rows = np.argsort(-self._posterior @ np.log1p(SIZES), kind="stable")[:count]
        nodes, attribute = (
            np.zeros((len(rows), len(self._trees)), np.int64),
            self._starts.searchsorted(rows, "right") - 1,
        )
        nodes[np.arange(len(rows)), attribute] = rows - self._starts[attribute]
        return list(map(tuple, nodes.tolist()))

    def _ones(self) -> Floats:
        return np.ones((self._starts[-1], len(SIZES)))

    def _rows(self, nodes: Ints) -> Ints:
        rows: Ints = self._starts[nodes.argmax(1)] + nodes.max(1)
        return rows


class _Tree:
    def __init__(self, richness: RichnessEstimate, at: int) -> None:
        entity_set = richness.entity_set
        tree, places = entity_set.domain.hierarchies[at], entity_set.places[:, at]
        fixed = entity_set.least_fixed[:, at]
        asked = {sample.node for sample in entity_set.samples if sample.response.worker != OWNER}
        leaves, seen = tree.total(tree.leaves), tree.total(places)
        self._levels = []
        for depth in range(1, tree.depth.max() + 1):
            values, named = np.flatnonzero(tree.depth == depth), tree.total(places[fixed < depth])
            parents = tree.parent[values]
            among = np.bincount(parents, named[values])[parents]
            self._levels.append(_Level(values, parents, leaves[values] / leaves[parents], named[values], among))
        self._listed, false_claims = np.ones((len(tree), len(SIZES))), richness.exhaustion.false_claims
        for node in asked:
            if sum(node) == node[at]:
                self._listed[node[at]] = _list_likelihood(seen[node[at]], false_claims.get(node))

    def sweep(self, whole: Floats, said: Floats) -> Floats:
        """Pass messages up and then down, and return each value's posterior."""
        beliefs = self._listed * said
        beliefs[ANY] *= whole
        for level in reversed(self._levels):
            level.up(beliefs)
        beliefs[ANY] /= beliefs[ANY].sum()
        for level in self._levels:
            level.down(beliefs)
        return beliefs


class _Level:
    """The values of one depth, with the messages between them and their parents."""

    def __init__(self, values: Ints, parents: Ints, shares: Floats, named: Ints, among: Floats) -> None:
        """Broader lists `named` so many entities in each value, `among` so many in it and its siblings."""
        self._values, self._parents = values, parents
        distinct, share = np.unique(shares, return_inverse=True)
        _, first, self._case = np.unique((among * (named.max() + 1) + named) * len(distinct) + share, True, True)
        self._priors = _fraction_priors(distinct)[share[first]]
        count, mean, fame = named[first, None, None], among[first, None, None] * FRACTIONS + TINY, FAMES[:, None]
        logs = gammaln(count + fame) - gammaln(fame) - fame * np.log1p(mean / fame) - count * np.log1p(fame / mean)
        self._counts = np.exp(logs - logs.max((1, 2), keepdims=True)) + TINY
        self._hypotheses = softmax(LOG_PRIOR)

    def up(self, beliefs: Floats) -> None:
        self._kernel = ((self._hypotheses.T @ self._priors) * self._counts).sum(1)[self._case]
        padded = np.pad(_normalised(beliefs[self._values]), [(0, 0), (len(FRACTIONS) - 1, 0)], "edge")
        self._below = sliding_window_view(padded, len(FRACTIONS), axis=1)  # by the parent's size and the fraction
        self._sent = _normalised(np.einsum("vsf,vf->vs", self._below, self._kernel))
        parents, starts = np.unique(self._parents, return_index=True)
        beliefs[parents] *= softmax(np.add.reduceat(np.log(self._sent), starts), axis=1)

    def down(self, beliefs: Floats) -> None:
        """Also weigh the hypotheses, by how well each predicts every value from all the others."""
        above, reach = _normalised(beliefs[self._parents] / self._sent), len(FRACTIONS) - 1
        windows = sliding_window_view(np.pad(above, [(0, 0), (reach, reach)]), len(FRACTIONS), axis=1)
        sizes = np.einsum("vsf,vf->vs", windows, self._kernel[:, ::-1].copy())
        sizes[:, reach] += sizes[:, :reach].sum(1)
        beliefs[self._values] = _normalised(_normalised(beliefs[self._values]) * sizes[:, reach:])
        some = slice(None, None, 1 + len(above) // MOST_WEIGHED)
        counts = self._counts[self._case[some]] * np.einsum("vsf,vs->vf", self._below[some], above[some])[:, None, :]
        fits = self._priors[self._case[some]] @ counts.transpose(0, 2, 1)
        self._hypotheses = softmax(LOG_PRIOR + np.log(fits).sum(0))


def _fraction_priors(shares: Floats) -> Floats:
    """For each mean share and each of the `SPREADS`, the chance of each of the `FRACTIONS`."""
    wanted, spreads = logit(shares.clip(max=1 - 1e-6))[:, None, None], SPREADS[:, None]
    scores, centres = ndtri((np.arange(40) + 0.5) / 40), wanted
    for _ in range(4):
        centres = centres + wanted - logit(expit(centres + spreads * scores).mean(2, keepdims=True))
    cuts = np.array([-np.inf, *logit(FRACTIONS[:-1] * np.exp(STEP / 2)), np.inf])
    chances: Floats = np.diff(ndtr((cuts - centres) / spreads)) + TINY
    return chances


def _list_likelihood(seen: int, false_claim: float | None) -> Floats:
    """Of each size, for a value whose lists were full, or were said to be all with that chance of being wrong."""
    at_least: Floats = gammainc(seen + TINY, SIZES) + TINY
    if false_claim is None:
        return at_least
    exactly = np.diff(gammainc(seen + 0.5, SIZES * np.exp(STEP / 2)), prepend=0) + TINY
    either: Floats = (1 - false_claim) * exactly / exactly.max() + false_claim**2 * at_least
    return either


def _normalised(rows: Floats) -> Floats:
    chances: Floats = rows / (rows.sum(1, keepdims=True) + 1e-300) + TINY
    return chances
