"""Just enough of a browser to do a HIT: cookies, redirects, frames and forms, but no scripts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from urllib.parse import parse_qsl, urlencode, urljoin, urlsplit

from selectolax.lexbor import LexborHTMLParser
from tenacity import RetryError, Retrying, retry_if_exception_type, retry_if_result, stop_after_attempt

from orchestrator.errors import TryAgain
from orchestrator.simulation.market.connection import Connection

ATTEMPTS = 10  # every request to the market is safe to repeat
TIMEOUT_SECONDS = 60


@dataclass
class Form:
    action: str
    controls: dict[str, str | None] = field(default_factory=dict)  # in order; a hidden one has its value

    def filled(self, values: Mapping[str, str]) -> dict[str, str]:
        """What the form would post. A value for a control that it doesn't have is left out."""
        hidden = {name: value for name, value in self.controls.items() if value is not None}
        return hidden | {name: value for name, value in values.items() if name in self.controls}


@dataclass
class Layout:
    forms: list[Form] = field(default_factory=list)
    frame: str | None = None

    @property
    def controls(self) -> list[str]:
        return [name for form in self.forms for name in form.controls]


@lru_cache(maxsize=8)
def read_layout(html: str) -> Layout:
    layout = Layout()
    for node in LexborHTMLParser(html).css("form, iframe, input, select, textarea"):
        found = {name: value or "" for name, value in node.attributes.items()}
        if node.tag == "form":
            layout.forms.append(Form(found.get("action", "")))
        elif node.tag == "iframe":
            layout.frame = found.get("src")
        elif layout.forms and "name" in found and "disabled" not in found:
            hidden = found.get("type") == "hidden"
            layout.forms[-1].controls[found["name"]] = found.get("value", "") if hidden else None
    return layout


@dataclass(frozen=True)
class Page:
    url: str
    status: int
    html: str

    @property
    def layout(self) -> Layout:
        return read_layout(self.html)

    def form(self, action: str) -> Form | None:
        """The first form with this in its action."""
        return next((form for form in self.layout.forms if action in form.action), None)


class Browser:
    """One person's cookies. Browsers that take turns can share a connection."""

    def __init__(self, connection: Connection, attempts: int = ATTEMPTS) -> None:
        self._connection = connection
        failed = retry_if_exception_type(OSError) | retry_if_result(lambda reply: reply.status >= 500)
        self._retrying = Retrying(retry=failed, stop=stop_after_attempt(attempts), after=lambda _: connection.close())
        self._cookies: dict[str, str] = {}

    @staticmethod
    def connect(url: str) -> Connection:
        return Connection(urlsplit(url).netloc, timeout=TIMEOUT_SECONDS)

    def open(self, url: str, form: Mapping[str, str] | None = None) -> Page:
        """Get the page, or post to it. A redirect to another site is not followed: it is the page's URL."""
        status, location, html = self._request(url, form)
        if location is None:
            return Page(url, status, html)
        target = urljoin(url, location)
        return self.open(target) if urlsplit(target).netloc == urlsplit(url).netloc else Page(target, status, "")

    def send(self, page: Page, form: Form, values: Mapping[str, str] | None = None) -> Page:
        return self.open(urljoin(page.url, form.action), form.filled(values or {}))

    def open_frame(self, page: Page) -> Page:
        return self.open(urljoin(page.url, page.layout.frame))

    def submit_task(self, task: Page, values: Mapping[str, str]) -> Page:
        """Post a task's form as its script would, by MTurk's protocol."""
        query = dict(parse_qsl(urlsplit(task.url).query))
        posted = {name: value for form in task.layout.forms for name, value in form.filled(values).items()}
        target = f"{query['turkSubmitTo']}/mturk/externalSubmit"
        return self.open(target, posted | {"assignmentId": query["assignmentId"]})

    def _request(self, url: str, form: Mapping[str, str] | None) -> tuple[int, str | None, str]:
        path = urlsplit(url)._replace(scheme="", netloc="").geturl()
        headers = {"Cookie": "; ".join(f"{name}={value}" for name, value in self._cookies.items())}
        if form is not None:
            headers["Content-Type"] = "application/x-www-form-urlencoded"
        method, body = ("GET", b"") if form is None else ("POST", urlencode(form).encode())
        try:
            reply = self._retrying(self._connection.exchange, method, path, headers, body)
        except RetryError:
            message = "The market keeps failing a simulated worker. Nothing is lost: the next tick carries on."
            raise TryAgain(message) from None
        for cookie in reply.headers(b"set-cookie"):
            name, _, value = cookie.partition(";")[0].partition("=")
            self._cookies[name] = value
        return reply.status, next(iter(reply.headers(b"location")), None), reply.body.decode()
