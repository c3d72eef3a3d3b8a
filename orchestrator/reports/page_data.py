"""What the report shows, as plain records."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from orchestrator.hits.cards import Card
from orchestrator.money import Money
from orchestrator.questions import Estimate, Summary
from orchestrator.reports.classes import Classes
from orchestrator.reports.machines import Comparison, MachineRow
from orchestrator.reports.status import Status

RULES_SHOWN = 12  # of each status


@dataclass(frozen=True)
class RuleRow:
    rule: str
    label: object
    coverage: int
    precision: float | None
    examples: Sequence[Card]


@dataclass(frozen=True)
class Branch:
    """One top-level value of a gathering job's attribute."""

    column: str
    value: str
    found: int  # with any that were known
    remaining: Estimate

    @property
    def coverage(self) -> float:
        """At most."""
        return self.found / (self.found + self.remaining.low) if self.found else 0.0


@dataclass(frozen=True)
class WorkerRow:
    name: str
    answers: int
    accuracy: float | None
    paid: Money
    hourly: Money | None
    notes: Sequence[str]


@dataclass(frozen=True)
class Work:
    """The figures that a paper's methods section needs, besides those of the status."""

    answers: Mapping[str, int]  # by kind of question
    seconds: float
    rewards: Money
    bonuses: Money
    fees: Money
    dates: tuple[date, date] | None  # of the first and the last HIT; None in a dry run
    gold: tuple[int, int]  # answers to gold questions: right, and all
    agreement: tuple[int, int]  # pairs of workers who checked the same tuple: those that agree, and all
    left_out: int
    amendments: int

    @property
    def cost(self) -> Money:
        return Money(self.rewards.cents + self.bonuses.cents + self.fees.cents, self.fees.currency)


@dataclass(frozen=True)
class StudyDesign:
    """How the campaign was set up."""

    version: str
    strategy: str
    votes: str
    seed: int
    hourly: Money | None  # None where questions have set prices
    instructions: str
    replayed: bool
    imagined: bool  # a dry run with no ground truth
    data: Mapping[str, str]


@dataclass(frozen=True)
class Report:
    status: Status
    design: StudyDesign
    work: Work
    history: Sequence[tuple[float, Summary]]  # against the spend, in whole units of the currency
    sources: Mapping[str, int]  # how many rows of the result each source decided
    rules: Mapping[str, Sequence[RuleRow]]  # by status, the widest first
    branches: Sequence[Branch]
    sample: Sequence[Mapping[str, object]]  # the most mentioned entities
    known: int  # entities that the owner had already
    workers: Sequence[WorkerRow]
    variables: Sequence[Classes] = ()
    machines: Sequence[MachineRow] = ()
    comparisons: Sequence[Comparison] = ()
