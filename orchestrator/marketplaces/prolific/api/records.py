"""Prolific's API in our own words. Money is in cents or pence, and fields that we don't use are ignored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from pydantic import AliasChoices, AliasPath, BaseModel, Field

from orchestrator.money import Cents

AT_WORK = frozenset({"RESERVED", "ACTIVE"})
RETURNED, TIMED_OUT = "RETURNED", "TIMED-OUT"
AWAITING_REVIEW, APPROVED, REJECTED = "AWAITING REVIEW", "APPROVED", "REJECTED"
PROCESSING = "PROCESSING"  # on the way from any status to any other
GONE = frozenset({RETURNED, TIMED_OUT, REJECTED})  # the place is open again

Filter = Mapping[str, object]


class Named(BaseModel):
    """A workspace, a project or a participant group."""

    id: str
    name: str = Field(validation_alias=AliasChoices("title", "name"))


class Balance(BaseModel):
    currency: str = Field(validation_alias="currency_code")
    available: Decimal = Field(validation_alias="available_balance")


class Choices(BaseModel):
    """What a filter can select: each choice's key, and its text."""

    filter_id: str
    choices: dict[str, object] | None = None


@dataclass(frozen=True)
class NewStudy:
    project: str
    internal_name: str  # unique, so that the draft can be found after a lost reply
    name: str
    description: str
    content_warning: str | None
    content_warning_details: str
    arrival_url: str
    code: str
    places: int
    reward: Cents
    minutes: int
    minutes_allowed: int
    max_submissions: int
    filters: Sequence[Filter]


class RemoteStudy(BaseModel):
    id: str
    status: str
    internal_name: str | None = None
    places: int = Field(0, validation_alias="total_available_places")
    reward: Cents = 0
    code: str | None = Field(None, validation_alias=AliasPath("completion_codes", 0, "code"))
    is_underpaying: bool | None = None
    minutes_allowed: float | None = Field(None, validation_alias="maximum_allowed_time")
    max_submissions: int | None = Field(
        None, validation_alias=AliasPath("submissions_config", "max_submissions_per_participant")
    )


class Submission(BaseModel):
    """The list and the detail name the participant differently, and only the detail has the study and bonuses."""

    id: str
    status: str
    participant: str = Field("", validation_alias=AliasChoices("participant", "participant_id"))
    study_id: str | None = None
    completed_at: str | None = None
    return_requested: str | None = None
    bonus_payments: list[Decimal] | None = None

    @property
    def bonuses(self) -> Cents:
        return round(sum(self.bonus_payments or ()))


class BonusQuote(BaseModel):
    id: str
    amount: Decimal | None = None
    total: Decimal = Field(validation_alias="total_amount")


class Sum(BaseModel):
    amount: Decimal = Decimal(0)


class Charges(BaseModel):
    """What participants got, and what Prolific took on top. Its figures may have fractions of a cent."""

    rewards: Sum = Sum()
    fees: Sum = Sum()
    tax: Sum = Sum()

    @property
    def amount(self) -> Cents:
        return round(self.rewards.amount)

    @property
    def fee(self) -> Cents:
        return round(self.fees.amount + self.tax.amount)


class StudyCost(BaseModel):
    rewards: Charges = Charges()
    bonuses: Charges = Charges()


class TrialStudy(BaseModel):
    """What Prolific calls a test study: a free copy of a draft, which only test participants see."""

    id: str = Field(validation_alias="study_id")
    url: str = Field(validation_alias="study_url")


class Price(BaseModel):
    total_cost: Decimal


class Eligible(BaseModel):
    count: int
