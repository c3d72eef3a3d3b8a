"""Pages, and the headers that keep them apart from the tasks that they frame."""

from datetime import UTC, datetime
from functools import cache
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.responses import HTMLResponse, RedirectResponse, Response

from orchestrator.market.workers import digest
from orchestrator.money import Money
from orchestrator.wording import duration

# Without allow-same-origin a task has an origin of its own: no cookies, no storage, no reading our pages.
# A link's new tab is not bound by that, or most sites would break in it. Our own task pages stay bound, by a header.
SANDBOX = "allow-scripts allow-forms allow-popups allow-popups-to-escape-sandbox"
STATIC_TYPES = {"site.css": "text/css", "site.js": "text/javascript"}

# Addresses hold secrets here, so no page may pass its own on or be kept by a shared cache.
_PRIVATE = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer", "X-Content-Type-Options": "nosniff"}
_SITE = _PRIVATE | {
    "Content-Security-Policy": "default-src 'self'; frame-src 'self' https:; img-src 'self' https: data:; "
    "frame-ancestors 'none'; base-uri 'none'"
}
_FRAMED = _PRIVATE | {"Content-Security-Policy": f"sandbox {SANDBOX}; frame-ancestors 'self'"}


@cache
def static_text(name: str) -> str:
    return (files(__package__) / "static" / name).read_text(encoding="utf-8")


@cache
def static_url(name: str) -> str:
    """It changes with the file, so browsers may keep the file for good."""
    return f"/static/{name}?{sha256(static_text(name).encode()).hexdigest()[:8]}"


def static_file(name: str) -> Response:
    return Response(static_text(name), 200, {"Cache-Control": "max-age=31536000"}, STATIC_TYPES[name])


_jinja = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_jinja.globals.update(static_url=static_url, money=Money)
_jinja.filters.update(digest=digest, duration=duration, utc=lambda when: datetime.fromtimestamp(when, UTC))


def render(template: str, **values: object) -> str:
    return _jinja.get_template(f"{template}.html").render(values)


def site_page(html: str, status: int = 200) -> Response:
    return HTMLResponse(html, status, _SITE)


def framed_page(html: str, status: int = 200) -> Response:
    """Sandboxed by its own header, so it stays so even when opened outside its frame."""
    return HTMLResponse(html, status, _FRAMED)


def private_image(jpeg: bytes) -> Response:
    return Response(jpeg, 200, _PRIVATE, "image/jpeg")


def redirect(url: str) -> Response:
    return RedirectResponse(url, 303, _PRIVATE)
