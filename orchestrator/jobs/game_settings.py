"""The keys that [match] and [label] share. Every tick loads this, so it stays light."""

from typing import Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from orchestrator.engines.crowdgame.parameters import Beta, GameParameters
from orchestrator.inputs.sections import UserFile
from orchestrator.jobs.base import JobTable


class GameSettings(JobTable):
    """The defaults are the paper's for matching."""

    amendable = JobTable.amendable | {"double_code"}

    strategy: Literal["adaptive", "paper"] = "adaptive"
    """Our own method, or CrowdGame as it was published."""
    known: UserFile | None = None
    """A table of your own labels. They are final, teach the model, and serve as gold."""
    rules: UserFile | None = None
    """A table of your own candidate rules, which the crowd can reject."""
    double_code: int = Field(0, ge=0)
    """This many random items go to two people, to measure their agreement."""

    gamma: float = Field(0.001, gt=0, lt=1 / 3)
    """For `paper`: a larger value accepts less precise rules. From 1/3 up, mostly wrong ones would pass."""
    prior: tuple[PositiveFloat, PositiveFloat] | Literal["fitted"] | None = None
    """For `paper`: the Beta prior on a rule's precision, as `[a, b]` or `"fitted"`. Left out, it follows `gamma`."""
    batch: int = Field(20, ge=1)
    """For `paper`: the number of tasks in one move."""
    rule_share: float = Field(1 / 3, ge=0, le=1)
    """For `paper`: Phase I's share of the tasks that the budget buys, or of the tuples if those are fewer."""

    @property
    def parameters(self) -> GameParameters:
        prior = Beta(*self.prior) if isinstance(self.prior, tuple) else self.prior
        return GameParameters(self.gamma, prior, self.batch, self.rule_share)

    @model_validator(mode="after")
    def _a_rule_can_pass(self) -> Self:
        parameters = self.parameters
        if isinstance(parameters.prior, Beta) and not parameters.prior.mean > parameters.threshold:
            raise ValueError(
                f"no rule could pass: with gamma = {self.gamma:g} a rule needs a precision above "
                f"{parameters.threshold:.4f}, and this prior starts it at {parameters.prior.mean:.4f}. Raise gamma "
                f"or the prior's first number, or leave prior out for [{parameters.usual_prior.passed:.1f}, 1]"
            )
        return self
