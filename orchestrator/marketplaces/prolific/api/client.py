"""One HTTP call to Prolific's API: the token, back-off, paging, the server's clock, and errors in our words."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cache
from itertools import count
from time import time
from typing import Any

import httpx

from orchestrator.errors import InputError, OrchestratorError, TryAgain
from orchestrator.marketplaces.retries import Result, Unreachable, with_backoff

ATTEMPTS = 8
FIRST_PAUSE = 0.05  # seconds; it doubles, to about six seconds in all
TIMEOUT = httpx.Timeout(60, connect=10)
PAGE_SIZE = 100
LONGEST_QUOTE = 300  # characters of an error's body
UNDECIDED = {408, 409}  # unlike the other 4xx, these do not say that nothing was done

Query = Mapping[str, str | int]


class Declined(OrchestratorError):
    """Prolific understood the call and said no."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class InDoubt(TryAgain):
    """The call may have had its effect. Any other TryAgain from `once` means that it had none."""


def retrying(action: Callable[[], Result]) -> Result:
    """Repeat the action through passing faults, with ever longer pauses."""
    return with_backoff(action, ATTEMPTS, FIRST_PAUSE)


certificates = cache(httpx.create_ssl_context)  # loading them takes longer than most calls


class ProlificClient:
    """The token goes to `url` alone: no redirect or link is followed, and no message repeats it."""

    def __init__(self, url: str, token: str) -> None:
        self.url, self._token = url, token.strip()
        if not (self._token.isascii() and self._token.isprintable() and self._token):
            raise InputError("Prolific's API token has characters that no token has. Copy it again.")
        self._http = httpx.Client(
            base_url=f"{url}/api/v1",
            headers={"Authorization": f"Token {self._token}"},
            timeout=TIMEOUT,
            verify=certificates(),
            trust_env=url.startswith("https:"),  # a proxy could read the token in plain HTTP
        )
        self._clock: float | None = None

    def close(self) -> None:
        self._http.close()

    def now(self) -> float:
        """The time of Prolific's latest reply."""
        return time() if self._clock is None else self._clock

    def once(self, method: str, path: str, body: object = None, query: Query | None = None) -> Any:
        """Send the request exactly one time."""
        try:
            reply = self._http.request(method, path, json=body, params=query)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise Unreachable(self._blame(f"can't be reached: {error}")) from None
        except httpx.HTTPError as error:
            raise InDoubt(self._blame(f"did not answer {method} {path}: {error!r}")) from None
        status = reply.status_code
        if reply.is_success:
            with suppress(KeyError, ValueError):
                self._clock = parsedate_to_datetime(reply.headers["Date"]).timestamp()
            return _decode(reply)
        if status == 401:
            raise Declined(self._blame("does not accept the token in PROLIFIC_API_TOKEN"), status)
        message = self._blame(f"answered {method} {path} with {status}: {self._explain(reply)}")
        if status == 429:
            raise TryAgain(message)
        raise InDoubt(message) if status >= 500 or status in UNDECIDED else Declined(message, status)

    def call(self, method: str, path: str, body: object = None, query: Query | None = None) -> Any:
        """For a request that is safe to repeat."""
        return retrying(lambda: self.once(method, path, body, query))

    def pages(self, path: str, query: Query, *, numbered: bool = False) -> Iterator[list[Any]]:
        """The pages of a list. The specification omits the links, so a `numbered` list does without them."""
        query = {**query, "page": 1, "page_size": PAGE_SIZE} if numbered else query
        for number in count(1):
            try:
                page = self.call("GET", path, query=query)
            except Declined as refusal:
                if refusal.status == 404 and number > 1:  # past the end
                    return
                raise
            if not isinstance(page, dict) or "results" not in page:
                raise OrchestratorError(self._blame(f"did not answer {path} with a list. Check marketplace.api_url"))
            yield page["results"]
            following = (page.get("_links") or {}).get("next")
            if page["results"] and following and following.get("href"):
                query = {**query, **({"page": number + 1} if numbered else httpx.URL(following["href"]).params)}
            elif numbered and not following and len(page["results"]) == PAGE_SIZE:
                query = {**query, "page": number + 1}
            else:
                return

    def _explain(self, reply: httpx.Response) -> str:
        """Errors come wrapped in `error`, bare, with a `message`, or not as JSON at all."""
        body = _decode(reply)
        if isinstance(body, dict):
            body = body["error"] if isinstance(body.get("error"), dict) else body
            body = " ".join(str(body[key]) for key in ("title", "message", "detail") if body.get(key)) or body
        return " ".join(self._hide_token(str(body)).split())[:LONGEST_QUOTE]

    def _blame(self, what: str) -> str:
        return self._hide_token(f"Prolific, at {self.url}, {what.rstrip('.')}.")

    def _hide_token(self, text: str) -> str:
        return text.replace(self._token, "[token]")


def _decode(reply: httpx.Response) -> Any:
    try:
        return reply.json()
    except ValueError:
        return reply.text
