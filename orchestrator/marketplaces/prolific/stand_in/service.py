"""What Prolific keeps and does, as far as its published specification, guides and help articles describe it.

Where they are silent, it does what is worse for us: it pays a bonus each time that it is asked, refills a
place the instant that it is given up, takes its time over bulk approvals and bonuses, and lets only a person
approve timed-out work.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from decimal import Decimal
from hashlib import blake2b
from heapq import heappop, heappush
from itertools import count
from math import sqrt
from operator import attrgetter
from statistics import median
from threading import RLock
from typing import Any

from orchestrator.money import Cents

AT_WORK = {"RESERVED", "ACTIVE"}
FREES_THE_PLACE = {"RETURNED", "TIMED-OUT", "REJECTED"}
TRANSITIONS = {
    ("UNPUBLISHED", "PUBLISH"): "ACTIVE",
    ("ACTIVE", "PAUSE"): "PAUSED",
    ("PAUSED", "START"): "ACTIVE",
    ("ACTIVE", "STOP"): "COMPLETED",
    ("PAUSED", "STOP"): "COMPLETED",
}
LIVE_FIELDS = {"internal_name", "total_available_places", "submissions_config"}
MINIMUM_HOURLY = {"USD": 800, "GBP": 600}
AUTO_APPROVAL_SECONDS = 21 * 86_400


class Refusal(Exception):
    def __init__(self, detail: str, status: int = 400) -> None:
        super().__init__(detail)
        self.status = status


@dataclass(eq=False)
class StandInStudy:
    id: str
    fields: dict[str, Any]  # as the researcher sent them
    minimum_hourly: Cents
    state: str = "UNPUBLISHED"
    submissions: list["StandInSubmission"] = field(default_factory=list)

    @property
    def counts(self) -> Counter[str]:
        return Counter(map(attrgetter("status"), self.submissions))

    @property
    def open_places(self) -> int:
        taken = sum(number for status, number in self.counts.items() if status not in FREES_THE_PLACE)
        return int(self.fields["total_available_places"] - taken)

    @property
    def status(self) -> str:
        counts = self.counts
        full = self.state == "ACTIVE" and self.open_places <= 0 and not AT_WORK & counts.keys()
        if not (full or self.state == "COMPLETED"):
            return self.state
        return "AWAITING REVIEW" if counts["AWAITING REVIEW"] or counts["PROCESSING"] else "COMPLETED"

    @property
    def is_underpaying(self) -> bool:
        """By the median time. Bonuses don't count."""
        times = [each.completed_at - each.started_at for each in self.submissions if each.completed_at]
        return bool(times and self.fields["reward"] * 3600 < self.minimum_hourly * median(times))


@dataclass(eq=False)
class StandInSubmission:
    id: str
    study: StandInStudy = field(repr=False)
    participant: str
    started_at: float
    status: str = "ACTIVE"
    completed_at: float | None = None
    code: str | None = None
    return_requested: float | None = None
    bonuses: list[Cents] = field(default_factory=list)


