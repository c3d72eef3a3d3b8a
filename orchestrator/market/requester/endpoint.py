"""The wire protocol: a signed `POST /` of JSON, with the operation named in a header."""

import json
import logging
import sqlite3
from collections.abc import Callable
from email.utils import formatdate
from inspect import signature
from uuid import uuid4

from pydantic import ConfigDict, ValidationError, validate_call
from starlette.requests import Request
from starlette.responses import Response

from orchestrator.market.core import Market
from orchestrator.market.limits import Throttles, TooFast, read_body
from orchestrator.market.refusals import RequestError, TurnedAway, invalid
from orchestrator.market.requester.assignment_operations import AssignmentOperations
from orchestrator.market.requester.hit_operations import HitOperations
from orchestrator.market.requester.image_operations import ImageOperations
from orchestrator.market.requester.record_operations import RecordOperations
from orchestrator.market.requester.shapes import Reply
from orchestrator.market.requester.signatures import Unauthorized, verify
from orchestrator.market.requester.worker_operations import QualificationOperations, WorkerOperations

TARGET_PREFIX = "MTurkRequesterServiceV20170117."
GROUPS = (
    HitOperations,
    AssignmentOperations,
    QualificationOperations,
    WorkerOperations,
    RecordOperations,
    ImageOperations,
)

log = logging.getLogger(__name__)


def wire_name(name: str) -> str:
    """`hit_type_id` as HITTypeId, and `list_hits` as ListHITs."""
    return "".join(word[:1].upper() + word[1:] for word in name.split("_")).replace("Hit", "HIT")


_CHECKS = ConfigDict(alias_generator=wire_name, strict=True)
_TYPE_MEMBERS = set(map(wire_name, signature(HitOperations.create_hit_type).parameters))


class RequesterApi:
    def __init__(self, market: Market, throttles: Throttles) -> None:
        self._market, self._throttles = market, throttles
        self._methods = {
            wire_name(name): getattr(group(market), name)
            for group in GROUPS
            for name in vars(group)
            if not name.startswith("_")
        }
        self._checked: dict[str, Callable[..., Reply | None]] = {}  # built on first use, to start quickly

    async def serve(self, request: Request) -> Response:
        try:
            body = await read_body(request)
            with self._market.transaction():
                self._authenticate(request, body)
                operation = request.headers.get("x-amz-target", "").removeprefix(TARGET_PREFIX)
                status, reply = 200, self.call(operation, _members(body))
        except (RequestError, ValidationError, Unauthorized, TurnedAway, sqlite3.OperationalError) as error:
            status, reply = self._describe(error)
        headers = {"x-amzn-RequestId": str(uuid4()), "Date": formatdate(self._market.store.now, usegmt=True)}
        return Response(json.dumps(reply), status, headers, "application/x-amz-json-1.1")

    def _authenticate(self, request: Request, body: bytes) -> None:
        try:
            verify(request, body, *self._market.keys())
        except Unauthorized:
            self._throttles.admit_stranger(request)
            raise
        self._throttles.requester.admit("")

    def call(self, operation: str, members: Reply) -> Reply:
        if operation == "CreateHIT":
            hit_type = {name: members.pop(name) for name in _TYPE_MEMBERS & members.keys()}
            return self.call("CreateHITWithHITType", members | self.call("CreateHITType", hit_type))
        if operation not in self._methods:
            served = ", ".join(sorted(["CreateHIT", *self._methods]))
            raise RequestError("UnsupportedOperation", f"This market does not serve {operation!r}. It serves {served}.")
        if operation not in self._checked:
            self._checked[operation] = validate_call(config=_CHECKS)(self._methods[operation])
        return self._checked[operation](**members) or {}

    def _describe(self, error: Exception) -> tuple[int, Reply]:
        """The HTTP status and the body. Only RequestError and ServiceFault carry a TurkErrorCode."""
        match error:
            case RequestError():
                message = f"{error} ({int(self._market.store.now * 1000)})"
                return 400, _error("RequestError", message, error.code)
            case ValidationError():
                return self._describe_bad_member(error)
            case Unauthorized():
                return 400, _error(error.kind, str(error))
            case TooFast():
                return 400, _error("ThrottlingException", "Rate exceeded")
            case TurnedAway():
                return error.status, _error("RequestError", str(error), "InvalidParameterValue")
        log.error("The market's database failed: %s", error)
        return 503, _error("ServiceFault", f"The market's database failed: {error}.", "ServiceUnavailable")

    def _describe_bad_member(self, error: ValidationError) -> tuple[int, Reply]:
        problem = error.errors()[0]
        member, why = ".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "unexpected_keyword_argument":
            why = "this market does not support it"
        message = f"The value is not valid for the parameter {member}: {why}."
        if member == "Question" and problem["type"] == "value_error":
            return 400, _error("ParameterValidationError", message.replace(member, "QuestionXML", 1))
        return self._describe(invalid(message))


def _members(body: bytes) -> Reply:
    try:
        members = json.loads(body or "{}")
    except (ValueError, RecursionError):
        members = None
    if not isinstance(members, dict):
        raise invalid("The body of the request must be a JSON object.")
    return members


def _error(kind: str, message: str, code: str | None = None) -> Reply:
    body = {"__type": kind, "Message": message}
    return {**body, "TurkErrorCode": f"AWS.MechanicalTurk.{code}"} if code else body
