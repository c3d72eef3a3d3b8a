"""One model of annotators, for any number of classes: Dawid and Skene's (1979), with errors that a group shares.

    true class  ->  how the item comes across to a group  ->  each annotator's answer
    calibration     perception                                annotators

Everything takes its most probable value, with true classes and perceptions summed out. Answers pin down the last
step well. They say little about the first two, since a biased crowd and a biased prior leave much the same answers,
and with thousands of items the smallest misfit would decide between those. So the likelihood is tempered (Miller and
Dunson, 2019): however many items lack a final label, they count there as `ENOUGH_ITEMS`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import softmax

from orchestrator.arrays import Floats, Ints
from orchestrator.votes import flawless
from orchestrator.votes.annotations import Annotations, shares
from orchestrator.votes.annotators import Annotators
from orchestrator.votes.calibration import Calibration, matching_shift
from orchestrator.votes.groups import Group
from orchestrator.votes.matrix import normalised
from orchestrator.votes.perception import ANCHORED, UNANCHORED, Expectation, Perception

ENOUGH_ITEMS = 100, 1500  # with no prior, and with one
STEPS = 8, 8, 12  # of L-BFGS, with the annotators' prior learned anew between them
CERTAIN = 20.0  # the log-likelihood ratio of an answer that is taken at its word
UNPROVEN_WEIGHT = 4  # in agreements
FIRM_SHIFT, LOOSE_SHIFT = 0.5, 1.5  # how far a prior may be out, in log-odds
INDEPENDENT_FACTOR, LEARNED_FACTOR, NO_FACTOR = 0.25, 0.4, 0.01  # and by how much of a factor, as its logarithm
EVEN_ITEMS = 30  # with no prior, so many items are assumed, evenly over the classes: a small set can't lose a class


@dataclass(frozen=True)
class Prior:
    """What is known of the items apart from their own answers. Arrays have a row for each item."""

    scores: Floats | None = None  # log-probabilities of the classes, up to a constant; None: only shares are learned
    base_rates: Floats | None = None  # of the classes, if these items were picked from many more
    independent: bool = True  # False if it knows only what the same annotators taught it
    covariate: Floats | None = None  # from -1 to 1, how much the item looks like each class
    final: Ints | None = None  # a class that stands whatever the answers say, or -1
    perception: Expectation | None = None  # in place of the usual one, for annotators who are known to err
    shift_spread: float = FIRM_SHIFT


NO_PRIOR = Prior()


class AnnotatorModel:
    """The fitted model. `group` numbers each annotator's group from 0; groups err independently of one another."""

    def __init__(self, annotations: Annotations, prior: Prior = NO_PRIOR, group: Ints | None = None) -> None:
        self._tally = tally = annotations.tally()
        self._shares = softmax(np.log(shares(tally == tally.max(1, keepdims=True)).sum(0) + 1))  # by majority
        final = np.full(annotations.items, -1) if prior.final is None else prior.final
        allowed = (final < 0) | (final == np.arange(annotations.classes)[:, None])
        self._log_allowed = np.zeros(1) if allowed.all() else np.where(allowed, 0, -np.inf)
        self._weight = 1 / (1 + np.count_nonzero(final < 0) / ENOUGH_ITEMS[prior.scores is not None])
        usual = prior.perception or (UNANCHORED if prior.scores is None else ANCHORED)
        self.groups = [Group(own, prior.covariate, usual) for own in _by_group(annotations, group)]
        agreements = flawless.agreements(annotations, final)
        self.flawless = agreements is not None and prior.perception is None
        if self.flawless and prior.independent and prior.scores is not None:
            self.flawless = not flawless.contradict(annotations, prior.scores, self._base_rates(prior))
        # The chance that an answer which is taken at its word is worthless after all, by the rule of succession.
        self.unproven = 1 / (UNPROVEN_WEIGHT + (agreements or 0)) if self.flawless else 0.0
        if prior.scores is not None and not prior.independent:  # untaught as yet, it knows nothing of the shares
            prior = replace(prior, scores=prior.scores + matching_shift(prior.scores.T, self._shares))
        self.calibration = self._calibration(prior)
        # Where the answers and the prior are at odds, either may be to blame, so the search starts from each side.
        start = self._values()
        rivals = [np.append(start[: -len(own)], own) for own in self.calibration.rival_starts(self._shares)]
        if prior.independent and usual is ANCHORED and not self.flawless:
            shared = [own for g in self.groups for own in (g.annotators.values, g.perception.unanimous)]
            rivals.append(np.concatenate([*shared, self.calibration.values]))
        # With no prior, the annotators go first: until they are told apart, their disagreement passes for shared noise.
        searches = (self._search(each, STEPS[0], only_annotators=prior.scores is None) for each in (start, *rivals))
        self._loss(min(searches, key=lambda found: found[1])[0])
        self._refine(STEPS[1:])

    def refit(self, prior: Prior) -> None:
        """Carry on from this fit with other `scores`, such as those of a classifier that has learned from it."""
        self.calibration = self._calibration(prior)
        self._refine(STEPS[1:])

    @property
    def evidence(self) -> Floats:
        """What each item's answers count for, by class: their likelihood, unless they are taken at their word."""
        return (
            CERTAIN * ((self._tally > 0) - 1.0 * self._tally.any(1, keepdims=True))
            if self.flawless
            else self.log_likelihood
        )

    @property
    def log_likelihood(self) -> Floats:
        """Of each item's answers, by class, up to a constant."""
        return np.asarray((self._log_likelihood - self._log_likelihood.max(0)).T, float)

    @property
    def posterior(self) -> Floats:
        """By item and class, under the calibrated prior."""
        log_prior = np.log(self.calibration.chances()) + self._log_allowed
        heeded, ignored = normalised(log_prior + self.evidence.T)[0], normalised(log_prior)[0]
        return np.asarray((1 - self.unproven) * heeded + self.unproven * ignored).T

    @property
    def _parts(self) -> Sequence[Annotators | Perception | Calibration]:
        return [*(part for group in self.groups for part in (group.annotators, group.perception)), self.calibration]

    def _values(self) -> Floats:
        return np.concatenate([part.values for part in self._parts])

    def _base_rates(self, prior: Prior) -> Floats:
        return self._shares if prior.base_rates is None else prior.base_rates

    def _calibration(self, prior: Prior) -> Calibration:
        if prior.scores is None:
            scores = np.log(self._shares)[:, None]
            return Calibration(scores, self._shares, LOOSE_SHIFT, NO_FACTOR, self._weight * EVEN_ITEMS)
        factor = INDEPENDENT_FACTOR if prior.independent else LEARNED_FACTOR
        return Calibration(np.ascontiguousarray(prior.scores.T), self._base_rates(prior), prior.shift_spread, factor)

    def _refine(self, steps: Sequence[int]) -> None:
        for count in steps:
            for group in self.groups:
                group.annotators.update_prior(group.counts)
            self._loss(self._search(self._values(), count)[0])

    def _search(self, start: Floats, steps: int, *, only_annotators: bool = False) -> tuple[Floats, float]:
        """It goes in units of about one posterior standard deviation, so that a few steps are enough."""
        items = len(self._tally) * self._weight
        curvatures = [(self._weight * g.annotators.curvature(), g.perception.curvature(items)) for g in self.groups]
        unit = np.concatenate([*map(np.concatenate, curvatures), self.calibration.curvature(items)]) ** -0.5
        least, most = (np.concatenate([getattr(part, end) for part in self._parts]) for end in ("least", "most"))
        if only_annotators:
            free = np.concatenate([np.full(len(part.values), isinstance(part, Annotators)) for part in self._parts])
            least, most = np.where(free, [least, most], start)

        def scaled_loss(moved: Floats) -> tuple[float, Floats]:
            loss, gradient = self._loss(moved * unit)
            return loss, gradient * unit

        bounds, options = Bounds(least / unit, most / unit), {"maxiter": steps, "ftol": 1e-6}
        found = minimize(scaled_loss, start / unit, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
        return found.x * unit, found.fun

    def _loss(self, values: Floats) -> tuple[float, Floats]:
        """The negative log-posterior and its gradient. The parts are left at these values."""
        for part in self._parts:
            part.values, values = np.split(values, [len(part.values)])
        self._log_likelihood = reduce(np.add, [group.log_likelihood() for group in self.groups])
        log_prior = np.log(self.calibration.chances()) + self._log_allowed
        posterior, log_totals = normalised(self._log_likelihood + log_prior.astype(self._log_likelihood.dtype))
        terms = [group.log_prior(posterior, self._weight) for group in self.groups]
        terms.append(self.calibration.log_prior(self._weight * posterior))
        priors, gradients = zip(*terms, strict=True)
        return -self._weight * log_totals.sum(dtype=float) - sum(priors), -np.concatenate(gradients)


def _by_group(annotations: Annotations, group: Ints | None) -> list[Annotations]:
    """The annotations of each group."""
    if group is None:
        return [annotations]
    item, worker, label = annotations.item, annotations.worker, annotations.label
    members = (group[worker] == number for number in np.unique(group[worker]))
    return [replace(annotations, item=item[own], worker=worker[own], label=label[own]) for own in members]
