"""Each annotator's confusion matrix, as an item response model with a hierarchical prior (Welinder et al., 2010).

An item comes across to a group as some class, more or less clearly. An annotator gives that class with log-odds of
their discrimination times the clarity, plus their bias toward it. A spammer's discrimination is near 0. Which other
class they give otherwise is a table of their own, drawn toward the group's.

Counts and rates are indexed by annotator, label given, class perceived and level of clarity.
"""

import numpy as np
from scipy.special import expit

from orchestrator.arrays import Floats
from orchestrator.votes.annotations import shares

CLARITY = np.array([0.5, 1.5, 2.7, 4.2, 6.5])  # an ordinary annotator's log-odds of giving the class perceived

SCALE_SPREAD = 0.25  # of the logarithm of a group's discrimination
COMMON_BIAS_SPREAD = 0.2  # of their mean bias, for each annotator: a small team's could pass for the classes' shares
SPAMMERS, SPAMMER_VARIANCE = 0.1, 0.04  # their share, and how near 0 their discrimination is
VARIANCES = np.array([0.15, 1.6])  # of discrimination and of bias within a group, before any answer
VARIANCES_WEIGHT = 3  # in annotators
BIAS_TAILS = 3  # degrees of freedom: a few people give one label to everything
GROUP_MISTAKES_WEIGHT, TASTE_WEIGHT = 1, 4  # in wrong answers for each label


