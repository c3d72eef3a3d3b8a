"""The parameters of the published game. Every tick loads this, so it stays light."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

BENEFIT_OF_THE_DOUBT = 1.5  # a new rule is taken to err this many times less often than the loss tolerates


class Beta(NamedTuple):
    """A belief about a rule's precision, as so many tuples passed and refuted."""

    passed: float
    refuted: float

    @property
    def mean(self) -> float:
        return self.passed / (self.passed + self.refuted)

    @classmethod
    def from_moments(cls, mean: float, variance: float) -> "Beta | None":
        """The distribution with this mean and variance, if there is one (Section 5)."""
        if not 0 < variance < mean * (1 - mean):
            return None
        weight = mean * (1 - mean) / variance - 1
        return cls(mean * weight, (1 - mean) * weight)


@dataclass(frozen=True)
class GameParameters:
    gamma: float  # in the loss, the weight of an uncovered tuple against 1 - gamma for a wrong label
    prior: Beta | Literal["fitted"] | None = None  # on a validated rule; None: `usual_prior`
    batch: int = 20  # tasks in one player's move
    rule_share: float = 1 / 3  # of the tasks, for Phase I
    first_checks: int = 0  # labelled tuples to have in hand before the game, where rules are drawn from them

    @property
    def threshold(self) -> float:
        """The precision that a rule must pass to lower the loss."""
        return (1 - 2 * self.gamma) / (1 - self.gamma)

    @property
    def usual_prior(self) -> Beta:
        """A validated rule starts above the threshold, and one refutation with no passes takes it below.

        The paper's own priors start below its thresholds, so that no rule could ever be kept.
        """
        return Beta(BENEFIT_OF_THE_DOUBT / (1 - self.threshold) - 1, 1)
