"""The stand-in's HTTP face: the part of Prolific's API that a campaign uses, and the completion page."""

import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from email.utils import formatdate
from typing import Any, TypeVar

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from orchestrator.marketplaces.prolific.stand_in.service import (
    AT_WORK,
    Refusal,
    Service,
    StandInStudy,
    StandInSubmission,
)

Item = TypeVar("Item")
Json = dict[str, Any]

PARTICIPANT_COOKIE = "participant"
DEFAULT_PAGE_SIZE = 20
ELIGIBLE = 5000
LISTED_FIELDS = ("id", "name", "internal_name", "status", "total_available_places", "reward")
CHOICES = {
    "current-country-of-residence": ["United Kingdom", "United States", "Ireland", "Canada", "Australia"],
    "fluent-languages": ["English", "Spanish", "French", "German"],
}


@dataclass(frozen=True)
class ApiCall:
    id: str  # from the path
    query: Mapping[str, str]
    body: Json
    request: Request


class Api:
    def __init__(self, service: Service, token: str) -> None:
        self._service, self._token = service, token

    def app(self) -> Starlette:
        """Each route bears its handler's name."""
        table: list[tuple[str, str, int, Callable[[ApiCall], object]]] = [
            ("GET", "/workspaces/", 200, self.workspaces),
            ("GET", "/workspaces/{id}/balance/", 200, self.balance),
            ("GET", "/workspaces/{id}/projects/", 200, self.projects),
            ("POST", "/workspaces/{id}/projects/", 201, self.create_project),
            ("GET", "/filters/", 200, self.filters),
            ("POST", "/eligibility-count/", 200, self.eligible),
            ("GET", "/participant-groups/", 200, self.groups),
            ("POST", "/participant-groups/", 201, self.create_group),
            ("POST DELETE", "/participant-groups/{id}/participants/", 200, self.edit_group),
            ("POST", "/study-cost-calculator/", 200, self.price),
            ("GET", "/projects/{id}/studies/", 200, self.studies),
            ("POST", "/studies/", 201, self.create_study),
            ("GET", "/studies/{id}/", 200, self.study),
            ("PATCH", "/studies/{id}/", 200, self.edit_study),
            ("POST", "/studies/{id}/transition/", 200, self.transition),
            ("DELETE", "/studies/{id}/", 200, self.delete_draft),
            ("POST", "/researchers/participants/", 201, self.add_test_participant),
            ("POST", "/studies/{id}/test-study", 200, self.publish_test),
            ("GET", "/studies/{id}/cost/", 200, self.cost),
            ("GET", "/studies/{id}/submissions/counts/", 200, self.counts),
            ("GET", "/submissions/", 200, self.submissions),
            ("POST", "/submissions/bulk-approve/", 200, self.bulk_approve),
            ("POST", "/submissions/bonus-payments/", 201, self.quote_bonuses),
            ("POST", "/bulk-bonus-payments/{id}/pay/", 202, self.pay_bonuses),
            ("GET", "/submissions/{id}/", 200, self.submission),
            ("POST", "/submissions/{id}/transition/", 200, self.approve),
            ("POST", "/submissions/{id}/request-return/", 200, self.request_return),
        ]
        routes = [
            Route(f"/api/v1{path}", self._endpoint(handler, status), methods=methods.split(), name=handler.__name__)
            for methods, path, status, handler in table
        ]
        return Starlette(routes=[*routes, Route("/submissions/complete", self.complete)])

    def _endpoint(self, handler: Callable[[ApiCall], object], status: int) -> Callable[[Request], Awaitable[Response]]:
        async def serve(request: Request) -> Response:
            body = json.loads(await request.body() or "{}")
            call = ApiCall(request.path_params.get("id", ""), request.query_params, body, request)
            try:
                if request.headers.get("authorization") != f"Token {self._token}":
                    raise Refusal("The token is not valid.", 401)
                with self._service.turn():
                    return JSONResponse(handler(call), status, {"Date": formatdate(self._service.now, usegmt=True)})
            except Refusal as refusal:
                error = {"status": refusal.status, "error_code": 1, "title": "Refused", "detail": str(refusal)}
                return JSONResponse({"error": error}, refusal.status)

        return serve

    async def complete(self, request: Request) -> Response:
        """Where a participant's browser hands in the code. Prolific knows them by their session."""
        service, participant = self._service, request.cookies.get(PARTICIPANT_COOKIE)
        with service.turn():
            for submission in service.submissions.values():
                if submission.participant == participant and submission.status in AT_WORK:
                    service.complete(submission, request.query_params.get("cc", "NOCODE"))
        return HTMLResponse("<!doctype html><title>Stand-in</title><h1>Submission received</h1>")

    # The account

    def workspaces(self, call: ApiCall) -> Json:
        return _page(call, [{"id": key, "title": title} for key, title in self._service.workspaces.items()], dict)

    def balance(self, call: ApiCall) -> Json:
        service = self._service
        _find(service.workspaces, call.id)
        spent = service.price(sum(sum(service.paid(study)) for study in service.studies.values()))
        available = -spent - 1 if service.now < service.negative_until else service.funds - service.committed()
        return {
            "currency_code": service.currency,
            "total_balance": int(service.funds - spent),
            "available_balance": int(available),
        }

    def projects(self, call: ApiCall) -> Json:
        return _page(call, list(self._service.projects), self._project)

    def create_project(self, call: ApiCall) -> Json:
        self._service.projects[key := self._service.new_id()] = call.body["title"]
        return self._project(key)

    def _project(self, key: str) -> Json:
        return {"id": key, "title": self._service.projects[key], "type": "PRIVATE"}

    def filters(self, call: ApiCall) -> Json:
        return {
            "results": [
                {"filter_id": name, "type": "select", "choices": dict(enumerate(texts)), "data_type": "ChoiceID"}
                for name, texts in CHOICES.items()
            ]
        }

    def eligible(self, call: ApiCall) -> Json:
        return {"count": ELIGIBLE}

    def groups(self, call: ApiCall) -> Json:
        return _page(call, [{"id": key, "name": name} for key, (name, _) in self._service.groups.items()], dict)

    def create_group(self, call: ApiCall) -> Json:
        self._service.groups[key := self._service.new_id()] = call.body["name"], set()
        return {"id": key, "name": call.body["name"], "participant_count": 0}

    def edit_group(self, call: ApiCall) -> Json:
        _, members = _find(self._service.groups, call.id)
        (members.update if call.request.method == "POST" else members.difference_update)(call.body["participant_ids"])
        return {"results": [{"participant_id": member} for member in sorted(members)]}

    # Studies

    def price(self, call: ApiCall) -> Json:
        rewards = call.body["reward"] * call.body["total_available_places"]
        return {"total_cost": float(rewards + self._service.fees(rewards)[0])}

    def studies(self, call: ApiCall) -> Json:
        studies = [study for study in self._service.studies.values() if study.fields["project"] == call.id]
        return _page(call, studies[::-1], lambda study: _only(_study(study), LISTED_FIELDS))

    def create_study(self, call: ApiCall) -> Json:
        return _study(self._service.create_study(call.body))

    def study(self, call: ApiCall) -> Json:
        return _study(_find(self._service.studies, call.id))

    def edit_study(self, call: ApiCall) -> Json:
        self._service.edit_study(_find(self._service.studies, call.id), call.body)
        return self.study(call)

    def transition(self, call: ApiCall) -> Json:
        self._service.transition(_find(self._service.studies, call.id), call.body["action"])
        return self.study(call)

    def delete_draft(self, call: ApiCall) -> Json:
        if _find(self._service.studies, call.id).state != "UNPUBLISHED":
            raise Refusal("Only a draft can be deleted.")
        del self._service.studies[call.id]
        return {}

    def add_test_participant(self, call: ApiCall) -> Json:
        if self._service.test_participants is None:
            raise Refusal("This feature is not enabled.")
        self._service.test_participants.add(key := self._service.new_id())
        return {"participant_id": key}

    def publish_test(self, call: ApiCall) -> Json:
        study = self._service.publish_test(_find(self._service.studies, call.id))
        return {"study_id": study.id, "study_url": f"{call.request.base_url}studies/{study.id}"}

    def cost(self, call: ApiCall) -> Json:
        service = self._service

        def breakdown(amount: int) -> Json:
            parts = zip(("rewards", "fees", "tax"), (Decimal(amount), *service.fees(amount)), strict=True)
            return {name: {"amount": float(part), "currency": service.currency} for name, part in parts}

        rewards, bonuses = service.paid(study := _find(service.studies, call.id))
        if call.query.get("is_projected") == "true":
            rewards = study.fields["reward"] * study.fields["total_available_places"]
        return {"rewards": breakdown(rewards), "bonuses": breakdown(bonuses)}

    # Submissions and pay

    def counts(self, call: ApiCall) -> Json:
        counts = _find(self._service.studies, call.id).counts
        return {**counts, "TOTAL": counts.total()}

    def submissions(self, call: ApiCall) -> Json:
        wanted = call.query.get("status", "").replace("_", " ")
        found = [s for s in _find(self._service.studies, call.query["study"]).submissions if wanted in ("", s.status)]
        return _page(call, found[::-1] if call.query.get("ordering") == "-started_at" else found, _listed)

    def submission(self, call: ApiCall) -> Json:
        found = _find(self._service.submissions, call.id)
        more = {"study_id": found.study.id, "entered_code": found.code, "bonus_payments": found.bonuses}
        return {**_submission(found), "participant": found.participant, **more}

    def approve(self, call: ApiCall) -> Json:
        if call.body["action"] != "APPROVE":
            raise Refusal("The stand-in takes no other action through the API.")
        self._service.approve(_find(self._service.submissions, call.id))
        return _only(self.submission(call), ("id", "status", "participant", "study_id", "started_at"))

    def bulk_approve(self, call: ApiCall) -> str:
        for key in call.body["submission_ids"]:
            self._service.approve_after(_find(self._service.submissions, key), self._service.lag)
        return "The submissions are being approved."

    def request_return(self, call: ApiCall) -> Json:
        _find(self._service.submissions, call.id).return_requested = self._service.now
        return _only(self.submission(call), ("id", "status", "participant", "return_requested"))

    def quote_bonuses(self, call: ApiCall) -> Json:
        service, batch = self._service, []
        for row in call.body["csv_bonuses"].splitlines():
            key, amount = row.split(",")
            if key not in service.submissions or service.submissions[key].study.id != call.body["study_id"]:
                raise Refusal(f"{key} did not take part in the study.")
            batch.append((service.submissions[key], int(Decimal(amount) * 100)))
        service.bonus_batches[key := service.new_id()] = batch
        total = sum(amount for _, amount in batch)
        sums = zip(("fees", "vat", "total_amount"), (*service.fees(total), service.price(total)), strict=True)
        return {"id": key, "study": call.body["study_id"], "amount": total, **{n: float(sum_) for n, sum_ in sums}}

    def pay_bonuses(self, call: ApiCall) -> str:
        self._service.pay_bonuses(_find(self._service.bonus_batches, call.id))
        return "The bonuses are being paid."


