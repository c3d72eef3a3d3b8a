"""The likelihood of one group's answers, such as the crowd's, with how each item came across summed out."""

import numpy as np

from orchestrator.arrays import Floats
from orchestrator.votes.annotations import Annotations
from orchestrator.votes.annotators import CLARITY, Annotators
from orchestrator.votes.matrix import AnnotationMatrix
from orchestrator.votes.perception import Perception

LEVELS = len(CLARITY)
PLAINEST = 0.95  # the quantile of the covariate from which an item is a plain case
COVARIATE_STEPS = 20  # on either side of 0, for items that have no answer


class Group:
    """Arrays about items have the class first and the item last, which makes sums over a few classes quick."""

    def __init__(self, annotations: Annotations, covariate: Floats | None) -> None:
        self.matrix, classes = AnnotationMatrix(annotations), annotations.classes
        self.annotators = Annotators(np.bincount(self.matrix.worker).astype(float), classes)
        self.perception = Perception(classes, None if covariate is None else np.quantile(covariate, PLAINEST, axis=0))
        self._covariate = np.zeros((classes, 1)) if covariate is None else np.ascontiguousarray(covariate.T)

    def log_likelihood(self) -> Floats:
        """Of each item's answers, by true class, at the parameters' present values."""
        logs = self.matrix.log_likelihood(self.annotators.log_rates())
        top = logs.max((0, 1))
        self._mistakes, self._perceived = self.annotators.group_mistakes, np.exp(logs - top) + 1e-200
        misled = np.tensordot(self._mistakes.T, self._perceived, 1)
        self._by_margin = np.concatenate([misled[:, ::-1], self._perceived], axis=1)
        self._chances = self.perception.chances(self._covariate)
        self._likelihood = (self._chances * self._by_margin).sum(1)
        return np.asarray(np.log(self._likelihood) + top)

    def log_prior(self, posterior: Floats, weight: float) -> tuple[float, Floats]:
        """The log-prior and the gradient, given the posterior that followed from the last `log_likelihood`.

        The annotators' prior shares the likelihood's `weight`, so that tempering leaves their estimates alone.
        """
        ratio = (posterior / self._likelihood)[:, None]
        reached = ratio * self._chances
        misled = np.tensordot(self._mistakes, reached[:, LEVELS - 1 :: -1], 1)
        self.counts = self.matrix.counts(self._perceived * (reached[:, LEVELS:] + misled))
        own, by_own = self.annotators.log_prior(self.counts, weight)
        by_chance = ratio * self._by_margin
        by_chance = by_chance.sum(2, keepdims=True) if self._chances.shape[2] == 1 else by_chance
        shared, by_shared = self.perception.log_prior(weight * by_chance)
        return weight * own + shared, np.append(weight * by_own, by_shared)

    def next_right(self) -> Floats:
        """If a class is an item's true one, the chance that one more answer says so. By item and class."""
        return np.asarray((self._chances * self._by_margin * self._right() / self._likelihood[:, None]).sum(1).T)

    def first_right(self, covariate: Floats | None) -> Floats:
        """The same for items with no answer. With no covariate, one row serves them all."""
        steps = np.linspace(-1, 1, 2 * COVARIATE_STEPS + 1)
        right = (self.perception.chances(steps[None]) * self._right()).sum(1)
        if covariate is None:
            return np.asarray(right[None, :, COVARIATE_STEPS])
        return np.column_stack([np.interp(column, steps, row) for column, row in zip(covariate.T, right, strict=True)])

    def _right(self) -> Floats:
        """The chance of giving the true class, by that class and the level of margin."""
        accuracy = self.annotators.group_accuracy
        misled = (self._mistakes.T * self._mistakes) @ (1 - accuracy)
        return np.concatenate([misled[:, ::-1], accuracy], axis=1)[..., None]
