"""The gateway to Prolific. Its API has no request tokens, so a call that is unsafe to repeat looks first."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from math import ceil
from typing import Any, Literal, TypeVar, cast
from urllib.parse import quote

from pydantic import TypeAdapter, ValidationError

from orchestrator.errors import OrchestratorError
from orchestrator.marketplaces.prolific.api.client import Declined, ProlificClient, Query, retrying
from orchestrator.marketplaces.prolific.api.records import (
    Balance,
    BonusQuote,
    Charges,
    Choices,
    Eligible,
    Filter,
    Named,
    NewStudy,
    Price,
    RemoteStudy,
    StudyCost,
    Submission,
    TrialStudy,
)
from orchestrator.money import Cents, to_decimal

Record = TypeVar("Record")
Action = Literal["PUBLISH", "PAUSE", "START", "STOP"]

APPLIES_TO: dict[Action, set[str]] = {
    "PUBLISH": {"UNPUBLISHED"},
    "PAUSE": {"ACTIVE"},
    "START": {"PAUSED"},
    "STOP": {"ACTIVE", "PAUSED"},
}
ARRIVAL_QUERY = "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
MOST_APPROVALS, MOST_BONUSES = 1000, 200  # in one call, as Prolific advises


class ProlificGateway:
    """Each method but `pay_bonuses` may be called again after a doubt, and has its effect once."""

    def __init__(self, client: ProlificClient) -> None:
        self.client = client

    # The account

    def workspaces(self) -> list[Named]:
        return self._list(Named, "/workspaces/", {})

    def balance(self, workspace: str) -> Balance:
        return self._get(Balance, f"/workspaces/{workspace}/balance/")

    def projects(self, workspace: str) -> list[Named]:
        return self._list(Named, f"/workspaces/{workspace}/projects/", {})

    def project(self, workspace: str, title: str) -> str:
        """The id of the project with this title, made if need be."""
        return self._named(f"/workspaces/{workspace}/projects/", {}, "title", title)

    def price(self, reward: Cents, places: int) -> Cents:
        """With the fees and VAT of the account, rounded up. A workspace may have others."""
        body = {"reward": reward, "total_available_places": places}
        return ceil(round(_read(Price, self.client.call("POST", "/study-cost-calculator/", body)).total_cost, 6))

    # Who may take part

    def choices(self, workspace: str) -> list[Choices]:
        return self._list(Choices, "/filters/", {"workspace_id": workspace})

    def eligible(self, workspace: str, filters: Sequence[Filter]) -> int:
        """How many people pass the filters. Fewer than 25 count as 0."""
        body = {"filters": filters, "workspace_id": workspace}
        return _read(Eligible, self.client.call("POST", "/eligibility-count/", body)).count

    def group(self, workspace: str, name: str) -> str:
        """The id of the participant group with this name, made if need be."""
        return self._named("/participant-groups/", {"workspace_id": workspace}, "name", name)

    def edit_group(self, group: str, add: Collection[str], remove: Collection[str]) -> None:
        for method, participants in (("POST", add), ("DELETE", remove)):
            if participants:
                body = {"participant_ids": sorted(participants)}
                self.client.call(method, f"/participant-groups/{group}/participants/", body)

    # Studies

    def draft(self, new: NewStudy) -> str:
        """The id of the study with this internal name, made as a draft if need be."""
        return _ensure(
            lambda: next((old for old in self.studies(new.project) if old.internal_name == new.internal_name), None),
            lambda: _read(RemoteStudy, self.client.once("POST", "/studies/", _study_body(new))),
        ).id

    def studies(self, project: str) -> list[RemoteStudy]:
        return self._list(RemoteStudy, f"/projects/{project}/studies/", {"ordering": "-date_created"}, numbered=True)

    def study(self, study: str) -> RemoteStudy:
        return self._get(RemoteStudy, f"/studies/{study}/")

    def transition(self, study: str, action: Action) -> RemoteStudy:
        """The study afterwards. Nothing is sent if the action does not, or no longer, apply to it."""
        return self._change(
            study, lambda now: now.status not in APPLIES_TO[action], "POST", "transition/", {"action": action}
        )

    def set_places(self, study: str, places: int) -> RemoteStudy:
        """Only a draft's places can go down. Raising them restarts a study that is full or stopped."""

        def done(now: RemoteStudy) -> bool:
            return now.places == places or (now.places > places and now.status != "UNPUBLISHED")

        return self._change(study, done, "PATCH", "", {"total_available_places": places})

    def limit_repeats(self, study: str, submissions: int) -> None:
        """For each participant. Submissions that exist already are not affected."""
        body = {"submissions_config": {"max_submissions_per_participant": submissions}}
        self.client.call("PATCH", f"/studies/{study}/", body)

    def cost(self, study: str) -> StudyCost:
        return self._get(StudyCost, f"/studies/{study}/cost/")

    def projected_cost(self, study: str) -> Charges:
        """Of the rewards for all its places, at the fees and VAT of its own workspace."""
        reply = self.client.call("GET", f"/studies/{study}/cost/", query={"is_projected": "true"})
        return _read(StudyCost, reply).rewards

    def add_test_participant(self, email: str) -> None:
        self.client.call("POST", "/researchers/participants/", {"email": email})

    def publish_test(self, draft: str) -> TrialStudy:
        return _read(TrialStudy, self.client.call("POST", f"/studies/{draft}/test-study"))

    def delete_draft(self, draft: str) -> None:
        self.client.call("DELETE", f"/studies/{draft}/")

    # Submissions and pay

    def counts(self, study: str) -> dict[str, int]:
        """Submissions by status, and their TOTAL."""
        reply = self._get(dict[str, object], f"/studies/{study}/submissions/counts/")
        return {status: int(count) for status, count in reply.items() if isinstance(count, int | float)}

    def submissions(self, study: str, status: Literal["ACTIVE"] | None = None) -> Iterator[list[Submission]]:
        """A page at a time, newest first."""
        query = {"study": study, "ordering": "-started_at", **({"status": status} if status else {})}
        return (_read(list[Submission], page) for page in self.client.pages("/submissions/", query, numbered=True))

    def submission(self, submission: str) -> Submission | None:
        try:
            return self._get(Submission, f"/submissions/{quote(submission, safe='')}/")
        except Declined as refusal:
            if refusal.status != 404:
                raise
            return None

    def approve(self, submission: str) -> Submission:
        reply = self.client.call("POST", f"/submissions/{submission}/transition/", {"action": "APPROVE"})
        return _read(Submission, reply)

    def approve_later(self, submissions: Sequence[str]) -> None:
        """Prolific works through these in its own time, so only their statuses confirm it."""
        for start in range(0, len(submissions), MOST_APPROVALS):
            body = {"submission_ids": submissions[start : start + MOST_APPROVALS]}
            self.client.call("POST", "/submissions/bulk-approve/", body)

    def request_return(self, submission: str, reason: str) -> None:
        """The participant gets a message, so it is not sent twice."""
        path, body = f"/submissions/{submission}/request-return/", {"request_return_reasons": [reason]}
        _ensure(
            lambda: self._get(Submission, f"/submissions/{submission}/").return_requested,
            lambda: self.client.once("POST", path, body),
        )

    def quote_bonuses(self, study: str, bonuses: Mapping[str, Cents]) -> BonusQuote:
        """This moves no money. It is the one request in dollars or pounds, so the reply is checked in cents."""
        rows = "\n".join(f"{submission},{to_decimal(amount)}" for submission, amount in bonuses.items())
        body = {"study_id": study, "csv_bonuses": rows}
        offer = _read(BonusQuote, self.client.call("POST", "/submissions/bonus-payments/", body))
        if offer.amount != (meant := sum(bonuses.values())):
            raise OrchestratorError(
                f"Prolific quoted {offer.amount} cents for bonuses that come to {meant}, so they were not paid. "
                "Pay them on Prolific's site, as owed.csv lists them, and the next tick will record that."
            )
        return offer

    def pay_bonuses(self, offer: BonusQuote) -> None:
        """Every repeat pays again, so this is sent once. InDoubt means that it may have been paid."""
        self.client.once("POST", f"/bulk-bonus-payments/{offer.id}/pay/")

    def _named(self, path: str, where: Query, member: str, name: str) -> str:
        return _ensure(
            lambda: next((each for each in self._list(Named, path, where) if each.name == name), None),
            lambda: _read(Named, self.client.once("POST", path, {**where, member: name})),
        ).id

    def _change(
        self, study: str, done: Callable[[RemoteStudy], bool], method: str, path: str, body: object
    ) -> RemoteStudy:
        def look() -> RemoteStudy | None:
            return now if done(now := self.study(study)) else None

        try:
            return _ensure(look, lambda: _read(RemoteStudy, self.client.once(method, f"/studies/{study}/{path}", body)))
        except Declined:
            if moved_on := look():  # it filled up, say, between our look and our call
                return moved_on
            raise

    def _get(self, record: type[Record], path: str) -> Record:
        return _read(record, self.client.call("GET", path))

    def _list(self, record: type[Record], path: str, query: Query, *, numbered: bool = False) -> list[Record]:
        return [_read(record, raw) for raw in chain.from_iterable(self.client.pages(path, query, numbered=numbered))]