class Service:
    """Use it inside `turn()`. `lag` is how many seconds bulk approvals and bonuses take to land."""

    def __init__(self, clock: Callable[[], float], fee_percent: Decimal, currency: str, funds: Cents) -> None:
        self.clock, self.fee_percent, self.currency, self.funds = clock, fee_percent, currency, funds
        self.vat_percent = Decimal(0)  # on the fee; the workspace has its own, which the cost calculator leaves out
        self.lag = 60.0
        self.processing = 0.0  # seconds for which a change of status shows as PROCESSING
        self.dip = 0.0  # seconds for which the balance reads negative after an approval
        self.negative_until = 0.0
        self.minutes_allowed: int | None = None  # in place of what a study asks for
        self.approves_timed_out = False  # through the API
        self.test_participants: set[str] | None = None  # None unless Prolific has enabled test studies
        self.follows_groups = True  # whether a running study sees edits to its block list is unconfirmed
        self.now = 0.0
        self._ids, self._turns, self._lock = count(), count(), RLock()
        self.workspaces = {self.new_id(): "Rehearsal"}
        self.projects: dict[str, str] = {}
        self.groups: dict[str, tuple[str, set[str]]] = {}
        self.studies: dict[str, StandInStudy] = {}
        self.submissions: dict[str, StandInSubmission] = {}
        self.bonus_batches: dict[str, list[tuple[StandInSubmission, Cents]]] = {}
        self._queue: list[tuple[float, int, Callable[[], None]]] = []

    def new_id(self) -> str:
        return blake2b(str(next(self._ids)).encode(), digest_size=12).hexdigest()

    @contextmanager
    def turn(self) -> Iterator[None]:
        """One caller at a time, after whatever has fallen due."""
        with self._lock:
            self.now = self.clock()
            while self._queue and self._queue[0][0] <= self.now:
                heappop(self._queue)[2]()
            yield

    def _after(self, seconds: float, action: Callable[[], None]) -> None:
        heappush(self._queue, (self.now + seconds, next(self._turns), action))

    # Money

    def fees(self, amount: Cents) -> tuple[Decimal, Decimal]:
        """The fee and its VAT, with their fractions of a cent."""
        fee = amount * self.fee_percent / 100
        return fee, fee * self.vat_percent / 100

    def price(self, amount: Cents) -> Decimal:
        return sum(self.fees(amount), Decimal(amount))

    def paid(self, study: StandInStudy) -> tuple[Cents, Cents]:
        """In rewards, and in bonuses."""
        return study.counts["APPROVED"] * study.fields["reward"], sum(sum(each.bonuses) for each in study.submissions)

    def committed(self) -> Decimal:
        """All that has been charged, or could be without another word from the researcher."""
        amount = 0
        for study in self.studies.values():
            unfilled = study.open_places if study.state in {"UNPUBLISHED", "COMPLETED"} else min(0, study.open_places)
            amount += (study.fields["total_available_places"] - unfilled) * study.fields["reward"] + self.paid(study)[1]
        return self.price(amount)

    def _require_funds(self, amount: Cents) -> None:
        if self.committed() + self.price(amount) > self.funds:
            raise Refusal("The workspace has insufficient funds.")

    def pay_bonuses(self, batch: list[tuple[StandInSubmission, Cents]]) -> None:
        def land() -> None:
            for submission, amount in batch:
                submission.bonuses.append(amount)

        self._require_funds(sum(amount for _, amount in batch))
        self._after(self.lag, land)

    # Studies

    def create_study(self, fields: dict[str, Any]) -> StandInStudy:
        minutes = fields["estimated_completion_time"]
        if fields["reward"] * 60 < MINIMUM_HOURLY[self.currency] * minutes:
            raise Refusal("The reward is under the minimum hourly rate.")
        if fields["maximum_allowed_time"] < 2 + 2 * minutes + 2 * sqrt(minutes):
            raise Refusal("The maximum allowed time is too short.")
        if fields["project"] not in self.projects or fields["total_available_places"] < 1:
            raise Refusal("A study needs a project and a place.")
        study = StandInStudy(self.new_id(), fields, MINIMUM_HOURLY[self.currency])
        fields["maximum_allowed_time"] = self.minutes_allowed or fields["maximum_allowed_time"]
        self.studies[study.id] = study
        return study

    def edit_study(self, study: StandInStudy, changes: dict[str, Any]) -> None:
        if study.state != "UNPUBLISHED":
            places = study.fields["total_available_places"]
            more = changes.get("total_available_places", places) - places
            if changes.keys() - LIVE_FIELDS or more < 0:
                raise Refusal("That can't be changed once a study is published.")
            self._require_funds(more * study.fields["reward"])
            if more and study.state == "COMPLETED":
                study.state = "ACTIVE"
        study.fields |= changes

    def transition(self, study: StandInStudy, action: str) -> None:
        if (study.status, action) not in TRANSITIONS:
            raise Refusal(f"A study that is {study.status} can't {action}.")
        if action == "PUBLISH":
            self._require_funds(study.fields["total_available_places"] * study.fields["reward"])
        study.state = TRANSITIONS[study.status, action]

    def adjust(self, study: StandInStudy, reward: Cents) -> None:
        """An adjustment payment, made on the site. It raises the reward of past and future submissions alike."""
        study.fields["reward"] = reward

    def publish_test(self, draft: StandInStudy) -> StandInStudy:
        """A free copy, for the test participants."""
        if not self.test_participants or draft.state != "UNPUBLISHED":
            raise Refusal("A test study needs the feature, a test participant and a draft.")
        study = StandInStudy(self.new_id(), draft.fields | {"reward": 0}, 0, "ACTIVE")
        self.studies[study.id] = study
        return study

    # Submissions

    def may_join(self, study: StandInStudy, participant: str) -> bool:
        lists = [each for each in study.fields["filters"] if each["filter_id"] == "participant_group_blocklist"]
        blocked = any(participant in self.groups[group][1] for each in lists for group in each["selected_values"])
        earlier = [each.status for each in study.submissions if each.participant == participant]
        return (
            study.status == "ACTIVE"
            and study.open_places > 0
            and not (blocked and self.follows_groups)
            and not AT_WORK.intersection(earlier)
            and len(earlier) < study.fields["submissions_config"]["max_submissions_per_participant"]
        )

    def join(self, study: StandInStudy, participant: str) -> StandInSubmission:
        def time_out() -> None:
            if submission.status in AT_WORK:
                self.change(submission, "TIMED-OUT")

        if not self.may_join(study, participant):
            raise Refusal("The study is not open to this participant.")
        submission = StandInSubmission(self.new_id(), study, participant, self.now)
        self.submissions[submission.id] = submission
        study.submissions.append(submission)
        self._after(60 * study.fields["maximum_allowed_time"], time_out)
        return submission

    def change(self, submission: StandInSubmission, status: str) -> None:
        """A full study is paused when a submission that awaited review is returned or rejected."""
        study, awaited = submission.study, submission.status == "AWAITING REVIEW"

        def land() -> None:
            if awaited and status in FREES_THE_PLACE and study.state == "ACTIVE" and study.open_places <= 0:
                study.state = "PAUSED"
            submission.status = status

        if self.processing:
            submission.status = "PROCESSING"
            self._after(self.processing, land)
        else:
            land()

    def complete(self, submission: StandInSubmission, code: str) -> None:
        """Any code is taken, a wrong one too, and also after the time has run out."""
        if submission.status in {*AT_WORK, "TIMED-OUT"}:
            submission.code, submission.completed_at = code, self.now
            self.change(submission, "AWAITING REVIEW")
            self.approve_after(submission, AUTO_APPROVAL_SECONDS)

    def approve(self, submission: StandInSubmission) -> None:
        if submission.status == "AWAITING REVIEW" or (submission.status == "TIMED-OUT" and self.approves_timed_out):
            self.change(submission, "APPROVED")
            self.negative_until = max(self.negative_until, self.now + self.dip)
        elif submission.status != "APPROVED":
            raise Refusal(f"A submission that is {submission.status} can't be approved.")

    def approve_after(self, submission: StandInSubmission, seconds: float) -> None:
        def approve() -> None:
            if submission.status == "AWAITING REVIEW":
                self.approve(submission)

        self._after(seconds, approve)
