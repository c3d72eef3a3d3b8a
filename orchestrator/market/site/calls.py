"""One request to the site: who sent it, what it posted, and how a view becomes an endpoint."""

import hmac
import logging
import sqlite3
from collections.abc import Awaitable, Callable, Collection
from functools import cached_property
from urllib.parse import parse_qsl

from starlette.requests import Request
from starlette.responses import Response

from orchestrator.market.core import Market
from orchestrator.market.limits import Throttles, read_body
from orchestrator.market.refusals import TurnedAway, Withdrawn
from orchestrator.market.site.responses import private_image, render, site_page
from orchestrator.market.storage.store import Row

MAX_FIELDS = 10_000
COOKIE_SECONDS = 90 * 86_400

log = logging.getLogger(__name__)


class Call:
    def __init__(self, market: Market, throttles: Throttles, request: Request) -> None:
        self.market, self.request, self._throttles = market, request, throttles
        self.form: list[tuple[str, str]] = []
        self.worker: Row | None = None  # set once they are signed in, for the page's menu
        self._cookie = f"worker-{market.id[:8]}"  # markets on one host share their cookies
        self._counted = False

    async def read_form(self) -> None:
        body = await read_body(self.request)
        if self.request.headers.get("content-type", "").startswith("multipart/"):
            raise TurnedAway("This market takes no file uploads or multipart forms.", 415)
        try:
            self.form = parse_qsl(body.decode(errors="replace"), True, max_num_fields=MAX_FIELDS)
        except ValueError:
            raise TurnedAway(f"The form has more than the limit of {MAX_FIELDS:,} fields.", 413) from None

    def field(self, name: str) -> str:
        return next((value for key, value in self.form if key == name), "")

    def path(self, name: str) -> str:
        return str(self.request.path_params[name])

    @cached_property
    def cookie_holder(self) -> Row | None:
        return self.market.workers.with_token(self.request.cookies.get(self._cookie, ""))

    def count(self, worker: str | None = None) -> None:
        """Count the request, once, against the worker's rate or else its address's."""
        if not self._counted:
            self._counted = True
            if worker:
                self._throttles.workers.admit(worker)
            else:
                self._throttles.admit_stranger(self.request)

    def signed_in(self) -> Row:
        """The worker whose cookie this is. A post must also come from a form that we gave them."""
        if not (worker := self.cookie_holder):
            if self._cookie in self.request.cookies:
                raise Withdrawn(401)
            raise TurnedAway("To work here, open the personal link that the requester sent you.", 401)
        self.count(worker["id"])
        self.market.workers.note_seen(worker)
        self.worker = worker
        if self.request.method == "POST":
            self.require_own_page()
            if not hmac.compare_digest(self.field("_csrf").encode(), _form_token(worker).encode()):
                raise TurnedAway("This form is out of date. Go back, reload the page and try again.")
        return worker

    def require_own_page(self) -> None:
        if self.request.headers.get("sec-fetch-site", "same-origin") != "same-origin":
            raise TurnedAway("This form was sent from another site, so nothing was done.")

    def sign_in(self, response: Response, token: str) -> Response:
        secure = self.request.url.scheme == "https"
        response.set_cookie(self._cookie, token, COOKIE_SECONDS, secure=secure, httponly=True, samesite="lax")
        return response

    def sign_out(self, response: Response) -> Response:
        response.delete_cookie(self._cookie)
        return response

    @property
    def origin(self) -> str:
        return str(self.request.base_url).rstrip("/")

    def page(self, template: str, status: int = 200, **values: object) -> Response:
        common = {
            "worker": self.worker,
            "csrf": _form_token(self.worker) if self.worker else "",
            "has_list": status != 401 and self._cookie in self.request.cookies,
            "query": self.request.query_params,
            "now": self.market.store.now,
        }
        return site_page(render(template, **common, **values), status)

    def image(self, allowed: Collection[str]) -> Response:
        """The image that the address names, if it is one of these."""
        name = self.path("name")
        if name not in allowed or not (jpeg := self.market.store.value("SELECT jpeg FROM images WHERE name = ?", name)):
            raise TurnedAway("There is no such image.", 404)
        return private_image(jpeg)

    def notice(self, refusal: TurnedAway) -> Response:
        return self.page("notice", refusal.status, message=str(refusal))


View = Callable[[Call], Response]
Endpoint = Callable[[Request], Awaitable[Response]]


def endpoint(
    market: Market, throttles: Throttles, view: View, explain: Callable[[Call, TurnedAway], Response]
) -> Endpoint:
    """The view runs in one transaction, which is on disk before the reply leaves. A refusal undoes it."""

    async def serve(request: Request) -> Response:
        call = Call(market, throttles, request)
        try:
            if request.method == "POST":
                await call.read_form()
            with market.transaction():
                return view(call)
        except TurnedAway as refusal:
            try:
                call.count()  # guessing at links is limited too
            except TurnedAway as too_fast:
                return explain(call, too_fast)
            return explain(call, refusal)
        except sqlite3.OperationalError as error:
            log.error("The market's database failed: %s", error)
            return explain(call, TurnedAway("Nothing was saved. Wait a moment, and reload the page.", 503))

    return serve


def _form_token(worker: Row) -> str:
    return hmac.digest(worker["token"].encode(), b"forms", "sha256").hex()[:32]