def _ensure(look: Callable[[], Record | None], send: Callable[[], Record]) -> Record:
    """Send only what a look shows to be missing, and look again after any doubt."""
    return retrying(lambda: look() or send())


_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def _read(record: type[Record], reply: object) -> Record:
    try:
        return cast(Record, _adapter(record).validate_python(reply))
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, (error.title, *problem["loc"])))
        raise OrchestratorError(f"Prolific's reply is not as its API describes ({where}: {problem['msg']}).") from None


def _study_body(new: NewStudy) -> dict[str, object]:
    """Everyone gets the same code, so it proves nothing: each submission waits for our review."""
    warning = {"content_warnings": [new.content_warning], "content_warning_details": new.content_warning_details}
    return {
        **(warning if new.content_warning else {}),
        "project": new.project,
        "name": new.name,
        "internal_name": new.internal_name,
        "description": new.description,
        "external_study_url": f"{new.arrival_url}?{ARRIVAL_QUERY}",
        "prolific_id_option": "url_parameters",
        "completion_codes": [{"code": new.code, "code_type": "COMPLETED", "actions": [{"action": "MANUALLY_REVIEW"}]}],
        "total_available_places": new.places,
        "reward": new.reward,
        "estimated_completion_time": new.minutes,
        "maximum_allowed_time": new.minutes_allowed,
        "device_compatibility": ["desktop", "tablet", "mobile"],
        "study_labels": ["annotation"],
        "filters": new.filters,
        "submissions_config": {"max_submissions_per_participant": new.max_submissions},
    }
