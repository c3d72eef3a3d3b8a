"""One boto3 call to MTurk's API: signing, retries, paging, the server's clock, and errors in our words.

botocore drops services even in patch releases, so its `mturk` model is never used. Ours, in models/, describes only
what all operations share: the protocol, the signature and the errors. Their members travel as plain JSON.
"""

import json
import re
from collections.abc import Iterator, Mapping
from email.utils import parsedate_to_datetime
from functools import cache
from pathlib import Path
from time import time
from typing import Any
from urllib.parse import urlsplit

from botocore import exceptions

from orchestrator.campaign.marketplaces.gateway import Refused
from orchestrator.errors import OrchestratorError, TryAgain
from orchestrator.marketplaces.retries import GaveUp, Unreachable, with_backoff
from orchestrator.system import LOOPBACK

ATTEMPTS = 10
FIRST_PAUSE = 0.02  # seconds; it doubles, to about nine seconds in all
THROTTLED = {"ThrottlingException", "Throttling", "TooManyRequestsException", "ServiceUnavailable"}

CLOSED = (
    "Amazon closed Mechanical Turk on 2026-09-30. The kinds of marketplace that work are "
    '"prolific", "self-hosted" and "simulated".'
)


@cache
def _session(profile: str | None, *, standalone: bool) -> Any:
    """With keys of our own, the user's AWS set-up has no say, so a stale profile can't break a dry run."""
    import boto3  # here, so that commands which never connect don't wait for it
    from botocore.session import Session

    unset = dict.fromkeys(("profile", "config_file"), (None, None, None, None)) if standalone else None
    session = Session(unset)
    session.get_component("data_loader").search_paths.append(str(Path(__file__).with_name("models")))
    return boto3.Session(botocore_session=session, profile_name=profile)


class MturkClient:
    """Every call is safe to repeat: the two that create something carry the caller's token."""

    def __init__(
        self, url: str, keys: Mapping[str, str | None], *, profile: str | None = None, amazon: bool = False
    ) -> None:
        """`keys` are boto3's `aws_*` arguments. Without them, boto3 looks along its usual chain."""
        from botocore.config import Config

        self.url, self._amazon = url, amazon
        self._request: tuple[str, Mapping[str, object]] = "", {}
        self._clock: float | None = None
        self._reply = b""  # the body of the latest
        try:
            self._host = urlsplit(url).hostname or ""
            config = Config(
                retries={"total_max_attempts": 1},  # botocore would not retry a reply that was cut short
                connect_timeout=10,
                read_timeout=60,
                proxies={} if self._host in LOOPBACK else None,
            )
            standalone = bool(keys["aws_access_key_id"])
            session = _session(None if standalone else profile, standalone=standalone)
            self._boto = session.client("requester", "us-east-1", endpoint_url=url, config=config, **keys)
        except (exceptions.BotoCoreError, ValueError) as error:
            raise OrchestratorError(self._blame(error)) from None
        self._boto.meta.events.register("before-call.mturk", self._fill_in)
        self._boto.meta.events.register("after-call.mturk", self._note_reply)

    def now(self) -> float:
        """The time at the marketplace's latest reply. Our own clock may be wrong; its clock decides."""
        return time() if self._clock is None else self._clock

    @property
    def key_id(self) -> str:
        return str(self._boto._get_credentials().access_key)

    def call(self, operation: str, **members: object) -> Any:
        """The reply's members, without those that are null. Times are epoch seconds."""
        self._request = operation, members
        try:
            return with_backoff(lambda: self._once(operation), ATTEMPTS, FIRST_PAUSE)
        except GaveUp as error:
            if self._host.endswith(".amazonaws.com"):  # waiting won't bring it back
                raise OrchestratorError(str(error.__cause__)) from None
            raise

    def listing(self, operation: str, member: str, **params: object) -> Iterator[Any]:
        """Every item of a paged list. An empty page may still have a next one."""
        token: dict[str, str] = {}
        while True:
            page = self.call(operation, MaxResults=100, **params, **token)
            yield from page.get(member, ())
            if not page.get("NextToken"):
                return
            token = {"NextToken": page["NextToken"]}

    def close(self) -> None:
        self._boto.close()

    def _once(self, operation: str) -> Any:
        try:
            self._boto.call()
            return json.loads(self._reply or "{}", object_hook=_without_nulls)
        except json.JSONDecodeError:
            raise TryAgain(self._blame("the reply is cut short, or is not from MTurk's API")) from None
        except exceptions.ClientError as error:
            status = error.response["ResponseMetadata"].get("HTTPStatusCode", 0)
            code = error.response.get("TurkErrorCode") or error.response["Error"].get("Code", "")
            message = self._blame(f"{operation}: {error.response['Error'].get('Message') or code or status}")
            passing = status >= 500 or status in {408, 429} or code in THROTTLED
            raise (TryAgain(message) if passing else Refused(message, code)) from None
        except exceptions.HTTPClientError as error:
            raise TryAgain(self._blame(error)) from None
        except exceptions.ConnectionError as error:
            raise Unreachable(self._blame(error)) from None
        except exceptions.BotoCoreError as error:
            raise OrchestratorError(self._blame(error)) from None

    def _blame(self, error: object) -> str:
        message = f"The marketplace at {self.url} failed: {str(error).rstrip('.')}."
        return f"{message} {CLOSED}" if self._amazon else message

    def _fill_in(self, params: dict[str, Any], **_: object) -> None:
        operation, members = self._request
        params["headers"]["X-Amz-Target"] = params["headers"]["X-Amz-Target"].removesuffix("Call") + operation
        params["body"] = json.dumps(members).encode()

    def _note_reply(self, http_response: Any, **_: object) -> None:
        self._reply = http_response.content
        if http_response.status_code != 200:
            return
        whole = http_response.content.rstrip().endswith(b"}") or http_response.headers.get("Content-Length") == "0"
        if not whole:  # boto3 would take it for an empty reply
            raise exceptions.HTTPClientError(error="the reply is cut short, or is not from MTurk's API")
        # A proxy may put a date of its own in front of the marketplace's.
        if dates := re.findall(r"\d\d \w{3} \d{4} [\d:]{8} GMT", http_response.headers.get("Date", "")):
            self._clock = parsedate_to_datetime(dates[-1]).timestamp()


def _without_nulls(members: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in members.items() if value is not None}
