"""The likelihood of one group's answers, such as the crowd's, with how each item came across summed out."""

import numpy as np

from orchestrator.arrays import Floats, Ints
from orchestrator.votes.annotations import Annotations, shares
from orchestrator.votes.annotators import CLARITY, Annotators
from orchestrator.votes.matrix import AnnotationMatrix
from orchestrator.votes.perception import Expectation, Perception

LEVELS = len(CLARITY)
NEGLIGIBLE = -30.0  # a log-likelihood ratio; products of smaller ones would underflow in single precision
PLAINEST = 0.95  # the quantile of the covariate from which an item is a plain case
COVARIATE_STEPS = 50  # on either side of 0: the covariate is rounded to these, so that items share their chances
STEPS = np.linspace(-1, 1, 2 * COVARIATE_STEPS + 1)


class Group:
    """Arrays about items have the class first and the item last, which makes sums over a few classes quick."""

    def __init__(self, annotations: Annotations, covariate: Floats | None, usual: Expectation) -> None:
        self.matrix, classes = AnnotationMatrix(annotations), annotations.classes
        self._annotations, self._dtype = annotations, self.matrix.dtype
        self.annotators = Annotators(np.bincount(self.matrix.worker).astype(float), classes, self._dtype)
        plainest = None if covariate is None else np.quantile(covariate, PLAINEST, axis=0)
        self.perception = Perception(classes, plainest, usual)
        self._steps = np.zeros((1, 1)) if covariate is None else STEPS[None]
        step = np.zeros((classes, 1), int) if covariate is None else np.rint((covariate.T + 1) * COVARIATE_STEPS)
        cells = np.arange(classes * 2 * LEVELS).reshape(classes, -1, 1) * self._steps.size
        self._cells = cells + step.astype(int)[:, None]  # each item's places among the perception's chances

    def log_likelihood(self) -> Floats:
        """Of each item's answers, by true class, at the parameters' present values."""
        self._log_rates = self.annotators.log_rates()
        logs = self.matrix.log_likelihood(self._log_rates)
        top = logs.max((0, 1))
        logs -= top
        self._mistakes: Floats = self.annotators.group_mistakes.astype(self._dtype)
        self._perceived = np.exp(np.maximum(logs, NEGLIGIBLE, out=logs), out=logs)
        self._misled = np.tensordot(self._mistakes.T, self._perceived, 1)
        self._chances: Floats = self.perception.chances(self._steps).astype(self._dtype).take(self._cells)
        self._likelihood = self._expected(self._chances)
        return np.asarray(np.log(self._likelihood) + top)

    def log_prior(self, posterior: Floats, weight: float) -> tuple[float, Floats]:
        """The log-prior and the gradient, given the posterior that followed from the last `log_likelihood`.

        The annotators' prior shares the likelihood's `weight`, so that tempering leaves their estimates alone.
        """
        ratio = (np.maximum(posterior, np.exp(NEGLIGIBLE)) / self._likelihood).astype(self._dtype)
        misleading, clear = _sides(self._chances)
        sides = (self._misled[:, ::-1], self._perceived)
        if clear.shape[2] == 1:  # all items have the same chances, so sums over items and classes are products
            self._belief = np.tensordot(self._mistakes[:, None] * misleading.T, ratio, 1)
            by_chance = np.concatenate([np.einsum("zhi,zi->zh", side, ratio) for side in sides], axis=1)[..., None]
        else:
            self._belief = np.tensordot(self._mistakes, ratio[:, None] * misleading, 1)
            by_chance = ratio[:, None] * np.concatenate(sides, axis=1)
        self._belief += ratio[:, None] * clear
        self._belief *= self._perceived
        self.counts = self.matrix.counts(self._belief)
        own, by_own = self.annotators.log_prior(self.counts, weight)
        shape = *self._cells.shape[:2], self._steps.size
        by_step = np.bincount(self._cells.ravel(), by_chance.ravel(), np.prod(shape)).reshape(shape)
        shared, by_shared = self.perception.log_prior(weight * by_step)
        return weight * own + shared, np.append(weight * by_own, by_shared)

    def perceived_without(self, *answers: Ints) -> Floats:
        """How an item came across, by all but some of its answers. Each array has one answer's place for each row."""
        annotations = self._annotations
        own = sum(self._log_rates[self.matrix.worker[at], annotations.label[at]] for at in answers)
        belief = np.moveaxis(self._belief, 2, 0)[annotations.item[answers[0]]]
        return shares(np.einsum("ich->ic", belief * np.exp(-np.asarray(own, float))))

    def next_right(self) -> Floats:
        """If a class is an item's true one, the chance that one more answer says so. By item and class."""
        return np.asarray((self._expected(self._chances * self._right()) / self._likelihood).T, float)

    def _expected(self, weights: Floats) -> Floats:
        """The sum over levels of margin of these weights times the answers' likelihood, by true class and item."""
        misleading, clear = _sides(weights.astype(self._dtype, copy=False))
        over_levels = "zh...,zh...->z..."
        return np.asarray(
            np.einsum(over_levels, misleading, self._misled) + np.einsum(over_levels, clear, self._perceived)
        )

    def first_right(self, covariate: Floats | None) -> Floats:
        """The same for items with no answer. With no covariate, one row serves them all."""
        right = (self.perception.chances(STEPS[None]) * self._right()).sum(1)
        if covariate is None:
            return np.asarray(right[None, :, COVARIATE_STEPS])
        return np.column_stack([np.interp(column, STEPS, row) for column, row in zip(covariate.T, right, strict=True)])

    def _right(self) -> Floats:
        """The chance of giving the true class, by that class and the level of margin."""
        accuracy = self.annotators.group_accuracy
        misled = (self._mistakes.T * self._mistakes) @ (1 - accuracy)
        return np.concatenate([misled[:, ::-1], accuracy], axis=1)[..., None]


def _sides(by_margin: Floats) -> tuple[Floats, Floats]:
    """The levels of margin below 0 and those above, each in order of clarity."""
    return by_margin[:, LEVELS - 1 :: -1], by_margin[:, LEVELS:]