class Annotators:
    """The parameters are the group's log-discrimination, each annotator's deviation from it, and their biases."""

    def __init__(self, answers: Floats, classes: int, dtype: type) -> None:
        self._answers, self._classes, self._dtype = answers, classes, dtype
        self._blind = -np.log(classes - 1)  # the log-odds of a guess
        self._clarity = CLARITY - self._blind * np.minimum(CLARITY / np.median(CLARITY), 1)
        self._variances = VARIANCES
        self._learn_mistakes(np.zeros((len(answers), classes, classes)))
        self.values = np.zeros(1 + len(answers) * (1 + classes))
        self.least, self.most = (np.append(sign * 2.0, np.full(len(self.values) - 1, sign * 30.0)) for sign in (-1, 1))

    def curvature(self) -> Floats:
        """Roughly, of the log-posterior along each parameter."""
        deviation, bias = 1 / self._variances[:, None] + np.outer([0.3, 0.1 / self._classes], self._answers)
        return np.concatenate([[SCALE_SPREAD**-2 + self._answers.sum() / 10], deviation, bias.repeat(self._classes)])

    @property
    def scale(self) -> float:
        """The group's discrimination."""
        return float(np.exp(self.values[0]))

    @property
    def spammer(self) -> Floats:
        """Each annotator's chance of ignoring the question."""
        honest, spam = self._log_densities()
        return np.asarray(expit(spam - honest))

    @property
    def group_accuracy(self) -> Floats:
        """The chance that one more answer gives the class perceived, by class and clarity."""
        return np.asarray(np.average(expit(self._log_odds()), axis=0, weights=self._answers))

    def log_rates(self) -> Floats:
        odds, diagonal = self._log_odds(), range(self._classes)
        wrong = -np.log1p(np.exp(-np.abs(odds))) - np.maximum(odds, 0)
        rates = wrong[:, None] + self._log_mistakes
        rates[:, diagonal, diagonal] = wrong + odds
        self._right = np.exp(wrong + odds)
        return np.asarray(rates)

    def log_prior(self, counts: Floats, weight: float) -> tuple[float, Floats]:
        """The log-prior, and the gradient of the log-posterior, given the counts at the last `log_rates`."""
        residual = np.einsum("wcch->wch", counts) - counts.sum(1) * self._right
        by_discrimination = self.scale * np.einsum("wch->wh", residual) @ self._clarity
        by_bias = residual @ np.ones(len(CLARITY))
        deviation, spammer, freedom = self._deviation, self.spammer, BIAS_TAILS + self._classes - 1
        pull = (1 - spammer) * deviation / self._variances[0] + spammer * (deviation + 1) / SPAMMER_VARIANCE
        size = (self._bias**2).sum(1, keepdims=True) / self._variances[1]
        by_bias -= by_bias.mean(1, keepdims=True) + freedom / (BIAS_TAILS + size) * self._bias / self._variances[1]
        spread = COMMON_BIAS_SPREAD * len(by_bias)
        common = self._bias.mean(0) / spread
        by_bias -= common / spread / weight / len(by_bias)
        by_scale = by_discrimination @ (1 + deviation) - self.values[0] / SCALE_SPREAD**2 / weight
        of_group = (self.values[0] / SCALE_SPREAD) ** 2 + common @ common
        cost = of_group / weight + freedom * np.log1p(size / BIAS_TAILS).sum()
        gradient = np.concatenate([[by_scale], by_discrimination - pull, by_bias.ravel()])
        return np.logaddexp(*self._log_densities()).sum() - cost / 2, gradient

    def update_prior(self, counts: Floats) -> None:
        """Empirical Bayes, by MacKay's update (1992): how alike the annotators are, and which classes they mistake."""
        chance, honest = expit(self._log_odds()), 1 - self.spammer
        information = counts.sum(1) * chance * (1 - chance)
        known = np.array([information.sum(1) @ (self.scale * self._clarity) ** 2, 2 * information.sum(2).mean(1)])
        determined = (known / (known + 1 / self._variances[:, None])) @ honest
        size = (self._bias**2).sum(1) / (self._classes - 1)
        size *= (BIAS_TAILS + 1) / (BIAS_TAILS + size / self._variances[1])
        scatter = np.array([self._deviation**2, size]) @ honest
        self._variances = (scatter + VARIANCES_WEIGHT * VARIANCES) / (determined + VARIANCES_WEIGHT)
        self._learn_mistakes(np.einsum("wach->wac", counts) * (1 - np.eye(self._classes)))

    def _learn_mistakes(self, wrong: Floats) -> None:
        mistakes = _mistakes(wrong)
        self._log_mistakes: Floats = np.log(mistakes + np.eye(self._classes)).astype(self._dtype)[..., None]
        self._log_mistakes = self._log_mistakes.repeat(len(CLARITY), axis=3)  # adding is far quicker than if broadcast
        self.group_mistakes = np.average(mistakes, axis=0, weights=self._answers)
        """How wrong answers divide on the whole, by label given and class perceived."""

    @property
    def _deviation(self) -> Floats:
        return self.values[1 : 1 + len(self._answers)]

    @property
    def _bias(self) -> Floats:
        return self.values[1 + len(self._answers) :].reshape(-1, self._classes)

    def _log_odds(self) -> Floats:
        """Of giving the class perceived, by annotator, class and clarity."""
        bias = self._bias - self._bias.mean(1, keepdims=True) + self._blind
        sight = np.outer(self.scale * (1 + self._deviation), self._clarity)
        return np.asarray(sight.astype(self._dtype)[:, None] + bias.astype(self._dtype)[..., None])

    def _log_densities(self) -> tuple[Floats, Floats]:
        """Of each annotator's discrimination, as an honest one and as a spammer."""
        honest = np.log1p(-SPAMMERS) - (self._deviation**2 / self._variances[0] + np.log(self._variances[0])) / 2
        spam = np.log(SPAMMERS) - ((self._deviation + 1) ** 2 / SPAMMER_VARIANCE + np.log(SPAMMER_VARIANCE)) / 2
        return honest, spam


def _mistakes(wrong: Floats) -> Floats:
    """How wrong answers divide among the labels: as the group's do, tilted by the annotator's own favourites."""
    classes = wrong.shape[1]
    group = shares(wrong.sum(0, keepdims=True) + 1 - np.eye(classes))
    taste = (wrong.sum(2) + TASTE_WEIGHT) / (wrong.sum(1) @ group[0].T + TASTE_WEIGHT)
    return shares(wrong + GROUP_MISTAKES_WEIGHT * (classes - 1) * shares(group * taste[:, :, None]))
