"""A Poisson-lognormal abundance model under successive sampling, fitted to every sample at once.

The sampling is CrowdGather's (Section 2.4), and the model is our own. To draw by popularity without replacement is to
order entities by exponential waiting times: an entity of popularity w comes to mind within time t with chance 1 -
exp(-wt), and the list ends when it is full. So each query is an *exposure* t of all that lies under its node, and
queries at different nodes simply add up where they overlap. The number of entities in a block of the domain is
Poisson, with a mean of the total, times the block's share, times an effect for each queried node that holds it. All
popularities come from one skewed lognormal. The total, the effects, the exposures and the two parameters of that
curve are fitted by maximum a posteriori.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from math import log

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import exprel, softmax

from orchestrator.arrays import Floats, Ints
from orchestrator.engines.crowdgather.resolution.entities import EntitySet, Sample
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

_CLASSES = CLASSES.astype(np.float32)
TINY, NEGLIGIBLE = 1e-200, 30  # an exposure, and the log of a chance
FOREVER = 1e30  # the exposure of a query that left nothing out

# The search. A large problem gets fewer steps, as its rows (histories and blocks) times its steps are limited.
FEWEST_STEPS, MOST_STEPS, MOST_WORK = 12, 100, 150_000
TOLERANCE = 0.002  # it ends once a step gains less log posterior than this
OFFSET = 1e7  # on the loss, since SciPy's tolerance is relative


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
    """The log posterior and its gradient.

    Lists of one length in answer to one query share an exposure, and entities with one history are worked out once.
    """

    def __init__(
        self, entity_set: EntitySet, samples: Sequence[Sample], shares: Shares, rng: np.random.Generator
    ) -> None:
        domain, width = entity_set.domain, len(entity_set.entities)
        alike: defaultdict[object, list[Sample]] = defaultdict(list)
        for sample in samples:
            if sample.found or sample.exhaustive:
                alike[sample.node, len(sample.found), frozenset(sample.excluded), sample.exhaustive].append(sample)
        samples = [group[0] for group in alike.values()]
        number = {node: at for at, node in enumerate(dict.fromkeys([domain.root, *(s.node for s in samples)]))}
        self.nodes = domain.array(list(number))
        self._asked = np.array([number[sample.node] for sample in samples], dtype=np.int64)
        self._exhaustive = np.array([sample.exhaustive for sample in samples], dtype=bool)
        self._repeats = np.array([len(group) for group in alike.values()], dtype=float)
        self._members, self._shares = shares.blocks(self.nodes, rng)
        self._blocks = self._members.T.tocsr()

        # An entity was missed by every list under its nodes, but for those that found it or excluded it.
        inside = entity_set.inside(self.nodes).T.tocsr()
        found = _incidence([[at for each in group for at in each.found] for group in alike.values()], width).T.tocsr()
        excluded = (_incidence([sample.excluded for sample in samples], width).T * self._repeats).tocsr()
        history = sum(each @ rng.random(each.shape[1]) for each in (inside, found, excluded))
        _, first, self._history, self._alike = np.unique(history, True, True, True)
        lists = _incidence(self._asked[:, None].tolist(), len(number)).T * (self._repeats * ~self._exhaustive)
        self._missed = (inside[first] @ lists - found[first] - excluded[first]).maximum(0).tocsr()
        self._found = found[first].astype(np.float32)
        self._finders, self._missers = self._found.T.tocsr(), self._missed.T.tocsr()
        self._seen = inside.sum(0)

        joint = ((self.nodes > 0).sum(1) - 1).clip(0)
        variance = shares.variance(self.nodes) + JOINT_VARIANCE * joint + LEAST_VARIANCE
        leaves = max((len(tree.leaves) for tree in domain.hierarchies), default=1)
        log_total = np.log(USUAL_TOTAL + USUAL_PER_LEAF * leaves)
        self._cuts = [3, 3 + len(number)]  # the curve and the total; the effects; the exposures
        self._mean = np.concatenate([[LOG_SPREAD[0], SKEW[0], log_total], np.zeros(len(number) + len(samples))])
        variances = [[LOG_SPREAD[1] ** 2, SKEW[1] ** 2, LOG_TOTAL_DEVIATION**2], variance]
        self._precision = np.concatenate([1 / np.concatenate(variances), np.zeros(len(samples))])
        self._share_asked = shares.of(self.nodes)[self._asked]
        self._lengths = np.array([len(sample.found) for sample in samples])
        counts = [self._seen[0] * np.array([1, 1, 0.1]), self._seen / 2, self._lengths * self._repeats / 2]
        self._scale = 1 / np.sqrt(np.concatenate(counts) + self._precision + 1)  # about each one's standard error

    def fit(self, start: Floats | None = None, tilt: float = 0.0) -> Population:
        """`tilt` takes off that multiple of the log of the number unseen, which traces its profile likelihood.

        As the search moves the curve or the total, the exposures follow so that the lists stay full.
        """
        if start is None:
            start = self._mean.copy()
            start[2] = max(start[2], np.log(2 * self._seen[0] + 1))
            start[self._cuts[1] :] = self._filling(start[:3])
        times, reference = slice(self._cuts[1], None), self.evaluate(start, tilt)[0]
        filling = self._filling(start[:3])
        follow = np.array([self._filling(start[:3] + nudge) - filling for nudge in np.eye(3) / 20]) * 20

        def moved(steps: Floats) -> Floats:
            change = steps * self._scale
            change[times] += change[:3] @ follow
            point: Floats = (start + change).clip(-100, 60)
            return point

        def loss(steps: Floats) -> tuple[float, Floats]:
            value, gradient, _ = self.evaluate(moved(steps), tilt)
            gradient[:3] += follow @ gradient[times]
            return OFFSET + reference - value, -gradient * self._scale

        limits = np.array([(-3, 2), (-0.9, 0.7), (0, 18), *[(-np.inf, np.inf)] * (len(start) - 3)])
        most = min(max(MOST_WORK // (len(self._alike) + len(self._shares)), FEWEST_STEPS), MOST_STEPS)
        best = minimize(
            loss,
            np.zeros(len(start)),
            jac=True,
            method="L-BFGS-B",
            bounds=(limits - start[:, None]) / self._scale[:, None],
            options={"maxiter": most // 2 if tilt else most, "maxcor": 20, "ftol": TOLERANCE / OFFSET, "gtol": 1e-2},
        )
        population = self.evaluate(moved(best.x))[2]
        return replace(population, classes=population.classes.astype(float)[self._history])

    def _filling(self, overall: Floats) -> Floats:
        """The log of the exposure that just fills each list, given the curve and the total."""
        log_times = np.linspace(-40, 20, 120)
        reached = -np.expm1(-np.exp((log_times[:, None] + _curve(*overall[:2])[0]).clip(max=5))) @ CLASSES
        wanted = self._lengths / (np.exp(overall[2]) * self._share_asked + self._lengths + 1)
        filling: Floats = np.interp(np.log(wanted + 1e-12), np.log(reached), log_times)
        return filling

    def evaluate(self, parameters: Floats, tilt: float = 0.0) -> tuple[float, Floats, Population]:
        (log_spread, skew, log_total), effects, log_times = np.split(parameters, self._cuts)
        log_popularity, by_skew = _curve(log_spread, skew)
        popularity, times = np.exp(log_popularity), np.where(self._exhaustive, FOREVER, np.exp(log_times))
        hazard = np.outer(times, popularity).clip(TINY, 300)
        spared, hit = np.exp(-hazard), -np.expm1(-hazard)

        # The entities seen: each came up in some queries and not in others.
        passed = self._missed @ times
        passing = _hazards(passed, log_popularity, 1e5)
        logs = (self._found @ np.log(hit).astype(np.float32)).T + np.log(_CLASSES)[:, None] - passing
        peak = logs.max(0)
        classes = np.exp((logs - peak).clip(-NEGLIGIBLE))
        mass = classes.sum(0)
        value = self._alike @ (peak + np.log(mass, dtype=float)) + self._seen[0] * log_total + self._seen @ effects
        counted = classes * (self._alike / mass).astype(np.float32)
        by_hazard = (self._finders @ counted.T) * hazard * spared / hit
        passing *= counted
        by_time = -times * (self._missers @ (passing.sum(0) / (passed + TINY)))
        by_popularity = -passing.sum(1).astype(float)

        # The number that each block should have shown.
        exposures = np.bincount(self._asked, times * self._repeats, len(self.nodes)).astype(float)
        sizes = np.exp((log_total + self._blocks @ effects).clip(max=50)) * self._shares
        exposed = self._blocks @ exposures
        exposing = _hazards(exposed, log_popularity, NEGLIGIBLE)
        reached = -np.expm1(-exposing)
        shown = sizes * (_CLASSES @ reached)
        unseen = (sizes - shown).clip(0)
        value -= shown.sum() + tilt * np.log1p(unseen.sum())
        tilted = tilt / (1 + unseen.sum())
        shown += tilted * unseen
        exposing *= 1 - reached
        by_exposure = self._members @ (sizes * (_CLASSES @ exposing) / (exposed + TINY))
        by_time -= (1 - tilted) * times * self._repeats * by_exposure[self._asked]
        by_popularity -= (1 - tilted) * CLASSES * (exposing @ sizes.astype(np.float32))

        # A list that stops without saying that there are no more has left something out.
        left = spared @ CLASSES
        value += np.log(left) @ (self._repeats * ~self._exhaustive)
        by_hazard -= spared * hazard * np.outer(self._repeats / left, CLASSES)
        by_hazard[self._exhaustive] = by_time[self._exhaustive] = 0

        by_popularity += by_hazard.sum(0)
        overall = [by_popularity @ log_popularity, by_popularity @ by_skew, self._seen[0] - shown.sum()]
        gradient = np.concatenate([overall, self._seen - self._members @ shown, by_time + by_hazard.sum(1)])
        pull = self._precision * (parameters - self._mean)
        population = Population(
            popularity, self.nodes, effects, exposures, np.exp(log_total), (classes / mass).T, parameters
        )
        return float(value - pull @ (parameters - self._mean) / 2), gradient - pull, population


def _hazards(times: Floats, log_popularity: Floats, most: float) -> Floats:
    """For each class (a row) and time. Most of a fit is spent on these, so they are in single precision."""
    logs = np.add.outer(log_popularity.astype(np.float32), np.log(times + TINY).astype(np.float32))
    hazards: Floats = np.exp(logs.clip(-NEGLIGIBLE, log(most), out=logs), out=logs)
    return hazards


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
