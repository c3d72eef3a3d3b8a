"""What a campaign sends to a marketplace and gets back. Times are epoch seconds, on the marketplace's clock."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from orchestrator.money import Cents, Fees

Outlook = Literal["Active", "Paused", "Closing", "Finished"]  # Closing: no further round can be bought


@dataclass(frozen=True)
class Account:
    id: str
    balance: Cents
    fees: Fees | None = None  # only our own market states its fees,
    charged: Cents | None = None  # all that it has ever charged,
    team: int | None = None  # and how many people can work there, unless anybody can


@dataclass(frozen=True)
class Team:
    """Who can take a campaign's HITs, on a marketplace that knows."""

    members: frozenset[str]  # those who are present; while none is, all who could come
    away: int  # others who could take them
    shut_out: int  # those who failed the screening test, or are barred
    idle: int  # members who are present, and waiting for work
    names: Mapping[str, str] = field(default_factory=dict)  # by id, of those whom the owner invited by name


@dataclass(frozen=True)
class Requirement:
    """A condition on a worker's qualification."""

    qualification: str
    comparator: Literal["GreaterThanOrEqualTo", "DoesNotExist"]
    value: int | None = None


@dataclass(frozen=True)
class HitType:
    title: str
    description: str
    reward: Cents
    seconds_allowed: int
    requirements: tuple[Requirement, ...] = ()


@dataclass(frozen=True)
class Extensions:
    """What our own market can do for a HIT, and Amazon can't."""

    exclusion_keys: tuple[str, ...] = ()  # nobody gets a key twice
    expected_seconds: int | None = None
    allowance: tuple[str, int, int] | None = None  # its name, this HIT's uses, each worker's limit
    pool: str | None = None  # for workers whom a recruiter admits, and pays
    receipt: str | None = None  # kept for us, and never shown
    excluded_workers: tuple[str, ...] = ()


@dataclass(frozen=True)
class NewHit:
    type: HitType
    page: str
    slots: int
    lifetime: int
    token: str
    annotation: str
    extensions: Extensions = Extensions()


@dataclass(frozen=True)
class RemoteHit:
    id: str
    annotation: str
    reward: Cents
    slots: int
    created_at: float
    deleted: bool
    submitted: int  # by its counters, which may be ahead of the list of its assignments
    claimable: bool  # somebody could still accept it, or holds it and could still submit


@dataclass(frozen=True)
class Assignment:
    id: str
    worker: str
    status: Literal["Submitted", "Approved", "Rejected"]
    seconds: float
    submitted_at: float
    answer: str  # QuestionFormAnswers XML


@dataclass(frozen=True)
class Bonus:
    assignment_id: str
    amount: Cents
    reason: str


@dataclass(frozen=True)
class Tally:
    """A summary of some HITs, by which one call shows whether the books and the marketplace agree."""

    hits: int
    digest: str  # of their ids
    submitted: int
    paid: Cents  # to workers, without fees