def _find(items: Mapping[str, Item], key: str) -> Item:
    if key not in items:
        raise Refusal("Not found.", 404)
    return items[key]


def _page(call: ApiCall, items: Sequence[Item], describe: Callable[[Item], Json]) -> Json:
    size, number = int(call.query.get("page_size", DEFAULT_PAGE_SIZE)), int(call.query.get("page", 1))
    start = int(call.query.get("offset", (number - 1) * size))
    if start and start >= len(items):
        raise Refusal("There is no such page.", 404)
    step = {"page": number + 1} if "page" in call.query else {"limit": size, "offset": start + size}
    following = str(call.request.url.include_query_params(**step)) if start + size < len(items) else None
    results = [describe(item) for item in items[start : start + size]]
    return {"results": results, "meta": {"count": len(items)}, "_links": {"next": {"href": following}}}


def _only(reply: Json, members: Sequence[str]) -> Json:
    """No more than the specification promises, so that nothing can come to rely on more."""
    return {member: reply[member] for member in members}


def _study(study: StandInStudy) -> Json:
    return {**study.fields, "id": study.id, "status": study.status, "is_underpaying": study.is_underpaying}


def _submission(submission: StandInSubmission) -> Json:
    times = {name: _time(getattr(submission, name)) for name in ("started_at", "completed_at", "return_requested")}
    return {"id": submission.id, "status": submission.status, **times}


def _listed(submission: StandInSubmission) -> Json:
    more = {"participant_id": submission.participant, "study_code": submission.code, "has_siblings": False}
    return {**_submission(submission), **more}


def _time(at: float | None) -> str | None:
    return None if at is None else datetime.fromtimestamp(at, UTC).isoformat().replace("+00:00", "Z")
