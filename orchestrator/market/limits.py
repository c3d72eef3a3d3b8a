"""How large a request may be, and how fast requests may come."""

import asyncio
import time
from collections import OrderedDict
from dataclasses import dataclass

from starlette.requests import ClientDisconnect, Request

from orchestrator.market.refusals import TurnedAway

MAX_BODY = 1 << 20  # bytes; the largest question, escaped as JSON, takes under half of it
MAX_HEAD = 1 << 16  # bytes in the request line and the headers
BODY_SECONDS = 60  # for a body to arrive
BURST_SECONDS = 10  # a caller who has been quiet may send this many seconds' worth at once
MAX_CALLERS = 50_000  # whose pace is remembered


@dataclass(frozen=True)
class Rates:
    """Requests a second."""

    requester: float = 2000
    worker: float = 250  # for each
    stranger: float = 20  # for each address, of requests with no valid key, link or assignment


class TooFast(TurnedAway):
    def __init__(self) -> None:
        super().__init__("Too many requests. Wait a moment, and reload the page.", 429)


class Throttle:
    """A token bucket for each caller. With no rate, it lets everything through."""

    def __init__(self, rate: float | None) -> None:
        self._rate = rate
        self._full_at: OrderedDict[str, float] = OrderedDict()

    def admit(self, caller: str) -> None:
        if self._rate is None:
            return
        now = time.monotonic()
        full_at = max(self._full_at.get(caller, now), now) + 1 / self._rate
        if full_at > now + BURST_SECONDS:
            raise TooFast
        self._full_at[caller] = full_at
        self._full_at.move_to_end(caller)
        if len(self._full_at) > MAX_CALLERS:
            self._full_at.popitem(last=False)


class Throttles:
    def __init__(self, rates: Rates | None) -> None:
        self.requester = Throttle(rates.requester if rates else None)
        self.workers = Throttle(rates.worker if rates else None)
        self._strangers = Throttle(rates.stranger if rates else None)

    def admit_stranger(self, request: Request) -> None:
        self._strangers.admit(request.client.host if request.client else "")


async def read_body(request: Request) -> bytes:
    """The body, or a refusal as soon as it is known to be too large."""
    body, announced = bytearray(), int(request.headers.get("content-length", 0))
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if max(announced, len(body)) > MAX_BODY:
                    raise TurnedAway(f"The request is larger than the limit of {MAX_BODY:,} bytes.", 413)
    except (ClientDisconnect, TimeoutError):
        raise TurnedAway("The request did not arrive in full, so nothing was done. Reload the page.", 408) from None
    return bytes(body)
