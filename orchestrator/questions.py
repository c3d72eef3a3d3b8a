"""What passes between a campaign and an engine: questions go out, answers come back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Any, Literal, TypeAlias

from orchestrator.money import Cents, Fees

Kind: TypeAlias = Literal["rule", "tuple", "enumerate", "glance"]
KINDS: tuple[Kind, ...] = ("rule", "tuple", "enumerate", "glance")

Json: TypeAlias = Any

CANT_TELL = "can't tell"  # an answer that gives no class


@dataclass(frozen=True, slots=True)
class Question:
    """One thing to ask one worker.

    `key` is its identity within a campaign, across all kinds. Users read it in answers.csv, and workers
    never see it. `detail` is JSON that is stored with the question and comes back with every answer.
    """

    kind: Kind
    key: str
    seconds: float = field(compare=False)  # what a typical worker needs, before any is measured
    detail: Mapping[str, Json] = field(default_factory=dict, compare=False)
    reward: Cents | None = field(default=None, compare=False)  # a set price: it gets a HIT to itself

    @property
    def authors(self) -> Sequence[str]:
        """The workers whose own entry it checks. They are not asked."""
        return tuple(self.detail.get("authors", ()))


@dataclass(frozen=True, slots=True)
class Answer:
    """One worker's reply to one question.

    For `rule` and `tuple`, `value` is 1 (yes) or 0 (no). A tuple's may be `CANT_TELL`, or a codebook's label, or
    with several variables a mapping from each to one of those. For `enumerate` it is
    `{"entities": [{"name": ..., <column>: ...}, ...], "no_more": bool}`, with the text as typed. For `glance` it maps
    each place's number, as text, to a band or `CANT_TELL`.
    """

    question: Question
    worker: str
    value: Json
    round: int
    seconds: float = 0.0  # this answer's share of the time that its assignment took
    note: str = ""  # what the worker wrote beside it


def by_variable(value: Json) -> Mapping[str, Json]:
    """A tuple check's answer for each variable. One that stands alone has no name."""
    return value if isinstance(value, dict) else {"": value}


@dataclass(frozen=True, slots=True)
class Draw:
    """One member of the checking sample."""

    question: Question
    chance: float  # that one draw of its batch picks this question
    batch: int = 0  # the number of draws made before its batch
    labels: int = 0  # the length of the log's `final` when it was drawn
    answers: int = 0  # and of its `answers`
    among: bytes = field(default=b"", repr=False)  # a 1 for each of `Job.rows` that existed then. Empty: all did


@dataclass(frozen=True, slots=True)
class Opinion:
    """A machine's label for one question, as one of `Job.choices`."""

    value: Json
    probability: float | None = None  # that this label is right, by the machine's own account


@dataclass(frozen=True)
class AnswerLog:
    """All that the crowd has said, oldest first, with at most one answer per worker and question."""

    answers: Sequence[Answer] = ()
    unanswerable: frozenset[str] = frozenset()  # keys that will get no further answer
    final: Mapping[Question, Json] = field(default_factory=dict)  # the owner's own answers, oldest first, which stand
    sample: Sequence[Draw] = ()  # in the order drawn; one that is not in `final` was skipped or is still to do
    # By the machine's name. With several variables, each question is about one, as in the owner's sheet.
    machines: Mapping[str, Mapping[Question, Opinion]] = field(default_factory=dict)


NO_ANSWERS = AnswerLog()


@dataclass(frozen=True)
class Prices:
    """Forecasts in cents, everything included, for planning. The ledger keeps the exact amounts."""

    per_second: Mapping[Kind, float]  # for each of a question's `seconds`
    fees: Fees

    def cost(self, question: Question) -> float:
        """What one answer to the question costs."""
        if question.reward is None:
            return self.per_second[question.kind] * question.seconds
        return question.reward + self.fees.on_reward(question.reward)


USUAL_PRICES = Prices(dict.fromkeys(KINDS, 0.4), Fees())  # $12 an hour and a 20% fee


@dataclass(frozen=True)
class Situation:
    """Everything that an engine may know when it plans a round."""

    log: AnswerLog
    prices: Prices
    money_left: Cents  # neither spent nor reserved
    answers_left: int | None = None  # None: no cap
    round: int = 1  # the one being planned
    rounds_left: int | None = None  # this one included; None: no cap
    open: Mapping[Question, int] = field(default_factory=dict)  # answers ordered and not yet in
    memory: Json = None  # what the last proposal asked us to keep

    def affordable(self, question: Question) -> float:
        """How many answers to such a question the money and the cap still allow."""
        answers = self.money_left / max(self.prices.cost(question), 1e-9)
        return answers if self.answers_left is None else min(answers, self.answers_left)


@dataclass(frozen=True, slots=True)
class Ask:
    """An order for more answers to a question, each from a worker who has not yet given one."""

    question: Question
    answers: int = 1


@dataclass(frozen=True)
class Estimate:
    """A figure and its 90% interval."""

    value: float
    low: float
    high: float | None  # None: the answers set no upper bound
    basis: Literal["model", "review"] = field(default="model", kw_only=True)  # "review": from the checking sample

    def __post_init__(self) -> None:
        if self.high == inf:
            object.__setattr__(self, "high", None)

    @property
    def upper(self) -> float:
        """`high` for arithmetic: infinite where there is none."""
        return inf if self.high is None else self.high

    @property
    def numbers(self) -> tuple[float, float, float]:
        return self.value, self.low, self.upper


@dataclass(frozen=True)
class Summary:
    """The result so far, small enough to store for every round."""

    headline: str  # such as "1,082 matches among 31,000 candidate pairs"
    found: int  # the matches, positive labels or entities
    estimates: Mapping[str, Estimate] = field(default_factory=dict)  # precision and recall, or remaining
    breakdown: Mapping[str, Estimate] = field(default_factory=dict)  # the same for each part of the data
    notes: Sequence[str] = ()  # such as what the estimates leave out
    agreement: Mapping[str, Estimate] = field(default_factory=dict)  # measured between coders, so it has no basis


@dataclass(frozen=True)
class Proposal:
    """An engine's plan for one round.

    `asks` is ranked by worth, and the campaign buys from the top for as long as the caps allow. Whatever
    is not bought shows up in neither `log` nor `open` next time. `spares` are the next best, bought only
    to fill up a HIT. No asks means that nothing is worth asking until more answers arrive. An engine that
    can afford nothing still names its best ask, so that the campaign can say which cap ended it.
    """

    asks: Sequence[Ask]
    summary: Summary
    spares: Sequence[Ask] = ()
    memory: Json = None
    reason: str = ""  # why there are no asks, if doubts remain
    fabricators: Mapping[str, str] = field(default_factory=dict)  # who should get no more HITs, each with the reason
