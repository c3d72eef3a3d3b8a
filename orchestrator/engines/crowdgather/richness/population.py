"""A Poisson-lognormal abundance model under successive sampling, fitted to every sample at once.

The sampling is CrowdGather's (Section 2.4), and the model is our own. To draw by popularity without replacement is to
order entities by exponential waiting times: an entity of popularity w comes to mind within time t with chance 1 -
exp(-wt), and the list ends when it is full. So each query is an *exposure* t of all that lies under its node, and
queries at different nodes simply add up where they overlap. The number of entities in a block of the domain is
Poisson, with a mean of the total, times the block's share, times an effect for each queried node that holds it. All
popularities come from one skewed lognormal. The total, the effects, the exposures and the two parameters of that
curve are fitted by maximum a posteriori.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array, diags_array
from scipy.special import exprel, softmax

from orchestrator.arrays import Floats, Ints
from orchestrator.engines.crowdgather.resolution.entities import EntitySet
from orchestrator.engines.crowdgather.richness.shares import Shares

GRID = np.linspace(-3.0, 4.5, 46)  # standard scores of popularity; the rarest class is about 1 in 400,000
CLASSES = softmax(-(GRID**2) / 2)

# Normal priors, as a mean and a standard deviation. A skew of -0.6 is about uniform, and 0.5 about Zipf's law.
LOG_SPREAD = (0.3, 0.9)
SKEW = (0.1, 0.25)
LOG_TOTAL_DEVIATION = 2.0
USUAL_TOTAL, USUAL_PER_LEAF = 1500, 3
JOINT_VARIANCE = 0.4  # of a log effect, for each attribute past the first that its node fixes
LEAST_VARIANCE = 0.05

FOREVER = 1e30  # the exposure of a query that left nothing out
MOST_STEPS = 120


@dataclass(frozen=True)
class Population:
    popularity: Floats  # of each class of the `GRID`
    nodes: Ints  # those that were queried
    effects: Floats  # on the log of each one's size
    exposures: Floats  # the sum for each
    total: float
    classes: Floats  # for each entity seen, the chance of each class
    parameters: Floats

    def blocks(self, members: csr_array, shares: Floats) -> tuple[Floats, Floats]:
        """For blocks held by `nodes` as `members` says: their expected sizes, and the unseen in each class."""
        sizes = self.total * shares * np.exp(members.T @ self.effects)
        return sizes, sizes[:, None] * CLASSES * np.exp(-np.outer(members.T @ self.exposures, self.popularity))


class LogPosterior:
    """The log posterior and its gradient. Entities with the same history are worked out once."""

    def __init__(self, entity_set: EntitySet, shares: Shares, rng: np.random.Generator) -> None:
        domain = entity_set.domain
        samples = [sample for sample in entity_set.samples if sample.found or sample.exhaustive]
        number = {node: at for at, node in enumerate(dict.fromkeys([domain.root, *(s.node for s in samples)]))}
        self.nodes = domain.array(list(number))
        self._asked = _incidence([[number[sample.node]] for sample in samples], len(number))
        self._exhaustive = np.array([sample.exhaustive for sample in samples], dtype=bool)
        self._members, self._shares = shares.blocks(self.nodes, rng)
        self._blocks = self._members.T.tocsr()

        inside = entity_set.inside(self.nodes)
        found = _incidence([sample.found for sample in samples], len(entity_set.entities))
        excluded = _incidence([sample.excluded for sample in samples], len(entity_set.entities))
        unclosed = diags_array(1.0 - self._exhaustive)
        missed = unclosed @ ((self._asked @ inside - found - excluded) > 0)
        history = found.T @ rng.random(len(samples)) + missed.T @ rng.random(len(samples))
        _, first, self._history, self._alike = np.unique(history, True, True, True)
        self._found, self._missed = found.T.tocsr()[first], missed.T.tocsr()[first]
        self._finders, self._missers = self._found.T.tocsr(), self._missed.T.tocsr()
        self._seen = inside.sum(1)

        joint = ((self.nodes > 0).sum(1) - 1).clip(0)
        variance = shares.variance(self.nodes) + JOINT_VARIANCE * joint + LEAST_VARIANCE
        leaves = max((len(tree.leaves) for tree in domain.hierarchies), default=1)
        log_total = np.log(USUAL_TOTAL + USUAL_PER_LEAF * leaves)
        self._cuts = [3, 3 + len(number)]  # the curve and the total; the effects; the exposures
        self._mean = np.concatenate([[LOG_SPREAD[0], SKEW[0], log_total], np.zeros(len(number) + len(samples))])
        variances = [[LOG_SPREAD[1] ** 2, SKEW[1] ** 2, LOG_TOTAL_DEVIATION**2], variance]
        self._precision = np.concatenate([1 / np.concatenate(variances), np.zeros(len(samples))])
        self._share_asked, self._lengths = self._asked @ shares.of(self.nodes), found.sum(1)
        counts = np.concatenate([self._seen[0] * np.array([1, 1, 0.2]), self._seen / 2, self._lengths / 2])
        self._scale = 1 / np.sqrt(counts + self._precision + 1)  # about each parameter's standard error

    def fit(self, start: Floats | None = None, tilt: float = 0.0) -> Population:
        """`tilt` adds that multiple of the log of the total, which shows how firmly the answers hold it."""

        def loss(scaled: Floats) -> tuple[float, Floats]:
            value, gradient, _ = self.evaluate(scaled * self._scale)
            gradient[2] += tilt
            return -value - tilt * scaled[2] * self._scale[2], -gradient * self._scale

        limits = np.array([(-3, 2), (-0.9, 0.7), (0, 18), *[(-60, 40)] * (len(self._scale) - 3)])
        best = minimize(
            loss,
            (self._guess() if start is None else start) / self._scale,
            jac=True,
            method="L-BFGS-B",
            bounds=limits / self._scale[:, None],
            options={"maxiter": MOST_STEPS, "maxcor": 20, "ftol": 1e-7, "gtol": 1e-2},
        )
        population = self.evaluate(best.x * self._scale)[2]
        return replace(population, classes=population.classes[self._history])

    def unseen(self, population: Population) -> float:
        return float(population.blocks(self._members, self._shares)[1].sum())

    def _guess(self) -> Floats:
        """The priors' means, with each exposure just long enough to fill its list."""
        guess = self._mean.copy()
        guess[2] = max(guess[2], np.log(2 * self._seen[0] + 1))
        log_times = np.linspace(-25, 5, 60)
        reached = -np.expm1(-np.exp(log_times[:, None] + _curve(*guess[:2])[0])) @ CLASSES
        wanted = self._lengths / (np.exp(guess[2]) * self._share_asked + self._lengths + 1)
        guess[self._cuts[1] :] = np.interp(wanted, reached, log_times)
        return guess

    def evaluate(self, parameters: Floats) -> tuple[float, Floats, Population]:
        (log_spread, skew, log_total), effects, log_times = np.split(parameters, self._cuts)
        log_popularity, by_skew = _curve(log_spread, skew)
        popularity, times = np.exp(log_popularity), np.where(self._exhaustive, FOREVER, np.exp(log_times))
        hazard = np.outer(times, popularity).clip(1e-200, 300)
        hit = -np.expm1(-hazard)

        # The entities seen: each came up in some queries and not in others.
        passed = self._missed @ times
        logs = self._found @ np.log(hit) - np.outer(passed, popularity) + np.log(CLASSES)
        peak = logs.max(1, keepdims=True)
        classes = np.exp(logs - peak)
        mass = classes.sum(1, keepdims=True)
        classes /= mass
        value = self._alike @ (peak + np.log(mass))[:, 0] + self._seen[0] * log_total + self._seen @ effects
        counted = classes * self._alike[:, None]
        by_hazard = (self._finders @ counted) * hazard / np.expm1(hazard)
        by_time = -times * (self._missers @ (counted @ popularity))
        by_popularity = -(passed @ counted) * popularity

        # The number that each block should have shown.
        exposures = times @ self._asked
        sizes = np.exp((log_total + self._blocks @ effects).clip(max=50)) * self._shares
        exposed = self._blocks @ exposures
        hidden = np.exp(-np.outer(exposed, popularity).clip(max=300))
        shown = sizes * (1 - hidden @ CLASSES)
        value -= shown.sum()
        by_time -= times * (self._asked @ (self._members @ (sizes * (hidden @ (CLASSES * popularity)))))
        by_popularity -= (sizes * exposed) @ hidden * CLASSES * popularity

        # A list that stops without saying that there are no more has left something out.
        left = np.exp(-hazard) * CLASSES
        value += np.log(left.sum(1)) @ ~self._exhaustive
        by_hazard -= left * hazard / left.sum(1, keepdims=True)
        by_hazard[self._exhaustive] = by_time[self._exhaustive] = 0

        by_popularity += by_hazard.sum(0)
        overall = [by_popularity @ log_popularity, by_popularity @ by_skew, self._seen[0] - shown.sum()]
        gradient = np.concatenate([overall, self._seen - self._members @ shown, by_time + by_hazard.sum(1)])
        pull = self._precision * (parameters - self._mean)
        population = Population(popularity, self.nodes, effects, exposures, np.exp(log_total), classes, parameters)
        return float(value - pull @ (parameters - self._mean) / 2), gradient - pull, population


def _curve(log_spread: float, skew: float) -> tuple[Floats, Floats]:
    """The log popularity of each class, and its derivative by the skew. The score 1.5 has popularity 1."""
    nudge = 1e-5
    low, high = (
        np.exp(log_spread) * (GRID - 1.5) * exprel(bend * (GRID - 1.5)) for bend in (skew - nudge, skew + nudge)
    )
    return (low + high) / 2, (high - low) / (2 * nudge)


def _incidence(rows: Sequence[Sequence[int]], width: int) -> csr_array:
    starts = np.cumsum([0, *map(len, rows)])
    columns = np.fromiter(chain.from_iterable(rows), np.int64)
    return csr_array((np.ones(len(columns)), columns, starts), shape=(len(rows), width))
